import json

import pytest

from routerchain.core.decision import Decision
from routerchain.core.history import Turn
from routerchain.sessions import Sessions


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.setenv("ROUTERCHAIN_SESSIONS", str(tmp_path / "chat.db"))
    with Sessions(tmp_path / "chat.db") as sessions:
        sessions.append("ana", Turn("A poem \x1b[2J", "Roses", Decision("poet", 0.9, (), "test")))
        sessions.append("bo", Turn("Hello", "Hi"))
        yield sessions


def test_list(cli):
    assert [line.split()[-1] for line in cli("sessions", "list").stdout.splitlines()] == [
        "bo",
        "ana",
    ]
    lines = cli("sessions", "list", "--json", "--sessions", "sqlite:///chat.db").stdout.splitlines()
    assert [json.loads(line)["turns"] for line in lines] == [1, 1]


def test_export(cli, stored):
    assert (
        cli("sessions", "export", "ana").stdout == "# ana\n\nyou: A poem \\x1b[2J\npoet: Roses\n\n"
    )
    lines = cli("sessions", "export", "--json").stdout.splitlines()
    assert list(map(json.loads, lines)) == [stored.export("bo"), stored.export("ana")]


def test_delete_checks_every_name_first(cli, stored):
    result = cli("sessions", "delete", "ana", "bob")
    assert (result.returncode, len(stored.list())) == (2, 2)
    assert "no session 'bob'" in result.stderr

    assert json.loads(cli("sessions", "delete", "ana", "--json").stdout)["deleted"]
    assert [info.id for info in stored.list()] == ["bo"]


def test_a_misspelt_database_is_reported_and_not_created(cli, tmp_path):
    result = cli("sessions", "list", "--sessions", "caht.db")
    assert result.returncode == 2
    assert "no session database at caht.db" in result.stderr
    assert not (tmp_path / "caht.db").exists()
