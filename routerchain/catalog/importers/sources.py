"""Tells which format a file is in, and has it read into a draft."""

import re
from pathlib import Path

from routerchain.catalog.editing.transaction import settle
from routerchain.catalog.formats.nodes import Node, refuse
from routerchain.catalog.formats.paths import (
    DATA_SUFFIXES,
    MARKDOWN_SUFFIXES,
    confined,
    visible_files,
)
from routerchain.catalog.formats.reading import README, SETTINGS_FILES, read_path
from routerchain.catalog.formats.syntax import parse_data, read_source, reporting
from routerchain.catalog.formats.tables import TABLE_SUFFIXES, MissingColumnsError
from routerchain.catalog.importers.draft import Draft
from routerchain.catalog.importers.examples import (
    import_contents,
    import_prompt_infos,
    import_routes,
)
from routerchain.catalog.importers.folders import Found, names_of
from routerchain.catalog.importers.front_matter import (
    import_dotprompt,
    import_messages,
    import_prompty,
)
from routerchain.catalog.importers.intents import (
    QUESTION_KEYS,
    RASA_KEYS,
    import_intents,
    rasa_markdown,
)
from routerchain.catalog.importers.markdown import import_text
from routerchain.catalog.importers.saved_prompts import import_saved_prompt
from routerchain.catalog.importers.tables import import_table
from routerchain.catalog.problems import CatalogError, Problem, Report

_TEXT_SUFFIXES = (".txt", *MARKDOWN_SUFFIXES, ".mdc")
_PROMPT_SUFFIXES = (*DATA_SUFFIXES, ".prompt", ".prompty", *_TEXT_SUFFIXES)
_SUFFIXES = (*_PROMPT_SUFFIXES, *TABLE_SUFFIXES)
_SAVED_PROMPT_KEYS = ("_type", "lc", "template", "template_path")
_STRICT_YAML = re.compile(
    rf"^(?:{'|'.join((*_SAVED_PROMPT_KEYS, *RASA_KEYS, 'messages', 'intents'))}):", re.MULTILINE
)
_MEANT_AS_SOURCE = re.compile(
    r"""\b(?:\w*template|\w*prompt|examples|utterances|intents?|responses|label|nlu)["']? *:"""
)
_RASA_STORIES = re.compile(r"^##.*\n\* .*\n +- (?:utter|action)_", re.MULTILINE)


class _UnknownFormatError(CatalogError):
    """An error in a file that the user named. One that is found in a folder is only listed."""


def import_source(path: Path, draft: Draft) -> None:
    with reporting(Report(path, draft.problems)):
        if not path.exists():
            refuse(None, "There is no such file or folder.", "Check the name.")
        if path.is_dir():
            _import_folder(path, draft)
        elif path.resolve() not in draft.included:
            _import_file(path, draft)


def _import_folder(folder: Path, draft: Draft) -> None:
    found = Found(_SUFFIXES)
    found.search(folder)
    for catalog in found.catalogs:
        with reporting(Report(catalog, draft.problems)):
            _import_catalog(catalog, draft)
    prompts = [path for path in found.files if path.suffix.lower() in _PROMPT_SUFFIXES]
    draft.names.update(names_of(prompts, folder))
    for path in sorted(found.files, key=lambda path: _turn(folder, path)):
        with reporting(Report(path, draft.problems)):
            try:
                if confined(folder, path, _SUFFIXES) not in draft.included:
                    _import_file(path, draft)
            except _UnknownFormatError:
                found.others.append(path)
            except MissingColumnsError:
                if path.parent == folder and path.suffix.lower() in TABLE_SUFFIXES:
                    raise
                found.others.append(path)
    others = (path.relative_to(folder).as_posix() for path in sorted(found.others))
    draft.note_left_out(folder, "Files", others)


def _turn(folder: Path, path: Path) -> int:
    """A file that may take in another, as its template, partial or sample, is read before it."""
    if path.suffix.lower() in (".prompt", ".prompty"):
        return 0 if not path.name.startswith("_") else 1
    if path.suffix.lower() in DATA_SUFFIXES:
        with reporting(Report(path)):  # reported when the file's turn comes
            text = read_source(confined(folder, path, DATA_SUFFIXES))
            return 0 if "_path" in text or "few_shot" in text else 1
    return 1


