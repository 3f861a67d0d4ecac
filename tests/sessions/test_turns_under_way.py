"""What can happen to a session between a question and its answer, and what a turn leaves behind."""

import asyncio
import copy
import pickle
import sqlite3
import threading
from contextlib import contextmanager

import pytest
import sqlalchemy as sql

from routerchain import MultiPromptChain, RuleRouterChain, Sessions, Turn, limits
from routerchain.sessions import StorageError
from tests.support.ways import session


def chain_on(sessions, llm):
    router = RuleRouterChain.from_rules({"hours": "open", "billing": "bill"})
    return MultiPromptChain.from_catalog("support", llm, router=router, sessions=sessions)


@contextmanager
def locked(url):
    """Another program holds the lock on the session "a"."""
    engine = sql.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.connect() as connection:
        connection.exec_driver_sql("UPDATE routerchain_sessions SET turns = turns WHERE id = 'a'")
        yield
    engine.dispose()


@pytest.mark.parametrize("earlier_turns", [0, 1])
def test_a_session_deleted_mid_answer_stays_deleted(sessions, chat, provider, earlier_turns):
    chain = chain_on(sessions, chat)
    for _ in range(earlier_turns):
        chain.invoke("My bill", session("a"))
    provider.script.append(lambda *_: str(sessions.delete("a")))
    assert chain.invoke("My bill, card 4111", session("a"))["text"] == str(bool(earlier_turns))
    assert sessions.list() == []

    chain.invoke("A new bill", session("a"))
    assert [turn.input for turn in sessions.turns("a")] == ["A new bill"]


def test_so_does_one_that_another_machine_deleted_and_began_again(url, chat, provider):
    def delete_and_begin_again(handler, body):
        other.delete("a")
        other.append("a", Turn("Afresh", "Yes"))
        return "Too late"

    with Sessions(url) as sessions, Sessions(url) as other:
        sessions.append("a", Turn("Hi", "Hello"))
        provider.script.append(delete_and_begin_again)
        chain_on(sessions, chat).invoke("My bill, card 4111", session("a"))
        assert [turn.input for turn in sessions.turns("a")] == ["Afresh"]


def test_a_lock_gives_an_error_in_time_and_readers_go_on(url, monkeypatch):
    monkeypatch.setattr(limits, "DATABASE_WAIT_SECONDS", 0.2)
    with Sessions(url) as sessions:
        sessions.append("a", Turn("One", "Yes"))
        with locked(url):
            with pytest.raises(StorageError, match="lock"):
                sessions.append("a", Turn("Two", "Yes"))
            assert len(sessions.history("a").turns) == 1
        sessions.append("a", Turn("Three", "Yes"))
        assert [turn.input for turn in sessions.turns("a")] == ["One", "Three"]


def test_turns_that_wait_for_a_lock_hold_up_no_other_and_end_with_their_callers(url, chat):
    async def converse():
        with locked(url):
            waiting = [chain.ainvoke("Are you open?", session("a")) for _ in range(40)]
            waiting = list(map(asyncio.create_task, waiting))
            await asyncio.to_thread(all_arrived.wait, 30)
            other = session("b") if url.startswith("postgres") else None  # SQLite has one lock
            assert (await chain.ainvoke("Are you open?", other))["text"]
            assert not any(task.done() for task in waiting)
            for task in waiting:
                task.cancel()
            await asyncio.wait(waiting)

    class Watched(Sessions):
        def append(self, session_id, turn, **options):
            if session_id != "a":
                return super().append(session_id, turn, **options)
            all_arrived.wait(30)
            try:
                return super().append(session_id, turn, **options)
            finally:
                all_ended.wait(30)

    all_arrived, all_ended = threading.Barrier(41), threading.Barrier(41)
    with Watched(url) as sessions:
        Sessions.append(sessions, "a", Turn("One", "Yes"))
        chain = chain_on(sessions, chat)
        asyncio.run(converse())
        all_ended.wait(30)
        assert [turn.input for turn in sessions.turns("a")] == ["One"]


def test_half_an_emoji_does_not_break_later_turns_or_summaries(sessions, chat, provider):
    sessions.append("a", Turn("Are you open? \ud83d", "Yes \ude00"))
    chain = chain_on(sessions, chat)
    chain.invoke("My bill", session("a"))
    assert "Are you open? \ufffd" in provider.prompts[0]
    for _ in range(10):
        chain.invoke("Are you open?", session("a"))
    sessions.wait()
    assert sessions.history("a").summary


def test_reasoning_is_neither_stored_nor_sent_again(chat, provider):
    infos = [{"name": "a", "description": "A", "prompt_template": "{history} {input}"}]
    chain = MultiPromptChain.from_prompts(chat, infos)
    provider.script += ['{"destination": "a"}', "<think>A long musing</think>\nRefunded."]
    chain.invoke("Hi", session("a"))
    assert chain.sessions.turns("a")[0].text == "Refunded."

    history = [("user", "Hi"), ("assistant", "<think>A long musing</think>Refunded.")]
    chain_on(None, chat).invoke({"input": "My bill", "history": history})
    assert provider.requests[-1]["messages"][2]["content"] == "Refunded."


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_has_the_turns(sessions, duplicate):
    sessions.append("a", Turn("One", "Yes"))
    with duplicate(sessions) as other:
        other.append("a", Turn("Two", "Yes"))
        assert [turn.input for turn in other.turns("a")] == ["One", "Two"]


def test_a_database_with_no_encoding_works(new_postgres_database):
    with Sessions(new_postgres_database("SQL_ASCII")) as sessions:
        sessions.append("客户/1", Turn("你好", "Hé"))
        assert [info.id for info in sessions.list("客户/")] == ["客户/1"]
        assert str(sessions.history("客户/1")) == "Human: 你好\nAI: Hé"


def test_too_old_a_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(StorageError, match=r"SQLite must be 3\.24 or later"):
        Sessions(tmp_path / "chat.db")
