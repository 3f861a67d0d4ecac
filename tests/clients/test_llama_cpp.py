"""A real model behind the server. To run these, start llama.cpp's server and give its address:

llama-server -m MODEL.gguf -c 2048 --port 8080 --chat-template-file tests/clients/tools.jinja
LLAMA_CPP_URL=http://127.0.0.1:8080/v1 pytest tests/clients/test_llama_cpp.py

SmolLM2-135M-Instruct will do: its words are held to a grammar, or aren't judged. A model whose own
template has tools needs no template file.
"""

import json
import os

import openai
import pytest
from langchain_openai import ChatOpenAI

from routerchain.answering.client_tools import RESUMED
from tests.clients.support import POEM
from tests.server.test_chat import assistant, user
from tests.server.test_client_tools import both_ways, called, choice_of, result

URL = os.getenv("LLAMA_CPP_URL")
pytestmark = pytest.mark.skipif(not URL, reason="LLAMA_CPP_URL is not set")

QUESTION = {"role": "user", "content": POEM}
SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string", "enum": ["Oslo", "Rome"]}},
    "required": ["city"],
    "additionalProperties": False,
}
WEATHER = {"name": "weather", "description": "Today's weather", "parameters": SCHEMA}


@pytest.fixture
def server(start):
    upstream = openai.DefaultAsyncHttpxClient(headers={"Connection": "close"})
    return start(llm=ChatOpenAI(base_url=URL, stream_usage=True, http_async_client=upstream))


def test_a_stream_is_the_whole_answer_in_pieces(server):
    settings = {"temperature": 0, "max_tokens": 8}
    whole = server.ask(**settings)
    *chunks, last = server.ask(**settings, stream=True, stream_options={"include_usage": True})
    pieces = [chunk.choices[0].delta.content or "" for chunk in chunks]
    assert len(pieces) > 3
    assert "".join(pieces) == whole.choices[0].message.content
    assert chunks[-1].choices[0].finish_reason == whole.choices[0].finish_reason == "length"
    assert last.usage.completion_tokens == 8


@both_ways
def test_a_required_call_and_its_result(server, stream):
    fields = {"tools": [{"type": "function", "function": WEATHER}], "temperature": 0}
    shown = [user("Weather in Oslo?"), called("c1"), result("c1"), assistant("Sleet.")]
    messages = [*shown, *shown, user("Weather in Oslo?")]
    first = choice_of(server, stream, messages, tool_choice="required", max_tokens=60, **fields)
    call = first.message.tool_calls[0]
    assert json.loads(call.function.arguments)["city"] in ("Oslo", "Rome")

    results = [
        {"role": "tool", "tool_call_id": each.id, "content": "Sleet"}
        for each in first.message.tool_calls
    ]
    second = server.ask(messages=[*messages, first.message, *results], max_tokens=8, **fields)
    assert second.decision["reason"] == RESUMED
    assert second.usage.completion_tokens > 0


def test_a_schema_in_a_streamed_response(server):
    text = {"format": {"type": "json_schema", "name": "place", "schema": SCHEMA}}
    *_, last = server.openai.responses.create(
        model="m", input=POEM, text=text, temperature=0, stream=True
    )
    assert json.loads(last.response.output_text)["city"] in ("Oslo", "Rome")


@both_ways
def test_a_conversation_past_the_context_is_named_as_such(server, stream):
    with pytest.raises(openai.BadRequestError) as refusal:
        server.ask(
            messages=[{"role": "system", "content": "Rhyme. " * 20_000}, QUESTION], stream=stream
        )
    assert refusal.value.code == "context_length_exceeded"


def test_a_schema_that_the_server_refuses_is_the_clients_mistake(server):
    wanted = {"type": "json_schema", "json_schema": {"name": "bad", "schema": {"type": "nonsense"}}}
    with pytest.raises(openai.BadRequestError) as refusal:
        server.ask(response_format=wanted, max_tokens=8)
    assert refusal.value.code == "model_refused"
