"""`routerchain sessions`: list, export and delete stored conversations."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from routerchain.cli.options import JsonOption, LearnOption
from routerchain.cli.output import fail, say, say_json
from routerchain.core.deletions import mark_of
from routerchain.core.errors import excerpt

if TYPE_CHECKING:
    from routerchain.sessions import Sessions

app = typer.Typer()
commands = typer.Typer(help="List, export and delete stored conversations.", no_args_is_help=True)
app.add_typer(commands, name="sessions")

SessionsOption = Annotated[
    str | None,
    typer.Option(
        "--sessions",
        help="A SQLite file or a postgresql:// URL. Otherwise ROUTERCHAIN_SESSIONS, "
        "then a file in your data folder.",
    ),
]


@commands.command("list")
def list_(database: SessionsOption = None, as_json: JsonOption = False) -> None:
    """List the sessions, the last used first."""
    listing = open_stored(database).list()
    for info in listing:
        if as_json:
            say_json(info.to_dict())
        else:
            name = info.id if info.id.isprintable() else repr(info.id)
            turns = "turn " if info.turns == 1 else "turns"
            say(f"{info.updated.astimezone():%Y-%m-%d %H:%M}  {info.turns:5} {turns}  {name}")
    if not listing and not as_json:
        say("No sessions yet. Start one with: routerchain chat --session NAME", err=True)


@commands.command("export")
def export(
    names: Annotated[list[str] | None, typer.Argument(help="All sessions if absent.")] = None,
    database: SessionsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print sessions in full: as transcripts, or with --json one session a line."""
    sessions = open_stored(database)
    for name in names or [info.id for info in sessions.list()]:
        session = sessions.export(name) or _no_such(name)
        if as_json:
            say_json(session)
            continue
        say(f"# {name}\n")
        for turn in session["turns"]:
            expert = (turn["decision"] or {}).get("destination") or "default"
            say("\n".join(_lines(turn, expert)) + "\n")


def _lines(turn: dict[str, Any], expert: str) -> Iterator[str]:
    part, person = turn.get("handoff"), turn.get("author") or "person"
    if part not in ("reply", "ended"):
        yield f"you: {turn['input']}"
    for run in turn.get("tool_runs", ()):
        yield f"[{run['name']}: {run['error'] or 'done'}]"
    if part in (None, "started", "reply"):
        yield f"{person if part == 'reply' else expert}: {turn['text']}"
    if part in ("started", "ended"):
        yield "[handed to a person]" if part == "started" else "[handed back]"


@commands.command("waiting")
def waiting(database: SessionsOption = None, as_json: JsonOption = False) -> None:
    """List the sessions that wait for a person, the longest wait first."""
    for each in open_stored(database).waiting():
        if as_json:
            say_json(each.to_dict())
        else:
            say(f"{each.since.astimezone():%Y-%m-%d %H:%M}  {each.expert}  {each.id}")


@commands.command("reply")
def reply(name: str, text: str, database: SessionsOption = None) -> None:
    """Add a person's message to a session that waits."""
    open_stored(database).reply(name, text)


@commands.command("hand-back")
def hand_back(name: str, database: SessionsOption = None) -> None:
    """Let the experts answer a session again."""
    open_stored(database).hand_back(name)


@commands.command("delete")
def delete(
    names: list[str],
    database: SessionsOption = None,
    learn: LearnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete sessions, with their turns, their summaries and what they taught the router."""
    sessions, lessons = open_stored(database), None
    if learn:
        from routerchain.cli.review import existing_lessons
        from routerchain.routing.learning.database import LessonDatabase

        lessons = LessonDatabase(existing_lessons(learn))
    stored = {info.id for info in sessions.list()}
    for name in names:  # a misspelt name stops the command before anything is lost
        if name not in stored:
            _no_such(name)
    for name in dict.fromkeys(names):
        if lessons:
            lessons.forget({mark_of(name): time.time()})
        sessions.delete(name)
        if as_json:
            say_json({"id": name, "deleted": True})
        else:
            say(f"Deleted {name}.")


def open_stored(database: str | None) -> "Sessions":
    from routerchain.sessions import Sessions, default_url

    # Opening creates a file, which would hide a misspelt path behind an empty listing.
    path = (database or "").removeprefix("sqlite:///")
    if path and "://" not in path and not Path(path).expanduser().exists():
        fail(f"There is no session database at {path}.")
    return Sessions(database or default_url())


def _no_such(name: str) -> NoReturn:
    fail(f"There is no session {excerpt(name)}. See: routerchain sessions list")
