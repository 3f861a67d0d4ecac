"""A loopback server that speaks each provider's protocol."""

import json
import re
import struct
import threading
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import LoopbackServer

WORDS = ["Roses", " are", " red."]
ARGUMENTS = {"city": "Oslo"}


@dataclass
class Script:
    """What the model does with every request."""

    words: list = field(default_factory=lambda: WORDS)
    reasoning: str = ""
    finish: str | None = "stop"
    """Or "length", or "filter", or None for a stream that breaks off."""
    status: int = 200
    message: str = "Scripted failure."
    refuses: dict = field(default_factory=dict)
    """The message of a 400, for a key anywhere in the request."""
    hangs: bool = False
    calls: str | None = None
    """The name of a tool to call, with ARGUMENTS, in place of the words."""


def flat(value):
    """Every key of a request, however deep, and its value."""
    found = {}
    for key, item in value.items():
        found |= {key: item, **(flat(item) if isinstance(item, dict) else {})}
    return found


def routes(body):
    return '"name": "route"' in json.dumps(body)


def tool_use(script):
    if script.calls:
        return {"name": script.calls, "input": ARGUMENTS}
    return {"name": "route", "input": json.loads(script.words[0])}


def events(*items):
    lines = (
        (f"event: {item['type']}\n" if "type" in item else "") + f"data: {json.dumps(item)}\n\n"
        for item in items
    )
    return "text/event-stream", "".join(lines).encode()


def whole(item):
    return "application/json", json.dumps(item).encode()


def openai(script, body, path):
    finish = {"filter": "content_filter"}.get(script.finish, script.finish)
    head = {"id": "c", "created": 1, "model": "m", "system_fingerprint": "f"}
    key = "reasoning" if path.startswith("/openrouter") else "reasoning_content"
    thought = {key: script.reasoning} if script.reasoning else {}
    function = {"name": script.calls, "arguments": json.dumps(ARGUMENTS)}
    calls = {"tool_calls": [{"index": 0, "id": "t", "type": "function", "function": function}]}
    if not body.get("stream"):
        message = {"role": "assistant", "content": "".join(script.words), **thought}
        if script.calls:
            message |= {"content": None, **calls}
        elif routes(body):
            function = {"name": "route", "arguments": message.pop("content")}
            message["tool_calls"] = [{"id": "t", "type": "function", "function": function}]
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return whole({**head, "object": "chat.completion", "choices": [choice]})
    deltas = [{"role": "assistant", **thought}, *({"content": word} for word in script.words)]
    deltas = [deltas[0], calls] if script.calls else deltas
    choices = [{"delta": delta, "finish_reason": None} for delta in deltas]
    choices += [{"delta": {}, "finish_reason": finish}] if finish else []
    head["object"] = "chat.completion.chunk"
    kind, data = events(*({**head, "choices": [{"index": 0, **each}]} for each in choices))
    return kind, data + (b"data: [DONE]\n\n" if finish else b"")


def anthropic(script, body, path):
    finish = {"stop": "end_turn", "length": "max_tokens", "filter": "refusal"}.get(script.finish)
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": "m", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    blocks = [("thinking", [script.reasoning])] * bool(script.reasoning) + [("text", script.words)]
    if not body.get("stream"):
        content = [{"type": kind, kind: "".join(words)} for kind, words in blocks]
        if script.calls or routes(body):
            content = [{"type": "tool_use", "id": "t", **tool_use(script)}]
        return whole({**head, "content": content, "stop_reason": finish})
    items = [{"type": "message_start", "message": {**head, "content": []}}]
    if script.calls:
        blocks, block = [], {"type": "tool_use", "id": "t", "name": script.calls, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(ARGUMENTS)}
        items.append({"type": "content_block_start", "index": 0, "content_block": block})
        items.append({"type": "content_block_delta", "index": 0, "delta": delta})
        items.append({"type": "content_block_stop", "index": 0})
    for index, (kind, words) in enumerate(blocks):
        block = {"type": kind, kind: ""}
        items.append({"type": "content_block_start", "index": index, "content_block": block})
        for word in words:
            delta = {"type": f"{kind}_delta", kind: word}
            items.append({"type": "content_block_delta", "index": index, "delta": delta})
        items.append({"type": "content_block_stop", "index": index})
    if finish:
        items.append({"type": "message_delta", "delta": {"stop_reason": finish}, "usage": usage})
        items.append({"type": "message_stop"})
    return events(*items)


