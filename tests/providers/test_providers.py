"""Each provider's real client, against a loopback server."""

import os
from dataclasses import dataclass

import pytest
from fastapi.testclient import TestClient

from routerchain import (
    Catalog,
    LLMRouterChain,
    Request,
    catalog_graph,
    evaluate_answers,
    load_model,
)
from routerchain.models.failures import explain_failure, failure_name, failure_of
from routerchain.server import create_app
from tests.providers.wire import WORDS, Script
from tests.support.ways import WAYS, session

# Clients that are built from a name have no one to close them.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)

POEM = "A poem, please"
SETTINGS = {
    "temperature": 0.5,
    "top_p": 0.9,
    "max_tokens": 77,
    "stop": ["END"],
    "seed": 3,
    "presence_penalty": 0.1,
    "frequency_penalty": 0.3,
    "reasoning_effort": "low",
}


@dataclass
class Case:
    spec: str
    package: str
    names: str
    """What each of SETTINGS is called on the wire, or - where the provider has no such thing."""
    schema: str = "response_format"
    filtered: str | None = "content_filter"


OPENAI = "temperature top_p {} stop seed presence_penalty frequency_penalty {}"
CASES = {
    "compatible": Case(
        "openai:llama3.2", "openai", OPENAI.format("max_tokens", "reasoning_effort")
    ),
    "azure": Case(
        "azure_openai:gpt-4o", "openai", OPENAI.format("max_completion_tokens", "reasoning_effort")
    ),
    "anthropic": Case(
        "anthropic:claude-sonnet-4-5",
        "anthropic",
        "temperature top_p max_tokens stop_sequences - - - effort",
        "tools",
        "refusal",
    ),
    "gemini": Case(
        "google_genai:gemini-3.1-pro-preview",
        "google_genai",
        "temperature topP maxOutputTokens stopSequences seed presencePenalty frequencyPenalty "
        "thinking_level",
        "responseJsonSchema",
    ),
    "ollama": Case(
        "ollama:llama3.2",
        "ollama",
        "temperature top_p num_predict stop seed - - think",
        "format",
        None,
    ),
    "bedrock": Case(
        "bedrock_converse:us.anthropic.claude-opus-4-5-20251101-v1:0",
        "aws",
        "temperature topP maxTokens stopSequences - - - effort",
        "toolConfig",
    ),
    "openrouter": Case(
        "openrouter:meta/llama", "openrouter", OPENAI.format("max_tokens", "effort"), "tools"
    ),
}


@pytest.fixture(params=CASES)
def case(request, wire):
    pytest.importorskip(f"langchain_{CASES[request.param].package}")
    return CASES[request.param]


@pytest.fixture
def chain(case, chain_on):
    return chain_on(case.spec)


@pytest.fixture
def no_retries(monkeypatch):
    """Retries have a test of their own, and their pauses would add minutes."""
    monkeypatch.setattr("routerchain.models.providers.RETRIES", 0)
    monkeypatch.setattr("routerchain.models.loading._RETRYING_MILLISECONDS", 0)


@pytest.fixture
def post(case, catalog, router, no_retries):
    def post(**fields):
        app = create_app(catalog, case.spec, router=router)
        body = {"messages": [{"role": "user", "content": POEM}], **fields}
        with TestClient(app, base_url="http://127.0.0.1") as client:
            return client.post("/v1/chat/completions", json=body)

    return post


def test_a_clients_settings_arrive_under_the_providers_names(case, post, wire):
    assert post(**SETTINGS).json()["choices"][0]["message"]["content"] == "Roses are red."
    (sent,) = wire.requests
    for (setting, value), name in zip(SETTINGS.items(), case.names.split(), strict=True):
        if name == "-":
            assert setting not in sent
        else:
            assert str(sent[name]).lower() == str(value).lower()
    assert sum(value == 77 for value in sent.values()) == 1


def test_a_setting_that_the_server_refuses_is_dropped_alone_and_once(chain, wire):
    wire.script = Script(refuses={"temperature": "Unsupported value: 'temperature'."})
    request = Request(POEM, settings={"stop": ["END"]})
    for way in ("stream", "invoke"):
        assert WAYS[way](chain, request)["text"] == "Roses are red."
    assert [sent.get("temperature") for sent in wire.requests] == [0.2, None, None]
    assert all(["END"] in sent.values() for sent in wire.requests)


@pytest.mark.parametrize("way", ["invoke", "ainvoke", "stream", "astream"])
def test_the_result_has_the_answer_the_reasoning_and_the_ending(case, chain, wire, way):
    wire.script = Script(reasoning="Rhyme it.", finish="length")
    result = WAYS[way](chain, POEM)
    assert (result["text"], result["reasoning"]) == ("Roses are red.", "Rhyme it.")
    assert result["finish_reason"] == "length"


def test_a_plain_answer_streams_word_by_word(chain):
    _, *words, last = chain.stream(POEM)
    assert words == [{"text": word} for word in WORDS]
    assert last == {"input": POEM, "finish_reason": "stop"}


