"""Adds examples or tests to the text of an expert's file, and checks that nothing else changed."""

from routerchain.catalog.editing.insertions import Edit, append, apply, extend_list
from routerchain.catalog.expert import DEFAULT
from routerchain.catalog.formats.nodes import Node
from routerchain.catalog.formats.paths import MARKDOWN_SUFFIXES
from routerchain.catalog.formats.rendering import to_yaml
from routerchain.catalog.formats.syntax import parse_data, parse_markdown, unix_newlines
from routerchain.catalog.names import name_key, text_key
from routerchain.catalog.problems import CatalogError
from routerchain.core.errors import InputError, excerpt


def with_examples(
    source: str, suffix: str, name: str, examples: list[str], key: str = "examples"
) -> tuple[str, list[str]]:
    """The edited text, and the examples that were new to it."""
    text = unix_newlines(source)
    root, owner = _find_expert(text, suffix, name)
    before = _examples_of(owner, key)
    seen = {"", *map(text_key, before)}
    added = []
    for example in examples:
        if text_key(example) not in seen:
            seen.add(text_key(example))
            added.append(example)
    if not added:
        return source, []

    try:
        edited = apply(source, _edits(text.split("\n"), root, owner, added, key))
        new_root, new_owner = _find_expert(unix_newlines(edited), suffix, name)
    except (CatalogError, IndexError):  # YAML also starts a new line at U+2028 and the like
        new_root = new_owner = None
    # Through a YAML alias, an edit could reach further than this list.
    if _examples_of(new_owner, key) != before + added or _rest(new_root, new_owner, key) != _rest(
        root, owner, key
    ):
        raise InputError(
            f"{key.title()} can't be added to {excerpt(name)} as its file is written. "
            f"Give it a list of '{key}' of its own, and try again."
        )
    return edited, added


def _edits(
    lines: list[str], root: Node | None, owner: Node | None, examples: list[str], key: str
) -> list[Edit]:
    if owner is not None:
        return extend_list(lines, owner, key, examples)
    # Only the default can be without keys of its own.
    if root is None:
        return [Edit(1, 0, f"---\n{to_yaml({key: examples})}---\n")]
    if isinstance(root.value, list):
        return [append(lines, root, [{"name": DEFAULT, key: examples}])]
    opening = next(number for number, line in enumerate(lines, 1) if line.strip())
    return [Edit(opening + 1, 0, to_yaml({key: examples}))]


def _find_expert(text: str, suffix: str, name: str) -> tuple[Node | None, Node | None]:
    """A file's front matter or list of experts, and the mapping of the named one."""
    if suffix in MARKDOWN_SUFFIXES:
        header = parse_markdown(text).header
        return header, header if header and isinstance(header.value, dict) else None
    root = parse_data(text, suffix)
    if isinstance(root.value, dict):
        root = root.value.get("experts", root)
    for info in root.value if isinstance(root.value, list) else ():
        found = info.value.get("name") if isinstance(info.value, dict) else None
        if found and name_key(str(found.value)) == name_key(name):
            return root, info
    return root, None


def _examples_of(owner: Node | None, key: str) -> list[str]:
    examples = (owner.plain().get(key) if owner else None) or []
    items = examples if isinstance(examples, list) else [examples]
    return [item for item in items if isinstance(item, str)]


def _rest(root: Node | None, owner: Node | None, key: str) -> list[object]:
    """All that adding examples must leave as it is."""
    own = owner.plain() if owner else {}
    others = root.value if root and isinstance(root.value, list) else []
    return [
        {name: value for name, value in own.items() if name not in ("name", key)},
        *(info.plain() for info in others if info is not owner),
    ]
