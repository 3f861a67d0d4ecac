import json
from pathlib import Path

import pytest

from routerchain.catalog import Catalog
from routerchain.catalog.writing import add_examples, write_catalog
from routerchain.core.errors import InputError
from routerchain.core.files import create_folder, write_atomically

NEW = "Error: order #1"


def test_a_written_catalog_has_its_settings_and_documents(tmp_path):
    original = Catalog.load(Path(__file__).parent / "format_1")
    write_catalog(original, tmp_path / "a" / "copy")
    copy = Catalog.load(tmp_path / "a" / "copy")
    assert (copy.settings, copy.default) == (original.settings, original.default)
    assert copy["billing/refunds"].prompt == original["billing/refunds"].prompt
    [document] = copy["billing/refunds"].documents
    assert document.is_relative_to(copy.folder)
    assert document.read_text() == "Refunds take five days.\n"


def test_any_name_gets_a_safe_file(tmp_path):
    names = ["../up", "a/b", "a:b", "CON", "README", ".hidden", "c++", "法律", "𠀀" * 300, "?", "-"]
    catalog = Catalog.from_prompt_infos([{"name": name, "description": "x"} for name in names])
    files = write_catalog(catalog, tmp_path / "new")
    assert Catalog.load(tmp_path / "new") == catalog
    assert sorted(tmp_path.rglob("*.*")) == sorted(files)
    assert {"c++.md", "法律.md", "CON-2.md"} <= {file.name for file in files}


def test_nothing_is_overwritten_or_left_half_written(folder, tmp_path):
    path = folder({"poet.md": "mine"})
    with pytest.raises(InputError, match=r"already holds poet\.md"):
        write_catalog(Catalog.load("experts"), path)
    with pytest.raises(OSError, match="too long"):
        create_folder(tmp_path / "new", {"a.md": b"", "b" * 300: b""})
    assert [file.name for file in tmp_path.rglob("*")] == ["catalog", "poet.md"]
    assert (path / "poet.md").read_text() == "mine"


def test_an_atomic_write_keeps_links_and_permissions(folder):
    path = folder({"real": "old"})
    (path / "real").chmod(0o600)
    (path / "link").symlink_to("real")
    write_atomically(path / "link", b"new")
    assert (path / "link").is_symlink() and (path / "real").read_text() == "new"
    assert (path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.md",
            "---\nexamples:  # why\n    - one\n      more  # why\n# tests\ntests: [t]\n---\nHi",
            '---\nexamples:  # why\n    - one\n      more  # why\n    - "NEW"\n# tests\n'
            "tests: [t]\n---\nHi",
        ),
        (
            "a.md",
            "\ufeff---\r\ndescription: |\r\n  é\r\n---\r\nHi\n",
            '\ufeff---\r\ndescription: |\r\n  é\r\nexamples:\r\n  - "NEW"\r\n---\r\nHi\n',
        ),
        ("a.md", "---\nexamples: [é🙂]  # c\n---\n", '---\nexamples: [é🙂, "NEW"]  # c\n---\n'),
        ("a.md", "---\nexamples: one\n---\n", '---\nexamples:\n  - one\n  - "NEW"\n---\n'),
        (
            "a.md",
            "---\nexamples:  # later\ndescription: d\n---\n",
            '---\nexamples:  # later\n  - "NEW"\ndescription: d\n---\n',
        ),
        (
            "a.yaml",
            "- name: a\n  description: d\n# b\n- name: b\n  examples:\n  - x",
            '- name: a\n  description: d\n  examples:\n    - "NEW"\n# b\n- name: b\n'
            "  examples:\n  - x",
        ),
        (
            "a.json",
            '[{"name": "a", "examples": [\n\t"one"\n]}]',
            '[{"name": "a", "examples": [\n\t"one",\n\t"NEW"\n]}]',
        ),
        (
            "a.json",
            '[{"name": "a", "examples": null, "description": "d"}]',
            '[{"name": "a", "examples": ["NEW"], "description": "d"}]',
        ),
        (
            "a.json",
            '[{"name": "a", "examples": [], "description": "d"}]',
            '[{"name": "a", "examples": ["NEW"], "description": "d"}]',
        ),
        (
            "a.json",
            '[{"name": "a", "description": "d"}]',
            '[{"name": "a", "description": "d", "examples": ["NEW"]}]',
        ),
    ],
)
def test_adding_examples_changes_nothing_else(folder, name, before, after):
    path = folder({name: before})
    catalog = Catalog.load(path if name.endswith(".md") else path / name)
    assert add_examples(catalog, "a", [NEW, NEW.upper(), " "]) == [NEW]
    assert add_examples(catalog, "a", [NEW]) == []
    assert (path / name).read_bytes().decode() == after.replace("NEW", NEW)


@pytest.mark.parametrize(
    ("files", "file"),
    [
        ({}, ""),
        ({"default.md": "Be brief."}, ""),
        ({"default.md": "---\n# none yet\n---\nBe brief."}, ""),
        ({"a.json": '[{"name": "a", "description": "d"}]'}, "a.json"),
        ({"a.yaml": "experts:\n- name: a\n  description: d\nformat: 1\n"}, "a.yaml"),
    ],
)
def test_adding_examples_to_the_default(folder, files, file):
    path = folder({"a.md": "---\ndescription: d\n---\n", **files}) / file
    before = Catalog.load(path)
    add_examples(before, "default", [NEW])
    after = Catalog.load(path)
    assert (after.default.examples, after.default.prompt) == ((NEW,), before.default.prompt)
    assert after["a"] == before["a"]


def test_a_list_that_two_experts_share_is_left_alone(folder):
    text = "- name: a\n  examples: &both [x]\n- name: b\n  examples: *both\n"
    path = folder({"a.yaml": text}) / "a.yaml"
    for name in "ab":
        with pytest.raises(InputError, match="list of 'examples' of its own"):
            add_examples(Catalog.load(path), name, [NEW])
    assert path.read_text() == text


def test_a_file_whose_lines_yaml_counts_differently_is_left_alone(folder):
    path = folder({"a.yaml": '- name: a\n  examples: ["one\u2028two"]'}) / "a.yaml"
    before = path.read_bytes()
    with pytest.raises(InputError, match="as its file is written"):
        add_examples(Catalog.load(path), "a", [NEW])
    assert path.read_bytes() == before


def test_a_bundled_catalog_is_never_edited():
    with pytest.raises(InputError, match="routerchain init DIR --from tutor"):
        add_examples(Catalog.load("tutor"), "math", ["1 + 1"])


def test_init(cli, tmp_path):
    made = json.loads(cli("init", "bot", "--from", "support", "--json").stdout)
    assert str(Path("bot/billing.md")) in made["files"]
    assert Catalog.load(tmp_path / "bot") == Catalog.load("support")
    assert "# Put your own details" in (tmp_path / "bot/catalog.yaml").read_text()

    again = cli("init", "bot")
    assert again.returncode == 2 and "Name a new or empty folder" in again.stderr
    assert Catalog.load(tmp_path / "bot") == Catalog.load("support")
