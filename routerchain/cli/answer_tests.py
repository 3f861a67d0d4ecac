"""What `eval --answers` and `diff --answers` share, and the results as a terminal shows them."""

from collections.abc import Iterator
from textwrap import indent
from typing import TYPE_CHECKING, Any

import typer

from routerchain.cli.output import explain, say
from routerchain.cli.tools import load_tools
from routerchain.core.errors import InputError
from routerchain.evaluation.wording import one_line, some

if TYPE_CHECKING:
    from routerchain.evaluation.answers.outcomes import AnswerOutcome, AnswerScores

_SAID_CHARACTERS = 600


def answer_options(
    answers: bool,
    judge: str | None,
    tools: list[str] | None,
    mcp: list[str] | None,
    refresh: bool,
    concurrency: int | None,
) -> dict[str, Any]:
    """The options that were given, as keyword arguments."""
    given = {"judge": judge, "refresh": refresh, "concurrency": concurrency}
    for name, value in {**given, "tools": tools, "mcp": mcp}.items():
        if value and not answers:
            raise InputError(f"--{name} is for answer tests. Add --answers.")
    return {
        name: value for name, value in {**given, "tools": load_tools(tools, mcp)}.items() if value
    }


def answers_report(scores: "AnswerScores") -> Iterator[str]:
    for outcome in (*scores.failures, *scores.errors):
        yield f"{outcome.case.place}: {outcome.status}: {one_line(outcome.case.test.title)}"
        yield from (indent(problem, "    ") for problem in outcome.problems)
        for speaker, text in outcome.transcript()[1:]:
            yield f"    [{speaker}] {one_line(text, _SAID_CHARACTERS)}"
        yield ""
    yield "passed  failed  errors  expert"
    for name, counts in scores.experts.items():
        yield f"{counts['passed']:6}  {counts['failed']:6}  {counts['error']:6}  {name}"
    yield ""
    yield f"Router       {scores.router}"
    yield f"Model calls  {scores.usage.calls:,}, and {scores.usage.cached:,} from the cache"
    yield f"Tokens       {scores.usage.about_tokens}"
    if scores.untested:
        yield f"Untested     {some(scores.untested)}"
    yield scores.summary


def exit_after_errors(errors: "list[AnswerOutcome]") -> None:
    """A provider's own words go to standard error alone, and so into no report."""
    if cause := next((outcome.cause for outcome in errors if outcome.cause), None):
        say(f"Error: {explain(cause)}", err=True)
    if errors:
        raise typer.Exit(2)
