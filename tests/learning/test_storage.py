import json
import sqlite3
from contextlib import closing

import pytest

from routerchain import CascadeRouterChain, Catalog, MultiPromptChain, Question, Request, Sessions
from routerchain.evaluation.reviewing import Review
from routerchain.sessions import StorageError
from tests.sessions.conftest import *  # noqa: F403 (the databases)
from tests.support.traffic import learned_share, questions, teach

NEW = questions(30, seed=99)
SECRET = "guitar piano lessons for Zebulon"


def share_of(router, topic):
    """Asked as a test, which teaches nothing."""
    texts = questions(20, seed=8, topics=(topic,))
    return learned_share([router.choose(Question(text, teaches=False)) for text in texts])


def written(folder):
    return b"".join(file.read_bytes() for file in folder.glob("*.db*"))


def test_lessons_survive_a_restart_and_reach_replicas(desk, llm, url, eventually):
    first, replica = (CascadeRouterChain.from_catalog(desk, llm, learn=url) for _ in range(2))
    teach(first).correct("Hello \0 there", "east")
    eventually(lambda: replica.decide("Hello \0 there").reason == "corrected")
    replica.wait()
    for router in (replica, CascadeRouterChain.from_catalog(desk, llm, learn=url)):
        assert learned_share(router.decide_many(NEW)) > 0.8


def test_deleting_a_session_reaches_replicas(desk, llm, url, eventually):
    router = CascadeRouterChain.from_catalog(desk, llm, learn=url)
    chain = MultiPromptChain.from_catalog(desk, llm, sessions=url, learn=url)
    teach(router, 60, topics=("north", "south"))
    for number, text in enumerate(questions(12, topics=("east",))):
        chain.invoke(Request(text, session=f"s{number}"))
    chain.router_chain.wait()
    router.wait()
    assert share_of(router, "east") > 0.5
    for number in range(12):
        chain.sessions.delete(f"s{number}")
    router.wait()
    assert share_of(router, "east") == 0
    assert share_of(router, "north") > 0.5
    chain.sessions.close()


@pytest.mark.parametrize("name, named", [("s.db", False), ("lessons.db", True)])
def test_the_command_erases_the_text_with_no_router_running(desk, llm, tmp_path, cli, name, named):
    with Sessions(tmp_path / "s.db") as sessions:
        chain = MultiPromptChain.from_catalog(desk, llm, sessions=sessions, learn=tmp_path / name)
        chain.invoke(Request(SECRET, session="ann"))
        chain.router_chain.wait()
    del chain
    options = ["--learn", name] * named
    assert cli("sessions", "delete", "ann", "--sessions", "s.db", *options).returncode == 0
    assert b"Zebulon" not in written(tmp_path)


def test_a_running_router_hears_of_the_commands_deletion(desk, llm, tmp_path, cli, eventually):
    chain = MultiPromptChain.from_catalog(desk, llm, sessions=tmp_path / "s.db")
    chain.router_chain.correct(SECRET, "south", session="ann")
    assert chain.invoke(Request(SECRET, session="ann"))["decision"].destination == "south"
    assert chain.invoke(Request(SECRET, session="bob"))["decision"].destination == "east"
    assert cli("sessions", "delete", "ann", "bob", "--sessions", "s.db").returncode == 0
    eventually(lambda: not chain.router_chain._learner.notebook.lessons())
    chain.sessions.close()


def test_an_edit_drops_only_what_it_outdates(desk, llm, tmp_path):
    url = tmp_path / "lessons.db"
    asking = CascadeRouterChain.from_catalog(desk, llm, learn=url, threshold=0.999)
    teach(asking).correct("Hi there", "east")
    (desk / "south.md").write_text("---\ndescription: The south desk\n---\nA new prompt.\n")
    (desk / "east.md").write_text("---\ndescription: Parcels and couriers\n---\nAnswer.\n")
    router = CascadeRouterChain.from_catalog(desk, llm, learn=url)
    assert share_of(router, "east") == 0
    assert share_of(router, "south") > 0.5
    assert router.decide("Hi there").destination == "east"

    (desk / "zoo.md").write_text("---\ndescription: Wild animals\n---\nAnswer.\n")
    (desk / "east.md").unlink()
    router = CascadeRouterChain.from_catalog(desk, llm, learn=url)
    animals = router.decide_many(questions(20, seed=8, topics=(None,)))
    assert "learned: no expert fits" not in {each.reason for each in animals}
    assert router.decide("Hi there").destination is None


def test_a_later_format_is_refused(desk, llm, tmp_path):
    CascadeRouterChain.from_catalog(desk, llm, learn=tmp_path / "lessons.db")
    with closing(sqlite3.connect(tmp_path / "lessons.db")) as connection:
        connection.executescript("UPDATE routerchain_lessons_schema SET version = 2")
    with pytest.raises(StorageError, match="lesson database has version 2"):
        CascadeRouterChain.from_catalog(desk, llm, learn=tmp_path / "lessons.db")


def test_review_lists_and_writes_into_the_catalog(desk, llm, tmp_path, cli):
    router = teach(CascadeRouterChain.from_catalog(desk, llm, learn=tmp_path / "l.db"))
    for text in ("Hello there", "Good morning", "A bad idea"):
        router.correct(text, "east")
    command = ["review", "--catalog", str(desk), "--learn", "l.db"]
    report = json.loads(cli(*command, "--json").stdout)
    assert report["progress"]["questions"] == 120 and report["progress"]["calls_saved"] > 30
    ids = {item["questions"][0]: item["id"] for item in report["items"]}
    group = next(item for item in report["items"] if item["kind"] == "fallbacks")

    changes = ["--accept", ids["Hello there"], "--as", "test", "--reject", ids["A bad idea"]]
    assert "Added 1 test to east." in cli(*command, *changes).stdout
    output = cli(*command, "-i", input="=west\n=north\nn\nq\n")
    assert "no expert named 'west'" in output.stderr and "Decided locally" in output.stdout
    catalog = Catalog.load(desk)
    assert (catalog["east"].tests, catalog["north"].examples) == (
        ("Hello there",),
        ("Good morning",),
    )
    assert list(catalog.default.examples) == group["questions"]
    router.wait()
    assert router.decide("A bad idea").reason != "corrected"
    assert "correction" not in {item.kind for item in Review(desk, tmp_path / "l.db").items()}
    assert "no database at typo.db" in cli("review", "--learn", "typo.db").stderr


def test_review_shows_where_the_llm_overruled_the_router(desk, llm, tmp_path):
    router = teach(CascadeRouterChain.from_catalog(desk, llm, learn=tmp_path / "l.db"))
    llm.moved = {"north": "east"}
    teach(router, 100, seed=1, topics=("north",))
    items = [i for i in Review(desk, tmp_path / "l.db").items() if i.kind == "disagreement"]
    assert (items[0].guess, items[0].destination) == ("north", "east")
