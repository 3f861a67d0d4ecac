import copy
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from routerchain.catalog import Catalog, CatalogError
from routerchain.limits import EXPERTS, FILE_BYTES, FILE_VALUES

FORMAT_1 = Path(__file__).parent / "format_1"
BILLING = "---\ndescription: Invoices\n---\nYou handle invoices.\n"


def expert_with(header, body="Help."):
    return {"billing.md": f"---\n{header}\n---\n{body}\n"}


@pytest.mark.parametrize("path", [FORMAT_1, FORMAT_1 / "one-file.json"])
def test_format_1_still_loads(path):
    catalog = Catalog.load(path)
    billing = catalog["billing/refunds"]
    assert list(catalog) == ["billing/refunds", "hours"]
    assert (catalog.model, catalog.threshold) == ("openai:gpt-4o-mini", 0.4)
    assert (billing.model, billing.temperature) == ("ollama:llama3.2:3b", 0.2)
    assert billing.description == "Billing: invoices and refunds"
    assert billing.examples == ("order #123 was charged twice", "no")
    assert billing.tests == ("Where is my invoice?",)
    assert billing.documents == ((FORMAT_1 / "notes/refunds.txt").resolve(),)
    assert billing.messages("Why?", values={"today": "Monday"}) == [
        ("user", 'Today is Monday at Example Shop. Reply as {"path": "/users/{id}"}.\nWhy?\n')
    ]
    assert catalog["hours"].reply() == "Example Shop opens at 9."
    assert (catalog.default.examples, catalog.default.prompt) == (("hello",), "Be brief.")


@pytest.mark.parametrize(
    "text",
    [
        "order #123 is late",
        "#123 is late",
        "no",
        "007",
        "1.10",
        "12:30",
        "2024-01-02",
        "Error: declined",
        "it says:",
        "[URGENT] help",
        "{name} is blank",
        '"affect" or "effect"',
        '"Deluxe" #2 broke',
        "'tis broken",
        "@support hello",
        "*really* bad",
        "&more",
        "!important",
        "% off?",
        "> 5 items",
        "`ls` fails",
        r"C:\new\files",
        "订单：太慢了 🙁",
    ],
)
def test_text_arrives_as_typed(folder, text):
    path = folder(
        {
            **expert_with(f"description: {text}\nexamples:\n  - {text}\ntests:\n- {text}"),
            "catalog.yaml": f"variables:\n  motto: {text}\n",
            "list.yaml": f"- name: {text}\n  examples:\n  - {text}\n",
        }
    )
    catalog = Catalog.load(path)
    billing = catalog["billing"]
    assert (billing.description, billing.examples, billing.tests) == (text, (text,), (text,))
    assert catalog.variables["motto"] == text
    assert Catalog.load(path / "list.yaml")[text].examples == (text,)


def test_ordinary_yaml_keeps_its_meaning(folder):
    header = """\
description:
  Invoices: and
  refunds
"examples": &shared #learned from
  - "quoted # text"  # why
  # - left out
  - null
  -
  - |
    a: block
    - of # lines
  - carried over
    two lines  # why
tests: *shared
temperature: 0 # exact"""
    billing = Catalog.load(folder(expert_with(header)))["billing"]
    assert billing.description == "Invoices: and refunds"
    assert billing.examples == (
        "quoted # text",
        "null",
        "a: block\n- of # lines\n",
        "carried over two lines",
    )
    assert billing.lines.examples == (6, 8, 10, 13)
    assert (billing.tests, billing.temperature) == (billing.examples, 0)


@pytest.mark.parametrize(
    ("header", "line", "says"),
    [
        ("examples:\n  - the # of items", 3, "two spaces before"),
        ("examples:\n  - one\n    - two", 4, "Line it up"),
        ("description: a\n  examples:", 3, "Line it up"),
        ("examples:\n  -one\n  -two", 3, "with '- '"),
        ("examples:\n  * one\n  * two", 3, "with '- '"),
        ("examples:\n  one\n  two", 3, "with '- '"),
        ("examples:\n\t- one", 3, "not tabs"),
        ("examples:\n  -\xa0one", 3, "no-break spaces"),
        ("description: # of items", 2, "two spaces before"),
        ("examples: [one,\n  order #1\n ]", 3, "in quotes"),
        ("examples: [Error: declined]", 2, "in quotes"),
        ("examples:\n  - input: a\n    output: b", 3, "one piece of text"),
        ('examples:\n  - "\\frac{1}{2}"', 3, "single quotes"),
        ("description：发票\nexamples: [a]", 2, "ordinary colon"),
        ("description:invoices", 2, "ordinary colon"),
        ("description: a\ndescription: b", 3, "appears twice"),
        ("descripton: a", 2, "Did you mean 'description'?"),
        ("Examples: [a]", 2, "Did you mean 'examples'?"),
        ("description: a\nprompt: b", 3, "below the second '---'"),
        ("description: a\ntemperature: 0,5", 3, "number from 0 to 2"),
        ("description: a\ntemperature: nan", 3, "number from 0 to 2"),
        ("description: a\nresponse: Sorry, {input}", 3, "can't use {input}"),
        ("description: a\ndocuments: faq.txt", 3, "no file 'faq.txt'"),
        ("model: openai:gpt-4o", 2, "no router can choose it"),
        ("description: a\nmodel: !!python/object/apply:os.getcwd []", 3, "plain data"),
    ],
)
def test_an_unclear_file_is_refused_with_its_line_and_fix(problems, header, line, says):
    [problem] = problems(expert_with(header))
    assert problem.startswith(f"billing.md:{line}: ")
    assert says in problem


