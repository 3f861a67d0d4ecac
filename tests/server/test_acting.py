import threading
from functools import partial

import openai
import pytest

from routerchain import InputError
from routerchain.server import create_app
from tests.support.desk import calling, desk, order_status
from tests.support.office import pdf

LOOKUP = calling("order_status", number="55")


@pytest.fixture
def serve(start):
    return lambda tool=order_status, **options: start(desk(tool.__name__), tools=[tool], **options)


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_an_experts_calls_are_recorded_and_are_not_the_clients_to_make(serve, provider):
    server = serve()
    provider.script += [LOOKUP, "It has shipped."] * 4
    whole = server.ask("orders", extra_body={"session_id": "a"})
    assert (whole.choices[0].message.tool_calls, whole.choices[0].finish_reason) == (None, "stop")
    assert [(run["name"], run["error"]) for run in whole.tool_runs] == [("order_status", None)]
    (stored,) = server.http.get("/v1/sessions/a").json()["turns"][0]["tool_runs"]
    assert stored["result"] == "55 has shipped"

    chunks = list(server.ask("orders", stream=True))
    assert "".join(each.choices[0].delta.content or "" for each in chunks) == "It has shipped."
    assert not any(each.choices[0].delta.tool_calls for each in chunks)
    assert chunks[-1].tool_runs == whole.tool_runs

    response = server.openai.responses.create(model="any", input="orders")
    *_, last = server.openai.responses.create(model="any", input="orders", stream=True)
    for each in (response, last.response):
        assert ([item.type for item in each.output], each.tool_runs) == (
            ["message"],
            whole.tool_runs,
        )


@pytest.mark.parametrize(
    ("keys", "key", "is_operator"),
    [
        ({}, "none", True),
        ({"api_keys": ["shop"]}, "shop", False),
        ({"api_keys": ["shop"], "staff_keys": ["staff"]}, "shop", False),
        ({"api_keys": ["shop"], "staff_keys": ["staff"]}, "staff", True),
    ],
)
def test_only_an_operator_who_asks_reads_a_tools_result(serve, provider, keys, key, is_operator):
    http = serve(**keys).http
    http.headers.update(bearer(key))
    provider.script += [calling("order_status", number="secret"), "Soon."] * 3

    def ask(text="orders", **fields):
        return http.post("/v1/responses", json={"input": text, "session_id": "a", **fields})

    plain = ask()
    stored = http.get(f"/v1/responses/{plain.json()['id']}")
    for each in (plain, stored, ask(stream=True)):
        assert ("order_status" in each.text, "secret" in each.text) == (True, False)
    explained = ask(explain=True)
    ask("person")
    (waiting,) = http.get("/v1/handoffs").json()["data"]
    for each in (explained, http.get("/v1/sessions/a"), http.get(f"/v1/handoffs/{waiting['id']}")):
        assert ("order_status" in each.text, "secret" in each.text) == (True, is_operator)


def test_a_client_does_not_repeat_a_turn_in_which_a_tool_acted(serve, provider):
    server = serve()
    provider.script += [LOOKUP, 500]
    with pytest.raises(openai.InternalServerError) as raised:
        server.openai.with_options(max_retries=2).responses.create(model="any", input="orders")
    assert raised.value.body["tool_runs"][0]["name"] == "order_status"
    assert "shipped" not in str(raised.value.body)
    assert len(provider.requests) == 2


def test_a_sessions_calls_are_recalled_when_the_client_brings_the_history(serve, provider):
    server, said = serve(), [{"role": "user", "content": "orders"}]
    ask = partial(server.ask, messages=said, extra_body={"session_id": "a"})
    provider.script += [LOOKUP, "Soon.", calling("order_status", number="56"), 500, "Both."]
    said += [ask().choices[0].message, {"role": "user", "content": "other orders"}]
    with pytest.raises(openai.InternalServerError):
        ask()
    ask()
    results = [each for each in provider.requests[-1]["messages"] if each["role"] == "tool"]
    assert [each["content"] for each in results] == ["55 has shipped", "56 has shipped"]


