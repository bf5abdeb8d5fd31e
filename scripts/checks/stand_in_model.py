"""A scripted stand-in, on loopback, for the model APIs of Anthropic, OpenAI and Google."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from driver import Json


@dataclass(frozen=True)
class ToolCall:
    name: str
    input: Json | str
    """Text is for a tool that takes free-form input."""


Step = ToolCall | str
"""What the model does in one reply: it calls a tool, or says something and ends its turn."""


class StandInModel(ThreadingHTTPServer):
    def __init__(self, steps: list[Step]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps = steps
        self.prompts: list[str] = []
        """All that the client had shown the model before each step."""


@contextmanager
def stand_in_model(steps: list[Step]) -> Iterator[StandInModel]:
    with StandInModel(steps) as model:
        threading.Thread(target=model.serve_forever).start()
        try:
            yield model
        finally:
            model.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: StandInModel

    def do_POST(self) -> None:
        prompt = self.rfile.read(int(self.headers["Content-Length"])).decode()
        endpoint = self.path.partition("?")[0].rpartition("/")[2].rpartition(":")[2]
        if endpoint not in _STREAMS:
            self.send_error(404)
            return
        model, number = self.server, len(self.server.prompts)
        step: Step = "Nothing more."
        # A request with no tools is the client's own, such as for a title.
        if '"tools":[{' in prompt and number < len(model.steps):
            step = model.steps[number]
            model.prompts.append(prompt)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in _STREAMS[endpoint](step, f"step_{number}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


def _anthropic(step: Step, id: str) -> Iterator[Json]:
    block: Json
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": id, "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": id, "type": "message", "role": "assistant", "model": "stand-in", "content": [], "usage": usage}
    ending = {"stop_reason": "end_turn" if isinstance(step, str) else "tool_use"}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def _openai(step: Step, id: str) -> Iterator[Json]:
    item: Json
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step.input, str):
        item = {"type": "custom_tool_call", "call_id": id, "name": step.name, "input": step.input}
    else:
        namespace, _, name = step.name.rpartition(".")
        item = {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(step.input)}
        item |= {"namespace": namespace} if namespace else {}
    yield {"type": "response.created", "response": {"id": id}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": id}}


def _google(step: Step, id: str) -> Iterator[Json]:
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step.name, "args": step.input}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}], "responseId": id}


_STREAMS = {"messages": _anthropic, "responses": _openai, "streamGenerateContent": _google}