def test_all_problems_come_at_once_with_whatever_did_load(folder):
    path = folder(
        {
            "catalog.yaml": "treshold: 0.5\nvariables:\n  company: Example\n",
            "a.md": "---\ndescription: a\ntest: [x]\n---\n\nHello,\nfrom {compnay}.",
            "b.md": "---\nname: A\ndescription: b\n---\n",
            "c.md": "No front matter",
            "d.md": "---\ndescription: never closed",
            "e.md": "---\ndescription: café\n---\n".encode("latin-1"),
            "f.md.txt": BILLING,
            "good.md": BILLING,
        }
    )
    catalog, problems = Catalog.inspect(path)
    assert [(each.file.name, each.line) for each in problems] == [
        ("a.md", 3),
        ("a.md", 7),
        ("b.md", 2),
        ("c.md", 1),
        ("catalog.yaml", 1),
        ("d.md", 1),
        ("e.md", None),
        ("f.md.txt", None),
    ]
    assert "Did you mean {company}?" in problems[1].fix
    assert problems[6].fix == "Save it again as UTF-8."
    assert catalog["good"].description == "Invoices"


@pytest.mark.parametrize("typed", ["{Input}", "{inptu}", "{histroy}", "{ input }", "{contex}"])
def test_a_misspelt_variable_is_a_problem(problems, typed):
    [problem] = problems(expert_with("description: a", typed))
    assert f"unknown variable {typed}" in problem


def test_other_variables_are_the_callers(folder):
    files = expert_with("description: a", "{today} {content} {input2} {inputs} {company}")
    path = folder({**files, "catalog.yaml": "inputs: [inputs]"})
    assert Catalog.load(path)["billing"].inputs == {
        "today",
        "content",
        "input2",
        "inputs",
        "company",
    }
    given = Catalog.load(Catalog.load(path), variables={"company": "Example"})
    assert "company" not in given["billing"].inputs


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ("format: 2", "Upgrade"),
        ("threshold: 80%", "from 0 to 1"),
        ("variables:\n  input: x", "built in"),
        ("variables:\n  company name: x", "letters, digits"),
        ("variables:\n  a:", "no value"),
        ("variables:\n  a: x\n  b: I am {a}", "can't use another"),
        ("base_url: http://127.0.0.1:1", "Unknown key 'base_url'"),
    ],
)
def test_bad_settings(problems, settings, says):
    [problem] = problems({"catalog.yaml": settings, "billing.md": BILLING})
    assert says in problem


@pytest.mark.parametrize(
    "model",
    [
        "gpt-4o",
        "local",
        "huggingface:some/model",
        "litellm:other/model",
        "openai:http://127.0.0.1:1/v1",
        "google_genai:a/../b",
        "openai:gpt?key=1",
        "{name: gpt-4o, base_url: x}",
    ],
)
def test_a_model_is_only_a_hosted_provider_and_a_name(problems, model):
    [problem] = problems(expert_with(f"description: a\nmodel: {model}"))
    assert problem.startswith("billing.md:3: ")


def test_nothing_outside_the_folder_is_read(folder, tmp_path):
    outside = folder({"secret.md": "---\ndescription: SECRET\n---\n", "a.yaml": ""}, "outside")
    documents = ["../outside/secret.md", outside / "secret.md", "link.txt", "up", ".env", "env.txt"]
    listed = "".join(f"\n  - {name}" for name in documents)
    path = folder({**expert_with(f"description: a\ndocuments:{listed}"), ".env": "KEY=SECRET"})
    (path / "link.txt").symlink_to(outside / "secret.md")
    (path / "linked.md").symlink_to(outside / "secret.md")
    (path / "catalog.yaml").symlink_to(outside / "a.yaml")
    (path / "up").symlink_to(outside)
    (path / "env.txt").symlink_to(path / ".env")
    (path / "loop.md").symlink_to(path / "loop.md")

    catalog, problems = Catalog.inspect(path)
    assert list(catalog) == ["billing"]
    assert catalog["billing"].documents == ()
    assert len(problems) == len(documents) + 3
    assert "SECRET" not in str(problems)


def test_a_readme_and_documents_are_not_experts(folder):
    path = folder(
        {
            **expert_with("description: a\ndocuments: [faq.md, terms.md, notes]"),
            "README.md": "# Ours",
            "README.zh-CN.md": "# 说明",
            "LICENSE.md": "MIT",
            "faq.md": "# FAQ",
            "terms.md": "---\ntitle: Terms\n---\n",
            "notes/a/b.txt": "b",
            "notes/logo.png": "",
            "._billing.md": b"\xff",
            "default.md": "Be brief.",
        }
    )
    catalog = Catalog.load(path)
    assert list(catalog) == ["billing"]
    assert [file.name for file in catalog["billing"].documents] == ["faq.md", "terms.md", "b.txt"]
    assert catalog.default.prompt == "Be brief."


