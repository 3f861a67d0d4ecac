"""Whole folders of prompts, agents' files, tables and chatbots' intents."""

import json

import pytest

from routerchain.catalog import CatalogError
from routerchain.catalog.checks import check_files
from routerchain.catalog.importing import import_catalog
from routerchain.classifier import Classifier
from routerchain.core.errors import InputError

BRACES = 'Keep {name}, {input}, {{ user.id }}, {{x}}, ${HOME} and {"a": {"b": 1}}.'


@pytest.fixture
def imported(folder, tmp_path):
    """Import a folder of these files, which must give a catalog that passes `check`."""

    def run(files, add=False):
        result = import_catalog(folder(files, "source"), tmp_path / "new", add=add)
        catalog, problems = check_files(tmp_path / "new")
        assert [str(problem) for problem in problems if not problem.warning] == []
        return catalog, "\n".join(result.notes)

    return run


def said(catalog):
    return {name: expert.messages("Q")[0][1] for name, expert in catalog.items()}


def test_fabric_patterns_are_named_by_their_folders_and_route(imported):
    meals = "# PURPOSE\n\nYou plan a week of dinners, with recipes and a shopping list.\n\n{title}"
    catalog, notes = imported(
        {
            "patterns/meals/system.md": meals,
            "patterns/meals/user.md": "",
            "patterns/meals/README.md": "About",
            "patterns/book_trips/system.md": "Find flights and hotels.",
            "patterns/book_trips/user.md": "TRIP:\n{{input}}",
            "patterns/empty/system.md": "",
            "patterns/loader.py": "",
            "package.json": '{"name": "patterns"}',
            "tsconfig.json": "{ // no JSON\n}",
            "LICENSE.txt": "MIT",
        }
    )
    assert said(catalog) == {"meals": meals, "book_trips": "Find flights and hotels.\n\nTRIP:\nQ"}
    assert catalog["meals"].description.startswith("meals: You plan a week of dinners")
    for name in ("loader.py", "package.json", "tsconfig.json", "LICENSE.txt", "empty"):
        assert name in notes
    classifier = Classifier.from_catalog(catalog)
    assert classifier.decide("Plan my dinners for this week").destination == "meals"


def test_files_of_one_name_get_as_much_of_their_paths_as_tells_them_apart(imported):
    saved = json.dumps({"input_variables": ["text"], "template": "Sum up {text}"})
    catalog, notes = imported(
        {
            "qa/stuff/basic.yaml": "template: 'Answer {question}'",
            "summarize/stuff/prompt.json": saved,
            "summarize/refine/prompt.json": saved,
            "chains/math/chain.json": '{"_type": "llm_math_chain"}',
            "a/intro.md": "Same.",
            "b/intro.md": "Same.",
            "b/only.txt": "Only.",
        }
    )
    assert set(catalog) == {"qa-stuff", "summarize-stuff", "refine", "a-intro", "b-intro", "only"}
    assert "chains/math/chain.json" in notes


@pytest.mark.parametrize(
    ("file", "header"),
    [
        (".claude/agents/x.md", "name: review\ntools: Read, Grep\nmodel: sonnet\nhandoff: tester"),
        ("x.md", "name: review\ntools: [Read, Grep]"),
        ("x.md", "name: review\ntools: [read]\noutput: markdown\nkeywords: [the]"),
        (".github/agents/review.agent.md", "model: [GPT-5 (copilot)]\nhandoffs: [{agent: b}]"),
        ("review.chatmode.md", "tools: ['codebase', 'search/files']\nmodel: GPT-4.1"),
        ("review.prompt.md", "mode: agent"),
        ("review.instructions.md", "applyTo: '**/*.py'"),
        ("skills/review/SKILL.md", "allowed-tools: Bash(git:*)"),
    ],
)
def test_another_tools_keys_are_listed_and_its_braces_stay_text(imported, file, header):
    catalog, notes = imported({file: f"---\ndescription: Reviews code\n{header}\n---\n{BRACES}\n"})
    expert = catalog["review"]
    assert expert.messages("Q") == [("system", BRACES), ("user", "Q")]
    assert expert.description == "Reviews code"
    assert not any((expert.tools, expert.model, expert.output, expert.handoff, expert.keywords))
    keys = {line.partition(":")[0] for line in header.split("\n")} - {"name"}
    assert all(key in notes for key in keys)


@pytest.mark.parametrize("gap", [" ", "\\n", "\n"])
def test_claudes_dialogues_become_examples_though_the_header_is_no_yaml(imported, gap):
    dialogues = gap.join(
        f"<example>Context: A bug.{gap}user: '{question}'{gap}assistant: 'On it'</example>"
        for question in ("Why won't #4 build?", "Fix this")
    )
    header = f"name: fixer\ndescription: Finds bugs. Examples: {dialogues}\ncolor: red"
    catalog, notes = imported({"a.md": f"---\n{header}\n---\nYou fix."})
    assert catalog["fixer"].description == "Finds bugs."
    assert catalog["fixer"].examples == ("Why won't #4 build?", "Fix this")
    assert "color" in notes


