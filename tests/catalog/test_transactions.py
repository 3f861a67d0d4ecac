import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from routerchain.catalog import Catalog
from routerchain.catalog.exporting import export_catalog
from routerchain.catalog.importing import import_catalog
from routerchain.catalog.writing import add_examples, edit_catalog, init_catalog
from routerchain.core.errors import InputError

FILES = {name: f"---\ndescription: {name}\n---\nHelp." for name in ("a.md", "b.md")}
forks = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture
def bot(folder, tmp_path):
    (tmp_path / "more.csv").write_text("input,destination\none,new\ntwo,a\nthree,b\n")
    return folder(FILES)


def state(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def in_a_process(work, *args):
    process = multiprocessing.get_context("fork").Process(target=work, args=args)
    process.start()
    return process


def at_call(number, function, action):
    """`function`, but for one of its calls, before which `action` happens."""
    calls = count(1)

    def call(*args, **kwargs):
        if next(calls) == number:
            action()
        return function(*args, **kwargs)

    return call


def killed(name, number, work):
    def run():
        setattr(os, name, at_call(number, getattr(os, name), lambda: signal.raise_signal(9)))
        work()

    process = in_a_process(run)
    process.join()
    assert process.exitcode == -9


@forks
def test_no_edit_is_lost_among_threads_and_processes(bot):
    catalog = Catalog.load(bot)

    def add(writer):
        for number in range(5):
            add_examples(catalog, "a", [f"{writer} {number}"])

    processes = [in_a_process(add, writer) for writer in "xy"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(add, "pqr"))
    for process in processes:
        process.join()
    assert len(set(Catalog.load(bot)["a"].examples)) == 25
    assert sorted(path.name for path in bot.iterdir()) == ["a.md", "b.md"]


@pytest.mark.parametrize("write", [1, 2, 3, 4])
def test_a_failed_import_changes_nothing(bot, tmp_path, monkeypatch, write):
    def fail():
        raise OSError(28, "No space left on device")

    before = state(tmp_path)
    monkeypatch.setattr(os, "replace", at_call(write, os.replace, fail))
    with pytest.raises(OSError, match="No space"):
        import_catalog(tmp_path / "more.csv", bot, add=True)
    assert state(tmp_path) == before


@forks
@pytest.mark.parametrize("call", ["fsync", "replace"])
@pytest.mark.parametrize("write", [2, 3, 4])
def test_a_killed_import_is_undone_by_the_next_load(bot, tmp_path, call, write):
    before, catalog = state(tmp_path), Catalog.load(bot)
    killed(call, write, lambda: import_catalog(tmp_path / "more.csv", bot, add=True))
    assert Catalog.load(bot) == catalog
    assert state(tmp_path) == before


@forks
def test_undoing_spares_what_a_person_wrote_since(bot, tmp_path):
    killed("replace", 4, lambda: import_catalog(tmp_path / "more.csv", bot, add=True))
    (bot / "a.md").write_text("---\ndescription: mine\n---\n")
    catalog = Catalog.load(bot)
    assert (list(catalog), catalog["a"].description) == (["a", "b"], "mine")


@forks
def test_a_killed_init_can_be_run_again(tmp_path):
    killed("rename", 1, lambda: init_catalog(tmp_path / "bot"))
    assert not (tmp_path / "bot").exists()
    init_catalog(tmp_path / "bot")
    assert [path.name for path in tmp_path.iterdir()] == ["bot"]


def test_of_two_exports_to_one_name_only_one_is_written(tmp_path):
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(export_catalog, n, tmp_path / "a.json") for n in ("tutor", "support")]
    assert sum(job.exception() is None for job in jobs) == 1


def test_a_file_saved_during_an_edit_is_kept(bot):
    with pytest.raises(InputError, match="meanwhile"), edit_catalog(Catalog.load(bot)) as edit:
        edit.add_examples("a", ["one"])
        Path(bot / "a.md").write_text("mine")
    assert (bot / "a.md").read_text() == "mine"


def test_a_deleted_expert_does_not_come_back(bot):
    catalog = Catalog.load(bot)
    (bot / "a.md").unlink()
    with pytest.raises(InputError, match="no expert named 'a'"):
        add_examples(catalog, "a", ["one"])
    assert not (bot / "a.md").exists()