def test_a_file_saved_on_windows_is_the_same_catalog(folder):
    text = "---\ndescription: Café\nexamples:\n  - a #1\n---\nOne\nTwo\n"
    windows = "\ufeff\r\n" + text.replace("\n", " \r\n", 5).replace("e\nT", "e\r\nT")
    assert Catalog.load(folder({"é.md": text})) == Catalog.load(
        folder({"e\u0301.MD": windows}, "w")
    )


def test_limits(problems):
    aliases = "".join(f"a{i}: &a{i} [{f'*a{i - 1},' * 9}]\n" for i in range(1, 12))
    files = {
        "aliases.yaml": f"a0: &a0 [x]\n{aliases}",
        "deep.yaml": "[" * 100_000,
        "deep.json": "[" * 100_000,
        "many.json": json.dumps([{}] * (EXPERTS + 2)),
        "wide.json": "[" + "1," * (FILE_VALUES + 1) + "1]",
        "wide.yaml": "[" + "1," * (FILE_VALUES + 1) + "1]",
        "long.yaml": "- a\n" * (FILE_VALUES + 1),
        "large.json": b" " * (FILE_BYTES + 1),
    }
    for name, content in files.items():
        [problem] = problems({name: content}, name)
        assert "limit of" in problem


@pytest.mark.parametrize(
    ("infos", "says"),
    [
        ([], "no experts"),
        ([{"name": "a", "description": "x"}, {"name": "a ", "description": "y"}], "Duplicate name"),
        ([{"name": "a", "description": "x", "score_threshold": 1}], "info 1: Unknown key"),
        ([{"name": "a", "description": "x", "template": "y"}], "mean 'prompt_template'?"),
        ([{"description": "x"}], "no usable name"),
        ([{"name": "a", "description": "x", "prompt_template": "{n:.2f}"}], "format it first"),
        ([{"name": "a", "prompt_template": object()}], "give its .template"),
        ({"name": "a"}, "Expected a list"),
    ],
)
def test_bad_prompt_infos(infos, says):
    with pytest.raises(CatalogError, match=says):
        Catalog.from_prompt_infos(infos)


def test_json_problems_have_lines(problems):
    assert (
        problems({"a.json": '[\n{"name": "a",\n"exampels": []}]'}, "a.json")[0][:9] == "a.json:3:"
    )
    assert problems({"b.json": '[\n{"name": "a"\n"b": []}]'}, "b.json")[0][:9] == "b.json:3:"


def test_a_missing_catalog_names_the_bundled_ones():
    with pytest.raises(CatalogError, match="Did you mean 'support'"):
        Catalog.load("suport")


def test_only_a_folder_of_experts_hides_a_bundled_catalog(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder({"__init__.py": "", "README.md": ""}, "experts")
    folder({"billing.md": BILLING}, "support")
    assert "poet" in Catalog.load("experts")
    assert list(Catalog.load("support")) == ["billing"]


def test_a_catalog_is_immutable_and_can_be_copied():
    catalog = Catalog.load("support")
    with pytest.raises(TypeError):
        catalog.variables["company"] = "x"
    with pytest.raises(AttributeError):
        catalog["billing"].prompt = "x"
    catalog.settings.variables.clear()
    assert pickle.loads(pickle.dumps(catalog)) == copy.deepcopy(catalog) == Catalog.load("support")
    _, problems = Catalog.inspect(__file__)
    assert pickle.loads(pickle.dumps(CatalogError(problems))).problems == tuple(problems)


def test_loading_imports_nothing_heavy():
    code = (
        "import sys; from routerchain.catalog import Catalog; Catalog.load('experts');"
        "print({'numpy', 'pydantic', 'langchain_core', 'openpyxl'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_an_unreadable_file_is_named_once(folder, monkeypatch):
    monkeypatch.chdir(folder({"a.md": "café".encode("cp1252")}).parent)
    [problem] = Catalog.inspect("catalog")[1]
    assert str(problem) == "catalog/a.md: This file is not UTF-8 text. Save it again as UTF-8."


def test_an_expert_saved_as_txt_is_not_passed_over(problems):
    expert = "---\ndescription: x\n---\nHelp."
    files = {"a.md": "---\ndescription: a\ndocuments: faq.txt\n---", "notes.txt": "tests: none"}
    assert problems({**files, "faq.txt": expert, "garden.txt": expert}) == [
        "garden.txt: This is an expert in all but its name. Rename it garden.md."
    ]


@pytest.mark.parametrize(("colon", "fix"), [(":\xa0", "no-break spaces"), ("：", "ordinary colon")])
def test_a_mistyped_key_after_a_dash(problems, colon, fix):
    [problem] = problems({"a.yaml": f"- name{colon}a\n  description: b\n"}, "a.yaml")
    assert problem.startswith("a.yaml:1:")
    assert fix in problem
