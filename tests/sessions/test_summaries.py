import threading

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables import RunnableLambda

from routerchain.core.history import Turn
from routerchain.sessions import Sessions
from tests.support.fake_openai import Reply


def talk(sessions, numbers, llm=None, answer="a"):
    for number in numbers:
        sessions.append("a", Turn(f"<q{number}>", answer), llm=llm)


@pytest.fixture
def held(provider):
    """Keeps the next model call waiting until `release` is set."""

    class Hold:
        arrived, release = threading.Event(), threading.Event()

    def wait(handler, body):
        Hold.arrived.set()
        assert Hold.release.wait(30)
        return "Held summary."

    provider.script.append(wait)
    yield Hold
    Hold.release.set()


def test_older_turns_are_summarised_past_twenty_messages(sessions, chat, provider):
    talk(sessions, range(10), chat)
    sessions.wait()
    assert provider.requests == []

    provider.script.extend(["First summary.", "Second summary."])
    talk(sessions, [10], chat)
    sessions.wait()
    history = sessions.history("a")
    assert history.summary == "First summary."
    assert [turn.input for turn in history.turns] == [f"<q{n}>" for n in range(6, 11)]
    assert all(f"<q{n}>" in provider.prompts[0] for n in range(6))

    talk(sessions, range(11, 17), chat)
    sessions.wait()
    assert "First summary." in provider.prompts[1]
    assert "<q5>" not in provider.prompts[1]
    assert sessions.export("a")["summary"] == "Second summary."
    assert len(sessions.turns("a")) == 17


def test_size_makes_a_summary_due_and_bounds_it(chat, provider):
    provider.always = "y" * 100_000
    sessions = Sessions(llm=chat)
    talk(sessions, range(3), answer="x" * 1_000_000)
    sessions.wait()
    assert len(provider.prompts[0]) < 60_000
    assert 0 < len(sessions.history("a").summary) <= 6_000


def test_a_backlog_is_summarised_in_batches_with_no_turn_skipped(sessions, chat, provider):
    provider.always = "Summary."
    talk(sessions, range(100), answer="x" * 1_500)
    talk(sessions, [100], chat)
    sessions.wait()
    seen = "".join(provider.prompts) + str(sessions.history("a"))
    assert [seen.count(f"<q{n}>") for n in range(101)] == [1] * 101
    assert max(map(len, provider.prompts)) < 60_000


def test_the_conversation_goes_on_while_the_model_summarises(sessions, chat, held):
    talk(sessions, range(11), chat)
    assert held.arrived.wait(30)
    talk(sessions, [11], chat)
    assert sessions.history("a").turns[-1].input == "<q11>"

    held.release.set()
    sessions.wait()
    assert sessions.history("a").summary == "Held summary."
    assert len(sessions.history("a").turns) == 6


def test_a_late_summary_does_not_outlive_its_session(sessions, chat, held):
    talk(sessions, range(11), chat)
    assert held.arrived.wait(30)
    sessions.delete("a")
    talk(sessions, [0])

    held.release.set()
    sessions.wait()
    assert str(sessions.history("a")) == "Human: <q0>\nAI: a"


def test_of_two_machines_that_summarise_the_slower_is_ignored(url, chat, provider, held):
    provider.always = "Quick summary."
    with Sessions(url, llm=chat) as slow, Sessions(url, llm=chat) as quick:
        talk(slow, range(11))
        assert held.arrived.wait(30)
        talk(quick, [11])
        quick.wait()
        held.release.set()
        slow.wait()
        assert slow.history("a").summary == "Quick summary."


@pytest.mark.parametrize("failure", [500, " "])
def test_a_failed_summary_loses_nothing_and_is_tried_again(chat, provider, caplog, failure):
    provider.script.extend([failure, "Summary."])
    sessions = Sessions(llm=chat, max_messages=4)
    talk(sessions, range(3))
    sessions.wait()
    assert "could not be summarised" in caplog.text

    talk(sessions, [3])
    sessions.wait()
    assert sessions.history("a").summary == "Summary."
    assert "<q0>" in provider.prompts[1]


def test_the_callers_callbacks_never_see_a_summary(chat, provider):
    class Watcher(BaseCallbackHandler):
        calls = 0

        def on_llm_end(self, *args, **kwargs):
            self.calls += 1

    def converse(_):
        talk(sessions, range(11))
        sessions.wait()

    sessions, watcher = Sessions(llm=chat), Watcher()
    RunnableLambda(converse).invoke(None, {"callbacks": [watcher]})
    assert (len(provider.requests), watcher.calls) == (1, 0)


@pytest.mark.parametrize(
    "unfinished",
    [Reply("The", finish="length"), Reply("Sorry.", finish="content_filter"), "<think>Let me see"],
)
def test_only_a_finished_summary_replaces_the_last(chat, provider, unfinished):
    provider.script.append("<think>Hmm.</think>Allergic to penicillin.")
    provider.always = unfinished
    sessions = Sessions(llm=chat, max_messages=4)
    for number in range(7):
        talk(sessions, [number])
        sessions.wait()
    assert len(provider.requests) > 1
    assert sessions.history("a").summary == "Allergic to penicillin."