def test_a_filtered_answer_says_so(case, chain, wire):
    if case.filtered is None:
        pytest.skip("This provider has no filter.")
    wire.script = Script(finish="filter")
    for way in ("invoke", "stream"):
        assert WAYS[way](chain, POEM)["finish_reason"] == case.filtered


def test_reasoning_is_passed_on_apart_over_http(post, wire):
    wire.script = Script(reasoning="Rhyme it.")
    assert post().json()["choices"][0]["message"]["reasoning_content"] == "Rhyme it."
    first, second, *_ = post(stream=True).text.split("\n\n")
    assert '"content":"","reasoning_content":"Rhyme it."' in first
    assert '{"content":"Roses"}' in second


@pytest.mark.parametrize("way", ["stream", "astream"])
def test_a_stream_that_breaks_off_raises_and_is_not_stored(chain, wire, way):
    wire.script = Script(finish=None)
    with pytest.raises(Exception, match=r"finish signal|Incomplete") as raised:
        WAYS[way](chain, POEM, session("a"))
    assert explain_failure(raised.value)
    assert not chain.sessions.turns("a")


def test_a_stream_that_breaks_off_raises_in_a_graph(case, catalog, router, wire):
    wire.script = Script(finish=None)
    graph = catalog_graph(catalog, case.spec, router=router)
    with pytest.raises(Exception, match=r"finish signal|Incomplete"):
        list(graph.stream({"messages": [POEM]}, stream_mode="messages"))


@pytest.mark.parametrize(
    ("status", "served", "advice"),
    [(400, 400, "Scripted"), (401, 502, "API key"), (429, 429, "quota"), (500, 502, "its log")],
)
def test_a_status_means_the_same_everywhere(post, chain, wire, status, served, advice):
    wire.script = Script(status=status)
    response = post()
    assert response.status_code == served
    assert ("Scripted" in response.text) == (status == 400)
    with pytest.raises(Exception, match="Scripted") as raised:
        chain.invoke(POEM)
    assert failure_name(raised.value) == f"HTTP {status}"
    assert advice in explain_failure(raised.value)


def test_retries_come_to_an_end(case, wire):
    wire.script = Script(status=500)
    with pytest.raises(Exception, match="Scripted"):
        load_model(case.spec).invoke(POEM)
    assert len(wire.requests) in {"ollama": [1], "openrouter": [2, 3, 4]}.get(case.package, [3])


@pytest.mark.parametrize("way", ["invoke", "astream"])
def test_the_timeout_is_in_seconds(case, chain_on, wire, monkeypatch, no_retries, way):
    monkeypatch.setenv("ROUTERCHAIN_TIMEOUT", "1")
    chain = chain_on(case.spec)
    wire.script = Script(hangs=True)
    with pytest.raises(Exception) as raised:
        WAYS[way](chain, POEM)
    assert failure_of(raised.value).kind == "timeout"
    assert "ROUTERCHAIN_TIMEOUT" in explain_failure(raised.value)


def test_a_refused_temperature_leaves_the_router_its_schema(case, catalog, wire):
    refuses = {"temperature": "`temperature` is deprecated for this model."}
    wire.script = Script(['{"destination": "poet"}'], refuses=refuses)
    router = LLMRouterChain.from_catalog(catalog, case.spec)
    assert [router.decide(POEM).destination for _ in range(2)] == ["poet", "poet"]
    assert [sent.get("temperature") for sent in wire.requests] == [0, None, None]
    assert all(case.schema in sent for sent in wire.requests)


def test_a_refused_schema_is_asked_again_in_plain_text(case, catalog, wire):
    wire.script = Script(["poet"], refuses={case.schema: "Not here."})
    assert LLMRouterChain.from_catalog(catalog, case.spec).decide(POEM).destination == "poet"
    tried = [(case.schema in sent, sent.get("temperature")) for sent in wire.requests]
    assert tried == [(True, 0), (True, None), (False, None)]


def test_an_answer_tests_reply_is_cached_by_model_setting_and_address(
    case, wire, router, tmp_path, monkeypatch
):
    def calls(spec=case.spec, **keys):
        info = {"name": "poet", "description": "Poems", **keys}
        answers = [{"input": POEM, "contains": "roses"}]
        before = len(wire.requests)
        catalog = Catalog.from_prompt_infos([info | {"answers": answers}])
        assert evaluate_answers(catalog, spec, router=router).passed
        return len(wire.requests) - before

    monkeypatch.setenv("ROUTERCHAIN_CACHE", str(tmp_path))
    assert [calls(), calls(), calls(temperature=0.3), calls(temperature=0.3)] == [1, 0, 1, 0]
    assert calls(f"{case.spec}-next") == 1
    for name, value in list(os.environ.items()):
        if value.startswith(wire.url):
            monkeypatch.setenv(name, value.replace(wire.url, f"{wire.url}/other"))
    assert calls() == 1