def test_a_request_that_times_out_keeps_its_calls(serve, provider):
    server, released = serve(timeout=1.5), threading.Event()
    provider.script += [LOOKUP, lambda handler, body: released.wait() and None]
    with pytest.raises(openai.InternalServerError) as raised:
        server.ask("orders", extra_body={"session_id": "a", "explain": True})
    released.set()
    assert (raised.value.status_code, raised.value.response.headers["x-should-retry"]) == (
        504,
        "false",
    )
    (turn,) = server.http.get("/v1/sessions/a").json()["turns"]
    assert (turn["finish_reason"], turn["tool_runs"]) == ("error", raised.value.body["tool_runs"])


def test_output_is_parsed_or_is_an_error(serve, provider):
    server, provider.always = serve(), '{"summary": "x"}'
    assert server.ask("ticket").parsed == {"summary": "x"}
    assert server.openai.responses.create(model="any", input="ticket").parsed == {"summary": "x"}
    provider.always = "{}"
    with pytest.raises(
        openai.InternalServerError, match=r"502 .* 'summary' is a required property"
    ):
        server.ask("ticket", stream=True)


def test_staff_answer_any_hand_off_and_clients_only_their_own(serve):
    told = []
    server = serve(api_keys=["shop", "other"], staff_keys=["staff"], on_handoff=told.append)
    http, in_session = server.http, {"extra_body": {"session_id": "a/b"}}
    started = server.ask("person", **in_session).handoff
    assert started == {"status": "started", "session": "a/b", "expert": "person"}
    assert list(server.ask("poet", stream=True, **in_session))[-1].handoff["status"] == "waiting"

    def waiting(key):
        return [each["id"] for each in http.get("/v1/handoffs", headers=bearer(key)).json()["data"]]

    name = told[0]["session"]
    assert [waiting(key) for key in ("shop", "other", "staff")] == [["a/b"], [], [name]]
    path, reply = f"/v1/handoffs/{name}", {"text": "Hello", "author": "Desk 4"}
    for key, status in (("other", 404), ("staff", 200)):
        assert http.get(path, headers=bearer(key)).status_code == status
        assert http.post(f"{path}/reply", json=reply, headers=bearer(key)).status_code == status
        assert http.delete(path, headers=bearer(key)).status_code == status
    assert http.get(path, headers=bearer("staff")).status_code == 404
    turn = http.get("/v1/sessions/a/b").json()["turns"][2]
    assert (turn["text"], turn["handoff"], turn["author"]) == ("Hello", "reply", "Desk 4")
    assert server.ask("poet", **in_session).model == "routerchain/poet"


def test_a_client_with_no_session_is_given_one_of_its_own(serve):
    server = serve(api_keys=["shop"])
    name = server.ask("person").handoff["session"]
    assert server.http.get(f"/v1/sessions/{name}").json()["waiting"]
    assert server.http.post(f"/v1/handoffs/{name}/reply", json={"text": " "}).status_code == 400

    create = server.openai.responses.create
    first = create(model="any", input="person")
    second = create(model="any", input="poet", previous_response_id=first.id)
    assert (second.output_text, second.handoff["status"]) == ("", "waiting")
    server.http.delete(f"/v1/handoffs/{first.handoff['session']}")
    assert create(model="any", input="poet", previous_response_id=second.id).output_text


class Chat:
    """A chat program: it keeps the messages' text, and knows nothing of sessions."""

    def __init__(self, client, way):
        self.client, self.way, self.messages = client, way, []

    def say(self, text):
        self.messages.append({"role": "user", "content": text})
        create = partial(self.client.chat.completions.create, model="any", messages=self.messages)
        if self.way == "responses":
            said = self.client.responses.create(model="any", input=self.messages).output_text
        elif self.way == "streamed":
            said = "".join(each.choices[0].delta.content or "" for each in create(stream=True))
        else:
            said = create().choices[0].message.content
        self.messages.append({"role": "assistant", "content": said})
        return said


