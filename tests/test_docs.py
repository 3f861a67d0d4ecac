"""The manual is true: its code runs, its links lead somewhere, and its reference is current."""

import ast
import re
import subprocess
import sys
import textwrap

import pytest

from routerchain.cli import COMMANDS
from scripts import api_reference
from tests.conftest import ROOT

MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "examples/README.md", *MANUAL]
SOURCES = sorted(ROOT.glob("routerchain/**/*.py"))
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^ *```python\n(.*?)^ *```", re.M | re.S)

# Runs each program in a namespace and a folder of its own, and reports all that fail.
RUN_EACH = """
import contextlib, pathlib, sys, traceback, types

failed = False
for program in map(pathlib.Path, sys.argv[1:]):
    sys.modules["example"] = module = types.ModuleType("example")
    with contextlib.chdir(program.parent):
        try:
            exec(compile(program.read_text("utf-8"), program, "exec"), vars(module))
        except Exception:
            failed = True
            traceback.print_exc()
sys.exit(failed)
"""


def read(path):
    return path.read_text(encoding="utf-8")


def blocks(text):
    return [textwrap.dedent(block) for block in BLOCK.findall(text)]


def docstrings(source):
    for node in ast.walk(ast.parse(read(source))):
        if isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str):
            yield node.lineno, node.value.value


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", read(page))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(target, page):
    file, _, anchor = target.partition("#")
    path = page.parent / file if file else page
    return path.exists() and (not anchor or anchor in anchors(path))


def test_the_code_of_every_page_and_docstring_runs(provider, tmp_path, monkeypatch):
    """One process pays for the imports once, and keeps `enable_legacy` from the other tests."""
    written = [page for page in PAGES if page != api_reference.PAGE]
    programs = {page.relative_to(ROOT): "\n".join(blocks(read(page))) for page in written}
    for source in SOURCES:
        for line, docstring in docstrings(source):
            programs[f"{source.relative_to(ROOT)}-{line}"] = "\n".join(blocks(docstring))
    files = []
    for name, code in sorted(programs.items(), key=lambda pair: "enable_legacy" in pair[1]):
        if code:
            files.append(tmp_path / name / "example.py")
            files[-1].parent.mkdir(parents=True)
            files[-1].write_text(code, encoding="utf-8")
    assert len(files) > len(api_reference.public_names())

    monkeypatch.setenv("ROUTERCHAIN_MODEL", "openai:fake")
    result = subprocess.run([sys.executable, "-c", RUN_EACH, *files], capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [target for target in targets if not leads_somewhere(target, page)] == []


def test_the_pages_that_the_code_names_exist():
    sources = [*SOURCES, *ROOT.glob("benchmarks/*.py"), *ROOT.glob("benchmarks/*/*.py")]
    named = {page for file in sources for page in re.findall(r"docs/[\w-]+\.md", read(file))}
    assert [page for page in named if not (ROOT / page).exists()] == []


def test_the_index_lists_every_page():
    index = read(ROOT / "docs/index.md")
    assert [page.name for page in MANUAL if f"({page.name})" not in index] == ["index.md"]


def test_every_command_and_environment_variable_is_documented():
    variables = {name for file in SOURCES for name in re.findall(r"ROUTERCHAIN_\w+", read(file))}
    page = read(ROOT / "docs/cli.md")
    assert [name for name in [*COMMANDS, *variables] if f"`{name}`" not in page] == []


def test_the_api_reference_is_current():
    current = api_reference.build(api_reference.public_names()) == read(api_reference.PAGE)
    assert current, "Run: python scripts/api_reference.py"


def test_every_public_name_has_an_example():
    names = api_reference.public_names().items()
    bare = [name for name, item in names if not (item.docstring and blocks(item.docstring.value))]
    assert bare == []
