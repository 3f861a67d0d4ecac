"""OpenTelemetry spans, as the real SDK exports them."""

import pytest
from fastapi.testclient import TestClient
from langchain_core.language_models import FakeListChatModel
from langchain_core.runnables import RunnableLambda
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from routerchain import MultiPromptChain, RuleRouterChain, catalog_graph
from routerchain.server import create_app

SECRET = "zebra-finch"
QUESTION = f"A poem about {SECRET}"
ROUTER = RuleRouterChain.from_rules({"poet": ["poem"]})


@pytest.fixture
def spans(monkeypatch):
    """The finished spans, by name. None may hold the user's words."""
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)  # the public way can't be undone
    yield lambda: {s.name.removeprefix("routerchain."): s for s in exporter.get_finished_spans()}
    assert SECRET not in "".join(span.to_json() for span in exporter.get_finished_spans())


@pytest.fixture
def catalog(tmp_path):
    (tmp_path / "forms.txt").write_text("A poem about spring is a reverdie.")
    (tmp_path / "poet.md").write_text(
        "---\ndescription: Poems\ndocuments: [forms.txt]\n---\nRhyme."
    )
    return tmp_path


@pytest.fixture
def model():
    return FakeListChatModel(responses=[f"Oh, {SECRET}"])


def parents(spans):
    names = {span.context.span_id: name for name, span in spans.items()}
    return {name: span.parent and names[span.parent.span_id] for name, span in spans.items()}


def test_a_turn_has_a_span_for_each_part(spans, catalog, model, call):
    def instrumented(prompt):
        trace.get_tracer("a model's client").start_span("call").end()
        return prompt

    call(MultiPromptChain.from_catalog(catalog, instrumented | model, router=ROUTER), QUESTION)
    inside = {"decide": "turn", "answer": "turn", "retrieve": "answer", "call": "answer"}
    assert parents(spans()) == {"turn": None, **inside}
    assert spans()["decide"].attributes["routerchain.expert"] == "poet"
    assert spans()["answer"].attributes["routerchain.finish_reason"] == "stop"


def test_a_tool_has_a_span_without_its_arguments_or_its_errors_text(spans, catalog, chat, call):
    def rhymes(word: str) -> str:
        """Words that rhyme."""
        raise KeyError(word)

    (catalog / "poet.md").write_text("---\ndescription: Poems\ntools: [rhymes]\n---\nRhyme.")
    chain = MultiPromptChain.from_catalog(catalog, chat, router=ROUTER, tools=[rhymes])
    call(chain, f"{QUESTION} #rhymes")
    assert parents(spans())["tool"] == "answer"
    assert dict(spans()["tool"].attributes) == {
        "routerchain.tool": "rhymes",
        "error.type": "KeyError",
    }


def test_a_graph_has_them_too(spans, catalog, model):
    catalog_graph(catalog, model, router=ROUTER).invoke({"messages": [("user", QUESTION)]})
    assert {"decide", "retrieve", "answer"} <= spans().keys()


def test_a_streams_reader_is_outside_the_spans_which_end_when_it_leaves(spans, catalog, model):
    stream = MultiPromptChain.from_catalog(catalog, model, router=ROUTER).stream(QUESTION)
    next(chunk for chunk in stream if "text" in chunk)
    assert not trace.get_current_span().is_recording()
    stream.close()
    assert {"turn", "answer"} <= spans().keys()


def broken(prompt):
    raise KeyError(prompt.to_string())


def test_an_error_is_named_by_its_type_alone(spans, catalog, call):
    with pytest.raises(KeyError, match=SECRET):
        call(
            MultiPromptChain.from_catalog(catalog, RunnableLambda(broken), router=ROUTER), QUESTION
        )
    answer = spans()["answer"]
    assert (answer.status.is_ok, answer.attributes["error.type"]) == (False, "KeyError")


def test_a_servers_spans_join_the_clients_trace_and_have_the_requests_id(spans, catalog):
    app, trace_id = create_app(catalog, RunnableLambda(broken), router=ROUTER), "ab" * 16
    headers = {"traceparent": f"00-{trace_id}-{'cd' * 8}-01"}
    with TestClient(app, base_url="http://127.0.0.1") as http:
        response = http.post("/v1/responses", json={"input": QUESTION}, headers=headers)
        http.post("/v1/chat/completions", json={"messages": QUESTION})
        http.get(f"/v1/sessions/{SECRET}?q={SECRET}")
    for name in ("POST /v1/responses", "turn", "decide", "answer"):
        assert (
            spans()[name].attributes["routerchain.request_id"] == response.headers["X-Request-Id"]
        )
        assert spans()[name].context.trace_id == int(trace_id, 16)
