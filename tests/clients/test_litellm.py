"""LiteLLM, on both of OpenAI's APIs. To run these, `pip install litellm`.

It is not in the dev extra, where it would hold tokenizers below the version that users get.
"""

import asyncio
import gc

import pytest

from tests.clients.support import (
    CALL_THEN_ANSWER,
    OSLO,
    POEM,
    Place,
    assert_the_poet_got_the_result,
    weather,
)

# LiteLLM's own types draw pydantic's warnings, and it leaves its clients open.
pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning",
    "ignore::ResourceWarning",
    "ignore::pytest.PytestUnraisableExceptionWarning",
)

QUESTION = {"role": "user", "content": POEM}
WEATHER = {"name": "weather", "parameters": Place.model_json_schema()}


@pytest.fixture
def litellm(monkeypatch):
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # or importing it downloads prices
    module = pytest.importorskip("litellm")
    yield module
    # Now, while their warnings are ignored, and not during some later test.
    module.in_memory_llm_clients_cache.flush_cache()
    asyncio.set_event_loop(None)
    gc.collect()


@pytest.fixture
def target(base_url):
    return {"model": "openai/routerchain", "api_base": base_url, "api_key": "none"}


@pytest.mark.parametrize("stream", [False, True])
def test_a_tool_in_a_completion(litellm, target, provider, stream):
    def complete(messages):
        tools = [{"type": "function", "function": WEATHER}]
        reply = litellm.completion(**target, messages=messages, tools=tools, stream=stream)
        return (litellm.stream_chunk_builder(list(reply)) if stream else reply).choices[0].message

    provider.script.extend(CALL_THEN_ANSWER)
    message = complete([QUESTION])
    [call] = message.tool_calls
    output = weather(Place.model_validate_json(call.function.arguments).city)
    result = {"role": "tool", "tool_call_id": call.id, "name": "weather", "content": output}
    assert complete([QUESTION, message.model_dump(), result]).content == "Sleet falls"
    assert_the_poet_got_the_result(provider)


def test_a_format(litellm, target, provider):
    provider.always = OSLO
    reply = litellm.completion(**target, messages=[QUESTION], response_format=Place)
    assert reply.choices[0].message.content == OSLO
    assert provider.requests[0]["response_format"]["json_schema"]["name"] == "Place"


def test_a_tool_in_a_response(litellm, target, provider):
    provider.script.extend(CALL_THEN_ANSWER)
    target |= {"tools": [{"type": "function", **WEATHER}]}
    first = litellm.responses(**target, input=POEM)
    result = {
        "type": "function_call_output",
        "call_id": first.output[0].call_id,
        "output": weather("Oslo"),
    }
    *_, last = litellm.responses(
        **target, input=[result], previous_response_id=first.id, stream=True
    )
    assert last.response.output_text == "Sleet falls"
    assert_the_poet_got_the_result(provider)
