import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from routerchain import Decision, InputError, Sessions, Turn, limits

HANDING_OFF = Turn("Help", "A colleague will.", Decision("person"), handoff="started")


def waiting(sessions, prefix=""):
    return [each.id for each in sessions.waiting(prefix)]


def test_sessions_wait_in_order_until_handed_back_or_deleted(sessions):
    assert [sessions.append(name, HANDING_OFF) for name in ("b", "a", "b")] == [True, True, False]
    sessions.append("c", Turn("Hello", "Hi"))
    sessions.append("b", Turn("A slow question", "Its answer"))
    sessions.reply("b", "<think>stays</think>", author="Desk 4")
    assert (waiting(sessions), waiting(sessions, "a")) == (["b", "a"], ["a"])
    assert (sessions.waiting()[0].expert, sessions.waiting()[0].turns) == ("person", 4)
    assert sessions.turns("b")[-1].text == "<think>stays</think>"
    assert sessions.export("b")["waiting"] is True
    sessions.hand_back("b")
    sessions.delete("a")
    sessions.append("a", Turn("Hello", "Hi"))
    assert waiting(sessions) == []
    assert sessions.append("b", HANDING_OFF)


@pytest.mark.parametrize("name", ["known", "unknown"])
def test_only_a_waiting_session_takes_a_reply(sessions, name):
    sessions.append("known", Turn("Hello", "Hi"))
    for act in (lambda: sessions.reply(name, "Hello"), lambda: sessions.hand_back(name)):
        with pytest.raises(InputError, match="is not waiting for a person"):
            act()
    assert [(each.id, each.turns) for each in sessions.list()] == [("known", 1)]


def test_replicas_share_a_hand_off_and_only_one_starts_it(url):
    replicas = [Sessions(url) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(lambda each: each.append("a", HANDING_OFF), replicas)) == 1
    for each in replicas:
        each.close()
    with Sessions(url) as restarted:
        assert waiting(restarted) == ["a"]


def test_a_turn_keeps_what_its_expert_did(sessions):
    runs = [{"id": "1", "name": "find", "args": {"q": "\0退"}, "result": "x", "error": None}]
    sessions.append("a", Turn("Hi", "{}", sources=["a.pdf#page=2"], tool_runs=runs, output={}))
    (turn,) = sessions.turns("a")
    assert (turn.sources, turn.tool_runs, turn.output) == (["a.pdf#page=2"], runs, {})


def test_a_version_1_database_gains_hand_offs_and_loses_nothing(tmp_path):
    with closing(sqlite3.connect(tmp_path / "chat.db")) as connection:
        connection.executescript(Path(__file__).with_name("version_1.sql").read_text())
    with Sessions(tmp_path / "chat.db") as sessions:
        before = sessions.export("ana")
        assert [set(turn) for turn in before["turns"]] == [
            {"input", "text", "decision", "created"}
        ] * 2
        assert sessions.append("ana", HANDING_OFF)
        assert sessions.export("ana")["turns"][:2] == before["turns"]
        assert waiting(sessions) == ["ana"]


def test_full_memory_forgets_a_waiting_session_last(monkeypatch):
    monkeypatch.setattr(limits, "SESSION_MEMORY_CHARACTERS", 7_000)
    sessions = Sessions()
    sessions.append("a", HANDING_OFF)
    for name in "bcdef":
        sessions.append(name, Turn("Hello", "Hi"))
    assert [each.id for each in sessions.list()] == ["f", "e", "a"]
