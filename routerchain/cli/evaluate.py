"""`routerchain eval`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from routerchain.cli.check import say_if_bundled
from routerchain.cli.options import (
    DEFAULT_CATALOG,
    CatalogOption,
    EncoderOption,
    JsonOption,
    ModelOption,
    RouterOption,
)
from routerchain.cli.output import say, say_json
from routerchain.core.errors import InputError
from routerchain.core.files import write_atomically
from routerchain.evaluation.wording import counted, milliseconds, one_line, percent

if TYPE_CHECKING:
    from routerchain.evaluation.results import Evaluation

app = typer.Typer()


@app.command("eval")
def eval_(
    cases: Annotated[
        Path | None,
        typer.Argument(
            help="A CSV, TSV, xlsx or JSON Lines file with 'input' and 'destination'. "
            "Otherwise the catalog's own tests."
        ),
    ] = None,
    catalog: CatalogOption = DEFAULT_CATALOG,
    router: RouterOption = "embedding",
    model: ModelOption = None,
    encoder: EncoderOption = None,
    min_accuracy: Annotated[
        float | None, typer.Option(help="Fail below this share, such as 0.9.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML here, for CI.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write a report page here.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Route questions whose expert is known, and report the misses."""
    from routerchain.evaluation.running import evaluate

    _prepare(junit, "--junit", (".xml",))
    _prepare(html, "--html", (".html", ".htm"))
    evaluation = evaluate(
        catalog, cases, router=router, llm=model, embeddings=encoder, min_accuracy=min_accuracy
    )
    if junit:
        write_atomically(junit, evaluation.to_junit().encode())
    if html:
        write_atomically(html, evaluation.to_html().encode())
    if as_json:
        say_json(evaluation.to_dict())
    else:
        say("\n".join([*_misses(evaluation), *_experts(evaluation), *_summary(evaluation)]))
        say_if_bundled(catalog)
    raise typer.Exit(2 if evaluation.failures else 0 if evaluation.passed else 1)


def _prepare(path: Path | None, option: str, suffixes: tuple[str, ...]) -> None:
    """Refuse a report's path before the work is done. `eval --html cases.csv` is an easy slip."""
    if path is None:
        return
    if path.exists() and not (path.is_file() and path.suffix.lower() in suffixes):
        raise InputError(f"{option} would overwrite {path}. Give it a name ending {suffixes[0]}.")
    path.parent.mkdir(parents=True, exist_ok=True)


def _misses(evaluation: "Evaluation") -> Iterator[str]:
    for miss in evaluation.misses:
        yield f"{miss.case.place}: {one_line(miss.case.input)}"
        yield f"    {miss.verdict}"
        yield from (f"    {line}" for line in miss.evidence)
        yield ""


def _experts(evaluation: "Evaluation") -> Iterator[str]:
    yield "cases  precision  recall  expert"
    for name, (cases, precision, recall) in evaluation.experts.items():
        yield f"{cases:5}  {percent(precision):>9}  {percent(recall):>6}  {name}"
    yield ""


def _summary(evaluation: "Evaluation") -> Iterator[str]:
    cases = len(evaluation.outcomes)
    latency = ", ".join(f"{name} {milliseconds(ms)}" for name, ms in evaluation.latency_ms.items())
    right = f"{cases - len(evaluation.misses):,} of {cases:,}"
    yield f"Accuracy         {percent(evaluation.accuracy)} ({right})"
    yield f"Fallback recall  {percent(evaluation.fallback_recall)}"
    yield f"LLM calls        {evaluation.llm_calls:,}"
    yield f"Latency          {latency}"
    yield from evaluation.notes
    if evaluation.own_tests and evaluation.misses:
        yield f"{counted(len(evaluation.misses), 'test')} failed."
