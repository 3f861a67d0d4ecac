"""The Responses API, through OpenAI's own client."""

import openai
import pydantic
import pytest
from openai.types.responses import Response, ResponseStreamEvent

from routerchain import Sessions, limits
from routerchain.server import health
from tests.server.test_chat import IMAGE, POEM, assistant, system, text, user
from tests.server.test_client_tools import (
    CALL,
    HOURS,
    OSLO,
    SCHEMA,
    Place,
    both_ways,
    called,
    result,
)
from tests.server.upstream import Stall, begin_stream
from tests.sessions.conftest import location, new_postgres_database  # noqa: F401
from tests.support.fake_openai import Reply

TOOL = {"type": "function", "name": "weather", "parameters": SCHEMA}
EVENT = pydantic.TypeAdapter(ResponseStreamEvent)


def respond(server, input=POEM, stream=False, **fields):
    """Every event and response must fit OpenAI's own types."""
    if not stream:
        response = server.openai.responses.create(model="m", input=input, **fields)
        return Response.model_validate(response.to_dict())
    with server.openai.responses.stream(model="m", input=input, **fields) as events:
        for number, event in enumerate(events):
            EVENT.validate_python(event.to_dict(warnings=False))
            assert event.sequence_number == number
    return event.response


def said(provider):
    """What the last request to the model had after its system prompt."""
    return [message["content"] for message in provider.requests[-1]["messages"][1:]]


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def storing(request, tmp_path, start, monkeypatch):
    """Starts servers that keep responses in memory, in SQLite or in PostgreSQL."""
    monkeypatch.setattr(health, "CHECK_SECONDS", 0.05)
    return lambda **options: start(sessions=location(request, tmp_path), **options)


@both_ways
def test_a_response_has_the_answer_the_usage_and_the_decision(server, provider, stream):
    provider.always = "Roses are red"
    settings = {"temperature": 0.5, "max_output_tokens": 9, "reasoning": {"effort": "low"}}
    response = respond(
        server, stream=stream, instructions="Rhyme.", metadata={"a": "b"}, **settings
    )

    assert (response.output_text, response.status) == ("Roses are red", "completed")
    assert (response.model, response.decision["destination"]) == ("routerchain/poet", "poet")
    assert (response.usage.total_tokens, response.metadata) == (2, {"a": "b"})
    [sent] = provider.requests
    assert sent["messages"] == [system("You are a poet.\n\nRhyme."), user(POEM)]
    assert (sent["temperature"], sent["max_tokens"], sent["reasoning_effort"]) == (0.5, 9, "low")


def test_a_stream_tells_of_reasoning_and_then_of_text(server, provider):
    provider.always = "<think>Hm</think>Roses are"
    events = list(server.openai.responses.create(model="m", input=POEM, stream=True))
    assert " ".join(event.type.removeprefix("response.") for event in events) == (
        "created in_progress output_item.added reasoning_summary_part.added "
        "reasoning_summary_text.delta reasoning_summary_text.done reasoning_summary_part.done "
        "output_item.done output_item.added content_part.added output_text.delta "
        "output_text.delta output_text.done content_part.done output_item.done completed"
    )
    assert events[0].response.output == []
    respond(server, [user(POEM), *events[-1].response.output, user(POEM)])
    assert said(provider) == [POEM, "Roses are", POEM]


@both_ways
def test_an_answer_that_was_cut_is_incomplete(server, provider, stream):
    provider.always = Reply("Roses", finish="length")
    response = respond(server, stream=stream)
    assert (response.status, response.incomplete_details.reason) == (
        "incomplete",
        "max_output_tokens",
    )


@both_ways
def test_a_result_returns_to_its_expert(start, provider, stream):
    server = start(router="llm")
    provider.script.extend(['{"destination": "poet"}', CALL, "Sleet falls"])
    first = respond(server, stream=stream, tools=[TOOL])
    [call] = first.output
    assert (call.name, call.arguments) == ("weather", OSLO)

    output = {"type": "function_call_output", "call_id": call.call_id, "output": "Sleet"}
    second = respond(server, [output], stream, tools=[TOOL], previous_response_id=first.id)
    assert (second.output_text, second.model) == ("Sleet falls", "routerchain/poet")
    assert provider.requests[2]["messages"][2:] == [called(call.call_id), result(call.call_id)]


def test_a_format_is_parsed_and_a_fixed_response_is_a_refusal(server, provider):
    provider.always = OSLO
    parse = server.openai.responses.parse
    assert parse(model="m", input=POEM, text_format=Place).output_parsed == Place(city="Oslo")
    assert provider.requests[0]["response_format"]["json_schema"]["strict"] is True
    for stream in (False, True):
        [message] = respond(server, HOURS, stream, text={"format": {"type": "json_object"}}).output
        assert message.content[0].refusal == "We are open from 9 to 5."


def test_each_branch_has_its_own_history_and_instructions_are_not_kept(storing, provider):
    server = storing()
    provider.script.extend(["Root", "Left", "Right"])
    image = {"type": "input_image", "image_url": IMAGE["image_url"]["url"]}
    root = respond(
        server, [user([{"type": "input_text", "text": POEM}, image])], instructions="Rhyme."
    )
    left = respond(server, "A haiku", stream=True, previous_response_id=root.id)
    respond(server, "A limerick", previous_response_id=root.id)
    assert said(provider) == [[text(POEM), IMAGE], "Root", "A limerick"]
    respond(server, POEM, previous_response_id=left.id)
    assert said(provider)[1:] == ["Root", "A haiku", "Left", POEM]
    assert "Rhyme." not in provider.prompts[-1]


