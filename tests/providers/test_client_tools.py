"""A caller's own tools and JSON formats, through each provider's real client."""

import json

import pytest
from langchain_core.language_models import FakeListChatModel, FakeListLLM
from langchain_core.messages import AIMessage, ToolMessage

from routerchain import Catalog, InputError, MultiPromptChain, Request, RuleRouterChain
from tests.providers.test_providers import CASES, POEM, pytestmark  # noqa: F401
from tests.providers.wire import ARGUMENTS, Script
from tests.support.ways import WAYS

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"name": "weather", "description": "Today's weather", "parameters": SCHEMA}
CLOCK = {**WEATHER, "name": "clock"}


@pytest.fixture(params=CASES)
def name(request):
    pytest.importorskip(f"langchain_{CASES[request.param].package}")
    return request.param


def results_of(result):
    calls = result["tool_calls"]
    return [AIMessage("", tool_calls=calls), ToolMessage("Sleet", tool_call_id=calls[0]["id"])]


@pytest.mark.parametrize("way", ["invoke", "stream"])
def test_a_call_comes_out_and_its_result_goes_back_in(name, way, chain_on, wire):
    chain = chain_on(CASES[name].spec)
    wire.script = Script(calls="weather")
    first = WAYS[way](chain, Request(POEM, tools=[WEATHER]))
    assert [(call["name"], call["args"]) for call in first["tool_calls"]] == [
        ("weather", ARGUMENTS)
    ]
    assert first["finish_reason"] == "tool_calls"
    assert "Today's weather" in json.dumps(wire.requests[-1])

    wire.script = Script()
    second = WAYS[way](chain, Request(POEM, tools=[WEATHER], tool_messages=results_of(first)))
    assert (second["text"], "tool_calls" in second) == ("Roses are red.", False)
    assert all(word in json.dumps(wire.requests[-1]) for word in ("Oslo", "Sleet"))


def test_a_named_tool_is_the_only_one_offered_and_is_required(name, chain_on, wire):
    wire.script = Script(calls="clock")
    chain_on(CASES[name].spec).invoke(Request(POEM, tools=[WEATHER, CLOCK], tool_choice="clock"))
    sent = json.dumps(wire.requests[-1])
    assert '"clock"' in sent
    assert '"weather"' not in sent
    choice = {key: wire.requests[-1].get(key) for key in ("tool_choice", "toolChoice", "mode")}
    assert any(choice.values()) or name == "ollama"  # which has no such setting


@pytest.mark.parametrize("kind", ["json_object", "json_schema"])
def test_a_format_reaches_the_model_beside_tools(name, kind, chain_on, wire):
    wire.script = Script(words=[json.dumps(ARGUMENTS)])
    schema = {
        "name": "place",
        "schema": {"type": "object", "properties": {"town": {"type": "string"}}},
    }
    wanted = {"type": kind, **({kind: schema} if kind == "json_schema" else {})}
    result = chain_on(CASES[name].spec).invoke(Request(POEM, tools=[CLOCK], response_format=wanted))
    assert (json.loads(result["text"]), result["finish_reason"]) == (ARGUMENTS, "stop")
    assert ("town" if kind in wanted else "json") in json.dumps(wire.requests[-1]).lower()


def test_results_return_to_their_expert_without_routing_and_the_turn_is_stored_once(
    catalog, chain_on, wire
):
    wire.script = Script(calls="weather")
    chain = chain_on("openai:m")
    first = chain.invoke(Request(POEM, "s", tools=[WEATHER]))
    assert chain.sessions.turns("s") == []

    wire.script = Script()
    never = RuleRouterChain.from_rules({"poet": ["no such words"]})
    replica = MultiPromptChain.from_catalog(catalog, "openai:m", router=never)
    replica.invoke(Request(POEM, "s", tools=[WEATHER], tool_messages=results_of(first)))
    [turn] = replica.sessions.turns("s")
    assert (turn.input, turn.text, turn.destination) == (POEM, "Roses are red.", "poet")


def test_a_call_that_was_cut_is_not_handed_out(chain_on, wire):
    wire.script = Script(calls="weather", finish="length")
    result = WAYS["stream"](chain_on("openai:m"), Request(POEM, tools=[WEATHER]))
    assert (result["finish_reason"], "tool_calls" in result) == ("length", False)


def test_optional_tools_are_left_out_once_a_server_has_declined_them(chain_on, wire):
    wire.script = Script(refuses={"tools": "gemma3:latest does not support tools"})
    chain = chain_on("openai:gemma3")
    for _ in range(2):
        assert chain.invoke(Request(POEM, tools=[WEATHER]))["text"] == "Roses are red."
    assert ["tools" in sent for sent in wire.requests] == [True, False, False]


@pytest.mark.parametrize("kind", [FakeListChatModel, FakeListLLM])
def test_a_model_without_tools_answers_unless_a_call_is_required(kind, chain_on):
    chain = chain_on(kind(responses=["Roses"]))
    assert chain.invoke(Request(POEM, tools=[WEATHER]))["text"] == "Roses"
    with pytest.raises(InputError, match="can't call tools"):
        chain.invoke(Request(POEM, tools=[WEATHER], tool_choice="required"))


@pytest.mark.parametrize(
    ("fields", "ending"),
    [
        ({"tools": [WEATHER]}, "stop"),
        ({"tools": [WEATHER], "tool_choice": "required"}, "refusal"),
        ({"response_format": {"type": "json_object"}}, "refusal"),
    ],
)
def test_a_fixed_response_keeps_its_words_and_says_if_it_does_not_fit(
    fields, ending, tmp_path, router
):
    (tmp_path / "poet.md").write_text("---\ndescription: Poems\nresponse: No poems.\n---\n")
    model = FakeListChatModel(responses=["unused"])
    chain = MultiPromptChain.from_catalog(Catalog.load(tmp_path), model, router=router)
    result = chain.invoke(Request(POEM, **fields))
    assert (result["text"], result["finish_reason"]) == ("No poems.", ending)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"tool_choice": "required"}, "no such tool"),
        ({"tools": [WEATHER], "tool_choice": "clock"}, "'clock'"),
        ({"tool_messages": [ToolMessage("Sleet", tool_call_id="c1")]}, "'c1' has only one"),
        ({"response_format": {"type": "xml"}}, "json_schema"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        Request(POEM, **fields)


@pytest.mark.parametrize(
    ("reply", "ending"),
    [('{"city": "Oslo"}', "stop"), ('{"town": "Oslo"}', "refusal"), ("[]", "refusal")],
)
def test_json_of_another_shape_does_not_pass_for_the_schemas(reply, ending, chain_on):
    wanted = {"type": "json_schema", "json_schema": {"name": "place", "schema": SCHEMA}}
    chain = chain_on(FakeListLLM(responses=[reply]))
    assert chain.invoke(Request(POEM, response_format=wanted))["finish_reason"] == ending
