"""A catalog whose experts act, and scripted replies for them."""

import json

from routerchain import Catalog
from tests.support.fake_openai import Reply

SCHEMA = {
    "type": "object",
    "properties": {"summary": {"type": "string"}, "urgent": {"type": "boolean"}},
    "required": ["summary"],
    "additionalProperties": False,
}


def desk(*tools, **more):
    """Each expert's name is its keyword. `more` are other keys for the one with `tools`."""
    experts = {
        "orders": {"tools": list(tools), **more},
        "poet": {},
        "ticket": {"output": SCHEMA},
        "person": {"handoff": True, "response": "A colleague will help."},
    }
    return Catalog.from_prompt_infos(
        {"name": name, "description": name, "keywords": [name], "prompt_template": "Help.", **keys}
        for name, keys in experts.items()
    )


def calling(tool, **arguments):
    return Reply(json.dumps(arguments), tool)


def saying(text, *calls):
    """A reply with words and any number of calls, each a name and its arguments as text."""

    def reply(handler, body):
        listed = [
            {"index": i, "id": f"c{i}", "type": "function", "function": {"name": n, "arguments": a}}
            for i, (n, a) in enumerate(calls)
        ]
        message = {"role": "assistant", "content": text, "tool_calls": listed}
        streamed = body.get("stream")
        choice = {"index": 0, "delta" if streamed else "message": message}
        data = json.dumps({"id": "1", "choices": [choice | {"finish_reason": "tool_calls"}]})
        data = (f"data: {data}\n\ndata: [DONE]\n\n" if streamed else data).encode()
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        handler.send_header("Content-Length", str(len(data)))
        handler.end_headers()
        handler.wfile.write(data)

    return reply


def offered(request):
    return [tool["function"]["name"] for tool in request.get("tools", ())]


def order_status(number: str) -> str:
    """Where an order is."""
    return f"{number} has shipped"


def refund(number: str) -> str:
    """Pay an order back."""
    raise AssertionError("No expert has this tool.")
