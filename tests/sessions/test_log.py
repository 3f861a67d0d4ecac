import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from routerchain import limits
from routerchain.core.decision import Decision, Neighbour
from routerchain.core.errors import InputError
from routerchain.core.history import Turn
from routerchain.sessions import Sessions, StorageError, default_url

POET = Decision(
    "poet", 0.9, (("poet", 0.9),), "embedding", nearest=(Neighbour("A haiku", "poet", 0.8),)
)
FALLBACK = Decision(None, 0.8, (("poet", 0.1),), "no expert fits")


def questions(turns):
    return [turn.input for turn in turns]


def test_a_turn_comes_back_whole_and_only_in_its_session(sessions):
    sessions.append("a", Turn("my code is 4471", "Noted.", POET))
    sessions.append("A", Turn("hello", "Hi."))

    [turn] = sessions.turns("a")
    assert (turn.input, turn.text, turn.decision) == ("my code is 4471", "Noted.", POET)
    assert turn.created.tzinfo is not None
    assert str(sessions.history("A")) == "Human: hello\nAI: Hi."
    assert not sessions.history("b")
    assert sessions.turns("b") == []


def test_any_text_is_stored_as_given(sessions):
    texts = ["nul \0", "half a pair \ud83d", "'); DROP TABLE turns; --", "春 🌸\r\n", "", "007"]
    for text in texts:
        sessions.append("'%s :id 春", Turn(text, text, FALLBACK))
    assert questions(sessions.turns("'%s :id 春")) == texts
    assert sessions.fallbacks() == texts


def test_a_prompt_gets_the_last_twenty_messages(sessions):
    for number in range(25):
        sessions.append("a", Turn(f"q{number}", "a"))
    assert questions(sessions.history("a").turns) == [f"q{number}" for number in range(15, 25)]
    assert len(sessions.turns("a")) == 25


@pytest.mark.parametrize("huge", ["input", "text"])
def test_a_huge_turn_is_shortened_in_the_prompt_alone(sessions, huge):
    megabyte = "start " + "x" * 1_000_000 + " end"
    sessions.append("a", Turn("my name is Ana", "Hello."))
    sessions.append("a", Turn(**{"input": "short", "text": "short", huge: megabyte}))

    transcript = str(sessions.history("a"))
    assert len(transcript) < 24_000
    assert all(part in transcript for part in ["Ana", "start", "end", "short"])
    assert getattr(sessions.turns("a")[1], huge) == megabyte


def test_many_large_turns_stay_within_the_size_budget(sessions):
    for number in range(10):
        sessions.append("a", Turn(f"q{number}", "x" * 5_000))
    assert questions(sessions.history("a").turns) == ["q6", "q7", "q8", "q9"]


def test_list_export_and_delete(sessions):
    sessions.append("ana/1", Turn("a poem", "Roses", POET))
    sessions.append("Ana/2", Turn("zzqx", "Sorry?", FALLBACK))
    sessions.append("ana/1", Turn("another", "Violets", POET))

    assert [(info.id, info.turns) for info in sessions.list()] == [("ana/1", 2), ("Ana/2", 1)]
    assert [info.id for info in sessions.list("ana/")] == ["ana/1"]
    assert sessions.list("%") == []
    assert sessions.fallbacks() == ["zzqx"]
    exported = sessions.export("ana/1")
    assert [turn["text"] for turn in exported["turns"]] == ["Roses", "Violets"]
    assert exported["turns"][0]["decision"] == POET.to_dict()

    assert sessions.delete("Ana/2")
    assert not sessions.delete("Ana/2")
    assert sessions.export("Ana/2") is None
    assert sessions.fallbacks() == []
    assert len(sessions.turns("ana/1")) == 2


@pytest.mark.parametrize("session_id", ["", None, 7, "a\0b", "\ud800", "x" * 501])
def test_an_unusable_id_is_refused(session_id):
    with pytest.raises(InputError, match="session id"):
        Sessions().append(session_id, Turn("q", "a"))


def test_the_longest_id_fits_the_index(sessions):
    name = "".join(chr(0x20000 + n * 7919 % 40_000) for n in range(limits.SESSION_ID_CHARACTERS))
    sessions.append(name, Turn("q", "a"))
    assert sessions.list()[0].id == name


def test_a_failed_write_leaves_nothing(url):
    with Sessions(url) as sessions:
        with pytest.raises(Exception, match="not JSON serializable"):
            sessions.append("a", Turn("q", "a", finish_reason=object()))
        assert sessions.list() == []


def test_memory_forgets_idle_sessions_first_and_then_old_turns(monkeypatch):
    monkeypatch.setattr(limits, "SESSION_MEMORY_CHARACTERS", 350_000)
    sessions = Sessions()
    for name in "abac":
        sessions.append(name, Turn(name, "x" * 100_000))
    assert [info.id for info in sessions.list()] == ["c", "a"]

    for number in range(5):
        sessions.append("c", Turn(str(number), "x" * 100_000))
    assert questions(sessions.turns("c")) == ["2", "3", "4"]


def test_memory_needs_neither_sqlalchemy_nor_langchain():
    program = (
        "import sys; from routerchain.sessions import Sessions; Sessions().history('a');"
        "sys.exit('sqlalchemy' in sys.modules or 'langchain_core' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_new_file_is_private_and_keeps_no_deleted_text(tmp_path):
    path = tmp_path / "new folder" / "what? 100%.db"
    with Sessions(path) as sessions:
        sessions.append("a", Turn("my code is 4471", "Noted."))
        assert {stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()} == {0o600}
        sessions.delete("a")
        assert not any(b"code is" in file.read_bytes() for file in path.parent.iterdir())


def test_version_1_opens_and_a_later_version_is_refused(tmp_path):
    path = tmp_path / "chat.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(Path(__file__).with_name("version_1.sql").read_text())
        with Sessions(path) as sessions:
            sessions.append("ana", Turn("third", "3"))
            assert sessions.turns("ana")[0].decision == POET
            assert sessions.history("ana").summary == "Ana asked for a poem."
            assert questions(sessions.history("ana").turns) == ["zzqx", "third"]
        connection.executescript("UPDATE routerchain_schema SET version = 2")
    with pytest.raises(StorageError, match=r"version 2.*Upgrade"):
        Sessions(path)


def test_a_file_that_is_not_a_database_is_named_and_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("Not a database. " * 100)
    with pytest.raises(StorageError, match=r"notes\.txt: file is not a database"):
        Sessions(path)
    assert path.read_text() == "Not a database. " * 100


@pytest.mark.parametrize("location", ["", "redis://:hunter2@/0", "://hunter2"])
def test_an_unsupported_location_is_refused_without_its_password(location):
    with pytest.raises(InputError, match="SQLite or PostgreSQL") as refusal:
        Sessions(location)
    assert "hunter2" not in str(refusal.value)


def test_a_postgres_server_that_is_down_is_reported_without_the_password(tmp_path):
    with pytest.raises(StorageError, match="session database chat") as refusal:
        Sessions(f"postgresql://ana:hunter2@/chat?host={tmp_path}")
    assert "hunter2" not in str(refusal.value)


def test_the_default_location_follows_the_environment(monkeypatch):
    monkeypatch.delenv("ROUTERCHAIN_SESSIONS", raising=False)
    assert Path(default_url()).parts[-2:] == ("routerchain", "sessions.db")
    monkeypatch.setenv("ROUTERCHAIN_SESSIONS", "sqlite:///mine.db")
    assert default_url() == "sqlite:///mine.db"
