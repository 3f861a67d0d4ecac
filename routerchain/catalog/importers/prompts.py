"""Turns another tool's prompt, which may be several messages, into one expert's prompt."""

import re
from dataclasses import dataclass, field, replace

from routerchain.catalog.expert import Expert
from routerchain.catalog.importers.draft import Draft
from routerchain.catalog.template import (
    BUILT_IN,
    NAME,
    Part,
    compose,
    replace_variables,
    variables_of,
)
from routerchain.core.errors import excerpt

_QUESTION_NAMES = {"question", "query", "userinput", "humaninput", "usermessage", "userquestion"}
_HISTORY_NAMES = {"chathistory", "conversationhistory"}
_TAG = re.compile(r"\{\{\{[^{}]*+\}\}\}|\{\{[^{}]*+\}\}|\{%[^{}%]*+%\}|\{#[^{}#]*+#\}")
_VARIABLE_TAG = re.compile(rf"\{{{{2,3}}[~-]?\s*+(?!else\b|this\b)({NAME})\s*+[~-]?\}}{{2,3}}")


@dataclass(slots=True)
class Prompt:
    """Messages as (role, template of ours), and the values that variables have by default.

    The role is "" where the source gives none.
    """

    messages: list[tuple[str, str]]
    defaults: dict[str, str] = field(default_factory=dict)


def from_double_braces(text: str, logic: list[str]) -> str:
    """Convert Jinja, Mustache or Handlebars. Tags other than variables stay, and go in `logic`."""
    parts, position = [], 0
    for tag in _TAG.finditer(text):
        parts.append(Part(text[position : tag.start()]))
        position = tag.end()
        if variable := _VARIABLE_TAG.fullmatch(tag[0]):
            parts.append(Part(variable[1], is_variable=True))
        elif not tag[0].startswith(("{{!", "{#")):  # those are comments
            parts.append(Part(tag[0]))
            logic.append(tag[0])
    return compose([*parts, Part(text[position:])])


def add_prompt(expert: Expert, prompt: Prompt, logic: list[str], draft: Draft) -> None:
    def note(text: str) -> None:
        draft.note(expert.path, text)

    if logic:
        tags = ", ".join(excerpt(tag, 40) for tag in dict.fromkeys(logic))
        note(f"A catalog has no template logic. Rewrite these, which are now plain text: {tags}.")

    changes = {}
    for old, new in _built_in_names(prompt).items():
        changes[old] = Part(new, is_variable=True)
        note(f"{{{old}}} became {{{new}}}.")
    used = frozenset().union(*(variables_of(text) for _, text in prompt.messages))
    for name, value in prompt.defaults.items():
        if name in changes or name in BUILT_IN or name not in used:
            note(f"The default value of {excerpt(name)} was not carried over.")
        elif variables_of(value) or not draft.share(name, value):
            changes[name] = Part(value)
            note(f"The default value of {{{name}}} can't be shared, so it is now in the prompt.")
    if inputs := sorted(used - BUILT_IN - changes.keys() - prompt.defaults.keys()):
        draft.expect_inputs(inputs)
        names = ", ".join(f"{{{name}}}" for name in inputs)
        note(f"Pass {names} with each question, or set it under 'variables' in catalog.yaml.")

    messages = [
        (role, replace_variables(text, changes).strip())
        for role, text in prompt.messages
        if text.strip()
    ]
    if [role for role, _ in messages] in (["system", "user"], ["", "user"]):
        instructions, question = messages[0][1], messages[1][1]
        if question == "{input}" and "input" not in variables_of(instructions):
            messages.pop()  # a prompt without {input} is followed by the question anyway
    if len(messages) > 1:
        note(f"Its {len(messages)} messages were joined into one.")
    draft.add(replace(expert, prompt=_joined(messages)))


def _built_in_names(prompt: Prompt) -> dict[str, str]:
    """The variables that stand for the question and the history, with our names for them."""
    used = {name for _, text in prompt.messages for name in variables_of(text)}
    asked = {
        name for role, text in prompt.messages if role == "user" for name in variables_of(text)
    }

    def named(names: set[str]) -> set[str]:
        return {name for name in used if name.lower().replace("_", "") in names}

    history = named(_HISTORY_NAMES)
    question = named(_QUESTION_NAMES) or asked - BUILT_IN - history - prompt.defaults.keys()
    return {
        candidates.pop(): ours
        for ours, candidates in (("input", question), ("history", history))
        if len(candidates) == 1 and ours not in used
    }


def _joined(messages: list[tuple[str, str]]) -> str:
    is_dialogue = any(role == "assistant" for role, _ in messages)
    return "\n\n".join(
        f"{role.title()}: {text}" if is_dialogue and role in ("user", "assistant") else text
        for role, text in messages
    )
