"""The checks that need no encoder. A catalog that fails them still loads, but is likely wrong."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import zip_longest

from routerchain.catalog.catalog import Catalog, CatalogSource
from routerchain.catalog.consistency import line_of
from routerchain.catalog.expert import Expert
from routerchain.catalog.formats.pages import missing_text, read_pages
from routerchain.catalog.formats.paths import CONVERTED_SUFFIXES
from routerchain.catalog.formats.reading import unread_experts
from routerchain.catalog.formats.rendering import own_prompt
from routerchain.catalog.formats.syntax import reporting
from routerchain.catalog.names import text_key
from routerchain.catalog.problems import Problem, Report, closest, in_file_order
from routerchain.catalog.template import BUILT_IN, variables_of
from routerchain.core.errors import SetupError, excerpt

_MISPLACED_KEY = re.compile(
    r"^(?:examples|tests|documents|keywords|answers):(?=\s*+- )", re.MULTILINE
)


def check_files(
    source: CatalogSource, variables: Mapping[str, object] | None = None
) -> tuple[Catalog, list[Problem]]:
    """Whatever part of a catalog can be read, and every problem that shows in its text."""
    catalog, problems = Catalog.inspect(source, variables)
    reported = {(problem.file, problem.line) for problem in problems}
    problems += _repeated_questions(catalog)
    problems += _unreadable_documents(catalog)
    problems += unread_experts(catalog.path, catalog.with_default()) if catalog.path else ()
    declared = frozenset((*catalog.variables, *catalog.settings.inputs))
    for expert in catalog.with_default():
        missing = _missing_variables(expert, BUILT_IN | declared)
        problems += (each for each in missing if (each.file, each.line) not in reported)
        problems += _doubtful_prompt(expert, declared)
        problems += impossible_answers(expert, catalog)
    return catalog, in_file_order(problems)


def impossible_answers(expert: Expert, catalog: Catalog) -> Iterator[Problem]:
    """The answer tests that no model could pass."""
    for test in expert.answers:
        problem = partial(Problem, expert.path, test.line)
        for tool in (tool for tool in test.calls if tool not in expert.tools):
            match = closest(tool, expert.tools)
            yield problem(
                f"This answer test wants a call to {excerpt(tool)}, "
                f"which is not a tool of {excerpt(expert.name)}.",
                f"Did you mean {match!r}?" if match else "List it under 'tools'.",
            )
        given = dict(test.variables)
        for name in sorted(expert.inputs.difference(given)):
            message = f"This answer test gives no value for {{{name}}}."
            yield problem(message, f"Add to it: variables: {{{name}: ...}}")
        for name in sorted(given.keys() - expert.inputs - catalog.variables.keys()):
            if not any(other.tools or name in other.inputs for other in catalog.with_default()):
                message = f"This answer test sets {excerpt(name)}, which nothing uses."
                yield problem(message, "Correct its name, or remove it.")
        for text in (text for text in test.contains if text in test.excludes):
            message = f"This answer test both wants and excludes {excerpt(text)}."
            yield problem(message, "Remove one of the two.")


def _unreadable_documents(catalog: Catalog) -> list[Problem]:
    problems: list[Problem] = []
    paths = {path for expert in catalog.with_default() for path in expert.documents}
    for path in (path for path in paths if path.suffix.lower() in CONVERTED_SUFFIXES):
        try:
            with reporting(Report(path, problems)):
                problems += filter(None, [missing_text(path, read_pages(path))])
        except SetupError as error:
            problems.append(Problem(path, None, "This file can't be read.", str(error)))
    return problems


def _repeated_questions(catalog: Catalog) -> Iterator[Problem]:
    first: dict[str, tuple[str, Expert, int | None]] = {}
    for kind, expert, text, line in _questions(catalog):
        here = (kind, expert, line)
        earlier = first.setdefault(text_key(text), here)
        if earlier is here:
            continue
        earlier_kind, other, earlier_line = earlier
        place = f" ({other.path.name}:{earlier_line})" if other.path else ""
        article = "an" if earlier_kind == "example" else "a"
        message = (
            f"The {kind} {excerpt(text)} of {excerpt(expert.name)} is also "
            f"{article} {earlier_kind} of {excerpt(other.name)}{place}."
        )
        if kind != earlier_kind:
            fix = "Reword the test: it shows nothing unless the router has never seen it."
            yield Problem(expert.path, line, message, fix)
        elif other is not expert:
            yield Problem(expert.path, line, message, "Keep it under one expert only.")
        else:
            yield Problem(expert.path, line, message, "Remove the repeat.", warning=True)


def _questions(catalog: Catalog) -> Iterator[tuple[str, Expert, str, int | None]]:
    """Every example, then every test."""
    for expert in catalog.with_default():
        for text, line in zip_longest(expert.examples, expert.lines.examples):
            yield "example", expert, text, line
    for expert in catalog.with_default():
        for text, line in zip_longest(expert.tests, expert.lines.tests):
            yield "test", expert, text, line


def _missing_variables(expert: Expert, known: frozenset[str]) -> Iterator[Problem]:
    for name in sorted(expert.inputs - known):
        match = closest(name, known, cutoff=0.8)
        yield Problem(
            expert.path,
            line_of(expert, f"{{{name}}}"),
            f"{excerpt(expert.name)} uses {{{name}}}, which has no value.",
            (f"Did you mean {{{match}}}? " if match else "")
            + "In catalog.yaml, set it under 'variables', or list it under 'inputs' if the caller "
            f"passes it. For plain text, write {{{{{name}}}}}.",
        )


def _doubtful_prompt(expert: Expert, declared: frozenset[str]) -> Iterator[Problem]:
    def warning(line: int | None, message: str, fix: str) -> Problem:
        return Problem(expert.path, line, f"{excerpt(expert.name)} {message}", fix, warning=True)

    if expert.response is None and not expert.prompt.strip():
        yield warning(expert.lines.start, "has no prompt.", "Write one, or a fixed 'response'.")
    for_a_model = own_prompt(expert), expert.documents, expert.model, expert.tools
    if expert.response is not None and any(for_a_model):
        yield warning(
            expert.lines.response,
            "has a fixed response, so its prompt, model, documents and tools are never used.",
            "Remove them, or the response.",
        )
    for key in dict.fromkeys(_MISPLACED_KEY.findall(expert.prompt)):
        yield warning(
            line_of(expert, key),
            f"has {key!r} in its prompt, where the router doesn't see it.",
            "Move it above the second '---' line, or capitalise it if it is for the model.",
        )
    if "context" in variables_of(expert.prompt) - declared and not expert.documents:
        yield warning(
            line_of(expert, "{context}"),
            "uses {context} but has no documents to fill it from.",
            "Add 'documents', or list it under 'inputs' in catalog.yaml if the caller passes it.",
        )
    text = f"{expert.prompt}\n{expert.response or ''}"
    for name in sorted(BUILT_IN | declared) if "{{" in text else ():
        if (doubled := f"{{{{{name}}}}}") in text:
            yield warning(
                line_of(expert, doubled),
                f"has {doubled}, which is text and is never filled in.",
                f"For the variable, write {{{name}}}.",
            )
