"""Every problem of a catalog: those in its text, and those that only the router can see."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from routerchain.catalog import Catalog, CatalogError, CatalogSource, Expert, Problem
from routerchain.catalog.checks import check_files
from routerchain.catalog.expert import DEFAULT
from routerchain.catalog.names import text_key
from routerchain.catalog.problems import in_file_order
from routerchain.classifier import Classifier, load_encoder
from routerchain.core.decision import Decision
from routerchain.core.errors import SetupError, excerpt
from routerchain.routing.keywords import Keywords

# With fewer examples than this, leaving one out leaves too little of the expert to judge by.
_ENOUGH_EXAMPLES = 3
_NEIGHBOURS = 50
_STRAY_GAP = 0.2
_NEAR_COPY = 0.7
_CONFUSED_EXAMPLES = 3
_CONFUSED_SHARE = 0.2
_SAME_DESCRIPTION = 0.9

HeldOut = list[tuple[Expert, str, int | None, Decision]]
"""Each example with its expert, its line, and the decision that the router makes without it."""


def check_catalog(
    source: CatalogSource,
    *,
    tools: Iterable[Any] | None = None,
    embeddings: Any = None,
    progress: bool | None = None,
) -> list[Problem]:
    """Find all that is wrong with a catalog, in its text and in how its examples route.

    Args:
        source: A catalog, its path, or the name of a bundled one.
        tools: The tools that the program supplies. If given, any other that is named is a problem.
        embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
        progress: Whether to show a progress bar. By default, it shows on a terminal.

    Returns:
        The problems in file order, each with a `file`, `line`, `message` and `fix`. Those that may
        be intended, such as the router's doubts, have `warning` set.

    Example:
        ```python
        from routerchain import check_catalog

        for problem in check_catalog("support"):
            print(problem)
        ```
    """
    catalog, problems = check_files(source)
    if tools is not None:
        from routerchain.answering.tools import tools_for

        try:
            tools_for(catalog, tools)
        except CatalogError as error:
            problems += error.problems
    problems += _without_examples(catalog)
    problems += _taken_by_keywords(catalog)
    if catalog:
        try:
            classifier = Classifier.from_catalog(catalog, embeddings, progress=progress)
            held_out = _held_out(catalog, classifier)
            problems += _strays(held_out, classifier)
            problems += _confused_pairs(catalog, held_out)
            problems += _alike_descriptions(catalog, embeddings)
        except SetupError as error:  # the problems found so far are still worth having
            problems.append(Problem(catalog.path, None, "Routing wasn't checked.", str(error)))
    return in_file_order(problems)


def _taken_by_keywords(catalog: Catalog) -> Iterator[Problem]:
    keywords = Keywords(catalog)
    for expert in catalog.with_default() if keywords else ():
        for text, line in zip_longest(expert.examples, expert.lines.examples):
            match = keywords.decide(text)
            if match.sure and (taker := match.destination or DEFAULT) != expert.name:
                message = f"{excerpt(text)} always goes to {excerpt(taker)} ({match.reason})."
                fix = "Make the keyword a longer phrase, or move the example."
                yield Problem(expert.path, line, message, fix, warning=True)


def _held_out(catalog: Catalog, classifier: Classifier) -> HeldOut:
    decisions = {(text, name or DEFAULT): made for text, name, made in classifier.leave_one_out()}
    uses = Counter(text_key(text) for each in catalog.with_default() for text in each.examples)
    return [
        (expert, text, line, decisions[text, expert.name])
        for expert in catalog.with_default()
        if len(expert.examples) >= _ENOUGH_EXAMPLES
        for text, line in zip_longest(expert.examples, expert.lines.examples)
        if (text, expert.name) in decisions and uses[text_key(text)] == 1  # repeats are reported
    ]


def _strays(held_out: HeldOut, classifier: Classifier) -> Iterator[Problem]:
    """Examples that go elsewhere, and are also far nearer to a text there than to any at home."""
    for expert, text, line, decision in held_out:
        if (other := decision.destination) in (None, expert.name):
            continue
        near = [each for each in classifier.nearest(text, _NEIGHBOURS) if each.text != text]
        like = next((each for each in near if each.destination == other), None)
        home = next((each for each in near if (each.destination or DEFAULT) == expert.name), None)
        # The default's examples are meant to come close: they mark where an expert ends.
        bar = _NEAR_COPY if expert.name == DEFAULT else _STRAY_GAP + (home or near[-1]).similarity
        if like and like.similarity >= bar:
            yield Problem(
                expert.path,
                line,
                f"The example {excerpt(text)} of {excerpt(expert.name)} looks more like one of "
                f"{other!r}, such as {excerpt(like.text)}.",
                "Move it or reword it. If it belongs here, add another like it.",
                warning=True,
            )


def _confused_pairs(catalog: Catalog, held_out: HeldOut) -> Iterator[Problem]:
    swaps = Counter(
        tuple(sorted((expert.name, best)))
        for expert, _, _, decision in held_out
        for best, _ in decision.ranking[:1]
        if expert.name not in (best, DEFAULT)
    )
    for names, count in swaps.items():
        first, second = (catalog[name] for name in names)
        total = len(first.examples) + len(second.examples)
        if count >= max(_CONFUSED_EXAMPLES, _CONFUSED_SHARE * total):
            why = f"{count} of their {total} examples, each left out in turn, fit the other better"
            yield _confusion(first, second, why)


def _alike_descriptions(catalog: Catalog, embeddings: Any) -> Iterator[Problem]:
    """For the experts that have too few examples to leave one out."""
    thin = [e for e in catalog.values() if e.description and len(e.examples) < _ENOUGH_EXAMPLES]
    if len(thin) < 2:
        return
    vectors = load_encoder(embeddings, catalog).encode_cached(
        [expert.description for expert in thin]
    )
    for row, expert in enumerate(thin[1:], 1):
        similarity = vectors[:row] @ vectors[row]
        if similarity.max() >= _SAME_DESCRIPTION:
            other = thin[int(np.argmax(similarity))]
            yield _confusion(expert, other, "their descriptions say nearly the same")


def _confusion(first: Expert, second: Expert, why: str) -> Problem:
    message = f"The router confuses {excerpt(first.name)} and {excerpt(second.name)}: {why}."
    fix = "Merge the two, or add examples that show the difference."
    return Problem(first.path, first.lines.start, message, fix, warning=True)


def _without_examples(catalog: Catalog) -> Iterator[Problem]:
    if bare := [expert for expert in catalog.values() if not expert.examples]:
        first, others = bare[0], f" and {len(bare) - 1:,} more have" if bare[1:] else " has"
        message = f"{excerpt(first.name)}{others} no examples to route by."
        fix = "Add a few, or have them drafted with `routerchain suggest`."
        yield Problem(first.path, first.lines.start, message, fix, warning=True)
