"""The keys of an expert and of a catalog's settings, and the values that each may have."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from routerchain.catalog.answers import CHECKS, AnswerTest
from routerchain.catalog.expert import DEFAULT, Expert, Lines
from routerchain.catalog.formats.nodes import Node
from routerchain.catalog.formats.paths import CONVERTED_SUFFIXES, find_documents
from routerchain.catalog.names import usable_name
from routerchain.catalog.problems import Problem, Report, closest
from routerchain.catalog.settings import ENCODERS, Settings, variable_name_problem
from routerchain.catalog.template import variables_of
from routerchain.core.errors import InputError, excerpt

FORMAT = 1
EXPERT_KEYS = (
    "name",
    "description",
    "examples",
    "tests",
    "model",
    "temperature",
    "response",
    "documents",
    "tools",
    "output",
    "handoff",
    "keywords",
    "answers",
)
ANSWER_KEYS = ("input", "user", "variables", *CHECKS)
SETTINGS_KEYS = ("format", "model", "encoder", "threshold", "variables", "inputs")

# Each of these calls a fixed service, or one that the user's environment names. Left out are those
# that download and run a model (huggingface, local) or take the service from its name (litellm).
PROVIDERS = (
    "anthropic",
    "azure_openai",
    "bedrock",
    "bedrock_converse",
    "cohere",
    "deepseek",
    "fireworks",
    "google_genai",
    "google_vertexai",
    "groq",
    "mistralai",
    "ollama",
    "openai",
    "openrouter",
    "perplexity",
    "together",
    "xai",
)
_MODEL_NAME = re.compile(r"(?!.*(?://|\.\.))\w[\w.:/@+-]{0,199}", re.ASCII)
_TOOL_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)  # what every provider takes
_NUMBER = re.compile(r"(?:\d++\.?\d*+|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_OTHER_WORDS = {
    **dict.fromkeys(["utterances", "questions"], "examples"),
    **dict.fromkeys(["question", "conversation", "history"], "input"),
    **dict.fromkeys(["pattern", "regex"], "matches"),
    **dict.fromkeys(["tool", "tools"], "calls"),
    **dict.fromkeys(["not_contains", "not-contains"], "excludes"),
    "includes": "contains",
    "template": "prompt_template",
}


class Fields:
    """Reads the values of one mapping. A wrong one is reported, and counts as absent."""

    def __init__(self, node: Node, keys: Collection[str], report: Report) -> None:
        self.line = node.line
        self.report = report
        self.nodes = node.value if isinstance(node.value, dict) else {}
        self.is_sound = isinstance(node.value, dict | None)
        if not self.is_sound:
            report.add(
                node.line,
                "Expected 'key: value' lines here.",
                f"Put an ordinary colon and a space after each key: {', '.join(keys)}.",
            )
        for key, value in self.nodes.items():
            if key not in keys:
                self.is_sound = False
                report.add(value.line, f"Unknown key {excerpt(key)}.", _key_advice(key, keys))

    def node(self, key: str) -> Node:
        return self.nodes.get(key) or Node(None, self.line)

    def text(self, key: str) -> str | None:
        return self._text(self.node(key), f"'{key}'")

    def texts(self, key: str) -> list[tuple[str, int | None]]:
        """A list's texts, each with its line. A lone text is a list of one."""
        node = self.node(key)
        if isinstance(node.value, str) and re.match(r"[-*•–]", node.value):
            self.is_sound = False
            self.report.add(
                node.line, f"'{key}' is not a list.", "Start each item on a new line, with '- '."
            )
            return []
        items = node.value if isinstance(node.value, list) else [node]
        texts = ((self._text(item, f"Each item of '{key}'"), item.line) for item in items)
        return [(text, line) for text, line in texts if text and not text.isspace()]

    def number(self, key: str, highest: float) -> float | None:
        if (text := self.text(key)) is None:
            return None
        if _NUMBER.fullmatch(text) and float(text) <= highest:
            return float(text)
        self.report.add(
            self.node(key).line,
            f"'{key}' is {excerpt(text)}.",
            f"Give a number from 0 to {highest:g}, such as 0.5.",
        )
        return None

    def flag(self, key: str, default: bool) -> bool:
        text = (self.text(key) or str(default)).lower()
        if text not in ("true", "false"):
            message = f"'{key}' is neither true nor false."
            self.report.add(self.node(key).line, message, "Use either.")
        return text == "true" if text in ("true", "false") else default

    def model(self) -> str | None:
        if (text := self.text("model")) is None or is_allowed_model(text):
            return text
        self.report.add(
            self.node("model").line,
            f"A catalog can't name the model {excerpt(text)}.",
            "Write provider:name, such as openai:gpt-4o-mini, with one of: "
            f"{', '.join(PROVIDERS)}. Choose any other with --model or ROUTERCHAIN_MODEL.",
        )
        return None

    def _text(self, node: Node, what: str) -> str | None:
        if isinstance(node.value, list | dict):
            self.is_sound = False
            self.report.add(node.line, f"{what} must be one piece of text.", "Put it in quotes.")
            return None
        return node.value


