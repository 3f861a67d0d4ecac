"""Sources that are lists of experts: prompt infos and semantic-router's routes."""

from dataclasses import replace
from pathlib import Path

from routerchain.catalog.consistency import find_conflicts
from routerchain.catalog.expert import DEFAULT, Expert, Lines
from routerchain.catalog.formats.fields import is_allowed_model
from routerchain.catalog.formats.nodes import Node, refuse
from routerchain.catalog.formats.reading import INFO_KEYS, Contents, read_prompt_infos
from routerchain.catalog.importers.draft import Draft, Keys, has_value, texts_of
from routerchain.catalog.names import name_key
from routerchain.catalog.problems import closest, errors_in
from routerchain.core.errors import excerpt

_PROMPT_KEYS = ("template", "prompt", "system_prompt", "instructions")
_ACTING_KEYS = {"tools", "output", "handoff", "keywords", "answers"}
_UNDESCRIBED = "\0"


def import_prompt_infos(node: Node, path: Path, draft: Draft) -> None:
    """As `Catalog.load` would, except that a key of the user's own is named and left out."""
    infos = node.value["experts"] if isinstance(node.value, dict) else node
    foreign: list[str] = []
    for info in infos.value if isinstance(infos.value, list) else ():
        foreign += _make_ours(info.value) if isinstance(info.value, dict) else ()
    draft.note_left_out(path, "Keys", foreign)
    contents = Contents()
    read_prompt_infos(node, path.parent, path, contents)
    contents.experts = [
        replace(each, description="") if each.description == _UNDESCRIBED else each
        for each in contents.experts
    ]
    import_contents(contents, path, draft)


def _make_ours(keys: dict[str, Node]) -> list[str]:
    """Remove the keys that aren't a prompt info's, and return them."""
    foreign = [
        key  # a misspelling stays, to be an error
        for key in keys
        if key not in INFO_KEYS and closest(key, set(INFO_KEYS) - keys.keys()) is None
    ]
    other = next((key for key in _PROMPT_KEYS if key in keys), None)
    if other and "prompt_template" not in keys:
        # This is another tool's list, in which `tools` and the like are that tool's.
        keys["prompt_template"] = keys.pop(other)
        foreign = [key for key in keys if key in foreign or key in _ACTING_KEYS]
        if "model" in keys and not is_allowed_model(str(keys["model"].value)):
            foreign.append("model")
    for key in foreign:
        del keys[key]
    if "prompt_template" in keys and not has_value(keys.get("description", Node(None)).value):
        keys["description"] = Node(_UNDESCRIBED)  # another source may have one, or examples
    return foreign


def import_contents(contents: Contents, path: Path, draft: Draft) -> None:
    """Take in what was read from a catalog of our own."""
    problems = [*contents.problems, *find_conflicts(contents.experts, contents.settings)]
    draft.notes += [str(problem) for problem in problems if problem.warning]
    if errors := errors_in(problems):
        draft.problems += errors
        return
    if any(expert.documents for expert in contents.experts):
        folder = (path if path.is_dir() else path.parent).resolve()
        if draft.documents_folder not in (None, folder):
            refuse(
                None, "An earlier source has documents too.", "Import this one after, with --add."
            )
        draft.documents_folder = folder
    for expert in contents.experts:
        draft.add(expert)

    new = contents.settings
    clashes = [name for name, value in new.variables.items() if not draft.share(name, value)]
    for key in ("model", "encoder", "threshold"):
        if getattr(draft.settings, key) is None:
            draft.settings = replace(draft.settings, **{key: getattr(new, key)})
        elif getattr(new, key) not in (None, getattr(draft.settings, key)):
            clashes.append(key)
    draft.expect_inputs(new.inputs)
    draft.note_left_out(path, "Settings that an earlier source gave otherwise, and are", clashes)


def import_routes(node: Node, path: Path, draft: Draft) -> None:
    """A file that semantic-router saved, or a bare list of its routes."""
    routes, left_out = _routes_of(node)
    if not routes:
        refuse(
            node.line,
            "This semantic-router file holds no routes; they may be in its remote index.",
            "Save the router with a local index, or export the routes to CSV.",
        )
    for route in routes:
        keys = Keys(route)
        name, utterances = keys.text("name"), keys.take("utterances") or []
        utterances = utterances if isinstance(utterances, list) else [utterances]
        texts = tuple(texts_of(utterances))
        if any(isinstance(each, list | dict) for each in utterances):
            left_out.append(f"utterances of {excerpt(name)} that are not text")
        if name_key(name) == DEFAULT:
            draft.note(path, f"The route {excerpt(name)} became the default expert.")
        draft.add(Expert(name, keys.text("description"), texts, path=path, lines=Lines(route.line)))
        left_out += keys.unread()
    draft.note_left_out(path, "Settings", left_out)


def _routes_of(node: Node) -> tuple[list[Node], list[str]]:
    """The routes of a router and of those chained or merged in it, and its other keys."""
    if not isinstance(node.value, dict):
        return node.value if isinstance(node.value, list) else [], []
    routes, others = [], []
    for key, child in node.value.items():
        children = child.value if isinstance(child.value, list) else []
        if key == "routes":
            routes += children
        elif key == "routers":
            for inner_routes, inner_others in map(_routes_of, children):
                routes += inner_routes
                others += inner_others
        elif has_value(child.value):
            others.append(key)
    return routes, others