def test_commands_skills_and_prompt_files(imported):
    catalog, notes = imported(
        {
            ".claude/commands/fix.md": "---\ndescription: Fixes\n---\nFix $ARGUMENTS in {dir}",
            ".claude/commands/git/undo.md": "Undo $ARGUMENTS in {dir}",
            ".claude/settings.json": "{}",
            ".claude/skills/fix/SKILL.md": "---\nname: fix\ndescription: Mends\n---\nMend.",
            ".claude/skills/fix/reference.md": "No prompt",
            ".github/ISSUE_TEMPLATE/bug.md": "---\nname: Bug\n---\nNo prompt",
            ".github/prompts/form.prompt.md": "---\nmodel: openai/gpt-4o\n---\nFor ${input:name}",
            "chat.json": '[{"role": "user", "content": "Reply to {{query}}"}]',
            "tldr.prompt.yml": "messages:\n- {role: user, content: 'Shorten {{input}}'}",
        }
    )
    assert said(catalog) == {
        "commands-fix": "Fix Q in {dir}",
        "undo": "Undo Q in {dir}",
        "fix": "Mend.",
        "form": "For ${input:name}",
        "tldr": "Shorten Q",
        "chat": "Reply to Q",
    }
    assert catalog["form"].model == "openai:gpt-4o"
    assert all(name in notes for name in ("reference.md", "ISSUE_TEMPLATE", "${input:name}"))


def test_a_catalog_among_other_prompts_keeps_its_own_keys(imported):
    catalog, _ = imported(
        {
            "desk/orders.md": "---\ntools: [order_status]\nexamples: [Where is it?]\n---\n{input}",
            "poet.txt": "Rhyme.",
        }
    )
    assert catalog["orders"].tools == ("order_status",) and "poet" in catalog


def test_another_tools_list_of_agents(imported):
    agents = "- {name: a, instructions: Help., tools: [search], model: gpt-4, output: text}"
    catalog, notes = imported({"agents.yaml": agents})
    assert (catalog["a"].prompt, catalog["a"].tools, catalog["a"].model) == ("Help.", (), None)
    assert "tools, output, model" in notes


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("For {{ reader }}: {{input}} as {title}", "For R: Q as {title}"),
        ("For {{reader}}", "For R"),
        ("For {{reader}}: {{text}}", "For R: Q"),
        ('For {reader}: {question} as {{"a": 1}}', 'For R: Q as {"a": 1}'),
        ('Give {"a": {"b": 1}} and {title}', None),
        ('Write:\n```python\nprint(f"{name}")\n```', None),
        ("Write:\n```html\n<p>{{ title }}</p>\n```", None),
        ("---\nA rule above and below\n---\nGo.", None),
        ("const { history, x } = { history }", "const { history, x } = {history}"),
    ],
)
def test_the_braces_of_a_plain_prompt(imported, text, expected):
    catalog, _ = imported({"a.md": text})
    assert catalog["a"].messages("Q", values={"reader": "R"})[0][1] == (expected or text)


def test_partials_comments_roles_and_samples(imported):
    catalog, notes = imported(
        {
            "_voice.prompt": "Talk like a pirate.",
            "_unused.prompt": "Whisper.",
            "greet.prompt": "{{!-- was {{old}} --}}{{> voice}} {{question}}",
            "a.json": '{"question": "Which boots?", "template": "x"}',
            "shop.prompty": "---\nsample: ${file:a.json}\n---\n"
            'system:\nSell.\nuser[name="guest"]:\n{{question}}',
        }
    )
    assert said(catalog) == {"greet": "Talk like a pirate. Q", "shop": "Sell."}
    assert catalog["shop"].examples == ("Which boots?",)
    assert "_unused" in notes and "_voice" not in notes


@pytest.mark.parametrize(
    "header", ["name,prompt,category", "act,prompt,for_devs", "Title,System Prompt,Category"]
)
def test_every_prompt_of_a_table_becomes_an_expert(imported, header):
    rows = "Coach,Coach {me}.,x\nCoach,Cheer.,x\nCoach,Push.,x\n,Nameless.,x\n"
    catalog, _ = imported({"a.csv": f"{header}\n{rows}"})
    prompts = {"Coach": "Coach {me}.", "Coach-2": "Cheer.", "Coach-3": "Push.", "a-5": "Nameless."}
    assert said(catalog) == prompts


@pytest.mark.parametrize(
    "header",
    [
        "sentence,label,id",
        "Phrase,Class,id",
        "text,label_text,label",
        "instruction,intent,category",
        "prompt,category,id",
    ],
)
def test_sentences_and_labels_under_their_usual_headers(imported, header):
    catalog, notes = imported({"a.csv": f"{header}\na,pay,0\nb,pay,0\nc,ship,1\nA?,ship,1\n"})
    assert (catalog["pay"].examples, catalog["ship"].examples) == (("a", "b"), ("c",))
    assert "'A?' (in the examples of 'pay')" in notes


