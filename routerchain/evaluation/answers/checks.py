"""The checks of an answer that need no model."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import replace

from routerchain.catalog.answers import AnswerTest
from routerchain.catalog.formats.patterns import is_found
from routerchain.core.errors import excerpt
from routerchain.evaluation.answers.outcomes import Check, Exchange, Unfinished
from routerchain.limits import PATTERN_SECONDS

_TYPOGRAPHY = str.maketrans("‘’“”‐–", "''\"\"--", "\u00ad\u200b\u2060\ufeff")
_EMPHASIS = str.maketrans("", "", "*`")


def filled(test: AnswerTest, shared: Mapping[str, str]) -> AnswerTest:
    """With the catalog's variables and its own in its phrases and sentences."""
    values = {f"{{{name}}}": value for name, value in (*shared.items(), *test.variables)}

    def fill(texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(re.sub(r"\{\w+\}", lambda m: values.get(m[0], m[0]), text) for text in texts)

    return replace(
        test, contains=fill(test.contains), excludes=fill(test.excludes), judge=fill(test.judge)
    )


def plain_checks(name: str, test: AnswerTest, answer: Exchange) -> Iterator[Check]:
    if answer.expert != name:
        yield Check("route", name, False, f"Was answered by {answer.expert}, not by {name}.")
    for phrase in test.contains:
        found = has_phrase(answer.text, phrase)
        yield Check("contains", phrase, found, f"{'Says' if found else 'Lacks'} {excerpt(phrase)}.")
    for phrase in test.excludes:
        found = has_phrase(answer.text, phrase)
        said = f"Says {excerpt(phrase)}, which is excluded."
        yield Check("excludes", phrase, not found, said if found else f"Avoids {excerpt(phrase)}.")
    yield from (_called(tool, answer) for tool in test.calls)
    for pattern in test.matches:
        try:
            found = is_found(pattern, answer.text)
        except (TimeoutError, MemoryError) as error:
            raise Unfinished(
                f"The pattern /{pattern}/ took over {PATTERN_SECONDS} s on this answer. "
                "Simplify it: a repeat inside a repeat is the usual cause."
            ) from error
        verb = "Matches" if found else "Doesn't match"
        yield Check("matches", pattern, found, f"{verb} /{pattern}/.")


def _called(tool: str, answer: Exchange) -> Check:
    errors = [run["error"] for run in answer.tool_runs if run["name"] == tool]
    if not errors:
        return Check("calls", tool, False, f"Doesn't call {tool}.")
    if all(errors):
        return Check("calls", tool, False, f"Calls {tool}, which fails: {excerpt(errors[-1])}.")
    return Check("calls", tool, True, f"Calls {tool}.")


def has_phrase(text: str, phrase: str) -> bool:
    """As a reader finds it: "25 days" is in "**25** Days", and isn't in "125 days"."""
    if phrase == phrase.translate(_EMPHASIS):
        text = text.translate(_EMPHASIS)
    phrase = _folded(phrase)
    before = r"(?<!\d)(?<!\d[.,])" if phrase[:1].isdigit() else ""
    after = r"(?!\d|[.,]0*[1-9]|,000)" if phrase[-1:].isdigit() else ""
    return re.search(before + re.escape(phrase) + after, _folded(text)) is not None


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold().split())
