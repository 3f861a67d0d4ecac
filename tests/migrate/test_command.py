import json
from unittest.mock import ANY

import pytest

from routerchain import InputError
from routerchain.catalog import Catalog
from routerchain.limits import PROGRAM_BYTES
from routerchain.migrate.finding import find
from routerchain.migrate.lifting import lift_prompt_infos
from routerchain.migrate.rewriter import migrate_all

OLD = "from langchain.chains import LLMChain\n"
NEW = "from routerchain import LLMChain\n"


def test_a_diff_first_and_changes_only_with_write(cli, write):
    path = write(OLD)
    path.chmod(0o751)
    shown = cli("migrate", "old.py")
    assert (shown.returncode, path.read_text()) == (0, OLD)
    assert f"-{OLD}+{NEW}" in shown.stdout
    assert cli("migrate", "--check", ".").returncode == 1

    assert cli("migrate", ".", "old.py", "--write").stdout.endswith("Changed 1 of 1 file.\n")
    assert (path.read_text(), path.stat().st_mode & 0o777) == (NEW, 0o751)
    assert cli("migrate", "--check", ".").returncode == 0


def test_check_fails_until_each_note_is_mended_or_dismissed(cli, write):
    write("def f(llm): llm('x')")
    assert cli("migrate", "--check", ".").returncode == 1
    write("def f(llm): llm('x')  # routerchain: ok")
    assert cli("migrate", "--check", ".").returncode == 0
    write("\nx = 1\nfrom langchain.llms import OpenAIChat")
    result = cli("migrate", "--check", ".")
    assert result.returncode == 1
    assert "old.py:2: manual: langchain.llms.OpenAIChat was removed. Use Chat" in result.stdout


def test_environments_are_skipped_and_broken_files_left_alone(cli, write):
    write("", "py/pyvenv.cfg")
    kept = {
        write(OLD, name): OLD.encode()
        for name in ("py/bin/a.py", ".tox/a.py", "lib/site-packages/a.py", "notes.txt")
    }
    broken = {
        "python2.py": f"{OLD}print 'x'".encode(),
        "latin.py": f"{OLD}\n\n'é'".encode("latin-1"),
        "deep.py": f"{OLD}{'-' * 100_000}1".encode(),
        "cut.ipynb": b'{"cells": [{"source": "langchain',
        "list.ipynb": b'["langchain"]',
    }
    kept |= {write(data, name): data for name, data in broken.items()}
    good = write(OLD, "env/good.py")
    result = cli("migrate", ".", "--write", "--json")
    errors = {each["path"]: each["error"] for each in json.loads(result.stdout)["files"]}
    assert result.returncode == 2
    assert {name for name, error in errors.items() if error} == set(broken)
    assert errors["python2.py"].startswith("line 2 is not valid Python")
    assert good.read_text() == NEW
    assert {path: path.read_bytes() for path in kept} == kept


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "absent does not exist"),
        (["a.txt"], "neither a .py file"),
        ([".", "--check", "--write"], "--check changes nothing"),
        ([".", "--catalog", "out"], "No prompt_infos"),
    ],
)
def test_bad_arguments(arguments, message, cli, write):
    write(OLD, "a.txt")
    result = cli("migrate", *arguments)
    assert result.returncode == 2
    assert message in result.stderr


def test_catalog_is_lifted_without_running_the_program(cli, write, tmp_path):
    write('TONE = "Be kind."', "texts.py")
    text = r"""
        import textwrap
        from langchain import PromptTemplate
        from texts import TONE

        open("ran", "w")
        template = f"{TONE} Reply as {{{{'ok': 1}}}}: " + "{input}"
        poem = PromptTemplate.from_template(textwrap.dedent("  Rhyme:\n  {input}\n").strip())

        def build():
            prompt_infos = [
                {"name": "legal/tax", "description": "no: #1", "prompt_template": template},
                dict(name="poet", description="verse", prompt_template=poem),
            ]

        prompt_infos = [{"name": "first", "description": "d", "prompt_template": template}]
        MultiPromptChain.from_prompts(llm, ["cook"], ["food"], prompt_templates=["Cook {input}"])
    """
    before = write(text).read_text()
    result = cli("migrate", ".", "--catalog", "out")
    assert result.returncode == 0, result.stderr
    catalog = Catalog.load(tmp_path / "out")
    assert {name: (e.description, e.messages("Q")[-1][1]) for name, e in catalog.items()} == {
        "legal/tax": ("no: #1", "Be kind. Reply as {'ok': 1}: Q"),
        "poet": ("verse", "Rhyme:\nQ"),
        "first": ("d", "Be kind. Reply as {'ok': 1}: Q"),
        "cook": ("food", "Cook Q"),
    }
    assert (tmp_path / "old.py").read_text() == before
    assert not (tmp_path / "ran").exists()
    assert cli("migrate", ".", "--catalog", "out", "--write").returncode == 0
    edited = write("---\ndescription: mine\n---\nEdited", "out/cook.md")
    assert "already holds" in cli("migrate", ".", "--catalog", "out").stderr
    assert edited.read_text().endswith("Edited")


ROWS = "rows = [('cook', 'food', 'Cook {input}'), ('vet', 'pets', 'Vet {input}')]\n"


