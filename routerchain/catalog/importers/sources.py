"""Tells which format a file or folder is in, and has it read into a draft."""

import re
from pathlib import Path

from routerchain.catalog.editing.transaction import settle
from routerchain.catalog.expert import Expert
from routerchain.catalog.formats.nodes import refuse
from routerchain.catalog.formats.paths import (
    DATA_SUFFIXES,
    MARKDOWN_SUFFIXES,
    confined,
    visible_files,
)
from routerchain.catalog.formats.reading import README, SETTINGS_FILES, check_count, read_path
from routerchain.catalog.formats.syntax import (
    has_front_matter,
    parse_data,
    read_source,
    reporting,
    unix_newlines,
)
from routerchain.catalog.formats.tables import TABLE_SUFFIXES
from routerchain.catalog.importers.draft import Draft
from routerchain.catalog.importers.examples import (
    import_contents,
    import_prompt_infos,
    import_routes,
    import_table,
)
from routerchain.catalog.importers.front_matter import import_dotprompt, import_prompty
from routerchain.catalog.importers.prompts import Prompt, add_prompt
from routerchain.catalog.importers.saved_prompts import import_saved_prompt
from routerchain.catalog.problems import Report
from routerchain.catalog.template import from_format_string
from routerchain.core.files import read_text

_TEXT_SUFFIXES = (".txt", *MARKDOWN_SUFFIXES)
_SUFFIXES = (*DATA_SUFFIXES, *TABLE_SUFFIXES, ".prompt", ".prompty", *_TEXT_SUFFIXES)
_SAVED_PROMPT_KEYS = ("_type", "lc", "template", "template_path")
_SAVED_YAML_PROMPT = re.compile(rf"^(?:{'|'.join(_SAVED_PROMPT_KEYS)}):", re.MULTILINE)


def import_source(path: Path, draft: Draft) -> None:
    with reporting(Report(path, draft.problems)):
        if not path.exists():
            refuse(None, "There is no such file or folder.", "Check the name.")
        if not path.is_dir():
            _import_file(path, draft)
        elif _is_catalog(path):
            _import_catalog(path, draft)
        else:
            _import_folder(path, draft)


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
        if not (path.resolve() in read or path.name in SETTINGS_FILES or _is_beside_the_point(path))
    )
    draft.note_left_out(folder, "Files", others)


def _is_catalog(folder: Path) -> bool:
    return any(
        has_front_matter(unix_newlines(read_text(confined(folder, path, MARKDOWN_SUFFIXES))))
        for path in folder.iterdir()
        if path.suffix.lower() in MARKDOWN_SUFFIXES and not _is_beside_the_point(path)
    )


def _is_beside_the_point(path: Path) -> bool:
    """Hidden files, a README, and the lock file that Excel keeps beside an open workbook."""
    return path.name.startswith((".", "~$")) or README.fullmatch(path.stem) is not None


def _import_folder(folder: Path, draft: Draft) -> None:
    paths = sorted(path for path in folder.iterdir() if not _is_beside_the_point(path))
    files = [path for path in paths if path.suffix.lower() in _SUFFIXES and not path.is_dir()]
    check_count(len(files))
    draft.note_left_out(folder, "Files", (path.name for path in sorted(set(paths) - set(files))))
    # A saved prompt may keep its template or examples in a file that is no source itself.
    for path in sorted(files, key=lambda path: not _may_name_files(folder, path)):
        with reporting(Report(path, draft.problems)):
            if confined(folder, path, _SUFFIXES) not in draft.included:
                _import_file(path, draft)


def _may_name_files(folder: Path, path: Path) -> bool:
    with reporting(Report(path)):  # reported when the file's turn comes
        text = read_source(confined(folder, path, DATA_SUFFIXES))
        return "_path" in text or "few_shot" in text
    return False


def _import_file(path: Path, draft: Draft) -> None:
    suffix = path.suffix.lower()
    if suffix in DATA_SUFFIXES:
        _import_data(path, draft)
    elif suffix in (*TABLE_SUFFIXES, ".xls", ".ods"):
        import_table(path, draft)
    elif suffix == ".prompt":
        import_dotprompt(path, draft)
    elif suffix == ".prompty":
        import_prompty(path, draft)
    elif suffix in _TEXT_SUFFIXES:
        _import_text(path, draft)
    else:
        refuse(None, "This kind of file can't be imported.", f"Use {', '.join(_SUFFIXES)}.")


def _import_text(path: Path, draft: Draft) -> None:
    text = read_source(path)
    if path.suffix.lower() != ".txt" and has_front_matter(text):
        refuse(None, "This is one file of a catalog.", "Import its folder, or just copy the file.")
    add_prompt(Expert(path.stem, path=path), Prompt([("", from_format_string(text))]), [], draft)


def _import_data(path: Path, draft: Draft) -> None:
    text = read_source(path)
    # LangChain's `examples` are mappings, which must not be taken for typed text.
    node = parse_data(text, path.suffix, as_typed=not _SAVED_YAML_PROMPT.search(text))
    if isinstance(node.value, list):
        keys = {key for item in node.value if isinstance(item.value, dict) for key in item.value}
        if "utterances" in keys:
            import_routes(node, path, draft)
        elif "name" not in keys and path.suffix.lower() == ".json":
            import_table(path, draft)
        else:
            import_prompt_infos(node, path, draft)
        return
    keys = set(node.value) if isinstance(node.value, dict) else set()
    if "experts" in keys:
        import_prompt_infos(node, path, draft)
    elif keys & {"routes", "routers", "router_type"}:
        import_routes(node, path, draft)
    elif keys.intersection(_SAVED_PROMPT_KEYS):
        import_saved_prompt(node, path, draft)
    else:
        refuse(
            node.line,
            "This is not a list of prompt infos, a semantic-router file or a LangChain prompt.",
            "Give a list in which each expert has a name, a description and a prompt_template.",
        )
