"""Made-up transcripts in the shapes that Claude Code and Codex write."""

import json
from pathlib import Path


class Transcript:
    def __init__(self, id="0a1b2c3d-1111", folder="/code/depot", time="2026-02-03T09:00:00.000Z"):
        self.id, self.folder, self.time = id, folder, time
        self.records = []

    def text(self):
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in self.records)

    def save(self, path: Path) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text(), encoding="utf-8")
        return path

    def fixed_the_stock(self):
        """Five turns: a request, a failed test, an edit, a passed test and a reply."""
        self.user("Fix the stock count").run("pytest tests/test_old.py", "1 failed", code=1)
        return self.edit(f"{self.folder}/stock.py").run("pytest tests/test_stock.py", "3 passed").says("Fixed.")


class ClaudeCode(Transcript):
    def line(self, role, content, **more):
        heading = {"type": role, "sessionId": self.id, "cwd": self.folder, "timestamp": self.time}
        self.records.append({**heading, "message": {"role": role, "content": content}, **more})
        return self

    def user(self, text, **more):
        return self.line("user", text, **more)

    def says(self, text):
        return self.line("assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": text}])

    def tool(self, name, input, output="", code=0, **more):
        call = f"toolu_{len(self.records)}"
        self.line("assistant", [{"type": "tool_use", "id": call, "name": name, "input": input}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": bool(code)}
        return self.line("user", [result], **more)

    def run(self, command, output="", code=0, **more):
        return self.tool("Bash", {"command": command}, output, code, **more)

    def edit(self, path):
        return self.tool("Edit", {"file_path": path}, "Done")


class Codex(Transcript):
    def __init__(self, *arguments, **named):
        super().__init__(*arguments, **named)
        payload = {"id": self.id, "cwd": self.folder}
        self.records.append({"timestamp": self.time, "type": "session_meta", "payload": payload})

    def item(self, type, **payload):
        self.records.append({"timestamp": self.time, "type": "response_item", "payload": {"type": type, **payload}})
        return self

    def user(self, text):
        return self.item("message", role="user", content=[{"type": "input_text", "text": text}])

    def says(self, text):
        self.item("reasoning", summary=[])
        return self.item("message", role="assistant", content=[{"type": "output_text", "text": text}])

    def tool(self, name, arguments, output=""):
        call = f"call_{len(self.records)}"
        self.item("function_call", name=name, call_id=call, arguments=json.dumps(arguments))
        return self.item("function_call_output", call_id=call, output=output)

    def run(self, command, output="", code=0):
        return self.tool("exec_command", {"cmd": command}, f"Process exited with code {code}\nOutput:\n{output}")

    def edit(self, path):
        call, patch = f"call_{len(self.records)}", f"*** Begin Patch\n*** Update File: {path}\n*** End Patch"
        self.item("custom_tool_call", name="apply_patch", call_id=call, input=patch)
        return self.item("custom_tool_call_output", call_id=call, output="Exit code: 0\nOutput:\nDone")
