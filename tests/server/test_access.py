import asyncio
import socket

import httpx2
import pytest

from routerchain.core.errors import InputError
from routerchain.limits import REQUEST_BYTES, REQUEST_ITEMS
from routerchain.server import create_app, listen

POEM = {"messages": [{"role": "user", "content": "Write a poem about spring"}]}
CHAT = "/v1/chat/completions"
JSON = {"Content-Type": "application/json"}
ELSEWHERE = "https://elsewhere.example"


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_only_loopback_is_served_without_a_key(monkeypatch, host):
    monkeypatch.delattr(socket, "create_server")  # a fault here must not open a socket
    with pytest.raises(InputError, match="ROUTERCHAIN_API_KEYS"):
        listen(host, 0, has_keys=False)


def test_an_app_run_by_another_server_refuses_outside_connections_too(folder):
    app = create_app(folder)

    async def status(address):
        transport = httpx2.ASGITransport(app)  # calls the app, with no socket
        async with httpx2.AsyncClient(transport=transport, base_url=f"http://{address}:81") as http:
            return (await http.get("/v1/models", headers={"Host": "localhost"})).status_code

    assert [asyncio.run(status(address)) for address in ("127.0.0.1", "192.0.2.1")] == [200, 403]


def test_with_keys_only_the_pages_and_health_are_open(start):
    server = start(api_keys=["first", "second"])
    for path in ["/v1/models", "/v1/catalog", "/v1/sessions", "/metrics"]:
        for wrong in ["", "Bearer", "Bearer firs", "Basic first"]:
            response = server.http.get(path, headers={"Authorization": wrong})
            assert refusal(response) == (401, "invalid_api_key")
        assert server.http.get(path, headers=bearer("second")).is_success
    for path in ["/", "/playground/page.js", "/docs", "/openapi.json", "/health"]:
        assert server.http.get(path, headers={"Authorization": ""}).is_success


@pytest.mark.parametrize(
    "options", [{"api_keys": [""]}, {"api_keys": ["a b"]}, {"allow_origins": ["*"]}]
)
def test_settings_that_would_open_the_server_are_refused(folder, options):
    with pytest.raises(InputError):
        create_app(folder, **options)


def test_one_key_cannot_reach_anothers_sessions(start, provider, tmp_path):
    server = start(api_keys=["ana", "bo"], sessions=tmp_path / "chat.db")
    server.ask("Write a poem about 4471", extra_body={"session_id": "mine"})
    bo = bearer("bo")

    assert server.http.get("/v1/sessions", headers=bo).json()["data"] == []
    assert server.http.get("/v1/sessions/mine", headers=bo).status_code == 404
    assert server.http.delete("/v1/sessions/mine", headers=bo).status_code == 404
    server.ask(extra_body={"session_id": "mine"}, extra_headers=bo)
    assert "4471" not in provider.prompts[-1]
    assert len(server.http.get("/v1/sessions/mine").json()["turns"]) == 1


def test_a_rebound_name_is_refused_without_a_key(start):
    server, with_key = start(), start(api_keys=["key"])
    for host in ["elsewhere.example", "127.0.0.1.example:8000", "localhost.example"]:
        response = server.http.get("/v1/sessions", headers={"Host": host})
        assert refusal(response) == (403, "host_refused")
        assert with_key.http.get("/v1/sessions", headers={"Host": host}).is_success
    for host in ["localhost:8000", "[::1]:8000", "127.0.0.1"]:
        assert server.http.get("/v1/sessions", headers={"Host": host}).is_success


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": ELSEWHERE},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_page_of_another_origin_is_refused(server, provider, headers):
    response = server.http.post(CHAT, json=POEM, headers=headers)
    assert refusal(response) == (403, "origin_refused")
    assert "access-control-allow-origin" not in response.headers
    assert provider.requests == []


def test_an_allowed_origin_and_the_servers_own(start):
    server = start(allow_origins=[f"{ELSEWHERE}/"], api_keys=["key"])
    preflight = {"Origin": ELSEWHERE, "Access-Control-Request-Method": "POST", "Authorization": ""}
    assert server.http.options(CHAT, headers=preflight).is_success
    response = server.http.post(CHAT, json=POEM, headers={"Origin": ELSEWHERE})
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (
        200,
        ELSEWHERE,
    )
    assert server.http.post(CHAT, json=POEM, headers={"Origin": server.url}).is_success


MALFORMED = [
    (b'{"input": "Hello"}', {"Content-Type": "text/plain"}),
    (b'{"input": "Hello"}', {}),
    (b"input=Hello", {"Content-Type": "application/x-www-form-urlencoded"}),
    (b'{"input": ', JSON),
    (b"[]", JSON),
    (b"", JSON),
    (b"\xff\xfe\xfd", JSON),
    (b"[" * 100_000, JSON),
    (b'{"input": [%s""]}' % (b'"",' * REQUEST_ITEMS), JSON),
]


def test_a_form_or_a_malformed_body_is_a_400(server):
    for body, headers in MALFORMED:
        response = server.http.post("/v1/route", content=body, headers=headers)
        assert response.status_code == 400, body[:20]
        assert response.json()["error"]["type"] == "invalid_request_error"


def test_a_body_past_the_limit_is_a_413_however_it_is_sent(server):
    body = b" " * (REQUEST_BYTES + 1)
    for content in (body, iter([body[:1000], body[1000:]])):
        assert refusal(server.http.post(CHAT, content=content, headers=JSON)) == (413, "too_large")


def test_a_body_that_never_comes_gives_up_its_place(start):
    server = start(timeout=0.2)
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), 10) as connection:
        connection.sendall(
            b"POST /v1/route HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 408")
