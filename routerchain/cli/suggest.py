"""`routerchain suggest`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from routerchain.cli.options import (
    DEFAULT_CATALOG,
    CatalogOption,
    EncoderOption,
    JsonOption,
    ModelOption,
)
from routerchain.cli.output import say, say_json
from routerchain.cli.sessions import SessionsOption, open_stored
from routerchain.core.errors import InputError
from routerchain.evaluation.wording import counted, one_line
from routerchain.limits import GROUPED_QUESTIONS

if TYPE_CHECKING:
    from routerchain.evaluation.drafting import Draft
    from routerchain.evaluation.grouping import Grouping

app = typer.Typer()

_QUESTIONS_SHOWN = 5


@app.command("suggest")
def suggest(
    file: Annotated[
        Path | None,
        typer.Argument(help="Questions that fell back: a .txt file, or a table with 'input'."),
    ] = None,
    catalog: CatalogOption = DEFAULT_CATALOG,
    model: ModelOption = None,
    encoder: EncoderOption = None,
    experts: Annotated[
        list[str] | None, typer.Option("--expert", help="Draft for this one only. May be repeated.")
    ] = None,
    count: Annotated[
        int | None, typer.Option(min=1, help="The examples each expert should have. Otherwise 10.")
    ] = None,
    fallbacks: Annotated[
        bool, typer.Option("--fallbacks", help="Group the stored sessions' fallbacks.")
    ] = False,
    database: SessionsOption = None,
    min_size: Annotated[
        int | None, typer.Option(min=1, help="The fewest questions in a group. Otherwise 3.")
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Save to the catalog.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Draft examples for thin experts, or group questions that fell back into new experts."""
    from routerchain.evaluation.cases import load_questions
    from routerchain.evaluation.drafting import suggest_examples
    from routerchain.evaluation.grouping import suggest_experts

    if file or fallbacks or database:
        if model or experts or count:
            raise InputError("--model, --expert and --count are for drafting, not for grouping.")
        questions = load_questions(file) if file else []
        questions += open_stored(database).fallbacks() if fallbacks or database else []
        grouping = suggest_experts(
            catalog, questions, min_size=min_size or 3, write=write, embeddings=encoder
        )
        if as_json:
            say_json(grouping.to_dict())
        else:
            _show_candidates(grouping)
        return

    if min_size:
        raise InputError("--min-size is for grouping. Give a file of questions, or --fallbacks.")
    count = count or 10
    drafts = suggest_examples(
        catalog, model, experts=experts, count=count, write=write, embeddings=encoder
    )
    if as_json:
        say_json({"written": write, "drafts": [asdict(draft) for draft in drafts]})
    elif drafts:
        _show_drafts(drafts, write)
    else:
        say(f"Nothing to draft: each has {counted(count, 'example')} or more. Raise --count.")
    raise typer.Exit(1 if any(draft.failure for draft in drafts) else 0)


def _show_drafts(drafts: list["Draft"], written: bool) -> None:
    for draft in drafts:
        say(f"{draft.expert}: {draft.failure}" if draft.failure else draft.expert)
        for text in draft.examples:
            say(f"  + {text}")
        for text, reason in draft.dropped.items():
            say(f"  - {text} (dropped: {reason})")
    total = counted(sum(len(draft.examples) for draft in drafts), "example")
    if written:
        say(f"\nWrote {total}. Read them, then run check and eval.")
    else:
        say(f"\nDrafted {total}, and wrote nothing. With --write, it drafts again and saves.")


def _show_candidates(grouping: "Grouping") -> None:
    for candidate in grouping.candidates:
        like = f", and often taken for {candidate.resembles}" if candidate.resembles else ""
        say(f"{candidate.name}: asked {counted(candidate.asked, 'time')}{like}")
        for text in candidate.questions[:_QUESTIONS_SHOWN]:
            say(f"  {one_line(text)}")
        if more := candidate.questions[_QUESTIONS_SHOWN:]:
            say(f"  … and {len(more):,} more")
        say()
    say(
        f"{counted(len(grouping.candidates), 'candidate expert')}. Of the other questions, "
        f"{len(grouping.routed):,} now reach an expert and "
        f"{len(grouping.ungrouped):,} are ungrouped."
    )
    grouped = sum(len(candidate.questions) for candidate in grouping.candidates)
    if grouped + len(grouping.routed) + len(grouping.ungrouped) > GROUPED_QUESTIONS:
        say(f"Only the {GROUPED_QUESTIONS:,} most asked questions were looked at.")
    if grouping.files:
        say(f"Wrote {', '.join(file.name for file in grouping.files)}. Give each its own prompt.")
    elif grouping.candidates:
        say("Nothing was written. With --write, each becomes a file in the catalog.")
