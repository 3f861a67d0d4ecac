"""Turns another tool's prompt, which may be several messages, into one expert's prompt."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from routerchain.catalog.expert import Expert
from routerchain.catalog.importers.draft import Draft
from routerchain.catalog.template import (
    BUILT_IN,
    NAME,
    Part,
    compose,
    from_format_string,
    replace_variables,
    variables_of,
)
from routerchain.core.errors import excerpt

_QUESTION_NAMES = {
    *("input", "question", "query"),
    *("userinput", "humaninput", "usermessage", "userquestion", "userquery"),
}
_TEXT_NAMES = {"text", "inputtext", "message"}  # the question, where nothing else is
_HISTORY_NAMES = {"chathistory", "conversationhistory"}
_COMMENT = r"\{\{~?!--(?s:(?!\{\{~?!--).)*?--~?\}\}"
_TAG = re.compile(_COMMENT + r"|\{\{\{[^{}]*+\}\}\}|\{\{[^{}]*+\}\}|\{%[^{}%]*+%\}|\{#[^{}#]*+#\}")
_VARIABLE_TAG = re.compile(
    rf"\{{(?<!\$\{{)\{{{{1,2}}[~-]?\s*+(?!else\b|this\b)\.?({NAME})\s*+[~-]?\}}{{2,3}}"
)
_F_STRING = re.compile(rf"(?:[^{{}}]++|\{{\{{|\}}\}}|\{{{NAME}\}})*+")
_CODE = re.compile(r"^[ \t]*+```\w(?s:.*?)(?:^[ \t]*+```|\Z)", re.MULTILINE)


@dataclass(slots=True)
class Prompt:
    """Messages as (role, template of ours), and the values that variables have by default.

    The role is "" where the source gives none.
    """

    messages: list[tuple[str, str]]
    defaults: dict[str, str] = field(default_factory=dict)
    sample: dict[str, str] = field(default_factory=dict)  # values that its author tried it with


def from_double_braces(text: str, logic: list[str]) -> str:
    """Convert Jinja, Mustache or Handlebars. Tags other than variables stay, and go in `logic`."""
    parts, position = [], 0
    for tag in _TAG.finditer(text):
        parts.append(Part(text[position : tag.start()]))
        position = tag.end()
        if variable := _VARIABLE_TAG.fullmatch(tag[0]):
            parts.append(Part(variable[1], is_variable=True))
        elif not tag[0].startswith(("{{!", "{{~!", "{#")):  # those are comments
            parts.append(Part(tag[0]))
            logic.append(tag[0])
    return compose([*parts, Part(text[position:])])


def as_text(text: str) -> str:
    """The template that gives this text, braces and all."""
    return compose([Part(text)])


def from_plain_text(text: str, logic: list[str], *, may_be_f_string: bool) -> str:
    """Convert a prompt that doesn't say what its braces mean.

    A place for the question settles it. Braces in a block of some programming language say nothing.
    """
    if "{" not in text:
        return text
    prose = _CODE.sub("", text) if "```" in text else text
    single, double = variables_of(prose), set(_VARIABLE_TAG.findall(prose))
    if _names_question(variables_of(text) if may_be_f_string else single):
        return from_format_string(text)
    if _names_question(_VARIABLE_TAG.findall(text)) or (
        double and not (single and may_be_f_string)
    ):
        return _with_variables(text, double, logic)
    if may_be_f_string and "{" in prose and _F_STRING.fullmatch(text):
        return from_format_string(text)
    return as_text(text)


def _with_variables(text: str, names: set[str], logic: list[str]) -> str:
    """Only the question and these `{{names}}` are variables. Nothing is taken for a comment."""
    parts, position = [], 0
    for tag in _VARIABLE_TAG.finditer(text):
        if tag[1] in names or _names_question([tag[1]]):
            parts += [Part(text[position : tag.start()]), Part(tag[1], is_variable=True)]
            position = tag.end()
    logic += (tag for tag in _TAG.findall(text) if not _VARIABLE_TAG.fullmatch(tag))
    return compose([*parts, Part(text[position:])])


def _names_question(names: Iterable[str]) -> bool:
    return any(_letters(name) in _QUESTION_NAMES for name in names)


def _letters(name: str) -> str:
    return name.lower().replace("_", "")


def add_prompt(expert: Expert, prompt: Prompt, logic: list[str], draft: Draft) -> None:
    def note(text: str) -> None:
        draft.note(expert.path, text)

    if logic:
        tags = ", ".join(excerpt(tag, 40) for tag in dict.fromkeys(logic))
        note(f"A catalog has no template logic. Rewrite these, which are now plain text: {tags}.")

    changes = {}
    renamed = _built_in_names(prompt)
    question = next((old for old, new in renamed.items() if new == "input"), "input")
    if example := prompt.sample.get(question, "").strip():
        expert = replace(expert, examples=(*expert.examples, example))
    for old, new in renamed.items():
        changes[old] = Part(new, is_variable=True)
        note(f"{{{old}}} became {{{new}}}.")
    used = frozenset().union(*(variables_of(text) for _, text in prompt.messages))
    for name, value in prompt.defaults.items():
        if name in changes or name in BUILT_IN or name not in used:
            note(f"The default value of {excerpt(name)} was not carried over.")
        elif variables_of(value) or not draft.share(name, value):
            changes[name] = Part(value)
            note(f"The default value of {{{name}}} can't be shared, so it is now in the prompt.")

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
        return {name for name in used if _letters(name) in names}

    history = named(_HISTORY_NAMES)
    question = named(_QUESTION_NAMES) or asked - BUILT_IN - history - prompt.defaults.keys()
    if len(question) != 1 and not named(_QUESTION_NAMES):
        question = named(_TEXT_NAMES) - prompt.defaults.keys()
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
