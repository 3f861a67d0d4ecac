"""What every import needs at its end, so that the catalog loads, passes `check` and routes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from routerchain.catalog.expert import DEFAULT, Expert
from routerchain.catalog.importers.draft import Draft, listed
from routerchain.catalog.names import name_key, text_key
from routerchain.catalog.template import BUILT_IN, NAME, Part, compose, parse, variables_of
from routerchain.core.errors import excerpt

_SPACED_NAME = re.compile(rf"\{{(?= |{NAME} ) *+({NAME}) *+\}}")
_HEADING = re.compile(r"^[ \t]*+#.*", re.MULTILINE)
_OPENING_WORDS = range(8, 50)  # fewer are a title or a greeting


def without_taken_examples(draft: Draft, present: Sequence[Expert]) -> dict[str, Expert]:
    """A question is an example of one expert only, the first, and of none if it is a test."""
    owners = {
        text_key(text): (kind, expert.name)
        for kind, experts in (("examples", present), ("tests", [*present, *draft.experts.values()]))
        for expert in experts
        for text in getattr(expert, kind)
    }
    kept = {}
    for key, expert in draft.experts.items():
        examples, taken = [], []
        for text in expert.examples:
            kind, owner = owners.setdefault(text_key(text), ("examples", expert.name))
            if kind == "examples" and name_key(owner) == key:
                examples.append(text)
            else:
                taken.append(f"{excerpt(text)} (in the {kind} of {excerpt(owner)})")
        if taken:
            what = f"Examples of {excerpt(expert.name)} that the catalog has already, and are"
            draft.note_left_out(expert.path, what, taken)
        kept[key] = replace(expert, examples=tuple(examples))
    return kept


def finished(experts: Iterable[Expert], draft: Draft, declared: Iterable[str] = ()) -> list[Expert]:
    """`declared` are the variables and inputs of the catalog that they will join."""
    experts = list(experts)
    known = BUILT_IN.union(declared, draft.settings.variables, draft.settings.inputs)
    inputs: set[str] = set()
    for expert in experts:
        if needed := sorted(variables_of(f"{expert.prompt}\n{expert.response or ''}") - known):
            inputs.update(needed)
            names = ", ".join(f"{{{name}}}" for name in needed)
            advice = f"Pass {names} with each question, or set it under 'variables' in catalog.yaml"
            draft.note(expert.path, f"{advice}, for {excerpt(expert.name)}.")
    draft.expect_inputs(sorted(inputs))
    known |= inputs

    named = [each for each in experts if each.name != DEFAULT]
    if bare := {each.name: None for each in named if not (each.description or each.examples)}:
        draft.note(
            None,
            f"Experts with no description, for which their names and opening words stand in: "
            f"{listed(bare)}. Say which questions each takes, and add examples.",
        )
    if silent := [each.name for each in named if not (each.prompt or each.response)]:
        draft.note(None, f"Experts with no prompt yet: {listed(silent)}.")
    return [
        replace(
            each,
            description=_stand_in(each) if each.name in bare else each.description,
            prompt=_unspaced(each.prompt, each, known, draft),
            response=each.response and _unspaced(each.response, each, known, draft),
        )
        for each in experts
    ]


def _stand_in(expert: Expert) -> str:
    """Its name, and the first paragraph of its prompt, which mostly says what it is for."""
    name = re.sub(r"[_\s]+", " ", expert.name).strip() or expert.name
    text = "".join(part.text for part in parse(expert.prompt[:4000]) if not part.is_variable)
    for paragraph in _HEADING.sub("", text).split("\n\n"):
        if len(words := paragraph.split()) >= _OPENING_WORDS.start:
            return f"{name}: {' '.join(words[: _OPENING_WORDS.stop])}"
    return name


def _unspaced(template: str, expert: Expert, known: frozenset[str], draft: Draft) -> str:
    """A catalog takes the text `{ history }` for a mistyped variable, and would not load."""
    spaced = {match[0]: match[1] for match in _SPACED_NAME.finditer(template) if match[1] in known}
    if not spaced:
        return template
    draft.note(expert.path, f"These are text, and lost the spaces inside: {', '.join(spaced)}.")

    def closed(match: re.Match[str]) -> str:
        return f"{{{match[1]}}}" if match[0] in spaced else match[0]

    return compose(
        part if part.is_variable else Part(_SPACED_NAME.sub(closed, part.text))
        for part in parse(template)
    )
