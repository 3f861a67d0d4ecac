"""Models that callers build, wrap or fake."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.caches import InMemoryCache
from langchain_core.exceptions import IncompleteStreamError
from langchain_core.language_models import FakeListChatModel, FakeListLLM
from langchain_core.messages import HumanMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import PromptTemplate
from langchain_openai import ChatOpenAI

from routerchain import (
    ExpertMiddleware,
    LLMChain,
    LLMRouterChain,
    MultiRouteChain,
    Request,
    catalog_graph,
    load_model,
)
from tests.providers.wire import Script
from tests.support.fake_openai import Reply
from tests.support.ways import WAYS

POEM = "A poem, please"
WRAPPINGS = {
    "bare": lambda llm: llm,
    "bound": lambda llm: llm.bind(temperature=1.5),
    "retrying": lambda llm: llm.with_retry(stop_after_attempt=1),
    "with fallbacks": lambda llm: llm.with_fallbacks([llm]),
}


def asking_for(**settings):
    return Request(POEM, settings=settings)


@pytest.fixture
def own(wire):
    return lambda model="m", **fields: ChatOpenAI(model=model, base_url=wire.url, **fields)


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_wrapped_model_gets_settings_and_keeps_its_reasoning(chain_on, own, wire, wrapping):
    llm = own(max_tokens=500)
    chain = chain_on(WRAPPINGS[wrapping](llm))
    wire.script = Script(reasoning="Rhyme it.")
    assert WAYS["stream"](chain, asking_for(max_tokens=9))["reasoning"] == "Rhyme it."
    (sent,) = wire.requests
    assert (sent["temperature"], sent["max_tokens"]) == (0.2, 9)
    assert "max_completion_tokens" not in sent
    assert (type(llm), llm.temperature, llm.max_tokens) == (ChatOpenAI, None, 500)

    wire.script = Script(finish=None)
    with pytest.raises(IncompleteStreamError):
        list(chain.stream(POEM))


def test_a_server_that_gives_no_finish_reason_can_be_trusted(chain_on, own, wire):
    wire.script = Script(finish=None)
    chain = chain_on(own(require_finish_signal=False))
    assert WAYS["stream"](chain, POEM)["text"] == "Roses are red."


def test_done_ends_a_stream_that_has_no_finish_reason(chain_on, chat, provider, call):
    provider.always = Reply("Roses", finish=None)
    assert call(chain_on(chat), POEM)["text"] == "Roses"


def test_a_model_that_gives_text_alone_still_says_how_it_ended(
    chain_on, chat, completion, provider, call
):
    provider.always = Reply("Roses", finish="length")
    for model in (completion, chat | StrOutputParser()):
        assert call(chain_on(model), POEM)["finish_reason"] == "length"


def test_a_completion_stream_that_breaks_off_raises(chain_on, completion, provider):
    provider.always = Reply("Roses", finish=None)
    with pytest.raises(IncompleteStreamError):
        list(chain_on(completion).stream(POEM))


DESTINATIONS = {
    "a model": lambda llm: llm,
    "a pipeline": lambda llm: PromptTemplate.from_template("{input}") | llm | StrOutputParser(),
    "a wrapped model": WRAPPINGS["with fallbacks"],
    "an LLMChain": lambda llm: LLMChain.from_string(llm, "{input}"),
    "a function": lambda llm: lambda inputs: llm.invoke(inputs["input"]),
    "an agent": create_agent,
}


def routing_to(destination, router):
    destinations = {"poet": destination}
    return MultiRouteChain(
        router_chain=router, destination_chains=destinations, default_chain=destination
    )


@pytest.mark.parametrize("way", ["stream", "astream", "invoke", "ainvoke"])
@pytest.mark.parametrize("kind", DESTINATIONS)
def test_a_destinations_stream_that_breaks_off_raises(own, wire, router, kind, way):
    chain = routing_to(DESTINATIONS[kind](own(streaming=True)), router)
    assert WAYS[way](chain, POEM)["text"] == "Roses are red."
    wire.script = Script(finish=None)
    with pytest.raises(IncompleteStreamError):
        WAYS[way](chain, POEM)


@pytest.mark.parametrize("kind", DESTINATIONS)
@pytest.mark.parametrize(
    "fields", [{"streaming": False}, {"streaming": True, "require_finish_signal": False}]
)
def test_a_destination_may_have_no_finish_reason(own, wire, router, kind, fields):
    wire.script = Script(finish=None)
    chain = routing_to(DESTINATIONS[kind](own(**fields)), router)
    assert WAYS["stream"](chain, POEM)["text"] == "Roses are red."


def test_an_answer_that_ends_in_a_providers_error_raises(chain_on, own, wire, router, call):
    wire.script = Script(finish="error")
    for chain in (chain_on(own()), routing_to(own(), router)):
        with pytest.raises(IncompleteStreamError):
            call(chain, POEM)


def test_a_pipelines_completion_that_breaks_off_raises(completion, provider, router):
    provider.always = Reply("Roses are red", finish=None)
    with pytest.raises(IncompleteStreamError):
        list(routing_to(DESTINATIONS["a pipeline"](completion), router).stream(POEM))


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_streamed_answer_fills_and_reads_the_cache(chain_on, own, wire, wrapping):
    wire.script = Script(["<think>Rhyme it.</think>", "Roses"])
    chain = chain_on(WRAPPINGS[wrapping](own(cache=InMemoryCache())))
    for way in ("stream", "astream", "invoke"):
        result = WAYS[way](chain, POEM)
        assert (result["text"], result["reasoning"]) == ("Roses", "Rhyme it.")
    assert len(wire.requests) == 1


def test_gpt_5_is_sent_no_temperature_unless_its_reasoning_is_off(chain_on, catalog, wire):
    chain = chain_on("openai:gpt-5.5")
    chain.invoke(POEM)
    chain.invoke(asking_for(reasoning_effort="none"))
    LLMRouterChain.from_catalog(catalog, "openai:gpt-5.5").decide(POEM)
    assert [sent.get("temperature") for sent in wire.requests] == [None, 0.2, None]
    assert "response_format" in wire.requests[-1]


@pytest.mark.parametrize(
    ("refused", "said", "schemas_later"),
    [
        ("response_format", "response_format is not supported", [False]),
        ("response_format", "This model takes no toolConfig.", [False]),
        ("response_format", "The prompt is over this model's limit.", [True]),
        ("temperature", "Bad request", [True]),
    ],
)
def test_only_a_refusal_of_schemas_ends_their_use(catalog, own, wire, refused, said, schemas_later):
    router = LLMRouterChain.from_catalog(catalog, own())
    wire.script = Script(['{"destination": "poet"}'], refuses={refused: said})
    assert router.decide(POEM).destination == "poet"
    assert ("response_format" in wire.requests[-1]) == (refused == "temperature")
    wire.script, wire.requests = Script(['{"destination": "poet"}']), []
    router.decide(POEM)
    assert ["response_format" in sent for sent in wire.requests] == schemas_later


def test_a_setting_that_the_integration_refuses_is_dropped(chain_on, wire):
    assert chain_on("anthropic:claude-sonnet-5-5").invoke(asking_for(top_p=0.5, max_tokens=9))
    (sent,) = wire.requests
    assert {"temperature", "top_p", "max_tokens"} & sent.keys() == {"max_tokens"}


def test_a_token_limit_is_renamed_but_not_lifted(chain_on, own, wire):
    wire.script = Script(refuses={"max_tokens": "Unsupported parameter: 'max_tokens'."})
    chain_on(own()).invoke(asking_for(max_tokens=9))
    assert wire.requests[-1]["max_completion_tokens"] == 9
    wire.script = Script(refuses={"max_tokens": "max_tokens must be at least 16."})
    with pytest.raises(Exception, match="at least 16"):
        chain_on(own()).invoke(asking_for(max_tokens=9))


def test_one_refused_value_does_not_cost_others_the_setting(chain_on, own, wire):
    chain = chain_on(own())
    wire.script = Script(refuses={"temperature": "temperature: range is 0 to 1"})
    chain.invoke(asking_for(temperature=2))
    wire.script = Script()
    chain.invoke(POEM)
    assert wire.requests[-1]["temperature"] == 0.2


@pytest.mark.parametrize("spec", ["openai:m", "azure_openai:m", "anthropic:claude-sonnet-4-5"])
def test_the_timeout_covers_the_wait_for_each_chunk(wire, monkeypatch, spec):
    monkeypatch.setenv("ROUTERCHAIN_TIMEOUT", "600")
    assert load_model(spec).stream_chunk_timeout == 600


@pytest.mark.parametrize("fake", [FakeListChatModel, FakeListLLM])
def test_tagged_reasoning_is_kept_out_of_an_experts_text_alone(chain_on, fake, call):
    llm = fake(responses=["<think>Rhyme it.</think>\nRoses"])
    result = call(chain_on(llm), POEM)
    assert (result["text"], result["reasoning"]) == ("Roses", "Rhyme it.")
    assert call(LLMChain.from_string(llm, "{input}"), POEM)["text"] == llm.responses[0]


def test_reasoning_with_no_opening_tag_is_held_back_once_expected(chain_on, own, wire):
    known, learned = chain_on(own("deepseek-r1:8b")), chain_on(own())
    wire.script = Script(["Rhyme", " it.\n</", "think>\n\n", "Roses"])
    assert learned.invoke(POEM)["text"] == "Roses"
    for chain in (known, learned):
        result = WAYS["stream"](chain, POEM)
        assert (result["text"], result["reasoning"].strip()) == ("Roses", "Rhyme it.")
    wire.script = Script()
    assert WAYS["stream"](learned, POEM)["text"] == "Roses are red."
    assert {"text": "Roses"} in list(learned.stream(POEM))


def test_a_graphs_message_has_the_answer_alone_and_its_ending(catalog, router, own, wire):
    wire.script = Script(["<think>Rhyme it.</think>", "Roses"], finish="length")
    graph = catalog_graph(catalog, own(), router=router)
    message = graph.invoke({"messages": [POEM]})["messages"][-1]
    assert (message.text, message.additional_kwargs["reasoning_content"]) == ("Roses", "Rhyme it.")
    assert message.response_metadata["finish_reason"] == "length"


@pytest.fixture(params=["graph", "agent"])
def graph_on(request, catalog, router, wire):
    if request.param == "graph":
        return lambda llm: catalog_graph(catalog, llm, router=router)
    return lambda llm: create_agent(llm, middleware=[ExpertMiddleware(catalog, router=router)])


@pytest.mark.parametrize("spec", ["openai:m", "ollama:m"])
@pytest.mark.parametrize(
    ("words", "reasoning", "answer"),
    [(["<th", "ink>Rhyme it.</", "think>\n", "Roses"], "Rhyme it.", "Roses"), (["<b"], "", "<b")],
)
def test_a_graph_streams_and_keeps_reasoning_apart(graph_on, wire, spec, words, reasoning, answer):
    wire.script, graph = Script(words), graph_on(load_model(spec))
    asked = {"input": {"messages": [POEM]}, "stream_mode": "messages"}

    async def awaited():
        return [each async for each in graph.astream(**asked)]

    for streamed in (graph.stream(**asked), asyncio.run(awaited())):
        chunks = [chunk for chunk, _ in streamed]
        apart = "".join(chunk.additional_kwargs.get("reasoning_content", "") for chunk in chunks)
        assert (apart, "".join(chunk.text for chunk in chunks)) == (reasoning, answer)
    kept = graph.invoke({"messages": [POEM]})["messages"]
    assert kept[-1].text == answer


def test_a_graph_sends_no_earlier_reasoning(graph_on, own, wire):
    graph_on(own()).invoke({"messages": [POEM, ("ai", "<think>Rhyme it.</think>Roses"), POEM]})
    assert wire.requests[0]["messages"][-2]["content"] == "Roses"


def test_bedrocks_cache_point_reaches_it(tmp_path, router, wire):
    (tmp_path / "poet.md").write_text("---\ndescription: Poems\n---\nIn verse: {input}")
    graph = catalog_graph(tmp_path, "bedrock_converse:us.amazon.nova-pro-v1:0", router=router)
    point = {"cachePoint": {"type": "default"}}
    graph.invoke({"messages": [HumanMessage([{"type": "text", "text": POEM}, point])]})
    assert wire.requests[0]["messages"][0]["content"] == [{"text": f"In verse: {POEM}"}, point]


def test_a_cache_keeps_the_answers_for_different_settings_apart(chain_on, wire):
    model = ChatOpenAI(model="m", base_url=wire.url, cache=InMemoryCache())
    model.invoke("Hello")
    for seed in (1, 2, 1):
        chain_on(model).invoke(Request("A poem", settings={"seed": seed}))
    assert [sent.get("seed") for sent in wire.requests] == [None, 1, 2]
