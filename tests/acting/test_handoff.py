import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import openai
import pytest

from routerchain import ConversationBufferMemory, InputError, Request
from routerchain.answering import handoff
from tests.support.ways import session

STARTED = {"status": "started", "session": "a", "expert": "person"}


def test_the_bot_is_silent_until_it_is_handed_back(chain_with, provider, call):
    told = []
    chain = chain_with(on_handoff=told.append)
    first = call(chain, Request("A person, please", "a", user="u1"))
    assert (first["text"], first["handoff"]) == ("A colleague will help.", STARTED)
    for text in ("poet?", "person!"):
        later = call(chain, text, session("a"))
        assert (later["text"], later["handoff"]) == ("", STARTED | {"status": "waiting"})
    assert not provider.requests
    (notice,) = told
    assert (notice["session"], notice["expert"], notice["user"]) == ("a", "person", "u1")
    assert notice["messages"][0] == {"role": "user", "content": "A person, please"}
    assert "handoff" not in call(chain, "poet", session("b"))

    chain.sessions.reply("a", "I have refunded you.", author="Desk 4")
    chain.sessions.hand_back("a")
    assert "handoff" not in call(chain, "poet", session("a"))
    assert all(words in provider.prompts[-1] for words in ("poet?", "I have refunded you."))
    parts = [turn.handoff for turn in chain.sessions.turns("a")]
    assert parts == ["started", "waiting", "waiting", "reply", "ended", None]


def test_a_follow_up_does_not_hand_off_again(chain_with):
    chain = chain_with(keys={"handoff": True})
    chain.invoke("orders", session("a"))
    chain.sessions.hand_back("a")
    assert "handoff" not in chain.invoke("And what about the other one?", session("a"))


def test_a_conversation_with_no_session_is_given_one(chain_with):
    chain = chain_with()
    history = [("user", "Hello"), ("assistant", "Hi")]
    name = chain.invoke({"input": "person", "history": history})["handoff"]["session"]
    assert [each.id for each in chain.sessions.waiting()] == [name]
    assert [turn.input for turn in chain.sessions.turns(name)] == ["Hello", "person"]
    assert chain.invoke("poet", session(name))["handoff"]["status"] == "waiting"
    assert "handoff" not in chain.invoke("poet")


def test_a_person_is_called_even_if_the_model_fails(chain_with, provider):
    told, provider.always = [], 500
    chain = chain_with(keys={"handoff": True}, on_handoff=told.append)
    with pytest.raises(openai.InternalServerError):
        chain.invoke("orders", session("a"))
    assert (len(told), len(chain.sessions.waiting())) == (1, 1)


def test_a_callback_may_be_async_and_may_fail(chain_with, call, caplog):
    async def broken(notice):
        raise OSError("hunter2")

    chain = chain_with(on_handoff=broken)
    assert call(chain, "person", session("a"))["handoff"] == STARTED
    assert [each.id for each in chain.sessions.waiting()] == ["a"]
    assert "may not have been announced (OSError)" in caplog.text


@pytest.mark.parametrize(("statuses", "failed"), [([503, 204], False), ([302, 500, 500], True)])
def test_a_webhook_is_tried_until_it_answers(
    chain_with, monkeypatch, eventually, caplog, statuses, failed
):
    monkeypatch.setattr(handoff, "RETRY_SECONDS", (0, 0))
    notices = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            notices.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(statuses[len(notices) - 1])
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Hook) as hook:
        serving = threading.Thread(target=lambda: [hook.handle_request() for _ in statuses])
        serving.start()
        chain = chain_with(on_handoff=f"http://127.0.0.1:{hook.server_port}/hunter2")
        assert chain.invoke("person", session("a"))["handoff"] == STARTED
        serving.join()
    assert notices == [notices[0]] * len(statuses)
    eventually(lambda: ("(status 500)" in caplog.text) == failed)
    assert "hunter2" not in caplog.text


def test_what_could_not_work_is_refused(chain_with):
    with pytest.raises(ValueError, match="a function, or to an http"):
        chain_with(on_handoff="hooks.txt")
    with pytest.raises(InputError, match="Give sessions in place of memory"):
        chain_with(memory=ConversationBufferMemory())
