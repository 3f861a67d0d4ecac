import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerchain import Catalog, CatalogError
from routerchain.catalog.answers import AnswerTest
from routerchain.catalog.checks import check_files
from routerchain.catalog.exporting import export_catalog
from routerchain.catalog.importing import import_catalog
from routerchain.catalog.writing import add_examples, write_catalog

AS_TYPED = r"""answers:
  - input: Where is order #5521?
    contains: [shipped, "1,000"]
    excludes:
      - Error: declined
    matches: [0-9]{1,2} days?
    calls: order_status
    user: 007
    judge: It gives a date: nothing
      else
  - input:
      - [urgent] Help
      - no
    variables:
      plan: Pro: yearly
    matches:
      - ^\d+$
"""
TESTS = (
    AnswerTest(
        ("Where is order #5521?",),
        contains=("shipped", "1,000"),
        excludes=("Error: declined",),
        matches=("[0-9]{1,2} days?",),
        calls=("order_status",),
        user="007",
        judge=("It gives a date: nothing else",),
    ),
    AnswerTest(("[urgent] Help", "no"), matches=(r"^\d+$",), variables=(("plan", "Pro: yearly"),)),
)


@pytest.fixture
def folder(tmp_path):
    def write(header, prompt="Help."):
        (tmp_path / "desk").mkdir(exist_ok=True)
        text = f"---\ndescription: Orders\n{header}\n---\n{prompt}\n"
        (tmp_path / "desk" / "orders.md").write_text(text, "utf-8")
        return tmp_path / "desk"

    return write


def test_answer_tests_are_read_as_they_were_typed(folder):
    tests = Catalog.load(folder(AS_TYPED))["orders"].answers
    assert tests == TESTS
    assert [test.line for test in tests] == [4, 13]


@pytest.mark.parametrize("name", ["one.json", "one.yaml"])
def test_they_survive_exporting_importing_and_editing(folder, tmp_path, name):
    export_catalog(folder(AS_TYPED), tmp_path / name)
    add_examples(Catalog.load(tmp_path / name), "orders", ["Has it left?"])
    assert Catalog.load(tmp_path / name)["orders"].answers == TESTS
    import_catalog([tmp_path / name], tmp_path / "again")
    add_examples(Catalog.load(tmp_path / "again"), "orders", ["Is it late?"])
    assert Catalog.load(tmp_path / "again")["orders"].answers == TESTS
    assert "answers" in export_catalog(tmp_path / "again", plain=True).notes[0]


texts = st.text("ab1 ,，:#-*[]{}'\"\\\n", min_size=1, max_size=8).filter(str.strip)
lists = st.lists(texts, min_size=1, max_size=2)


@settings(max_examples=60, deadline=None)
@given(lists, lists, lists, texts)
def test_any_text_is_written_and_read_back(tmp_path_factory, messages, words, sentences, value):
    test = {"input": messages, "contains": words, "judge": sentences, "variables": {"plan": value}}
    catalog = Catalog.from_prompt_infos([{"name": "a", "description": "A", "answers": [test]}])
    place = tmp_path_factory.mktemp("written")
    write_catalog(catalog, place / "folder")
    export_catalog(catalog, place / "one.yaml")
    assert Catalog.load(place / "folder") == Catalog.load(place / "one.yaml") == catalog


@pytest.mark.parametrize(
    ("test", "line", "words"),
    [
        ("input: Hi", 3, "'answers' is not a list"),
        ("- Hi", 4, "Expected 'key: value'"),
        ("- input: Hi", 4, "checks nothing"),
        ("- contains: [a]", 4, "nothing under 'input'"),
        ("- input: Hi\n    judge: Kind\n    excludes: []", 6, "nothing under 'excludes'"),
        ("- input: Hi\n    contain: [a]", 5, "Did you mean 'contains'"),
        ("- input: Hi\n    pattern: a", 5, "Did you mean 'matches'"),
        ("- input: Hi\n    tool: a", 5, "Did you mean 'calls'"),
        ("- input: Hi\n    matches: (a", 5, "not a regular expression"),
        ("- input: Hi\n    matches: ((a{999}){999}){999}", 5, "larger than the limit"),
        ("- input: Hi\n    excludes: refund, voucher", 5, "A comma here"),
        ("- input: Hi\n    contains: [1,000 days]", 5, "A comma here"),
        ("- input: Hi\n    judge: Kind\n      excludes: [a]", 6, "indented as if"),
    ],
)
def test_a_faulty_test_is_refused_at_its_line(folder, test, line, words):
    with pytest.raises(CatalogError) as refusal:
        Catalog.load(folder(f"answers:\n  {test}"))
    [problem] = [each for each in refusal.value.problems if each.line == line]
    assert problem.file.name == "orders.md"
    assert words in str(problem)


@pytest.mark.parametrize(
    ("checks", "prompt", "words"),
    [
        ("calls: [order_stats]", "Help.", "Did you mean 'order_status'"),
        ("contains: [a]", "Help on {plan}.", "gives no value for {plan}"),
        ("contains: [a]\n    excludes: [a]", "Help.", "both wants and excludes"),
    ],
)
def test_check_finds_a_test_that_cannot_pass(folder, checks, prompt, words):
    header = f"tools: [order_status]\nanswers:\n  - input: Hi\n    {checks}"
    _, problems = check_files(folder(header, prompt))
    assert [words in str(each) for each in problems if each.line == 5] == [True]


def test_check_finds_a_variable_that_no_prompt_or_tool_could_read(folder):
    _, [problem] = check_files(folder("answers:\n- {input: Hi, judge: Kind, variables: {a: b}}"))
    assert "sets 'a', which nothing uses" in problem.message
