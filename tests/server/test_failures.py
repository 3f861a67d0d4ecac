import json
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from select import select

import openai
import pytest
from langchain_core.runnables import RunnableLambda

from tests.server.upstream import Stall, begin_stream

POEM = {"messages": [{"role": "user", "content": "Write a poem about spring"}]}
STORED = {"extra_body": {"session_id": "a"}}


def stored_sessions(server):
    return server.http.get("/v1/sessions").json()["data"]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("upstream", "status", "code"),
    [
        (429, 429, "model_rate_limited"),
        (500, 502, "model_failed"),
        (401, 502, "model_failed"),
        (400, 400, "model_refused"),
        (lambda handler, body: None, 502, "model_failed"),
        (lambda handler, body: handler.send_body(200, "text/html", "<p>Hi"), 502, "model_failed"),
        (Stall(), 504, "model_timeout"),
    ],
    ids=["429", "500", "401", "400", "hang-up", "web page", "stall"],
)
def test_a_failure_before_the_first_token_has_a_status(
    start, provider, stream, upstream, status, code
):
    server = start(timeout=0.5 if status == 504 else 30)
    provider.always = upstream
    with pytest.raises(openai.APIStatusError) as failure:
        server.ask(stream=stream, **STORED)
    assert (failure.value.status_code, failure.value.code) == (status, code)
    assert ("scripted failure" in failure.value.message) == (upstream == 400)
    assert stored_sessions(server) == []


def test_llama_cpps_word_for_a_full_context_is_understood(server, provider):
    error = {"code": 400, "message": "It exceeds the size", "type": "exceed_context_size_error"}
    body = json.dumps({"error": error})
    provider.always = lambda handler, _: handler.send_body(400, "application/json", body)
    with pytest.raises(openai.BadRequestError) as refusal:
        server.ask()
    assert refusal.value.code == "context_length_exceeded"


def test_the_providers_retry_after_is_passed_on(server, provider):
    def rate_limit(handler, body):
        handler.send_response(429)
        handler.send_header("Retry-After", "17")
        handler.end_headers()

    provider.always = rate_limit
    assert server.http.post("/v1/chat/completions", json=POEM).headers["Retry-After"] == "17"


@pytest.mark.parametrize(
    ("upstream", "code"),
    [
        (lambda handler, body: begin_stream(handler, "Roses"), "model_failed"),
        (lambda handler, body: begin_stream(handler, "Roses", length=9999), "model_failed"),
        (Stall("Roses"), "model_timeout"),
    ],
    ids=["closed", "dropped", "stall"],
)
def test_a_failure_in_mid_stream_raises_in_the_client(start, provider, upstream, code):
    server = start(timeout=1.5 if code == "model_timeout" else 30)
    provider.always = upstream
    stream = server.ask(stream=True, **STORED)
    assert next(stream).choices[0].delta.content == "Roses"
    with pytest.raises(openai.APIError) as failure:
        next(stream)
    assert failure.value.code == code
    assert stored_sessions(server) == []


def test_leaving_a_stream_cancels_the_model_call(server, provider, eventually):
    provider.always = stall = Stall("Roses")
    with server.ask(stream=True, **STORED) as stream:
        next(stream)
    assert stall.hung_up.wait(30)
    eventually(lambda: server.metric("routerchain_active_requests") == 1)  # the scrape itself
    assert stored_sessions(server) == []


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/chat/completions", POEM),
        ("/v1/chat/completions", {**POEM, "stream": True}),
        ("/v1/route", {"input": ["Hello", "Hi"]}),
    ],
)
def test_leaving_before_any_answer_cancels_the_model_call(start, provider, path, body):
    server = start(router="llm" if path == "/v1/route" else "embedding")
    provider.always = stall = Stall()
    with closing(HTTPConnection("127.0.0.1", server.http.base_url.port)) as client:
        client.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        assert stall.arrived.wait(30)
        assert not select([client.sock], [], [], 0)[0] and not stall.hung_up.is_set()
    assert stall.hung_up.wait(30)


def test_past_the_limit_of_requests_the_answer_is_429(start, provider, eventually):
    server = start(max_requests=2)
    provider.script.extend([Stall("Roses"), Stall("Violets")])
    with server.ask(stream=True), server.ask(stream=True):
        with pytest.raises(openai.RateLimitError) as refusal:
            server.ask()
        assert refusal.value.response.headers["Retry-After"] == "1"
        assert server.http.get("/health").is_success
    eventually(lambda: server.http.post("/v1/chat/completions", json=POEM).is_success)


def test_concurrent_streams_each_get_their_own_answer(server):
    def answer(number):
        chunks = server.ask(f"Write a poem about <{number}>", stream=True)
        return "".join(chunk.choices[0].delta.content or "" for chunk in chunks)

    with ThreadPoolExecutor(30) as pool:
        answers = list(pool.map(answer, range(30)))
    assert [text[text.index("<") :] for text in answers] == [f"<{n}>" for n in range(30)]


def test_logs_and_errors_hold_no_keys_or_text(start, caplog):
    def broken(prompt):
        raise KeyError(prompt.to_string())

    caplog.set_level(logging.DEBUG, "routerchain")
    key, question, name = "key-4471", "Write a poem about 4471", "session-4471"
    server = start(llm=RunnableLambda(broken), api_keys=[key])
    body = {"messages": [{"role": "user", "content": question}], "session_id": name}
    responses = [
        server.http.post("/v1/chat/completions", json=body),
        server.http.post("/v1/chat/completions", json={"messages": question}),
        server.http.get("/v1/models", headers={"Authorization": f"Bearer wrong-{key}"}),
        server.http.get(f"/{name}?key={key}"),
    ]
    assert [response.status_code for response in responses] == [500, 400, 401, 404]
    server.http.get(f"/v1/sessions/{name}")
    metrics = server.http.get("/metrics").text

    assert "KeyError in a request" in caplog.text
    assert "GET /v1/sessions/{session_id} 404" in caplog.text
    assert "4471" not in caplog.text + json.dumps([response.json() for response in responses])
    assert name not in metrics
