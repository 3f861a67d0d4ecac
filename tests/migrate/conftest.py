import os
from pathlib import Path
from textwrap import dedent

import pytest

from routerchain.migrate.rewriter import migrate
from tests.support import processes

HERE = Path(__file__).parent


@pytest.fixture
def machine(provider, monkeypatch):
    """Child processes reach the fake server, and find neither classic nor community installed."""
    monkeypatch.setenv("PYTHONPATH", str(HERE / "offline"), prepend=os.pathsep)
    monkeypatch.setenv("HIDDEN_PACKAGES", "langchain_classic langchain_community")


@pytest.fixture
def with_classic(machine, monkeypatch):
    monkeypatch.setenv("HIDDEN_PACKAGES", "langchain_community")


@pytest.fixture
def write(tmp_path):
    def write(text, name="old.py"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())
        return path

    return write


@pytest.fixture
def python(tmp_path):
    """Python itself, started anew, unless `warm` is given."""

    def run(*args, warm=None):
        return processes.python(*args, cwd=tmp_path, warm=warm)

    return run


@pytest.fixture(params=["run", "migrate"])
def execute(request, machine, cli, python):
    """Run an old program, in each of the two ways, and return what it prints."""

    def execute(path):
        if request.param == "run":
            result = cli("run", path)
        else:
            migrated = cli("migrate", path.parent, "--write")
            assert migrated.returncode == 0, migrated.stderr
            result = python(path, warm="libraries")
        assert result.returncode == 0, result.stderr
        return result.stdout

    return execute


@pytest.fixture
def rewrite(write):
    """Migrate some text. Gives the new text and the notes, having seen a second pass do nothing."""

    def rewrite(text, name="old.py"):
        path = write(text, name)
        result = migrate(path)
        result.save()
        assert result.error is None
        assert migrate(path).content is None
        new = path.read_bytes()
        return new if isinstance(text, bytes) else new.decode(), result.notes

    return rewrite
