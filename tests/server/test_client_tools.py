"""A client's own tools and JSON formats, in chat completions."""

import json

import openai
import pydantic
import pytest

from tests.server.test_chat import POEM, assistant, user
from tests.support.fake_openai import Reply

HOURS = "When are you open?"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
TOOLS = [
    {"type": "function", "function": {"name": name, "description": "Now", "parameters": SCHEMA}}
    for name in ("weather", "clock")
]
OSLO = '{"city": "Oslo"}'
CALL = Reply(OSLO, tool="weather")
both_ways = pytest.mark.parametrize("stream", [False, True])


class Place(pydantic.BaseModel):
    city: str


def choice_of(server, stream, messages, **fields):
    if not stream:
        return server.ask(messages=messages, **fields).choices[0]
    state = openai.lib.streaming.chat.ChatCompletionStreamState()
    for chunk in server.ask(messages=messages, stream=True, **fields):
        openai.types.chat.ChatCompletionChunk.model_validate(chunk.to_dict())
        state.handle_chunk(chunk)
    return state.current_completion_snapshot.choices[0]


def called(id, arguments=OSLO):
    function = {"name": "weather", "arguments": arguments}
    return {**assistant(None), "tool_calls": [{"id": id, "type": "function", "function": function}]}


def result(id):
    return {"role": "tool", "tool_call_id": id, "content": "Sleet"}


@both_ways
def test_a_result_returns_to_its_expert_on_another_replica(start, provider, stream):
    first, second = start(), start(router="llm")
    provider.script.extend([CALL, "Sleet falls"])
    choice = choice_of(first, stream, [user(POEM)], tools=TOOLS)
    [call] = choice.message.tool_calls
    assert (choice.finish_reason, call.function.name, call.function.arguments) == (
        "tool_calls",
        "weather",
        OSLO,
    )
    assert provider.requests[0]["tools"] == TOOLS

    answer = second.ask(messages=[user(POEM), choice.message, result(call.id)], tools=TOOLS)
    assert (answer.model, answer.choices[0].message.content) == ("routerchain/poet", "Sleet falls")
    assert provider.requests[1]["messages"][1:] == [user(POEM), called(call.id), result(call.id)]
    assert second.metric("routerchain_decisions_total") == 0


def test_a_stored_session_gets_the_turn_once_and_gives_its_history_to_both_calls(server, provider):
    session = {"extra_body": {"session_id": "a"}, "tools": TOOLS}
    provider.script.extend(["Roses", CALL, "Sleet falls"])
    server.ask(**session)
    message = server.ask("Compose a haiku on snow", **session).choices[0].message
    messages = [user("Compose a haiku on snow"), message, result(message.tool_calls[0].id)]
    server.ask(messages=messages, **session)

    assert all(sent["messages"][2] == assistant("Roses") for sent in provider.requests[1:])
    turns = server.http.get("/v1/sessions/a").json()["turns"]
    assert [(t["text"], t["decision"]["destination"]) for t in turns] == [
        ("Roses", "poet"),
        ("Sleet falls", "poet"),
    ]


def test_earlier_results_stay_in_view_and_abandoned_calls_do_not(server, provider):
    done = [user("Weather?"), called("c1"), result("c1"), assistant("Wet.")]
    server.ask(messages=[*done, user("Again?"), called("c2"), user(POEM)], tools=TOOLS)
    assert provider.requests[0]["messages"][1:] == [*done, user("Again?"), user(POEM)]


def test_a_call_from_elsewhere_is_routed_by_its_question(server):
    assert (
        server.ask(messages=[user(POEM), called("c1", "{oops"), result("c1")]).model
        == "routerchain/poet"
    )


@both_ways
def test_arguments_that_are_not_json_reach_the_client_as_written(server, provider, stream):
    provider.always = Reply("Oslo, please", tool="weather")
    [call] = choice_of(server, stream, [user(POEM)], tools=TOOLS).message.tool_calls
    assert call.function.arguments == "Oslo, please"


CLOCK = {"type": "function", "function": {"name": "clock"}}


@pytest.mark.parametrize(
    ("choice", "offered", "sent"),
    [
        ("none", [], None),
        ("required", TOOLS, "required"),
        (CLOCK, TOOLS[1:], "required"),
        (
            {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [CLOCK]}},
            TOOLS[1:],
            None,
        ),
    ],
)
def test_tool_choice(server, provider, choice, offered, sent):
    server.ask(tools=TOOLS, tool_choice=choice)
    [request] = provider.requests
    assert (request.get("tools", []), request.get("tool_choice")) == (offered, sent)


def test_parallel_calls_have_their_own_ids_and_can_be_turned_off(server, provider):
    def two_calls(handler, body):
        message = called("a")
        message["tool_calls"] += called("b")["tool_calls"]
        choices = [{"index": 0, "message": message, "finish_reason": "tool_calls"}]
        handler.send_body(200, "application/json", json.dumps({"choices": choices}))

    provider.always = two_calls
    for parallel, count in [(True, 2), (False, 1)]:
        message = server.ask(tools=TOOLS, parallel_tool_calls=parallel).choices[0].message
        assert len({call.id for call in message.tool_calls}) == count


@pytest.mark.parametrize("since", [[result("c1")], [called("c1"), result("c2")], [called("c1")]])
def test_a_call_and_its_result_come_together(server, since):
    with pytest.raises(openai.BadRequestError, match="result"):
        server.ask(messages=[user(POEM), *since])


def test_a_schema_binds_the_expert_and_not_the_router(start, provider):
    provider.script.extend([Reply('{"destination": "poet"}'), OSLO])
    parse = start(router="llm").openai.chat.completions.parse
    completion = parse(model="m", messages=[user(POEM)], response_format=Place)
    assert completion.choices[0].message.parsed == Place(city="Oslo")
    names = [sent["response_format"]["json_schema"]["name"] for sent in provider.requests]
    assert names == ["route", "Place"]


@both_ways
@pytest.mark.parametrize(
    "fields",
    [{"response_format": {"type": "json_object"}}, {"tools": TOOLS, "tool_choice": "required"}],
)
def test_a_fixed_response_that_does_not_fit_is_a_refusal(server, stream, fields):
    choice = choice_of(server, stream, [user(HOURS)], **fields)
    said = choice.message.content, choice.message.refusal, choice.finish_reason
    assert said == (None, "We are open from 9 to 5.", "stop")
