"""ChatOpenAI as a client, on both of OpenAI's APIs."""

import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import OpenAIRefusalError

from tests.clients.support import (
    CALL_THEN_ANSWER,
    HOURS,
    OSLO,
    POEM,
    Place,
    assert_the_poet_got_the_result,
    weather,
)

APIS = {
    "chat": {},
    "responses": {"use_responses_api": True},
    "stored responses": {"use_responses_api": True, "use_previous_response_id": True},
}


@pytest.fixture(params=APIS)
def model(request, base_url):
    return ChatOpenAI(model="routerchain", base_url=base_url, **APIS[request.param])


def test_a_conversation_whole_and_streamed(model, provider):
    provider.always = "<think>Hm</think>Roses are red"
    reply = model.invoke(POEM)
    assert (reply.text, reply.response_metadata["model_name"]) == (
        "Roses are red",
        "routerchain/poet",
    )
    assert "".join(chunk.text for chunk in model.stream([POEM, reply, POEM])) == "Roses are red"
    assert [each["content"] for each in provider.requests[1]["messages"][1:]] == [
        POEM,
        "Roses are red",
        POEM,
    ]


@pytest.mark.parametrize("streaming", [False, True])
def test_an_agent_runs_its_tool(model, provider, streaming):
    provider.script.extend(CALL_THEN_ANSWER)
    agent = create_agent(model.model_copy(update={"streaming": streaming}), [weather])
    assert agent.invoke({"messages": [POEM]})["messages"][-1].text == "Sleet falls"
    assert_the_poet_got_the_result(provider)


def test_structured_output(model, provider):
    provider.always = OSLO
    structured = model.with_structured_output(Place)
    assert structured.invoke(POEM) == Place(city="Oslo")
    with pytest.raises(OpenAIRefusalError, match="from 9 to 5"):
        structured.invoke(HOURS)
