"""Dotprompt and Prompty files: YAML settings, then messages with `{{variables}}`."""

import re
from pathlib import Path
from typing import Any

from routerchain.catalog.expert import Expert
from routerchain.catalog.formats.fields import Fields, is_allowed_model
from routerchain.catalog.formats.nodes import Node
from routerchain.catalog.formats.syntax import parse_markdown, read_source
from routerchain.catalog.importers.draft import Draft, Keys
from routerchain.catalog.importers.prompts import Prompt, add_prompt, from_double_braces
from routerchain.catalog.problems import Report
from routerchain.core.errors import excerpt

_DOTPROMPT_ROLE = re.compile(r"""\{\{\s*+role\s++["'](\w++)["']\s*+\}\}""")
_DOTPROMPT_HISTORY = re.compile(r"\{\{\s*+history\s*+\}\}")
_PROMPTY_ROLE = re.compile(
    r"^[ \t]*+#?[ \t]*+(system|developer|user|assistant)[ \t]*+:[ \t]*+$",
    re.IGNORECASE | re.MULTILINE,
)
_ROLES = {"model": "assistant", "developer": "system"}
_PROVIDERS = {"googleai": "google_genai", "vertexai": "google_vertexai", "azure": "azure_openai"}


def import_dotprompt(path: Path, draft: Draft) -> None:
    keys, body = _read(path)
    provider, _, model = keys.text("model").rpartition("/")
    expert = _expert(path, keys, provider, model, keys.text("config.temperature"), draft)
    defaults = _texts(keys.take("input.default"))
    # The history goes between the instructions and the question, without being asked for.
    _add(expert, _DOTPROMPT_ROLE.split(_DOTPROMPT_HISTORY.sub("", body)), defaults, draft)
    draft.note_left_out(path, "Settings", keys.unread())


def import_prompty(path: Path, draft: Draft) -> None:
    keys, body = _read(path)
    provider = keys.text("model.provider", "model.configuration.type")
    model = keys.text(
        "model.id", "model.configuration.name", "model.configuration.azure_deployment"
    )
    temperature = keys.text("model.options.temperature", "model.parameters.temperature")
    expert = _expert(path, keys, provider, model, temperature, draft)

    inputs = keys.take("inputSchema.properties", "inputs") or {}
    if isinstance(inputs, list):
        inputs = {str(each.get("name")): each for each in inputs if isinstance(each, dict)}
    defaults = {}
    for name, declared in inputs.items() if isinstance(inputs, dict) else ():
        if not isinstance(declared, dict):
            defaults[name] = declared
        elif declared.get("kind") == "thread":
            body = re.sub(rf"\{{\{{\s*+{re.escape(name)}\s*+\}}\}}", "", body)
        elif "default" in declared:
            defaults[name] = declared["default"]
    _add(expert, _PROMPTY_ROLE.split(body), _texts(defaults), draft)
    draft.note_left_out(path, "Settings", keys.unread())


def _read(path: Path) -> tuple[Keys, str]:
    markdown = parse_markdown(read_source(path), as_typed=False)
    return Keys(markdown.header or Node(None)), markdown.body


def _expert(
    path: Path, keys: Keys, provider: str, model: str, temperature: str, draft: Draft
) -> Expert:
    spec = f"{_PROVIDERS.get(provider, provider)}:{model}"
    if (provider or model) and not is_allowed_model(spec):
        draft.note(
            path, f"The model {excerpt(spec.strip(':'))} is not one that a catalog can name."
        )
    number = Node({"temperature": Node(temperature or None)})
    fields = Fields(number, ["temperature"], Report(path, draft.problems))
    return Expert(
        keys.text("name") or path.stem,
        keys.text("description"),
        model=spec if is_allowed_model(spec) else None,
        temperature=fields.number("temperature", highest=2),
        path=path,
    )


def _texts(values: Any) -> dict[str, str]:
    """Values such as `${env:KEY}` refer to things that a catalog never reads."""
    items = values.items() if isinstance(values, dict) else ()
    return {name: text for name, text in items if isinstance(text, str) and "${" not in text}


def _add(expert: Expert, pieces: list[str], defaults: dict[str, str], draft: Draft) -> None:
    """`pieces` is the text before the first role, then each role and its text in turn."""
    logic: list[str] = []
    roles = ["", *(_ROLES.get(role.lower(), role.lower()) for role in pieces[1::2])]
    texts = [from_double_braces(text, logic) for text in pieces[::2]]
    add_prompt(expert, Prompt(list(zip(roles, texts, strict=True)), defaults), logic, draft)