@pytest.mark.parametrize("way", ["whole", "streamed", "responses"])
def test_a_chat_program_waits_and_is_given_the_persons_replies(serve, provider, way):
    told = []
    server = serve(api_keys=["shop", "other"], on_handoff=told.append)
    provider.always = "A poem."
    chat, twin = Chat(server.openai, way), Chat(server.openai, way)
    first, _ = chat.say("person"), twin.say("person")
    name = told[0]["session"].partition("/")[2]
    assert first == f"A colleague will help.\n\n[{name}]"
    assert [chat.say("poet"), chat.say("person!")] == [f"[{name}]"] * 2
    assert (len(told), provider.requests) == (2, [])

    server.http.post(f"/v1/handoffs/{name}/reply", json={"text": "Hello", "author": "Desk 4"})
    stranger = Chat(server.openai.with_options(api_key="other"), way)
    stranger.messages += chat.messages
    assert stranger.say("poet") == "A poem."
    assert "Hello" not in twin.say("Anyone?")
    assert chat.say("Anyone?") == f"Desk 4: Hello\n\n[{name}]"
    assert chat.say("Hi") == f"[{name}]"
    turns = server.http.get(f"/v1/handoffs/{name}").json()["turns"]
    assert [turn["input"] for turn in turns] == ["person", "poet", "person!", "", "Anyone?", "Hi"]

    server.http.post(f"/v1/handoffs/{name}/reply", json={"text": "Sorted."})
    server.http.delete(f"/v1/handoffs/{name}")
    assert [chat.say("poet"), chat.say("poet")] == ["Sorted.\n\nA poem.", "A poem."]
    assert "Sorted." in provider.prompts[-2]
    assert name not in str(provider.requests)


@pytest.mark.parametrize("fields", [{}, {"session_id": "a"}])
def test_a_follow_up_to_a_hand_off_that_has_ended_starts_no_other(start, fields):
    server = start(desk(handoff=True))
    messages = [{"role": "user", "content": "About my orders"}]
    first = server.ask(messages=messages, extra_body=fields)
    server.http.delete(f"/v1/handoffs/{first.handoff['session']}")
    messages += [first.choices[0].message, {"role": "user", "content": "Yes, go on"}]
    assert server.ask(messages=messages, extra_body=fields).model != "routerchain/orders"


@pytest.mark.parametrize("api_keys", [[], ["staff"]])
def test_staff_keys_are_apart_from_clients(api_keys):
    with pytest.raises(InputError, match="needs other API keys"):
        create_app(desk(), api_keys=api_keys, staff_keys=["staff"])


def test_a_request_for_a_chats_title_starts_nothing(serve, provider):
    server = serve()
    title = (
        "### Task:\nGive it a title.\n<chat_history>\nUSER: orders, or a person\n</chat_history>"
    )
    assert server.ask(title).model == "routerchain/default"
    assert "tools" not in provider.requests[0]
    assert server.http.get("/v1/handoffs").json()["data"] == []


def test_a_pdf_that_is_damaged_while_served_loses_no_turn(start, folder, eventually):
    (folder / "terms.pdf").write_bytes(pdf("Refunds take nine days."))
    (folder / "terms.md").write_text(
        "---\ndescription: Terms\nkeywords: [terms]\ndocuments: terms.pdf\n---\nHelp."
    )
    server = start()
    (folder / "terms.pdf").write_bytes(b"%PDF-1.7 and no more")
    eventually(
        lambda: "terms.pdf is damaged" in str(server.http.get("/v1/catalog").json()["problem"])
    )
    assert server.ask("terms").sources == ["terms.pdf#page=1"]
