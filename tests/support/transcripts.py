"""Made-up transcripts in the shapes that Claude Code, Codex and Gemini CLI write."""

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

    def event(self, type, **item):
        payload = {"type": "item_completed", "item": {"type": type, "status": "completed", **item}}
        self.records.append({"timestamp": self.time, "type": "event_msg", "payload": payload})
        return self


class CodexScripts(Codex):
    """A model that makes each call from a script, so that only an event says what ran."""

    def script(self, type=None, output="Script completed\nOutput:\n{}", **item):
        call = f"call_{len(self.records)}"
        self.item("custom_tool_call", name="exec", call_id=call, input="text(await work())")
        if type:
            self.event(type, id=f"exec-{call}", **item)
        return self.item("custom_tool_call_output", call_id=call, output=output)

    def tool(self, name, arguments, **item):
        _, server, tool = name.split("__")
        return self.script("McpToolCall", server=server, tool=tool, **item)

    def run(self, command, output="", code=0):
        return self.script("CommandExecution", command=["sh", "-lc", command], aggregated_output=output, exit_code=code)

    def edit(self, path):
        return self.script("FileChange", changes={path: {"type": "update"}}, stdout="Done")


class GeminiCli(Transcript):
    def __init__(self, *arguments, **named):
        super().__init__(*arguments, **named)
        self.records.append({"sessionId": self.id, "projectHash": "0f", "kind": "main"})
        self.user(f"<session_context>\n- **Workspace Directories:**\n  - {self.folder}\n</session_context>")

    def message(self, type, content, **more):
        record = {"id": f"m{len(self.records)}", "timestamp": self.time, "type": type, "content": content}
        self.records += [record, {"$set": {"lastUpdated": self.time}}, record | more]
        return self

    def user(self, text):
        return self.message("user", [{"text": text}])

    def says(self, text):
        return self.message("gemini", text)

    def tool(self, name, arguments, output=""):
        call = {"id": f"c{len(self.records)}", "name": name.replace("__", "_"), "args": arguments}
        result = [{"functionResponse": {"response": {"output": output}}}]
        self.message("gemini", "", toolCalls=[call | {"status": "scheduled"}])
        self.records += [self.records[-1] | {"toolCalls": [call | {"status": "success", "result": result}]}] * 2
        return self.message("user", result)

    def run(self, command, output="", code=0):
        ending = f"\nExit Code: {code}" if code else ""
        return self.tool("run_shell_command", {"command": command}, f"Output: {output}{ending}")

    def edit(self, path):
        return self.tool("replace", {"file_path": path}, "Done\n<hook_context>It broke</hook_context>")
