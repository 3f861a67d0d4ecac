"""`routerchain review`: look over what a router has been taught."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from routerchain.cli.options import (
    DEFAULT_CATALOG,
    CatalogOption,
    EncoderOption,
    JsonOption,
    LearnOption,
)
from routerchain.cli.output import say, say_json
from routerchain.core.errors import InputError, excerpt
from routerchain.evaluation.wording import counted, one_line, percent

if TYPE_CHECKING:
    from routerchain.evaluation.reviewing import Item, Review, Use
    from routerchain.routing.learning.progress import Progress

app = typer.Typer()

_USES: dict[str, "Use"] = {"e": "example", "n": "negative", "t": "test"}
_CHOICES = "[e]xample, [t]est, [n]egative, [r]eject, [s]kip, [q]uit, or =EXPERT for its example"


@app.command("review")
def review(
    catalog: CatalogOption = DEFAULT_CATALOG,
    learn: LearnOption = None,
    encoder: EncoderOption = None,
    limit: Annotated[int, typer.Option(min=1, help="The most items of each kind to show.")] = 10,
    interactive: Annotated[
        bool, typer.Option("--interactive", "-i", help="Ask what to do with each item.")
    ] = False,
    accept: Annotated[
        list[str] | None, typer.Option(help="Write this item into the catalog; repeatable.")
    ] = None,
    use: Annotated[
        Literal["example", "negative", "test"] | None,
        typer.Option("--as", help="What accepted items become. Otherwise examples."),
    ] = None,
    to: Annotated[
        str | None, typer.Option(help="The expert for accepted items, in place of their own.")
    ] = None,
    reject: Annotated[
        list[str] | None, typer.Option(help="Remove what this item taught; repeatable.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the stored questions most worth a look, and write accepted ones into the catalog."""
    from routerchain.evaluation.reviewing import Review

    if (use or to) and not accept:
        raise InputError("--as and --to go with --accept.")
    if interactive and (accept or reject or as_json):
        raise InputError("--interactive doesn't go with --accept, --reject or --json.")
    desk = Review(catalog, existing_lessons(learn), encoder)
    items = desk.items()
    if accept or reject:
        accepted, rejected = _named(accept, items), _named(reject, items)  # before any change
        for item in accepted:
            _report(item, use or "example", desk.accept(item, use or "example", to), as_json)
        for item in rejected:
            desk.reject(item)
            _report(item, None, None, as_json)
        return

    kinds = dict.fromkeys(item.kind for item in items)
    shown = [item for kind in kinds for item in [i for i in items if i.kind == kind][:limit]]
    if as_json:
        listed = [item.to_dict() for item in shown]
        say_json({"progress": desk.progress().to_dict(), "items": listed})
        return
    _show_progress(desk.progress())
    for item in shown:
        _show(item)
        if interactive and not _ask(desk, item):
            return
    if not shown:
        say("\nThere is nothing to review.")
    elif not interactive:
        say(f"\nShown: {len(shown):,} of {len(items):,}. Use --accept ID, --reject ID, or -i.")


def existing_lessons(learn: str | None) -> str:
    """A misspelt path must not become a new, empty database."""
    if not learn:
        raise InputError("Name the router's database with --learn, as it was given to serve.")
    path = learn.removeprefix("sqlite:///")
    if "://" not in path and not Path(path).expanduser().is_file():
        raise InputError(f"There is no database at {path}. Make one with: serve --learn {path}")
    return learn


def _named(ids: list[str] | None, items: list["Item"]) -> list["Item"]:
    by_id = {item.id: item for item in items}
    if unknown := [each for each in ids or () if each not in by_id]:
        raise InputError(f"There is no item {excerpt(unknown[0])}. Run review for today's list.")
    return [by_id[each] for each in dict.fromkeys(ids or ())]


def _ask(desk: "Review", item: "Item") -> bool:
    """Do as the person says, and return whether to go on."""
    while (choice := typer.prompt(_CHOICES, "s").strip()) not in ("s", "q"):
        if choice == "r":
            desk.reject(item)
            _report(item, None, None)
            break
        if choice in _USES or choice.startswith("="):
            use = _USES.get(choice, "example")
            try:
                _report(item, use, desk.accept(item, use, choice[1:].strip() or None))
                break
            except InputError as error:
                say(str(error), err=True)
    return bool(choice != "q")


def _report(item: "Item", use: str | None, expert: str | None, as_json: bool = False) -> None:
    if as_json:
        say_json({"id": item.id, "accepted_as": use, "expert": expert})
    elif use:
        say(f"Added {counted(len(item.questions), use)} to {expert}.")
    else:
        say(f"Rejected {item.id}.")


def _show_progress(progress: "Progress") -> None:
    say(
        f"Decided locally: {percent(progress.local_share)} of "
        f"{counted(progress.questions, 'question')}, {progress.learned:,} by what was learned\n"
        f"LLM calls saved: {progress.calls_saved:,}\n"
        f"Agreement:       {percent(progress.agreement)} of "
        f"{counted(progress.agreed + progress.disagreed, 'check')}"
    )


def _show(item: "Item") -> None:
    guess, destination = item.guess or "default", item.destination or "default"
    about = {
        "correction": f"corrected to {destination}, {counted(item.asked, 'time')}",
        "disagreement": f"the LLM said {destination}, the router {guess} ({item.confidence:.0%})",
        "fallbacks": f"{item.asked:,} like questions fell back",
    }
    say(f"\n{item.id}  {about[item.kind]}")
    for text in item.questions:
        say(f"  {one_line(text)}")
