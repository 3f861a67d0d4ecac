"""Prompts that LangChain wrote with `prompt.save()` or `dumps(prompt)`, read as plain data."""

from pathlib import Path
from typing import Any

from routerchain.catalog.expert import Expert
from routerchain.catalog.formats.nodes import Node, from_python, refuse
from routerchain.catalog.formats.paths import DATA_SUFFIXES, confined
from routerchain.catalog.formats.syntax import parse_data, read_source, unix_newlines
from routerchain.catalog.importers.draft import Draft, Keys
from routerchain.catalog.importers.prompts import (
    Prompt,
    add_prompt,
    as_text,
    from_double_braces,
)
from routerchain.catalog.template import Part, from_format_string, replace_variables
from routerchain.core.errors import excerpt
from routerchain.limits import FILE_BYTES

_ROLES = {"System": "system", "Human": "user", "AI": "assistant"}


def import_saved_prompt(node: Node, path: Path, draft: Draft) -> None:
    reader = _Reader(path, draft)
    kind, keys = _opened(node.plain())
    if kind == "ChatPromptTemplate":
        messages = [reader.message(each) for each in keys.take("messages") or ()]
    elif kind == "few_shot":
        messages = [("user", reader.few_shot(keys))]
    else:
        messages = [("user", reader.template(kind, keys))]
    expert = Expert(keys.text("name") or draft.name_of(path), keys.text("description"), path=path)
    reader.finish(keys)
    add_prompt(expert, Prompt(messages, reader.defaults), reader.logic, draft)


def _opened(data: Any) -> tuple[str, Keys]:
    """The kind of a saved object, and its own keys."""
    data = dict(data) if isinstance(data, dict) else {}
    if "lc" not in data:
        return str(data.pop("_type", None) or "prompt"), Keys(from_python(data))
    kind = str(data["id"][-1]) if isinstance(data.get("id"), list) and data["id"] else ""
    return "prompt" if kind == "PromptTemplate" else kind, Keys(from_python(data.get("kwargs")))


class _Reader:
    def __init__(self, path: Path, draft: Draft) -> None:
        self.path = path
        self.draft = draft
        self.logic: list[str] = []
        self.defaults: dict[str, str] = {}

    def template(self, kind: str, keys: Keys) -> str:
        text = self._text(keys, "template") if kind == "prompt" else ""
        if not text:
            refuse(
                None,
                f"This LangChain {excerpt(kind)} has no template that can be imported.",
                "Save it as a PromptTemplate, FewShotPromptTemplate or ChatPromptTemplate of text.",
            )
        return self._converted(text, keys.text("template_format"))

    def message(self, data: Any) -> tuple[str, str]:
        kind, keys = _opened(data)
        role = _ROLES.get(kind.partition("Message")[0], "")
        if kind == "MessagesPlaceholder":
            name = excerpt(keys.text("variable_name"))
            self.draft.note(self.path, f"The session's history takes the place of {name}.")
            return "", ""
        if content := keys.text("content"):
            return role, as_text(unix_newlines(content))
        return role, self._inner_template(keys.take("prompt"))

    def few_shot(self, keys: Keys) -> str:
        style = keys.text("template_format")
        shot = self._inner_template(self._data(keys.take("example_prompt", "example_prompt_path")))
        examples = self._data(keys.take("examples")) or []
        if not isinstance(examples, list) or not all(isinstance(each, dict) for each in examples):
            refuse(None, "The few-shot examples are not a list of mappings.", "Save it again.")
        if len(shot) * len(examples) > FILE_BYTES:
            refuse(None, f"The examples pass the limit of {FILE_BYTES >> 20} MiB.", "Use fewer.")
        pieces = [
            self._converted(self._text(keys, "prefix"), style),
            *(
                replace_variables(shot, {name: Part(str(text)) for name, text in example.items()})
                for example in examples
            ),
            self._converted(self._text(keys, "suffix"), style),
        ]
        return (keys.text("example_separator") or "\n\n").join(filter(None, pieces))

    def finish(self, keys: Keys) -> None:
        """Take an object's partial variables, and name whatever else it holds."""
        partial = keys.take("partial_variables")
        for name, value in partial.items() if isinstance(partial, dict) else ():
            if isinstance(value, str):
                self.defaults[name] = value
        implied = ("input_variables", "optional_variables", "validate_template")
        self.draft.note_left_out(
            self.path, "Keys", (key for key in keys.unread() if key not in implied)
        )

    def _inner_template(self, data: Any) -> str:
        kind, keys = _opened(data)
        text = self.template(kind, keys)
        self.finish(keys)
        return text

    def _converted(self, text: str, style: str) -> str:
        if style in ("jinja2", "mustache"):
            return from_double_braces(text, self.logic)
        return from_format_string(text)

    def _text(self, keys: Keys, key: str) -> str:
        name = keys.text(f"{key}_path")
        return read_source(self._beside(name, (".txt",))) if name else unix_newlines(keys.text(key))

    def _data(self, value: Any) -> Any:
        """A value that may be given as the name of a JSON or YAML file."""
        if not isinstance(value, str):
            return value
        file = self._beside(value, DATA_SUFFIXES)
        return parse_data(read_source(file), file.suffix, as_typed=False).plain()

    def _beside(self, name: str, suffixes: tuple[str, ...]) -> Path:
        file = confined(self.path.parent, self.path.parent / name, suffixes)
        self.draft.included.add(file)
        return file
