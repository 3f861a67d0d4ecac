"""`routerchain eval`."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from routerchain.cli.answer_tests import answer_options, answers_report, exit_after_errors
from routerchain.cli.check import say_if_bundled
from routerchain.cli.options import (
    DEFAULT_CATALOG,
    CatalogOption,
    ConcurrencyOption,
    EncoderOption,
    JsonOption,
    JudgeOption,
    ModelOption,
    RefreshOption,
    TestedRouterOption,
)
from routerchain.cli.output import say, say_json
from routerchain.cli.tools import McpOption, ToolsOption
from routerchain.core.errors import InputError
from routerchain.core.files import write_atomically
from routerchain.evaluation.wording import counted, milliseconds, one_line, percent

if TYPE_CHECKING:
    from routerchain.evaluation.answers.results import AnswerEvaluation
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
    router: TestedRouterOption = None,
    model: ModelOption = None,
    encoder: EncoderOption = None,
    min_accuracy: Annotated[
        float | None, typer.Option(help="Fail below this share, such as 0.9.")
    ] = None,
    answers: Annotated[
        bool, typer.Option("--answers", help="Run the experts' answer tests, with a model.")
    ] = False,
    expert: Annotated[
        list[str] | None, typer.Option(help="With --answers: only this expert's; repeatable.")
    ] = None,
    judge: JudgeOption = None,
    tools: ToolsOption = None,
    mcp: McpOption = None,
    refresh: RefreshOption = False,
    concurrency: ConcurrencyOption = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML here, for CI.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write a report page here.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Route questions whose expert is known, or test what the experts say."""
    _prepare(junit, "--junit", (".xml",))
    _prepare(html, "--html", (".html", ".htm"))
    _retire(junit, html)
    if answers and (cases or min_accuracy is not None):
        raise InputError("A file of cases and --min-accuracy are for routes. Run those apart.")
    if expert and not answers:
        raise InputError("--expert is for answer tests. Add --answers.")
    options = answer_options(answers, judge, tools, mcp, refresh, concurrency)

    def report(result: "Evaluation | AnswerEvaluation", lines: Iterable[str]) -> None:
        if junit:
            write_atomically(junit, result.to_junit().encode())
        if html:
            write_atomically(html, result.to_html().encode())
        if as_json:
            say_json(result.to_dict())
        else:
            say("\n".join(lines))
            say_if_bundled(catalog)

    if answers:
        from routerchain.evaluation.answers.running import evaluate_answers

        options |= {"router": router or "cascade", "embeddings": encoder, "experts": expert}
        result = evaluate_answers(catalog, model, **options)
        report(result, answers_report(result))
        exit_after_errors(result.errors)
        raise typer.Exit(0 if result.passed else 1)

    from routerchain.evaluation.running import evaluate

    options = {"router": router or "embedding", "llm": model, "embeddings": encoder}
    evaluation = evaluate(catalog, cases, min_accuracy=min_accuracy, **options)
    report(evaluation, chain(_misses(evaluation), _experts(evaluation), _summary(evaluation)))
    raise typer.Exit(2 if evaluation.failures else 0 if evaluation.passed else 1)


def _prepare(path: Path | None, option: str, suffixes: tuple[str, ...]) -> None:
    """Refuse a report's path before the work is done. `eval --html cases.csv` is an easy slip."""
    if path is None:
        return
    if path.exists() and not (path.is_file() and path.suffix.lower() in suffixes):
        raise InputError(f"{option} would overwrite {path}. Give it a name ending {suffixes[0]}.")
    path.parent.mkdir(parents=True, exist_ok=True)


def _retire(junit: Path | None, html: Path | None) -> None:
    """An earlier run's "passed" must not outlive a run that stops, even one that is killed."""
    from routerchain.evaluation.reports.document import unfinished_page
    from routerchain.evaluation.reports.junit import unfinished_junit

    why = "The latest run is still going, or it stopped. If it stopped, its output says why."
    for path, unfinished in (junit, unfinished_junit), (html, unfinished_page):
        if path and path.exists():
            write_atomically(path, unfinished(why).encode())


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
    yield f"Router           {evaluation.router}"
    yield from evaluation.notes
    waiting = sum(len(expert.answers) for expert in evaluation.catalog.with_default())
    if evaluation.own_tests and waiting:
        yield f"Only routes were tested. Add --answers to run {counted(waiting, 'answer test')}."
    if evaluation.own_tests and evaluation.misses:
        yield f"{counted(len(evaluation.misses), 'test')} failed."