def test_intents_json(imported):
    intents = [
        {"tag": "hours", "patterns": ["Open?", ""], "responses": ["At {input}.", "Nine."]},
        {"tag": "noanswer", "patterns": [], "responses": ["Sorry?"], "context": ["x"]},
        {"intent": "pay", "text": ["Bill"], "responses": ["Pay online."]},
    ]
    catalog, notes = imported({"intents.json": json.dumps({"intents": intents}), "pay.md": "Help."})
    assert (catalog["hours"].examples, catalog["hours"].reply()) == (("Open?",), "At {input}.")
    assert catalog.default.reply() == "Sorry?"
    assert (catalog["pay"].examples, catalog["pay"].reply()) == (("Bill",), None)
    assert all(text in notes for text in ("'Nine.'", "context", "'Pay online.'"))


NLU = """\
version: "3.1"
nlu:
- intent: pay
  examples: |
    - pay [ten](amount) on order #4
    - from [savings]{"entity": "account", "role": "from"}: [all][{"entity": "a"}] [sic]
- intent: faq/hours
  examples:
  - text: |
      when are you open
    metadata: {sentiment: neutral}
- intent: greet
  examples: |
    - hi
- synonym: credit
  examples: |
    - credit card
- regex: account_number
  examples: |
    - \\d{10}
- intent: pay
  examples: |
    - no
"""
DOMAIN = """\
intents: [pay, greet]
responses:
  utter_faq/hours: [{text: Nine to five.}]
  utter_hello: [{text: Hi Slack., channel: slack}, {text: "Hi {name}."}]
  utter_pay: [{text: Paid.}]
"""
RULES = """\
rules:
- steps: [{intent: greet}, {action: utter_hello}]
- steps: [{intent: pay}, {action: action_charge}, {action: utter_pay}]
"""


def test_a_rasa_project(imported):
    files = {"data/nlu.yml": NLU, "domain.yml": DOMAIN, "data/rules.yml": RULES}
    catalog, notes = imported(files | {"config.yml": "language: en"})
    assert {name: (each.examples, each.reply({"name": "A"})) for name, each in catalog.items()} == {
        "pay": (("pay ten on order #4", "from savings: all [sic]", "no"), None),
        "faq/hours": (("when are you open",), "Nine to five."),
        "greet": (("hi",), "Hi A."),
    }
    for text in ("synonym 'credit'", "regex 'account_number'", "utter_pay", "Hi Slack.", "config"):
        assert text in notes


@pytest.mark.parametrize(
    "files",
    [
        {"nlu.md": "<!-- old -->\n## intent:pay\n- pay [ten](amount:10)\n\n## synonym:x\n- y"},
        {"a.json": '{"rasa_nlu_data":{"common_examples":[{"text":"pay ten","intent":"pay"}]}}'},
        {"a.json": '{"intents": {"pay": ["pay ten"]}}'},
        {"a.json": '[{"tag": "pay", "patterns": ["pay ten"]}]'},
        {"a.yaml": "intents:\n- name: pay\n  examples: [pay ten]"},
    ],
)
def test_other_forms_of_intents(imported, files):
    catalog, _ = imported(files)
    assert {name: expert.examples for name, expert in catalog.items()} == {"pay": ("pay ten",)}


def test_a_broken_source_deep_in_a_folder_stops_the_import(imported, tmp_path):
    with pytest.raises(CatalogError, match=r"nlu\.yml:2"):
        imported({"a.md": "Fine.", "data/nlu.yml": "nlu:\n- intent: 'a\n"})
    assert not (tmp_path / "new").exists()


def test_an_import_of_nothing_says_what_it_passed_over(imported):
    with pytest.raises(InputError, match=r"(?s)No experts.*config\.yml"):
        imported({"config.yml": "language: en"})


@pytest.mark.parametrize("settings", [None, "# ours\n", "# ours\ninputs: [tone]\n", "format: 1"])
def test_a_catalog_still_passes_check_after_additions(imported, folder, settings):
    own = {"a.md": "---\nexamples: [one]\ntests: [two]\n---\nHelp."}
    path = folder(own | ({"catalog.yaml": settings} if settings else {}), "new")
    files = {"b.csv": "text,label\none,b\ntwo,a\nthree,b", "b.md": "For {{reader}}: {{input}}"}
    catalog, notes = imported(files, add=True)
    assert (catalog["a"].examples, catalog["b"].examples) == (("one",), ("three",))
    assert "'two' (in the tests of 'a')" in notes and "reader" in catalog.settings.inputs
    assert ("# ours" in (path / "catalog.yaml").read_text()) == ("# ours" in (settings or ""))