def is_allowed_model(text: str) -> bool:
    provider, _, name = text.partition(":")
    return provider in PROVIDERS and _MODEL_NAME.fullmatch(name) is not None


def read_expert(
    fields: Fields, folder: Path, prompt: str, prompt_line: int | None, file_name: str = ""
) -> Expert | None:
    """The expert that the fields describe; None if it has no usable name."""
    name = usable_name(fields.text("name") or file_name) or ""
    examples, tests = fields.texts("examples"), fields.texts("tests")
    response = fields.text("response")
    expert = Expert(
        name=name,
        description=fields.text("description") or "",
        examples=tuple(text for text, _ in examples),
        tests=tuple(text for text, _ in tests),
        prompt=prompt,
        model=fields.model(),
        temperature=fields.number("temperature", highest=2),
        response=response if response and not response.isspace() else None,
        documents=_read_documents(fields, folder),
        tools=_read_tools(fields),
        output=_read_output(fields),
        handoff=fields.flag("handoff", default=False),
        keywords=_read_keywords(fields),
        answers=_read_answers(fields),
        path=fields.report.file,
        lines=Lines(
            start=fields.line,
            prompt=prompt_line,
            response=fields.node("response").line,
            examples=tuple(line for _, line in examples),
            tests=tuple(line for _, line in tests),
            tools=fields.node("tools").line,
            keywords=fields.node("keywords").line,
        ),
    )
    if not name:
        line = fields.node("name").line
        fields.report.add(line, "This expert has no usable name.", "Give it a one-line 'name'.")
        return None
    can_be_chosen = expert.name == DEFAULT or expert.description.strip() or expert.examples
    if expert.response is not None and expert.output is not None:
        message = f"{excerpt(name)} has a fixed response, so no model would write its 'output'."
        fields.report.add(fields.node("output").line, message, "Remove one of the two.")
    if fields.is_sound and not can_be_chosen:
        fields.report.add(
            fields.line,
            f"{excerpt(name)} has no description and no examples, so no router can choose it.",
            "Add a 'description' that says which questions it takes.",
        )
    return expert


def read_settings(fields: Fields) -> Settings:
    if (version := fields.text("format")) not in (None, str(FORMAT)):
        fields.report.add(
            fields.node("format").line,
            f"This catalog has format {excerpt(str(version))}; this release reads {FORMAT}.",
            "Upgrade routerchain.",
        )
    inputs = fields.texts("inputs")
    for name, line in inputs:
        if problem := variable_name_problem(name):
            fields.report.add(line, *problem)
    return Settings(
        model=fields.model(),
        threshold=fields.number("threshold", highest=1),
        variables=_read_variables(fields),
        inputs=tuple(name for name, _ in inputs),
        encoder=_read_encoder(fields),
    )


def _read_encoder(fields: Fields) -> str | None:
    if (name := fields.text("encoder")) is None or name in ENCODERS:
        return name
    fields.report.add(
        fields.node("encoder").line,
        f"A catalog can't name the encoder {excerpt(name)}.",
        f"Write {' or '.join(ENCODERS)}. Choose any other with --encoder or ROUTERCHAIN_ENCODER.",
    )
    return None


def _read_variables(settings: Fields) -> dict[str, str]:
    node = settings.node("variables")
    if not isinstance(node.value, dict | None):
        settings.report.add(
            node.line, "'variables' must give each a name.", "Put 'name: text' lines under it."
        )
        return {}
    fields = Fields(node, node.value or (), settings.report)
    variables = {}
    for name, value in fields.nodes.items():
        if problem := variable_name_problem(name):
            fields.report.add(value.line, *problem)
            continue
        if value.value is None:
            fields.report.add(value.line, f"{excerpt(name)} has no value.", 'Give it one, or "".')
        variables[name] = fields.text(name) or ""
        for other in sorted(variables_of(variables[name]) & fields.nodes.keys()):
            fields.report.add(
                value.line, f"One variable can't use another, {{{other}}}.", "Write its text here."
            )
    return variables


