"""Prompts in text and Markdown: plain ones, Fabric's patterns, and agents' files with a header."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from routerchain.catalog.expert import Expert
from routerchain.catalog.formats.fields import EXPERT_KEYS
from routerchain.catalog.formats.nodes import from_python, refuse
from routerchain.catalog.formats.paths import MARKDOWN_SUFFIXES, confined
from routerchain.catalog.formats.syntax import parse_data, read_source, reporting
from routerchain.catalog.importers.draft import Draft, Keys, stem_of, texts_of
from routerchain.catalog.importers.front_matter import expert_of
from routerchain.catalog.importers.prompts import Prompt, add_prompt, as_text, from_plain_text
from routerchain.catalog.problems import CatalogError, Report
from routerchain.catalog.template import Part, compose, variables_of

_HEADER = re.compile(r"\s*+---[ \t]*+\n((?s:.*?))^---[ \t]*+(?:\n|\Z)", re.MULTILINE)
# The lines of a dialogue in a description look like keys.
_KEY = re.compile(r"^(?!(?:user|assistant|Context|Examples?):)([\w-]++):(?=\s|$)", re.MULTILINE)
_ONLY_OURS = re.compile(r"^(?:tests|response|documents|answers|trim):|^handoff: true", re.MULTILINE)
_THEIR_VALUES = re.compile(r"^model:[^:\n]*+$|^tools:(?:.*\b[A-Z]| *+\w++,)", re.MULTILINE)
_THEIR_FOLDERS = ("agents", "commands", "rules")
_DIALOGUES = re.compile(r"(?:\bExamples?:(?:\s|\\n|-)*+)?<example>(?s:.*)</example>")
_USER_SAYS = re.compile(r"""\buser: *+["']((?:(?!\buser:).)+?)["']\s*+assistant:""", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\$\{(?:input:[^{}]*+|selection|file)\}|\{\{? *+input *+\}\}?")


def are_ours(paths: Sequence[Path], *, by_default: bool) -> bool:
    """Whether these are a catalog's files. Other tools' agents have the same form and some keys.

    `by_default` decides for files that have only a description and a prompt.
    """
    keys: set[str] = set()
    is_theirs = asks = False
    for path in paths:
        text = ""
        with reporting(Report(path)):  # reported when the file is imported
            text = read_source(path)
        if header := _HEADER.match(text):
            if _has_our_keys(header[1], path):
                return True
            keys.update(_KEY.findall(header[1]))
            is_theirs |= stem_of(path) != path.stem or "$ARGUMENTS" in text
            by_default &= path.parent.name not in _THEIR_FOLDERS and "{{input}}" not in text
            is_theirs |= _THEIR_VALUES.search(header[1]) is not None
            asks |= "input" in variables_of(text)
        else:
            by_default = False
    if is_theirs or not keys or not keys <= set(EXPERT_KEYS):
        return False
    is_bare = keys <= {"description", "model", "temperature"}
    return "examples" in keys or (by_default and (is_bare or (asks and "tools" not in keys)))


def _has_our_keys(header: str, path: Path) -> bool:
    return stem_of(path) == path.stem and _ONLY_OURS.search(header) is not None


def import_text(text: str, path: Path, draft: Draft) -> None:
    header = None if path.suffix.lower() == ".txt" else _HEADER.match(text)
    if header and _has_our_keys(header[1], path):
        refuse(None, "This is one file of a catalog.", "Import its folder, or just copy the file.")
    if header and (_KEY.search(header[1]) or not header[1].strip()):
        _import_agent(_keys(header[1]), text[header.end() :], path, draft)
        return
    is_pattern = path.name.lower() == "system.md"
    texts = {"system" if is_pattern else "": text}
    if is_pattern and (user := path.with_name("user.md")).is_file():
        draft.included.add(user := confined(path.parent, user, MARKDOWN_SUFFIXES))
        texts[""] = read_source(user)
    if not "".join(texts.values()).strip():
        draft.note(path, "This file is empty, and was not carried over.")
        return
    logic: list[str] = []
    is_plain = stem_of(path) == path.stem and not {".claude", ".github"} & set(path.parts)
    convert = partial(from_plain_text, logic=logic, may_be_f_string=is_plain)
    messages = [(role, _command(one, path, draft) or convert(one)) for role, one in texts.items()]
    add_prompt(Expert(draft.name_of(path), path=path), Prompt(messages), logic, draft)


def _command(text: str, path: Path, draft: Draft) -> str | None:
    """The template of a slash command, if this is one. It has no variable but its arguments."""
    if "$ARGUMENTS" not in text:
        return None
    draft.note(path, "$ARGUMENTS became {input}.")
    pieces, question = re.split(r"(\$ARGUMENTS)", text), Part("input", is_variable=True)
    return compose(question if each == "$ARGUMENTS" else Part(each) for each in pieces)


def _keys(header: str) -> Keys:
    try:
        return Keys(parse_data(header, ".yaml", as_typed=False))
    except CatalogError:
        # Claude Code writes and reads headers that aren't YAML: a value is all up to the next key.
        pieces = [piece.strip() for piece in _KEY.split(header)[1:]]
        values = (re.sub(r"""(?s)^(["'])(.*)\1$""", r"\2", each) for each in pieces[1::2])
        return Keys(from_python(dict(zip(pieces[::2], values, strict=True))))


def _import_agent(keys: Keys, body: str, path: Path, draft: Draft) -> None:
    """An agent, skill, command, chat mode, rule or prompt file, or any prompt with a header."""
    is_agent = stem_of(path) != path.stem or {"name", "description"} <= set(keys.unread())
    model = texts_of(keys.take("model"))  # Copilot takes a list, in order of preference
    provider, name = re.split("[:/]|$", model[0] if model else "", maxsplit=1)
    expert = expert_of(path, keys, provider, name, keys.text("temperature"), draft)
    expert = _with_examples(expert, keys, draft)

    logic: list[str] = []
    template = _command(body, path, draft) or (
        as_text(body) if is_agent else from_plain_text(body, logic, may_be_f_string=False)
    )
    if "input" not in variables_of(template) and (found := _PLACEHOLDER.findall(body)):
        names = ", ".join(dict.fromkeys(found))
        draft.note(path, f"These stay text: {names}. For the question, write {{input}}.")
    add_prompt(expert, Prompt([("", template)]), logic, draft)
    draft.note_left_out(path, "Settings", keys.unread())


def _with_examples(expert: Expert, keys: Keys, draft: Draft) -> Expert:
    """Claude's descriptions hold short dialogues, whose questions are what a router learns from."""
    description, examples = expert.description, keys.texts("examples")
    dialogues = _DIALOGUES.search(description) if "</example>" in description else None
    if dialogues and (questions := _USER_SAYS.findall(dialogues[0].replace("\\n", " "))):
        draft.note(expert.path, "Of the dialogues in its description, the questions are examples.")
        description = description.replace(dialogues[0], " ").replace("\\n", " ")
        examples += questions
    return replace(expert, description=description.strip(), examples=tuple(dict.fromkeys(examples)))