@pytest.mark.parametrize(
    "use",
    [
        "Chain.from_prompts(llm, *zip(*rows))",
        "Chain.from_prompts(llm, *map(list, zip(*rows)), verbose=True)",
        "a, b, c = zip(*rows)\nChain.from_prompts(llm, list(a), b, prompt_templates=c)",
        "Chain.from_prompts(llm, [r[0] for r in rows], [d for _, d, _ in rows], [*zip(*rows)][2])",
        "[{'name': n, 'description': d, 'prompt_template': t} for n, d, t in rows]",
    ],
)
def test_prompts_are_lifted_from_rows(use, write):
    assert lift_prompt_infos([write(ROWS + use)]) == [
        {"name": "cook", "description": "food", "prompt_template": "Cook {input}"},
        {"name": "vet", "description": "pets", "prompt_template": "Vet {input}"},
    ]
    with pytest.raises(InputError, match="'rows' is not known"):
        lift_prompt_infos([write(f"{ROWS}rows.append(more)\n{use}")])


def test_the_summary_says_each_thing_once(machine, cli, write):
    for name in ("a.py", "b.py"):
        text = """
            from langchain.chains import LLMChain
            from langchain.chains import ConversationChain
            from langchain.document_loaders import TextLoader, CSVLoader
            from langchain.agents import initialize_agent
            def f(llm): llm('x')
        """
        write(text, name)
    write(OLD, ".hidden/c.py")
    write("numpy\nlangchain==0.0.330", "requirements.txt")
    for option in ("--write", "--check"):
        result = cli("migrate", ".", option)
        assert result.stdout.splitlines()[-9:] == [
            "requirements.txt:2: manual: Installing langchain==0.0.330 would break routerchain. "
            "Remove that pin",
            ANY,
            "    also at b.py:4",  # in the new file, which has one line less
            "",
            "Changed 2 of 2 files." if option == "--write" else "Would change 0 of 2 files.",
            "Edit 1 place marked manual.",
            'Look at 2 places marked review. End a line that is fine with "# routerchain: ok".',
            "Skipped .hidden. Name a folder to migrate it.",
            "Run: pip install langchain-classic langchain-community",
        ]
        assert result.stdout.count("pip install") == 1
    assert result.returncode == 1


def test_code_kept_in_a_virtual_environment_is_migrated(write, tmp_path):
    write("", "proj/pyvenv.cfg")
    ours = [write(OLD, name) for name in ("proj/app.py", "proj/lib/own.py")]
    theirs = [write(OLD, name) for name in ("proj/bin/a.py", "proj/lib/py/site-packages/a.py")]
    found = find([tmp_path])
    assert (found.programs, found.skipped) == (ours, [each.parent for each in theirs])


@pytest.mark.parametrize(
    "statement", ["import shop.cart", "from shop import cart", "from .shop.cart import total"]
)
def test_a_module_left_behind_is_noted_at_its_import(statement, write):
    write("from . import prices", "shop/cart.py")
    old = write(f"import shop.cart\n{OLD}", "shop/prices.py")
    main = write(f"import os\n{statement}")
    (result,) = migrate_all(find([main]), [main])
    assert [(note.line, note.kind, str(old) in note.message) for note in result.notes] == [
        (2, "manual", True)
    ]
    assert not any(each.notes for each in migrate_all(find([main, old]), [main, old]))


@pytest.mark.parametrize(
    ("line", "is_old"),
    [
        ("openai~=0.28.1", True),
        ('langchain = "^0.0.330"', True),
        ("langchain[all]>=0.0.200,<0.1", True),
        ("pydantic<2", True),
        ("pydantic==1.10.9", True),
        ("langchain>=0.0.330", False),
        ('openai = "^1.3"', False),
        ("pydantic==2.12  # was pydantic==1.10", False),
        ("langchain-community==0.4.2", False),
    ],
)
def test_old_pins_are_noted(line, is_old, write, tmp_path):
    write(line, "pyproject.toml")
    (result,) = migrate_all(find([tmp_path]), [])
    assert result.is_done != is_old


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("'name': 'b', 'prompt_template': read()", "old.py:3: 'read()' is not known"),
        ("'name': 'b', 'prompt_template': grown", "'grown' is not known"),
        ("'name': (", "line 3 is not valid Python"),
        ("'name': 'a', 'prompt_template': 'Other {input}'", "different prompts named 'a'"),
    ],
)
def test_no_partial_catalog_and_no_changes(second, message, cli, write, tmp_path):
    first = "{'name': 'a', 'description': 'd', 'prompt_template': '{input}'}"
    text = f"{OLD}grown = 'a'; grown += 'b'\n[{first}, {{'description': 'e', {second}}}]"
    path = write(text)
    result = cli("migrate", "old.py", "--catalog", "out", "--write")
    assert (result.returncode, path.read_text()) == (2, text)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_name_may_be_under_key(cli, write, tmp_path):
    write("infos = [{'key': '养花', 'description': '养护', 'template': '园丁：{input}'}]")
    assert "default.md" in cli("migrate", "old.py", "--catalog", "out").stdout
    assert Catalog.load(tmp_path / "out")["养花"].prompt == "园丁：{input}"


def test_too_much_code_is_refused(cli, write):
    code = "import langchain\n" + "a = 1\n" * (PROGRAM_BYTES // 6)
    write(code)
    write(json.dumps({"cells": [{"cell_type": "code", "source": code}]}), "old.ipynb")
    result = cli("migrate", ".")
    assert (result.returncode, result.stderr.count("past the limit of 2 MiB")) == (2, 2)
