"""Reads a catalog's folder or file, and gathers every problem instead of stopping at the first."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from routerchain.catalog.expert import DEFAULT, Expert
from routerchain.catalog.formats.fields import (
    EXPERT_KEYS,
    SETTINGS_KEYS,
    Fields,
    read_expert,
    read_settings,
)
from routerchain.catalog.formats.nodes import Node, refuse
from routerchain.catalog.formats.paths import (
    DATA_SUFFIXES,
    MARKDOWN_SUFFIXES,
    TEXT_SUFFIXES,
    confined,
    visible_files,
)
from routerchain.catalog.formats.syntax import (
    Markdown,
    has_front_matter,
    parse_data,
    parse_markdown,
    read_source,
    reporting,
    unix_newlines,
)
from routerchain.catalog.problems import Problem, Report
from routerchain.catalog.settings import Settings
from routerchain.catalog.template import FORMATTED_VARIABLE, from_format_string
from routerchain.core.errors import InputError, excerpt
from routerchain.limits import EXPERTS

SETTINGS_FILES = ("catalog.yaml", "catalog.yml")
INFO_KEYS = (*EXPERT_KEYS, "prompt_template")
README = re.compile(r"readme(?:[._-][a-z]{2}(?:[_-][a-z]+)?)?", re.IGNORECASE)
_PROJECT_FILES = ("CHANGELOG", "CONTRIBUTING", "LICENSE")
_AT_HOME_IN_A_PROMPT = ("tools", "output", "keywords", "answers")
_HEADER_KEY = re.compile(
    rf"^(?:{'|'.join(key for key in EXPERT_KEYS if key not in _AT_HOME_IN_A_PROMPT)}):", re.M
)


@dataclass(slots=True)
class Contents:
    """What was read, before the experts are checked against each other."""

    experts: list[Expert] = field(default_factory=list)
    settings: Settings = field(default_factory=Settings)
    problems: list[Problem] = field(default_factory=list)


def read_path(path: Path) -> Contents:
    contents = Contents()
    report = Report(path, contents.problems)
    with reporting(report):
        if path.is_dir():
            _read_folder(path, contents)
        elif path.suffix.lower() not in DATA_SUFFIXES:
            refuse(
                None,
                "A catalog is a folder, or a .json or .yaml list of prompt infos.",
                "Give the folder, or convert this file with `routerchain import`.",
            )
        else:
            node = parse_data(read_source(path), path.suffix)
            read_prompt_infos(node, path.parent, path, contents)
            contents.problems += _unused_settings(path, contents.settings)
    return contents


def read_prompt_infos(node: Node, folder: Path, file: Path | None, contents: Contents) -> None:
    """Read a list of prompt infos, alone or under `experts` beside the settings."""
    report = Report(file, contents.problems)
    if isinstance(node.value, dict) and "experts" in node.value:
        contents.settings = read_settings(Fields(node, (*SETTINGS_KEYS, "experts"), report))
        node = node.value["experts"]
    if not isinstance(node.value, list):
        refuse(
            node.line,
            "Expected a list of prompt infos, each with a name, description and prompt_template.",
            "For a folder of experts, give the folder. For other formats: `routerchain import`.",
        )
    check_count(len(node.value))
    for number, info in enumerate(node.value, 1):
        subject = "" if file else f"Prompt info {number}: "
        fields = Fields(info, INFO_KEYS, Report(file, contents.problems, subject))
        if not isinstance(info.value, dict | None):
            continue
        template = unix_newlines(fields.text("prompt_template") or "")
        line = fields.node("prompt_template").line
        if formatted := FORMATTED_VARIABLE.search(template):
            fix = "Keep only the name in the braces, and format it first."
            fields.report.add(line, f"{excerpt(formatted[0])} would not be filled in.", fix)
        if expert := read_expert(fields, folder, from_format_string(template), line):
            contents.experts.append(expert)


def document_problems(experts: Iterable[Expert]) -> list[Problem]:
    """Of text files alone. The others are slow to read, and routing has no need of them."""
    problems: list[Problem] = []
    for path in {path for expert in experts for path in expert.documents}:
        with reporting(Report(path, problems)):
            if path.suffix.lower() in TEXT_SUFFIXES:
                read_source(path)
    return problems


def unread_experts(folder: Path, experts: Sequence[Expert]) -> Iterator[Problem]:
    """Warnings of files that are written as experts, but whose place or name keeps them out."""
    read = {os.path.realpath(p) for each in experts for p in (each.path, *each.documents) if p}
    with suppress(OSError):  # the catalog is one file, or has a subfolder that isn't ours to list
        for path in visible_files(folder):
            reported = path.parent == folder and path.suffix.lower() in (*MARKDOWN_SUFFIXES, ".txt")
            if not reported and os.path.realpath(path) not in read and _is_expert(folder, path):
                message = "This is written as an expert, but is not one of the catalog's."
                fix = "Put it beside the others as NAME.md, or start its name with a dot."
                yield Problem(path, None, message, fix, warning=True)


def check_count(experts: int) -> None:
    if experts > EXPERTS + 1:  # and the default
        refuse(None, f"There are more experts than the limit of {EXPERTS:,}.", "Split the catalog.")


def _read_folder(folder: Path, contents: Contents) -> None:
    files = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    _read_settings_file(folder, files, contents)
    markdown = [
        path
        for path in files
        if path.suffix.lower() in MARKDOWN_SUFFIXES and not README.fullmatch(path.stem)
    ]
    check_count(len(markdown))

    reports = {path: Report(path) for path in markdown}
    experts = {path: _read_markdown(folder, path, report) for path, report in reports.items()}
    documents = {file for expert in experts.values() if expert for file in expert.documents}
    for path, expert in experts.items():
        problems = reports[path].problems
        if (
            problems
            and Path(os.path.realpath(path)) in documents
            and not (expert and expert.description)
        ):
            continue
        contents.problems += problems
        contents.experts += [expert] if expert else []

    for path in files:
        report = Report(path, contents.problems)
        if path.name.lower().endswith((".md.txt", "catalog.yaml.txt")):
            report.add(None, "An editor added '.txt' to this name.", f"Rename it {path.stem}.")
        elif path.suffix.lower() != ".txt" or Path(os.path.realpath(path)) in documents:
            continue
        elif _is_expert(folder, path):  # Notepad and TextEdit save a new file as .txt
            report.add(None, "This is an expert in all but its name.", f"Rename it {path.stem}.md.")


def _is_expert(folder: Path, path: Path) -> bool:
    with suppress(InputError, OSError):
        text = read_source(confined(folder, path, (*TEXT_SUFFIXES, ".mdx", "")))
        return has_front_matter(text) and _HEADER_KEY.search(text) is not None
    return False


def _read_settings_file(folder: Path, files: list[Path], contents: Contents) -> None:
    found = [path for path in files if path.name.lower() in SETTINGS_FILES]
    for path in found[1:]:
        Report(path, contents.problems).add(
            None, f"The settings are already in {found[0].name}.", "Merge the two files."
        )
    for path in found[:1]:
        report = Report(path, contents.problems)
        with reporting(report):
            node = parse_data(read_source(confined(folder, path, DATA_SUFFIXES)), ".yaml")
            contents.settings = read_settings(Fields(node, SETTINGS_KEYS, report))


def _unused_settings(file: Path, own: Settings) -> Iterator[Problem]:
    """Warnings of a catalog.yaml beside a one-file catalog, where it says what that file doesn't.

    It isn't applied, since it may be the folder's own, or be meant for another file there.
    """
    for path in map(file.with_name, SETTINGS_FILES):
        if path.is_file() and not path.samefile(file) and _has_other_settings(path, own):
            message = f"These settings are not used, because the catalog {file.name} is one file."
            fix = f"Put them at the top of {file.name}, with its list of experts under 'experts'."
            yield Problem(path, None, message, fix, warning=True)


def _has_other_settings(path: Path, own: Settings) -> bool:
    report = Report(path)
    with reporting(report):
        node = parse_data(read_source(confined(path.parent, path, DATA_SUFFIXES)), ".yaml")
        if node.value is None or isinstance(node.value, list) or "experts" in node.value:
            return False  # it is empty, or a catalog of its own
        theirs = asdict(read_settings(Fields(node, SETTINGS_KEYS, report)))
        if any(theirs.get(key) != asdict(own).get(key) for key in node.value):
            return True
    return bool(report.problems)


def _read_markdown(folder: Path, path: Path, report: Report) -> Expert | None:
    with reporting(report):
        markdown = parse_markdown(read_source(confined(folder, path, MARKDOWN_SUFFIXES)))
        is_bare_default = path.stem.lower() == DEFAULT and not _HEADER_KEY.search(markdown.body)
        if markdown.header or is_bare_default:
            return _markdown_expert(markdown, folder, path, report)
        if path.stem not in _PROJECT_FILES:
            report.add(
                1,
                "This file doesn't start with its description between two '---' lines.",
                "Add them. If the file is not an expert, move it to a subfolder.",
            )
    return None


def _markdown_expert(markdown: Markdown, folder: Path, path: Path, report: Report) -> Expert | None:
    fields = Fields(markdown.header or Node(None, 1), (*EXPERT_KEYS, "trim"), report)
    prompt, line = markdown.body, markdown.body_line
    if not fields.flag("trim", default=True):
        prompt = prompt.removesuffix("\n")
    else:
        line += prompt.count("\n", 0, len(prompt) - len(prompt.lstrip()))
        prompt = prompt.strip()
    return read_expert(fields, folder, prompt, line, file_name=path.stem)
