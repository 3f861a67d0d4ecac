"""The keys `tools`, `output`, `handoff` and `keywords`."""

import json

import pytest

from routerchain import Catalog, diff_catalogs
from routerchain.catalog.exporting import export_catalog
from routerchain.catalog.importing import import_catalog
from routerchain.catalog.writing import write_catalog

TICKET = """---
description: Faults
tools: [order_status, open-ticket]
handoff: true
keywords:
  - error #42
  - 退款
output:
  type: object
  properties:
    name:
      type: [string, "null"]
      default: null
    description: {$ref: "#/$defs/text"}
    level: {enum: [1, "2", 2.5, no, true, [[], {}]]}
  required: [name]
  additionalProperties: false
  $defs:
    text: {type: string, maxLength: 200}
---
Write a ticket.
"""
SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": ["string", "null"], "default": None},
        "description": {"$ref": "#/$defs/text"},
        "level": {"enum": [1, "2", 2.5, "no", True, [[], {}]]},
    },
    "required": ["name"],
    "additionalProperties": False,
    "$defs": {"text": {"type": "string", "maxLength": 200}},
}


def test_the_keys_are_read_with_their_types(folder):
    expert = Catalog.load(folder({"ticket.md": TICKET}))["ticket"]
    assert expert.tools == ("order_status", "open-ticket")
    assert expert.keywords == ("error #42", "退款")
    assert expert.handoff is True
    assert json.dumps(expert.output) == json.dumps(SCHEMA)


def test_they_survive_writing_exporting_and_importing(folder, tmp_path):
    catalog = Catalog.load(folder({"ticket.md": TICKET}))
    write_catalog(catalog, tmp_path / "written")
    copies = [Catalog.load(tmp_path / "written")]
    for kind in ("json", "yaml"):
        exported = export_catalog(catalog, tmp_path / f"all.{kind}")
        import_catalog([tmp_path / f"all.{kind}"], tmp_path / kind)
        copies += [Catalog.load(tmp_path / f"all.{kind}"), Catalog.load(tmp_path / kind)]
    for copy in (*copies, Catalog.from_prompt_infos(exported.data)):
        assert copy == catalog
        assert json.dumps(copy["ticket"].output) == json.dumps(SCHEMA)
    assert export_catalog(catalog, plain=True).notes == (
        "Not carried over: handoff, keywords, output, tools.",
    )


def test_diff_shows_them_and_the_questions_that_a_keyword_moves(folder):
    poet = "---\ndescription: Poems\nexamples: [Write a poem]\ntests: [Write a haiku]\n---\nRhyme."
    old = folder({"ticket.md": "---\ndescription: Faults\n---\nWrite a ticket.", "poet.md": poet})
    new = folder({"ticket.md": TICKET.replace("退款", "haiku"), "poet.md": poet}, "new")
    diff = diff_catalogs(old, new)
    assert diff.changed[0].fields == ["tools", "output", "handoff", "keywords"]
    assert [(move.input, move.new) for move in diff.moves] == [("Write a haiku", "ticket")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tools: [os.system]", "is not a tool's name"),
        ("tools: http://127.0.0.1:9/mcp", "is not a tool's name"),
        ("tools: a, b", "is not a tool's name"),
        ("tools: [{command: sh}]", "must be one piece of text"),
        ("handoff: yes", "neither true nor false"),
        ("keywords: refund, invoice", "would be a single keyword"),
        ("output: ticket.json", "JSON Schema of an object"),
        ("output: {type: array}", "JSON Schema of an object"),
        ("output: {type: object, required: name}", "at $.required"),
        ("output: {type: object, requried: [name]}", "Did you mean 'required'?"),
        ("output: {type: object, properties: {a: {pattern: '('}}}", "not a JSON Schema"),
        ("output: {type: object, $ref: '#'}", "without end"),
        ("output: {type: object, $ref: '#/$defs/absent'}", "not a part of it"),
        ("output: {type: object}\nresponse: Hello", "no model would write"),
    ],
)
def test_a_wrong_value_is_refused_at_its_line(problems, line, message):
    (problem,) = problems({"a.md": f"---\ndescription: a\n{line}\n---\nHello"})
    assert problem.startswith("a.md:3: ")
    assert message in problem


def test_a_schema_never_fetches(problems, provider, monkeypatch):
    fetched = []
    monkeypatch.setattr(provider, "verify_request", lambda *request: fetched.append(request))
    schema = {"type": "object", "properties": {"a": {"$ref": f"{provider.url}/schema.json"}}}
    (problem,) = problems({"a.md": f"---\ndescription: a\noutput: {json.dumps(schema)}\n---\n."})
    assert "which is not a part of it" in problem
    assert not fetched


def test_two_experts_cannot_share_a_keyword(problems):
    expert = "---\ndescription: a\nkeywords: [{}]\n---\nHello"
    (problem,) = problems({"a.md": expert.format("Refund"), "b.md": expert.format("refund")})
    assert problem.startswith("b.md:3: 'refund' is already a keyword of 'a'.")


def test_a_bare_default_may_have_such_words_in_its_prompt(folder):
    prompt = "Be brief.\noutput: one line\ntools: none"
    assert (
        Catalog.load(folder({"ticket.md": TICKET, "default.md": prompt})).default.prompt == prompt
    )
