"""Request ids, tokens by expert, health, and the description of the API."""

import logging
import sqlite3
from contextlib import closing

import jsonschema
import openai
import psycopg
import pytest

from routerchain import CascadeRouterChain, Decision, LLMRouterChain, Router
from routerchain.server import health
from tests.server.test_client_tools import CALL, TOOLS
from tests.server.upstream import Stall, begin_stream
from tests.sessions.conftest import new_postgres_database  # noqa: F401

WELL = {"status": "ok", "catalog": "current"}


@pytest.fixture(autouse=True)
def quick_checks(monkeypatch):
    monkeypatch.setattr(health, "CHECK_SECONDS", 0.1)
    monkeypatch.setattr(health, "RETRY_SECONDS", 0.1)


def health_of(server):
    return server.http.get("/health").raise_for_status().json()


def test_a_request_has_one_id_in_its_header_its_error_and_the_log(
    server, provider, caplog, eventually
):
    caplog.set_level(logging.INFO, "routerchain")
    assert server.ask()._request_id != server.ask()._request_id
    provider.always = 500
    with pytest.raises(openai.InternalServerError) as failure:
        server.ask()
    name = failure.value.request_id
    assert failure.value.body["request_id"] == name
    eventually(lambda: sum(line.endswith(f"[{name}]") for line in caplog.messages) == 2)

    provider.always = lambda handler, body: begin_stream(handler, "Roses")
    stream = server.ask(stream=True)
    with pytest.raises(openai.APIError) as failure:
        list(stream)
    assert failure.value.body["request_id"] == stream.response.headers["X-Request-Id"]


def test_a_proxys_id_is_kept_if_it_is_one(server):
    for given, kept in [("edge-17", True), ("two words", False), ("x" * 200, False)]:
        name = server.http.get("/v1/none", headers={"X-Request-Id": given}).headers["X-Request-Id"]
        assert (name == given) == kept


def test_tokens_are_counted_by_expert_and_model_with_the_routers_apart(start, provider):
    def tokens(expert, purpose):
        labels = f'expert="{expert}",kind="prompt",model="fake",purpose="{purpose}"'
        return server.metric(f"routerchain_tokens_total{{{labels}}}")

    server = start(router="llm")
    server.ask("@poet Hi", model="a client's own name")
    list(server.openai.responses.create(model="m", input="@billing Hi", stream=True))
    server.http.post("/v1/route", json={"input": "@poet Hi"})
    provider.script.extend([None, 500])
    with pytest.raises(openai.InternalServerError):
        server.ask("@poet Hi")
    assert (tokens("poet", "answering"), tokens("billing", "answering"), tokens("", "routing")) == (
        1,
        1,
        4,
    )
    assert server.metric("routerchain_tokens_total") == 12


class Unsure(Router):
    def choose(self, question):
        return Decision("hours", 0.4, sure=False)


@pytest.mark.parametrize("in_a_cascade", [True, False])
@pytest.mark.parametrize("state", ["failing", "hanging"])
def test_a_routing_model_in_trouble_shows_until_it_recovers(
    start, upstream_model, folder, provider, monkeypatch, eventually, state, in_a_cascade
):
    monkeypatch.setenv("ROUTERCHAIN_ROUTING_TIMEOUT", "0.3")
    router = LLMRouterChain.from_catalog(folder, upstream_model)
    server = start(
        router=CascadeRouterChain(routers=[Unsure(), router]) if in_a_cascade else router, timeout=1
    )
    assert health_of(server) == WELL

    provider.always = 500 if state == "failing" else Stall()
    answer = server.http.post("/v1/route", json={"input": "Private words"})
    assert answer.is_success == in_a_cascade
    assert health_of(server) == {**WELL, "status": "degraded", "routing_model": state}
    assert server.metric('routerchain_up{part="routing_model"}') == 0
    outcomes = f'routerchain_routing_model_calls_total{{outcome="{state}"}}'
    eventually(lambda: server.metric(outcomes) > 3)  # by when a cascade has stopped waiting

    provider.always = None
    eventually(lambda: health_of(server) == WELL)
    assert server.metric('routerchain_up{part="routing_model"}') == 1
    assert "Private words" not in provider.prompts[-1]


def test_a_locked_sqlite_file_shows_until_it_is_free(start, tmp_path, eventually):
    server = start(sessions=tmp_path / "chat.db")
    with closing(sqlite3.connect(tmp_path / "chat.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        eventually(lambda: health_of(server).get("sessions") == "locked")
        assert server.metric('routerchain_up{part="sessions"}') == 0
        assert server.ask().choices  # which needs no database
    eventually(lambda: health_of(server) == WELL)


def test_postgres_that_is_locked_or_down_shows_until_it_is_back(start, request, eventually):
    url = request.getfixturevalue("new_postgres_database")()
    server = start(sessions=url)
    with psycopg.connect(url) as other:
        other.execute("LOCK TABLE routerchain_turns")
        eventually(lambda: health_of(server).get("sessions") == "locked")
        name = other.info.dbname
    eventually(lambda: health_of(server) == WELL)

    with psycopg.connect(url, dbname="postgres", autocommit=True) as admin:
        admin.execute(f'ALTER DATABASE "{name}" ALLOW_CONNECTIONS false')
        admin.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        eventually(lambda: health_of(server).get("sessions") == "down")
        admin.execute(f'ALTER DATABASE "{name}" ALLOW_CONNECTIONS true')
    eventually(lambda: health_of(server) == WELL)


def test_the_docs_have_the_shapes_that_the_server_sends(server, provider):
    described = server.http.get("/openapi.json").json()

    def check(method, pattern, body=None, **values):
        response = server.http.request(method, pattern.format(**values), json=body)
        statuses = described["paths"][pattern][method]["responses"]
        schema = statuses["200" if response.is_success else "default"]["content"][
            "application/json"
        ]["schema"]
        assert schema
        jsonschema.validate(response.json(), {**schema, "components": described["components"]})
        return response.json()

    chat = {"messages": [{"role": "user", "content": "A poem"}], "session_id": "a"}
    provider.script.append(CALL)
    for body in ({**chat, "tools": TOOLS}, chat, {}):
        check("post", "/v1/chat/completions", body)
    for questions in ("A poem", ["A poem"]):
        check("post", "/v1/route", {"input": questions, "explain": True})
    response = check("post", "/v1/responses", {"input": "A poem"})
    for path in ("/health", "/v1/models", "/v1/models/routerchain", "/v1/catalog", "/v1/sessions"):
        check("get", path)
    for method in ("get", "delete"):
        check(method, "/v1/responses/{response_id}", response_id=response["id"])
        check(method, "/v1/sessions/{session_id}", session_id="a")