def gemini(script, body, path):
    finish = {"stop": "STOP", "length": "MAX_TOKENS", "filter": "SAFETY"}.get(script.finish)
    thought = [{"text": script.reasoning, "thought": True}] * bool(script.reasoning)

    def response(parts, finish=None):
        candidate = {"content": {"role": "model", "parts": parts}}
        return {"candidates": [candidate | ({"finishReason": finish} if finish else {})]}

    if script.calls:
        called = response([{"functionCall": {"name": script.calls, "args": ARGUMENTS}}], finish)
        return events(called) if "stream" in path else whole(called)
    if "stream" not in path:
        return whole(response([*thought, {"text": "".join(script.words)}], finish))
    *parts, last = [*thought, *({"text": word} for word in script.words)]
    return events(*(response([part]) for part in parts), response([last], finish))


def ollama(script, body, path):
    said = [{"thinking": script.reasoning}, *({"content": word} for word in script.words)]
    if script.calls:
        said = [{"tool_calls": [{"function": {"name": script.calls, "arguments": ARGUMENTS}}]}]
    lines = [{"message": {"role": "assistant", "content": "", **s}, "done": False} for s in said]
    if script.finish:
        message = {"role": "assistant", "content": ""}
        lines.append({"message": message, "done": True, "done_reason": script.finish})
    return "application/x-ndjson", "".join(json.dumps(line) + "\n" for line in lines).encode()


def bedrock(script, body, path):
    reasons = {"stop": "end_turn", "length": "max_tokens", "filter": "guardrail_intervened"}
    finish = {"stopReason": reasons.get(script.finish)}
    usage = {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2}
    metadata = {"usage": usage, "metrics": {"latencyMs": 1}}
    if "stream" not in path:
        thought = {"reasoningText": {"text": script.reasoning, "signature": "s"}}
        content = [{"reasoningContent": thought}] * bool(script.reasoning)
        content.append({"text": "".join(script.words)})
        if script.calls or routes(body):
            content = [{"toolUse": {"toolUseId": "t", **tool_use(script)}}]
        message = {"role": "assistant", "content": content}
        return whole({"output": {"message": message}, **finish, **metadata})
    deltas = [(0, {"reasoningContent": {"text": script.reasoning}})] * bool(script.reasoning)
    deltas += [(1, {"text": word}) for word in script.words]
    items = [("messageStart", {"role": "assistant"})]
    if script.calls:
        start = {"toolUse": {"toolUseId": "t", "name": script.calls}}
        items.append(("contentBlockStart", {"contentBlockIndex": 0, "start": start}))
        deltas = [(0, {"toolUse": {"input": json.dumps(ARGUMENTS)}})]
    items += [("contentBlockDelta", {"contentBlockIndex": n, "delta": d}) for n, d in deltas]
    items += [("messageStop", finish), ("metadata", metadata)] * bool(script.finish)
    return "application/vnd.amazon.eventstream", b"".join(aws_frame(*item) for item in items)


def aws_frame(kind, content):
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
        for name, value in ((b":message-type", b"event"), (b":event-type", kind.encode()))
    )
    payload = json.dumps(content).encode()
    frame = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
    frame += struct.pack(">I", zlib.crc32(frame)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


DIALECTS = {
    "/chat/completions": openai,
    "/messages": anthropic,
    "enerateContent": gemini,
    "/api/chat": ollama,
    "/converse": bedrock,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        script = self.server.script
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(flat(body))
        if script.hangs:
            self.server.closing.wait()
            return
        dialect = next(speak for path, speak in DIALECTS.items() if re.search(path, self.path))
        refusals = [said for key, said in script.refuses.items() if key in flat(body)]
        status, said = (400, refusals[0]) if refusals else (script.status, script.message)
        if status == 200:
            kind, data = dialect(script, body, self.path)
        else:
            error = said if dialect is ollama else {"message": said, "code": status}
            kind, data = whole({"error": error, "message": said})
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        if not self.path.startswith("/openrouter"):  # whose client retries by the clock
            self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


class Wire(LoopbackServer):
    def __init__(self):
        super().__init__(Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.closing = Script(), [], threading.Event()

    def __exit__(self, *exc_info):
        self.closing.set()
        super().__exit__(*exc_info)
