"""A model server on loopback that makes a fixed list of tool calls, in the wire format of each agent client."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class ToolCall:
    name: str
    arguments: Json
    namespace: str | None = None


# Encodes the call with the given index, or the final text if there is no call, as server-sent events.
Encoder = Callable[[ToolCall | None, int], str]


def format_events(events: list[Json]) -> str:
    """Formats `events`, with an `event:` line for those that have a `type`."""
    return "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n" for event in events
    )


def encode_anthropic(call: ToolCall | None, index: int) -> str:
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": f"msg_{index}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{index}", "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    return format_events(
        [
            {"type": "message_start", "message": {**message, "stop_reason": None, "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]
    )


def encode_responses(call: ToolCall | None, index: int) -> str:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call:
        item = {"type": "function_call", "call_id": f"call_{index}", "namespace": call.namespace, "name": call.name}
        item["arguments"] = json.dumps(call.arguments)
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    return format_events(
        [
            {"type": "response.created", "response": {"id": f"r{index}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{index}", "usage": usage}},
        ]
    )


def encode_gemini(call: ToolCall | None, _index: int) -> str:
    part: Json = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": "done"}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    return format_events([{"candidates": [candidate], "usageMetadata": usage}])


def encode_chat_completions(call: ToolCall | None, index: int) -> str:
    delta: Json = {"role": "assistant", "content": "done"}
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        tool_call = {"index": 0, "id": f"call_{index}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [tool_call]}
    last_choice = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    events: list[Json] = [
        {"id": "c", "choices": [{"index": 0, "delta": delta}]},
        {"id": "c", "choices": [last_choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}},
    ]
    return format_events(events) + "data: [DONE]\n\n"


@dataclass
class ScriptedModel:
    """Each step receives the requests so far and returns the next call. Requests that offer no tools are not steps."""

    encode: Encoder
    steps: list[Callable[[list[Json]], ToolCall]]
    requests: list[Json] = field(default_factory=list)

    def respond(self, request: Json) -> str:
        if not request.get("tools"):
            return self.encode(None, 0)
        index = len(self.requests)
        self.requests.append(request)
        return self.encode(self.steps[index](self.requests) if index < len(self.steps) else None, index)


@contextmanager
def serve_model(model: ScriptedModel) -> Iterator[str]:
    """Serves `model` on a free port, and yields the base URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_error(404)

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            is_token_count = "count_tokens" in self.path or "countTokens" in self.path
            body = ('{"input_tokens": 10, "totalTokens": 10}' if is_token_count else model.respond(request)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json" if is_token_count else "text/event-stream")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