def _import_catalog(folder: Path, draft: Draft) -> None:
    settle(folder)
    contents = read_path(folder)
    import_contents(contents, folder, draft)
    read = {
        file.resolve() for each in contents.experts for file in (each.path, *each.documents) if file
    }
    others = (
        path.relative_to(folder).as_posix()
        for path in sorted(visible_files(folder))
        if not (path.resolve() in read or path.name in SETTINGS_FILES)
        and not (path.name.startswith("~$") or README.fullmatch(path.stem))
    )
    draft.note_left_out(folder, "Files", others)


def _import_file(path: Path, draft: Draft) -> None:
    suffix = path.suffix.lower()
    if suffix in DATA_SUFFIXES:
        _import_data(path, draft)
    elif suffix in (*TABLE_SUFFIXES, ".xls", ".ods"):
        import_table(path, draft)
    elif suffix == ".prompt" and path.name.startswith("_"):
        draft.note(path, "This is a partial, and is carried over only in a prompt that uses it.")
    elif suffix == ".prompt":
        import_dotprompt(path, draft)
    elif suffix == ".prompty":
        import_prompty(path, draft)
    elif suffix not in _TEXT_SUFFIXES:
        refuse(None, "This kind of file can't be imported.", f"Use {', '.join(_SUFFIXES)}.")
    elif nlu := rasa_markdown(text := read_source(path)):
        draft.rasa[path] = nlu
    elif _RASA_STORIES.match(text.lstrip()):
        raise _unknown(None)
    else:
        import_text(text, path, draft)


def _import_data(path: Path, draft: Draft) -> None:
    text = read_source(path)
    try:
        # Other tools' `examples` may be mappings, which must not be taken for typed text.
        node = parse_data(text, path.suffix, as_typed=not _STRICT_YAML.search(text))
    except CatalogError as error:
        if _MEANT_AS_SOURCE.search(text):
            raise
        raise _UnknownFormatError(error.problems) from error
    keys = _keys_of(node)
    if isinstance(node.value, list):
        _import_list(node, keys, path, draft)
    elif "experts" in keys:
        import_prompt_infos(node, path, draft)
    elif keys & {"routes", "routers", "router_type"}:
        import_routes(node, path, draft)
    elif keys.intersection(_SAVED_PROMPT_KEYS) and not _is_saved_chain(node):
        import_saved_prompt(node, path, draft)
    elif "intents" in keys and _has_questions(node, path):
        import_intents(node, path, draft)
    elif keys.intersection((*RASA_KEYS, "intents")):
        draft.rasa[path] = node.plain()
    elif "messages" in keys:
        import_messages(node, path, draft)
    else:
        raise _unknown(node.line)


def _import_list(node: Node, keys: set[str], path: Path, draft: Draft) -> None:
    is_json = path.suffix.lower() == ".json"
    if "patterns" in keys or {"intent", "examples"} <= keys or {"tag", "responses"} <= keys:
        import_intents(node, path, draft)
    elif keys == {"role", "content"}:
        import_messages(Node({"messages": node}), path, draft)
    elif "utterances" in keys:
        import_routes(node, path, draft)
    elif is_json and ("name" not in keys or keys == {"name", "prompt"}):
        import_table(path, draft)
    elif "name" in keys or _MEANT_AS_SOURCE.search(":".join([*keys, ""])):
        import_prompt_infos(node, path, draft)
    else:
        raise _unknown(node.line)


def _is_saved_chain(node: Node) -> bool:
    """LangChain's hub keeps chains and agents beside its prompts, and in the same form."""
    kind = node.value.get("_type") if isinstance(node.value, dict) else None
    return kind is not None and not re.search("prompt|few_shot|chat$", str(kind.value or "prompt"))


def _has_questions(node: Node, path: Path) -> bool:
    """Rasa's domain has `intents` too, but only names them."""
    intents = node.value["intents"] if isinstance(node.value, dict) else node
    return path.suffix.lower() == ".json" or bool(_keys_of(intents) & set(QUESTION_KEYS))


def _keys_of(node: Node) -> set[str]:
    """The keys of a mapping, or of all the mappings in a list."""
    items = node.value if isinstance(node.value, list) else [node]
    return {key for item in items if isinstance(item.value, dict) for key in item.value}


def _unknown(line: int | None) -> _UnknownFormatError:
    message = "This is not a list of prompt infos, or in any other format that can be imported."
    return _UnknownFormatError([Problem(None, line, message, "See docs/importing.md for those.")])