def test_a_reference_stands_for_an_earlier_item(storing, provider):
    server = storing()
    provider.script.append("Roses")
    reference = {"type": "item_reference", "id": respond(server).output[0].id}
    respond(server, [user(POEM), reference, user(POEM)])
    assert provider.requests[1]["messages"][2] == assistant("Roses")
    with pytest.raises(openai.NotFoundError, match="no item"):
        respond(server, [{"id": "msg_\0"}, user(POEM)])


def test_a_deleted_response_is_gone_and_its_conversation_goes_on(storing, provider):
    server = storing()
    provider.script.extend(["One", "Two", "Three"])
    ids = [None]
    for number in "123":
        ids.append(respond(server, f"Poem {number}", previous_response_id=ids[-1]).id)
    assert server.openai.responses.retrieve(ids[2]).output_text == "Two"

    server.openai.responses.delete(ids[2])
    respond(server, previous_response_id=ids[3])
    assert said(provider) == ["Poem 1", "One", "Poem 3", "Three", POEM]
    for gone in (ids[2], respond(server, store=False).id, "nonsense"):
        assert_gone(server, gone)


def assert_gone(server, id):
    for action in (server.openai.responses.retrieve, server.openai.responses.delete):
        with pytest.raises(openai.NotFoundError):
            action(id)
    with pytest.raises(openai.BadRequestError) as refusal:
        respond(server, previous_response_id=id)
    assert refusal.value.code == "previous_response_not_found"


def is_kept(server, response):
    return server.http.get(f"/v1/responses/{response.id}").is_success


def test_each_key_has_its_own_responses_and_its_own_share(storing, monkeypatch, eventually):
    for limit in ("STORED_RESPONSE_BYTES", "MEMORY_RESPONSE_BYTES"):
        monkeypatch.setattr(limits, limit, 5000)
    server = storing(api_keys=["first", "second"])
    mine = respond(server)
    server.openai.api_key = "second"
    assert_gone(server, mine.id)
    with pytest.raises(openai.NotFoundError):
        respond(server, [{"id": mine.output[0].id}, user(POEM)])

    oldest, *_, newest = [respond(server) for _ in range(5)]
    server.http.headers["Authorization"] = "Bearer second"
    eventually(lambda: not is_kept(server, oldest))
    assert is_kept(server, newest)
    server.http.headers["Authorization"] = "Bearer first"
    assert is_kept(server, mine)
    monkeypatch.setattr(limits, "STORED_RESPONSE_DAYS", 0)
    assert not is_kept(server, mine)


def test_deleting_a_session_deletes_its_responses(storing):
    server = storing()
    inside, outside = respond(server, extra_body={"session_id": "a"}), respond(server)
    server.http.delete("/v1/sessions/a").raise_for_status()
    assert (is_kept(server, inside), is_kept(server, outside)) == (False, True)


def test_a_database_shares_responses_and_deletions(start, tmp_path, provider, cli, eventually):
    path = tmp_path / "sessions.db"
    provider.script.append("Roses")
    first = respond(start(sessions=path), extra_body={"session_id": "a"})
    replica = start(sessions=Sessions(path))
    respond(replica, previous_response_id=first.id)
    assert said(provider) == [POEM, "Roses", POEM]

    assert cli("sessions", "delete", "a", env={"ROUTERCHAIN_SESSIONS": str(path)}).returncode == 0
    eventually(lambda: not is_kept(replica, first))


def test_a_stored_conversation_is_no_larger_than_a_request(server, monkeypatch):
    first = respond(server, POEM * 20)
    monkeypatch.setattr(limits, "REQUEST_BYTES", 600)
    with pytest.raises(openai.BadRequestError, match="Begin a new one"):
        respond(server, previous_response_id=first.id)


@pytest.mark.parametrize("upstream", [lambda h, body: begin_stream(h, "Roses"), Stall("Roses")])
def test_a_stream_that_breaks_raises_and_stores_nothing(start, provider, upstream):
    server = start(timeout=1.5)
    provider.always = upstream
    events = server.openai.responses.create(model="m", input=POEM, stream=True)
    response = next(events).response
    with pytest.raises(openai.APIError, match="The model"):
        list(events)
    assert not is_kept(server, response)


REFUSED = [
    ({"background": True}, "background"),
    ({"conversation": "conv_1"}, "conversation"),
    ({"prompt": {"id": "pmpt_1"}}, "prompt"),
    ({"include": ["message.output_text.logprobs"]}, "include"),
    ({"tools": [{"type": "web_search"}]}, "tools.0"),
    ({"response_format": {"type": "json_object"}}, "response_format"),
    ({"previous_response": "resp_1"}, "previous_response"),
    ({"input": []}, "input"),
    ({"input": [{"content": POEM}]}, "input.0"),
    ({"input": [{"type": "computer_call"}]}, "input.0.type"),
    ({"input": [user([{"type": "input_file", "file_id": "file-1"}])]}, "input.0.content"),
]


def test_what_cannot_be_honoured_is_refused_by_name(server, provider):
    for fields, param in REFUSED:
        with pytest.raises(openai.BadRequestError) as refusal:
            respond(server, extra_body=fields)
        assert refusal.value.param == param
    assert provider.requests == []
    respond(server, include=["reasoning.encrypted_content"], truncation="auto", background=False)
