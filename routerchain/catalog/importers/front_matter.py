"""Dotprompt, Prompty and GitHub's .prompt.yml: settings, and messages with `{{variables}}`."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from routerchain.catalog.expert import Expert
from routerchain.catalog.formats.fields import Fields, is_allowed_model
from routerchain.catalog.formats.nodes import Node, from_python, refuse
from routerchain.catalog.formats.paths import DATA_SUFFIXES, confined
from routerchain.catalog.formats.syntax import parse_data, parse_markdown, read_source
from routerchain.catalog.importers.draft import Draft, Keys, texts_of
from routerchain.catalog.importers.prompts import Prompt, add_prompt, from_double_braces
from routerchain.catalog.problems import Report
from routerchain.core.errors import InputError, excerpt
from routerchain.limits import FILE_BYTES

_DOTPROMPT_ROLE = re.compile(r"""\{\{\s*+role\s++["'](\w++)["']\s*+\}\}""")
_DOTPROMPT_HISTORY = re.compile(r"\{\{\s*+history\s*+\}\}")
_PARTIAL = re.compile(r"\{\{~?>\s*+([\w.-]++)\s*+~?\}\}")
_FILE = re.compile(r"(?:\$\{file:)?([^{}]++)\}?")
_PROMPTY_ROLE = re.compile(
    r"^[ \t]*+#?[ \t]*+(system|developer|user|assistant)(?:\[[^\]\n]*+\])?[ \t]*+:[ \t]*+$",
    re.IGNORECASE | re.MULTILINE,
)
_ROLES = {"model": "assistant", "developer": "system"}
_PROVIDERS = {"googleai": "google_genai", "vertexai": "google_vertexai", "azure": "azure_openai"}


def import_dotprompt(path: Path, draft: Draft) -> None:
    keys, body = _read(path)
    provider, _, model = keys.text("model").rpartition("/")
    expert = expert_of(path, keys, provider, model, keys.text("config.temperature"), draft)
    body = _with_partials(body, path.parent, draft)
    # The history goes between the instructions and the question, without being asked for.
    pieces = _DOTPROMPT_ROLE.split(_DOTPROMPT_HISTORY.sub("", body))
    _add(expert, pieces, Prompt([], _texts(keys.take("input.default"))), draft)
    draft.note_left_out(path, "Settings", keys.unread())


def _with_partials(body: str, folder: Path, draft: Draft) -> str:
    """A partial that isn't in a file beside the prompt stays a tag, and is noted as one."""
    names, partials = _PARTIAL.findall(body), {}
    for name in set(names):
        if (file := folder / f"_{name}.prompt").is_file():
            draft.included.add(file := confined(folder, file, (".prompt",)))
            partials[name] = _read(file)[1].strip()
    if sum(len(partials.get(name, "")) for name in names) > FILE_BYTES:
        refuse(None, f"The partials pass the limit of {FILE_BYTES >> 20} MiB.", "Use fewer.")
    return _PARTIAL.sub(lambda tag: partials.get(tag[1], tag[0]), body)


def import_messages(node: Node, path: Path, draft: Draft) -> None:
    keys = Keys(node)
    provider, _, model = keys.text("model").rpartition("/")
    expert = expert_of(path, keys, provider, model, keys.text("modelParameters.temperature"), draft)
    pieces, messages = [""], keys.take("messages")
    for message in messages if isinstance(messages, list) else [messages]:
        inner = Keys(from_python(message))
        pieces += [inner.text("role"), inner.text("content") or "".join(texts_of(message))]
    _add(expert, pieces, Prompt([]), draft)
    draft.note_left_out(path, "Settings", keys.unread())


def import_prompty(path: Path, draft: Draft) -> None:
    keys, body = _read(path)
    provider = keys.text("model.provider", "model.configuration.type")
    model = keys.text(
        "model.id", "model.configuration.name", "model.configuration.azure_deployment"
    )
    temperature = keys.text("model.options.temperature", "model.parameters.temperature")
    expert = expert_of(path, keys, provider, model, temperature, draft)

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
    prompt = Prompt([], _texts(defaults), _sample(keys.take("sample"), path, draft))
    _add(expert, _PROMPTY_ROLE.split(body), prompt, draft)
    draft.note_left_out(path, "Settings", keys.unread())


def _sample(sample: Any, path: Path, draft: Draft) -> dict[str, str]:
    """Prompty's sample values, given in place or in a file. They are for trying the prompt out."""
    if sample is None:
        return {}
    if isinstance(sample, str) and (name := _FILE.fullmatch(sample)):
        with suppress(InputError):
            file = confined(path.parent, path.parent / name[1], DATA_SUFFIXES)
            draft.included.add(file)
            sample = parse_data(read_source(file), file.suffix, as_typed=False).plain()
    draft.note(path, "Of its sample, only a question is carried over, as an example.")
    return _texts(sample)


def _read(path: Path) -> tuple[Keys, str]:
    markdown = parse_markdown(read_source(path), as_typed=False)
    return Keys(markdown.header or Node(None)), markdown.body


def expert_of(
    path: Path, keys: Keys, provider: str, model: str, temperature: str, draft: Draft
) -> Expert:
    """An expert with no prompt yet. Its model is kept only if a catalog can name it."""
    spec = f"{_PROVIDERS.get(provider, provider)}:{model}"
    if (provider or model) and not is_allowed_model(spec):
        draft.note(
            path, f"The model {excerpt(spec.strip(':'))} is not one that a catalog can name."
        )
    if "${" in temperature:
        draft.note_left_out(path, "Settings", ["temperature"])
    number = Node({"temperature": Node(None if "${" in temperature else temperature or None)})
    fields = Fields(number, ["temperature"], Report(path, draft.problems))
    return Expert(
        keys.text("name", "title") or draft.name_of(path),
        keys.text("description"),
        model=spec if is_allowed_model(spec) else None,
        temperature=fields.number("temperature", highest=2),
        path=path,
    )


def _texts(values: Any) -> dict[str, str]:
    """Values such as `${env:KEY}` refer to things that a catalog never reads."""
    items = values.items() if isinstance(values, dict) else ()
    return {name: text for name, text in items if isinstance(text, str) and "${" not in text}


def _add(expert: Expert, pieces: list[str], prompt: Prompt, draft: Draft) -> None:
    """`pieces` is the text before the first role, then each role and its text in turn."""
    logic: list[str] = []
    roles = ["", *(_ROLES.get(role.lower(), role.lower()) for role in pieces[1::2])]
    texts = [from_double_braces(text, logic) for text in pieces[::2]]
    prompt.messages = list(zip(roles, texts, strict=True))
    add_prompt(expert, prompt, logic, draft)
