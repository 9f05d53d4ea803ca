"""A scripted model, served on loopback in the four wire formats that the agents speak."""

import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A tool call. String arguments make it a freeform call (Codex)."""

    name: str
    args: Json | str
    namespace: str | None = None


Turn = list[Call]  # An empty turn is the final answer, "Done."


def anthropic_events(turn: Turn, n: int) -> Iterator[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{n}", "type": "message", "role": "assistant", "model": "mock"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    blocks: list[tuple[Json, Json]] = [
        (
            {"type": "tool_use", "id": f"toolu_{n}_{i}", "name": call.name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.args)},
        )
        for i, call in enumerate(turn)
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."})]
    for i, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": i, "content_block": block}
        yield {"type": "content_block_delta", "index": i, "delta": delta}
        yield {"type": "content_block_stop", "index": i}
    reason = "tool_use" if turn else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def responses_events(turn: Turn, n: int) -> Iterator[Json]:
    yield {"type": "response.created", "response": {"id": f"resp_{n}"}}
    for i, call in enumerate(turn):
        item: Json = {"call_id": f"call_{n}_{i}", "name": call.name}
        if call.namespace:
            item["namespace"] = call.namespace
        if isinstance(call.args, str):
            item |= {"type": "custom_tool_call", "input": call.args}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call.args)}
        yield {"type": "response.output_item.done", "item": item}
    if not turn:
        content = [{"type": "output_text", "text": "Done."}]
        item = {"type": "message", "id": f"msg_{n}", "role": "assistant", "content": content}
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    yield {"type": "response.completed", "response": {"id": f"resp_{n}", "usage": usage}}


def gemini_events(turn: Turn, n: int) -> Iterator[Json]:
    calls: list[Json] = [{"functionCall": {"name": c.name, "args": c.args}} for c in turn]
    content = {"role": "model", "parts": calls or [{"text": "Done."}]}
    yield {
        "responseId": f"resp_{n}",
        "candidates": [{"content": content, "finishReason": "STOP", "index": 0}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }


def chat_events(turn: Turn, n: int) -> Iterator[Json]:
    calls = [
        {
            "index": i,
            "id": f"call_{n}_{i}",
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.args)},
        }
        for i, call in enumerate(turn)
    ]
    delta: Json = {"tool_calls": calls} if calls else {"content": "Done."}
    head = {"id": f"chat_{n}", "object": "chat.completion.chunk", "created": 0, "model": "mock"}
    yield {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {
        **head,
        "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


WIRE: dict[str, Callable[[Turn, int], Iterator[Json]]] = {
    "/messages": anthropic_events,
    "/responses": responses_events,
    ":streamGenerateContent": gemini_events,
    "/chat/completions": chat_events,
}


def offers_tools(body: Json) -> bool:
    """Newer Codex models get their tools as an input item instead of a top-level key."""
    return any(item.get("tools") for item in [body, *body.get("input", [])])


class Mock(ThreadingHTTPServer):
    """Plays one turn per request that offers tools, and prints that request as a line of JSON."""

    def __init__(self, turns: list[Turn]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.turns = list(turns)
        self.count = 0
        self.lock = threading.Lock()

    def next_turn(self, body: Json) -> tuple[Turn, int]:
        with self.lock:
            if offers_tools(body):
                print(json.dumps(body), flush=True)
            self.count += 1
            return (self.turns.pop(0) if self.turns and offers_tools(body) else []), self.count


class Handler(BaseHTTPRequestHandler):
    server: Mock

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        events = next((f for suffix, f in WIRE.items() if path.endswith(suffix)), None)
        if events is None:
            self.send_error(404)
            return
        stream = ""
        for event in events(*self.server.next_turn(json.loads(raw))):
            stream += f"event: {event['type']}\n" if "type" in event else ""
            stream += f"data: {json.dumps(event)}\n\n"
        if events is chat_events:
            stream += "data: [DONE]\n\n"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(stream)))
        self.end_headers()
        self.wfile.write(stream.encode())

    def do_GET(self) -> None:
        self.send_error(404)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep stderr for the agent's own output."""
