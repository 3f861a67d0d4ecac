"""The OpenAI Agents SDK, with its default model and settings."""

import asyncio

import agents
import openai
import pytest

from tests.clients.support import (
    CALL_THEN_ANSWER,
    OSLO,
    POEM,
    Place,
    assert_the_poet_got_the_result,
    weather,
)
from tests.support.fake_openai import Reply


@pytest.fixture(params=["whole", "streamed"])
def run(request, base_url):
    agents.set_tracing_disabled(True)  # or it would send each run to OpenAI

    async def run(agent, input, **options):
        async with openai.AsyncOpenAI(base_url=base_url, api_key="none") as client:
            config = agents.RunConfig(model_provider=agents.OpenAIProvider(openai_client=client))
            if request.param == "whole":
                return await agents.Runner.run(agent, input, run_config=config, **options)
            result = agents.Runner.run_streamed(agent, input, run_config=config, **options)
            async for _ in result.stream_events():
                pass
            return result

    return lambda *args, **options: asyncio.run(run(*args, **options))


def test_a_tool_and_then_the_next_turn_in_either_way(run, provider):
    provider.script.extend(CALL_THEN_ANSWER)
    agent = agents.Agent("Bard", instructions="Rhyme.", tools=[agents.function_tool(weather)])
    result = run(agent, POEM)
    assert result.final_output == "Sleet falls"
    assert_the_poet_got_the_result(provider)

    run(agent, [*result.to_input_list(), {"role": "user", "content": POEM}])
    run(agent, POEM, previous_response_id=result.last_response_id)
    resent, stored = (sent["messages"] for sent in provider.requests[2:])
    assert resent == stored
    assert [each["role"] for each in stored[1:]] == [
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]


def test_a_handoff_to_an_agent_with_an_output_type(run, provider):
    provider.script.extend([Reply("{}", tool="transfer_to_clerk"), OSLO])
    clerk = agents.Agent("clerk", output_type=Place)
    assert run(agents.Agent("Desk", handoffs=[clerk]), POEM).final_output == Place(city="Oslo")