def _read_documents(fields: Fields, folder: Path) -> tuple[Path, ...]:
    found: dict[Path, None] = {}
    for name, line in fields.texts("documents"):
        try:
            files, unread = find_documents(folder, name)
        except InputError as error:
            fields.report.add_error(line, error)
            continue
        found.update(dict.fromkeys(files))
        for file in unread:
            message = f"The document {excerpt(file.relative_to(folder).as_posix())} is not read."
            fix = "Save it as PDF, Word, HTML, Markdown or text, or move it out of the folder."
            if file.suffix.lower() in CONVERTED_SUFFIXES and file.is_file():
                fix = 'In a clone of routerchain, run: pip install ".[documents]"'
            fields.report.problems.append(Problem(fields.report.file, line, message, fix, True))
    return tuple(found)


def _read_tools(fields: Fields) -> tuple[str, ...]:
    names = dict(fields.texts("tools"))
    for name, line in names.items():
        if not _TOOL_NAME.fullmatch(name):
            fields.report.add(
                line,
                f"{excerpt(name)} is not a tool's name.",
                "List names alone, as in [order_status, refund]. The program supplies the code.",
            )
    return tuple(filter(_TOOL_NAME.fullmatch, names))


def _read_keywords(fields: Fields) -> tuple[str, ...]:
    node, words = fields.node("keywords"), dict(fields.texts("keywords"))
    if isinstance(node.value, str) and re.search("[,，、;；]", node.value):
        fix = "Put the keywords in square brackets, with ordinary commas between them."
        fields.report.add(node.line, f"{excerpt(node.value)} would be a single keyword.", fix)
    return tuple(words)


def _read_output(fields: Fields) -> dict[str, Any] | None:
    if (node := fields.node("output")).value is None:
        return None
    from routerchain.catalog.formats.schemas import schema_problem  # jsonschema is slow to import

    schema: dict[str, Any] = node.typed()
    if problem := schema_problem(schema):
        fields.report.add(node.line, *problem)
    return None if problem else schema


def _read_answers(expert: Fields) -> tuple[AnswerTest, ...]:
    node = expert.node("answers")
    if not isinstance(node.value, list | None):
        fix = "Start each test on a new line, with '- input: '."
        expert.report.add(node.line, "'answers' is not a list.", fix)
        return ()
    tests = (_read_answer(Fields(item, ANSWER_KEYS, expert.report)) for item in node.value or ())
    return tuple(filter(None, tests))


def _read_answer(fields: Fields) -> AnswerTest | None:
    found = {key: fields.texts(key) for key in ("input", *CHECKS)}
    for pattern, line in found["matches"]:
        from routerchain.catalog.formats.patterns import (
            pattern_problem,
        )  # `regex` is slow to import

        if problem := pattern_problem(pattern):
            fields.report.add(line, *problem)
    if not fields.is_sound:
        return None
    # A check that was left empty would pass whatever the expert said.
    if empty := [key for key in found if not found[key] and key in ("input", *fields.nodes)]:
        message = f"This answer test has nothing under {empty[0]!r}."
        fields.report.add(fields.node(empty[0]).line, message, "Fill it in.")
        return None
    if not any(found[check] for check in CHECKS):
        fix = f"Add one of: {', '.join(CHECKS)}."
        fields.report.add(fields.line, "This answer test checks nothing.", fix)
    texts = {key: tuple(text for text, _ in pairs) for key, pairs in found.items()}
    variables, user = tuple(_read_variables(fields).items()), fields.text("user") or None
    return AnswerTest(texts.pop("input"), **texts, variables=variables, user=user, line=fields.line)


def _key_advice(key: str, keys: Collection[str]) -> str:
    if key in ("prompt", "prompt_template", "template") and "trim" in keys:
        return "The prompt goes below the second '---' line."
    if key == "prompt" and "prompt_template" in keys:
        return "Did you mean 'prompt_template'?"
    if match := closest(_OTHER_WORDS[key] if _OTHER_WORDS.get(key) in keys else key, keys):
        return f"Did you mean {match!r}?"
    return f"Remove it, or use one of: {', '.join(keys)}."
