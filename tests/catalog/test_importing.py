import json

import pytest
import yaml
from langchain_core.load import dumps
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder, PromptTemplate

from routerchain.catalog import Catalog, CatalogError
from routerchain.catalog.exporting import export_catalog
from routerchain.catalog.importing import import_catalog
from routerchain.core.errors import InputError

INFOS = [
    {
        "name": "api",
        "description": "/users/{id}",
        "prompt_template": '\n{{"a": "{{id}}"}}\n{input} ',
    },
    {"name": "法律", "description": "no", "examples": ["007"], "prompt_template": "One\nTwo\n"},
]


@pytest.fixture
def imported(folder, tmp_path):
    """Import a folder of these files. Returns the catalog as read back, and the notes."""

    def run(files):
        result = import_catalog(folder(files, "source"), tmp_path / "new")
        return result.catalog, "\n".join(result.notes)

    return run


@pytest.mark.parametrize(("suffix", "read"), [("json", json.loads), ("yaml", yaml.safe_load)])
def test_prompt_infos_go_both_ways_losing_nothing(cli, tmp_path, suffix, read):
    (tmp_path / f"in.{suffix}").write_text((json.dumps if suffix == "json" else yaml.dump)(INFOS))
    report = json.loads(cli("import", f"in.{suffix}", "bot", "--json").stdout)
    assert (report["experts"], report["notes"]) == (["api", "法律"], [])
    assert cli("export", f"out.{suffix}", "-c", "bot").returncode == 0
    assert read((tmp_path / f"out.{suffix}").read_text(encoding="utf-8")) == INFOS
    assert read(cli("export", "-c", "bot", *["--json"][: suffix == "json"]).stdout) == INFOS


def test_an_export_keeps_settings_and_never_overwrites_unasked(tmp_path):
    export_catalog("support", tmp_path / "a.yaml")
    with pytest.raises(InputError, match="exists"):
        export_catalog("tutor", tmp_path / "a.yaml")
    assert import_catalog(tmp_path / "a.yaml", tmp_path / "b").catalog == Catalog.load("support")


def test_a_plain_export_suits_langchain():
    exported = export_catalog("support", plain=True)
    templates = [PromptTemplate.from_template(info["prompt_template"]) for info in exported.data]
    assert all(template.input_variables == ["input"] for template in templates)
    assert "Example Shop" in templates[0].format(input="")
    assert exported.notes == ("Not carried over: answers, examples, response, tests, the default.",)


def test_own_keys_are_named_and_a_misspelt_one_stops_the_import(imported, folder, tmp_path):
    catalog, notes = imported({"a.yaml": "- {name: a, description: b, template: c, owner: x}"})
    assert catalog["a"].prompt == "c" and "not carried over: owner" in notes
    with pytest.raises(CatalogError, match="Did you mean 'examples'"):
        import_catalog(folder({"a.yaml": "- {name: a, exampels: [b]}"}), tmp_path / "other")
    assert not (tmp_path / "other").exists()


def test_text_prompts_and_a_table_merge_by_name(imported):
    catalog, notes = imported(
        {
            "billing.txt": "Help with bills.\r\n{question}\r\n",
            "lost_parcels.txt": "Find it, {agent}.",
            "examples.csv": "Intent;Utterance;Owner\nbilling;no;x\nBilling.;order #1;x\n;hello;x",
            "README.md": "Ours",
            "logo.png": "",
        }
    )
    assert list(catalog) == ["billing", "lost_parcels"]
    assert catalog["billing"].prompt == "Help with bills.\n{input}"
    assert catalog["billing"].examples == ("no", "order #1")
    assert catalog["lost_parcels"].description == "lost parcels"
    assert (catalog.default.examples, catalog.settings.inputs) == (("hello",), ("agent",))
    for named in ("logo.png", "Owner", "{question} became", "{agent}", "line 4", "no description"):
        assert named in notes


def test_a_table_of_experts(imported):
    catalog, _ = imported({"a.csv": "name,description,prompt_template\na,Bills,Help: {input}"})
    assert (catalog["a"].description, catalog["a"].prompt) == ("Bills", "Help: {input}")


ROUTE = {"name": "chat", "utterances": ["how's it going?", "no"], "description": None}
OLD_ROUTE = {**ROUTE, "llm": None, "score_threshold": 0.8, "function_schemas": [{"name": "f"}]}
INDEXED = {"router_type": "indexed", "encoder": {"type": "openai"}, "routes": [ROUTE]}


@pytest.mark.parametrize("write", [json.dumps, yaml.safe_dump])
@pytest.mark.parametrize(
    ("saved", "left_out"),
    [
        ({"encoder_type": "x", "routes": [OLD_ROUTE]}, ["encoder_type", "score_t", "function_s"]),
        (INDEXED, ["encoder"]),
        ({"router_type": "merge", "weights": [1, 2], "routers": [INDEXED, INDEXED]}, ["weights"]),
        ([{**ROUTE, "metadata": {"team": "x"}}], ["metadata.team"]),
    ],
)
def test_semantic_router_files(imported, saved, left_out, write):
    catalog, notes = imported({"a.json" if write is json.dumps else "a.yaml": write(saved)})
    assert catalog["chat"].examples == ("how's it going?", "no")
    assert all(key in notes for key in left_out) and "llm" not in notes.split(": ", 1)[1]


