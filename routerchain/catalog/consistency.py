"""Faults that show only when the experts and the variables are seen together."""

import re
from collections.abc import Collection, Iterator, Sequence

from routerchain.catalog.expert import Expert
from routerchain.catalog.names import name_key, text_key
from routerchain.catalog.problems import Problem, closest
from routerchain.catalog.settings import Settings, variable_name_problem
from routerchain.catalog.template import BUILT_IN, NAME, variables_of
from routerchain.core.errors import excerpt

_SPACED_VARIABLE = re.compile(rf"\{{(?= |{NAME} ) *+({NAME}) *+\}}")


def find_conflicts(experts: Sequence[Expert], settings: Settings) -> Iterator[Problem]:
    yield from _duplicate_names(experts)
    yield from _shared_keywords(experts)
    for name in settings.variables:
        if problem := variable_name_problem(name):
            yield Problem(None, None, *problem)
    spellings = _Spellings(BUILT_IN.union(settings.variables, settings.inputs))
    for expert in experts:
        yield from _misspelt_variables(expert, spellings)
        for name in sorted(variables_of(expert.response or "") & BUILT_IN):
            yield Problem(
                expert.path,
                expert.lines.response,
                f"The fixed response of {excerpt(expert.name)} can't use {{{name}}}.",
                "Remove it, or write a prompt in place of 'response'.",
            )


def misspelt_arguments(
    names: Collection[str], experts: Sequence[Expert], settings: Settings
) -> Iterator[Problem]:
    """Variables given on loading that no prompt uses, and that are a slip away from one's name."""
    if not names:
        return
    used = (variables_of(f"{expert.prompt}\n{expert.response or ''}") for expert in experts)
    spellings = _Spellings(BUILT_IN.union(settings.variables, settings.inputs, *used))
    for name in names:
        if name and (meant := spellings.meant_by(name)):
            message = f"This catalog has no variable {excerpt(name)}."
            yield Problem(None, None, message, f"Did you mean {meant!r}?")


def unknown_tools(experts: Sequence[Expert], known: Collection[str]) -> Iterator[Problem]:
    """The tools that experts name, and that the program doesn't supply."""
    for expert in experts:
        for name in (name for name in expert.tools if name not in known):
            fix = "Supply it with --tools MODULE or --mcp FILE, or with tools=[...] in Python."
            if match := closest(name, known):
                fix = f"Did you mean {match!r}?"
            message = f"{excerpt(expert.name)} names the tool {name!r}, which is not supplied."
            yield Problem(expert.path, expert.lines.tools, message, fix)


def line_of(expert: Expert, text: str) -> int | None:
    """The line where some text first appears in an expert's prompt, or else its response's."""
    position = expert.prompt.find(text)
    if position < 0:
        return expert.lines.response
    in_markdown = expert.path and expert.path.suffix.lower() in (".md", ".markdown")
    if expert.lines.prompt and in_markdown:
        return expert.lines.prompt + expert.prompt.count("\n", 0, position)
    return expert.lines.prompt


def _duplicate_names(experts: Sequence[Expert]) -> Iterator[Problem]:
    seen: dict[str, Expert] = {}
    for expert in experts:
        first = seen.setdefault(name_key(expert.name), expert)
        if first is not expert:
            place = f" at {first.path.name}:{first.lines.start}" if first.path else ""
            yield Problem(
                expert.path,
                expert.lines.start,
                f"Duplicate name {excerpt(expert.name)}: there is already one{place}.",
                "Rename one of them, or merge the two.",
            )


def _shared_keywords(experts: Sequence[Expert]) -> Iterator[Problem]:
    seen: dict[str, Expert] = {}
    for expert in experts:
        for word in expert.keywords:
            if (first := seen.setdefault(text_key(word), expert)) is not expert:
                message = f"{excerpt(word)} is already a keyword of {excerpt(first.name)}."
                yield Problem(expert.path, expert.lines.keywords, message, "Keep it under one.")


def _misspelt_variables(expert: Expert, spellings: "_Spellings") -> Iterator[Problem]:
    text = f"{expert.prompt}\n{expert.response or ''}"
    typed = {f"{{{name}}}": spellings.meant_by(name) for name in sorted(variables_of(text))}
    # With spaces, `{ input }` would reach the model as text. Code such as `{ history }` may too.
    typed |= {m[0]: m[1] for m in _SPACED_VARIABLE.finditer(text) if m[1] in spellings.known}
    for mistake, meant in typed.items():
        if meant:
            yield Problem(
                expert.path,
                line_of(expert, mistake),
                f"{excerpt(expert.name)} uses the unknown variable {mistake}.",
                f"Did you mean {{{meant}}}? If not, list it under 'inputs' in catalog.yaml.",
            )


class _Spellings:
    """Finds the known name that another is one slip of the keyboard away from."""

    def __init__(self, known: frozenset[str]) -> None:
        self.known = known
        self._exact = {_letters(name): name for name in sorted(known)}
        self._slips = {slip: name for name in sorted(known) for slip in _slips(_letters(name))}

    def meant_by(self, name: str) -> str | None:
        # `{input2}` and `{plan_2025}` are names of their own.
        if name in self.known or name[-1].isdigit():
            return None
        typed = _letters(name)
        if meant := self._exact.get(typed) or self._slips.get(typed):
            return meant
        return next((self._exact[less] for less in _shorter(typed) if less in self._exact), None)


def _letters(name: str) -> str:
    return name.casefold().replace("_", "")


def _shorter(word: str) -> list[str]:
    return [word[:i] + word[i + 1 :] for i in range(len(word))] if 5 <= len(word) <= 60 else []


def _slips(word: str) -> list[str]:
    """The word with a letter missing, or with two swapped."""
    shorter = _shorter(word)
    return shorter + [
        less[:i] + less[i : i + 1] + word[i] + less[i + 1 :] for i, less in enumerate(shorter)
    ]