def test_langchains_saved_prompts(imported):
    chat = ChatPromptTemplate(
        [("system", "You are {tone}."), MessagesPlaceholder("turns"), ("human", "{q}")]
    )
    catalog, notes = imported(
        {
            "chat.json": dumps(chat.partial(tone="kind")),
            "joke.yaml": "_type: prompt\ntemplate_path: joke-text.txt\noutput_parser: {_type: x}",
            "joke-text.txt": "A {{JSON}} joke about {topic}",
            "jinja.json": dumps(
                PromptTemplate.from_template("{a} {{q}}", template_format="mustache")
            ),
            "opposite.yaml": "_type: few_shot\nprefix: Opposites\nsuffix: '{word}:'\n"
            "example_prompt: {template: '{a}: {b}'}\nexamples: a.json",
            "a.json": '[{"a": "yes", "b": "no"}, {"a": "{x}", "b": "y"}]',
        }
    )
    assert {name: expert.messages("Q") for name, expert in catalog.items()} == {
        "chat": [("system", "You are kind."), ("user", "Q")],
        "jinja": [("user", "{a} Q")],
        "joke": [("user", "A {JSON} joke about Q")],
        "opposite": [("user", "Opposites\n\nyes: no\n\n{x}: y\n\nQ:")],
    }
    assert "output_parser" in notes and "'turns'" in notes


def test_a_saved_prompt_reads_nothing_outside_its_folder(imported, folder):
    folder({"secret.txt": "secret"}, "outside")
    with pytest.raises(CatalogError, match="leads outside"):
        imported({"a.json": '{"_type": "prompt", "template_path": "../outside/secret.txt"}'})


def test_dotprompt(imported):
    text = """\
---
model: googleai/gemini-2.5-flash
config: {temperature: 0.3, topK: 20}
input:
  default: {language: French}
tools: [clock]
---
{{role "system"}}{{! for authors }}
Reply in {{ language }} as {"a": 1}.{{#if formal}} Be formal.{{/if}}
{{history}}
{{role "user"}}
{{text}}
"""
    catalog, notes = imported({"translate.prompt": text})
    expert = catalog["translate"]
    assert (expert.model, expert.temperature) == ("google_genai:gemini-2.5-flash", 0.3)
    assert expert.messages("Q") == [
        ("system", 'Reply in French as {"a": 1}.{{#if formal}} Be formal.{{/if}}'),
        ("user", "Q"),
    ]
    assert all(named in notes for named in ("config.topK", "tools", "{{#if formal}}"))


@pytest.mark.parametrize(
    "settings",
    [
        "model:\n  configuration: {type: openai, name: gpt-4o, api_key: sk-secret}\n"
        "  parameters: {temperature: 0}\ninputs:\n  shop: {type: string, default: Example}",
        "model:\n  id: gpt-4o\n  provider: openai\n  connection: {apiKey: sk-secret}\n"
        "  options: {temperature: 0}\n"
        "inputSchema:\n  properties:\n    - {name: shop, kind: string, default: Example}",
    ],
)
def test_prompty(imported, tmp_path, settings):
    body = "system:\nYou work at {{shop}}.\n\nuser:\nAnswer: {{question}}\n"
    catalog, notes = imported(
        {"a.prompty": f"---\nname: Desk\ndescription: Orders\n{settings}\n---\n{body}"}
    )
    desk = catalog["Desk"]
    assert (desk.description, desk.model, desk.temperature) == ("Orders", "openai:gpt-4o", 0)
    assert desk.messages("Q") == [("user", "You work at Example.\n\nAnswer: Q")]
    assert "joined into one" in notes and "not carried over: model.con" in notes
    assert "sk-secret" not in notes + desk.path.read_text()


def test_adding_to_a_catalog_keeps_what_is_there(cli, folder):
    billing = "---\n# ours\ndescription: Bills\nexamples:\n  - one\n---\nHelp.\n"
    path = folder({"billing.md": billing})
    rows = "input,destination,description\none,billing,\ntwo,Billing,Other\nthree,new,\nhi,default,"
    source = folder({"a.csv": rows}, "source") / "a.csv"
    assert cli("import", source, path).returncode == 2

    assert "not its description" in cli("import", source, path, "--add").stdout
    assert (path / "billing.md").read_text() == billing.replace("one\n", "one\n  - two\n")
    catalog = Catalog.load(path)
    assert (catalog["new"].examples, catalog.default.examples) == (("three",), ("hi",))


def test_a_name_on_only_the_first_of_its_rows_is_refused(folder):
    table = "intent,question\nbilling,a\n,b\nshipping,c\n,d\n"
    with pytest.raises(CatalogError, match=":3: This empty destination could mean"):
        import_catalog(folder({"a.csv": table}) / "a.csv")
    catalog = import_catalog(folder({"a.csv": table + "billing,e\n"}) / "a.csv").catalog
    assert catalog.default.examples == ("b", "d")
