import json
from xml.etree import ElementTree

import pytest

from routerchain import CatalogError, InputError, SetupError, evaluate

# Each is an example of the support catalog, so where it goes is certain. Two labels are wrong.
CASES = [
    ("I was charged twice this month", "billing"),
    ("do you accept paypal", "billing"),
    ("How do I get a refund?", "billing"),
    ("need a return label", "returns"),
    ("Tell me a joke", None),
    ("Why did my bill go up?", None),
]
CSV = "input,destination\n" + "".join(f"{text},{name or ''}\n" for text, name in CASES)


@pytest.mark.parametrize("name", ["experts", "tutor", "support"])
def test_the_bundled_catalogs_pass_their_tests(name):
    evaluation = evaluate(name)
    assert [(miss.case.input, miss.verdict) for miss in evaluation.misses] == []
    assert evaluation.passed


def test_the_figures():
    evaluation = evaluate("support", CASES)
    assert evaluation.accuracy == 4 / 6
    assert evaluation.fallback_recall == 1 / 2
    assert (evaluation.coverage, evaluation.precision) == (5 / 6, 3 / 5)
    assert evaluation.experts["billing"] == (3, 2 / 3, 2 / 3)
    assert evaluation.experts["returns"] == (1, 1 / 2, 1)
    assert evaluation.experts["shipping"] == (0, None, None)
    assert evaluation.curve[-1] == (0, 5 / 6, 3 / 5, 4 / 6)  # the joke is the default's example
    assert evaluation.llm_calls == 0
    assert 0 < evaluation.latency_ms["median"] <= evaluation.latency_ms["p95"]
    assert "also examples" in evaluation.notes[0]
    assert evaluation.misses[0].decision.nearest[0][:2] == ("How do I get a refund?", "returns")


def test_batched_cases_keep_their_order(capsys):
    evaluation = evaluate("support", CASES * 100, progress=True)
    assert [outcome.right for outcome in evaluation.outcomes] == [1, 1, 0, 1, 1, 0] * 100
    assert all(miss.decision.nearest for miss in evaluation.misses)
    assert "Routing" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.csv",
            "\ufeffOur cases\r\n\r\nInput;Destination\r\nhi, you;Default\r\npay;BILLING \r\n",
        ),
        ("a.tsv", "destination\tinput\n\thi, you\nbilling\tpay\n"),
        (
            "a.jsonl",
            '{"input":"hi, you","destination":null}\n\n{"input":"pay","destination":"billing"}',
        ),
    ],
)
def test_files_of_cases(write, name, text):
    cases = [outcome.case for outcome in evaluate("support", write(name, text)).outcomes]
    assert [(c.input, c.destination) for c in cases] == [("hi, you", None), ("pay", "billing")]


def test_every_case_that_cant_be_scored_is_refused_with_its_line(write):
    path = write("cases.csv", "input,destination\npay,biling\nok,billing\n,returns\nhm,none\n")
    with pytest.raises(CatalogError) as caught:
        evaluate("support", path)
    assert [problem.line for problem in caught.value.problems] == [2, 4, 5]
    assert f"{path}:2: There is no expert named 'biling'. Did you mean 'billing'?" in str(
        caught.value
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cases": []}, "no cases"),
        ({"cases": ["hi"]}, "must be a pair"),
        ({"cases": "gone.csv"}, "no file"),
        ({"cases": "."}, "is a folder"),
        ({"min_accuracy": 90}, "such as 0.9"),
        ({"min_accuracy": float("nan")}, "such as 0.9"),
        ({"llm": "openai:fake"}, "uses no model"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate("support", **arguments)


def test_a_catalog_without_tests_doesnt_pass_for_want_of_them(write):
    with pytest.raises(InputError, match="no tests"):
        evaluate(write("bare/law.md", "---\ndescription: Law\n---\nHelp.").parent)


def test_a_failing_test_exits_1_and_shows_its_line_and_what_drew_it(desk, add, cli):
    add("billing", "How long does my refund take?")
    line = (desk / "returns.md").read_text().splitlines().index("  - How long does a refund take?")
    result = cli("eval", "-c", "desk")
    assert result.returncode == 1
    assert f"returns.md:{line + 1}: How long does a refund take?" in result.stdout
    assert "expected returns, got billing" in result.stdout
    assert "billing: How long does my refund take?" in result.stdout


def test_a_file_fails_only_below_the_minimum(write, cli, tmp_path):
    write("cases.csv", CSV)
    assert cli("eval", "cases.csv", "-c", "support").returncode == 0
    options = ["--min-accuracy", "0.7", "--json", "--junit", "out/junit.xml"]
    result = cli("eval", "cases.csv", "-c", "support", *options)
    report = json.loads(result.stdout)
    assert (result.returncode, report["passed"], report["accuracy"]) == (1, False, 4 / 6)
    assert [(miss["line"], miss["actual"]) for miss in report["misses"]] == [
        (4, "returns"),
        (7, "billing"),
    ]
    suite = ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("7", "3", "0")


@pytest.mark.parametrize("kind", [[], ["--answers"]])
def test_a_run_that_stops_leaves_no_earlier_verdict(write, cli, kind):
    earlier = evaluate("support", CASES[:1], min_accuracy=1)
    page, junit = write("a.html", earlier.to_html()), write("a.xml", earlier.to_junit())
    write("desk/poet.md", "---\ndescripton: Poems\n---\n")
    assert cli("eval", "-c", "desk", "--html", "a.html", "--junit", "a.xml", *kind).returncode == 2
    assert "No result" in page.read_text()
    assert ">passed<" not in page.read_text()
    assert ElementTree.parse(junit).getroot().get("errors") == "1"


def test_a_report_never_replaces_the_cases(write, cli):
    path = write("cases.csv", CSV)
    result = cli("eval", "-c", "support", "--html", "cases.csv")
    assert (result.returncode, path.read_text()) == (2, CSV)


def test_text_stays_text_in_junit_and_the_terminal(write, cli, tmp_path):
    text = 'pay ]]><b a="1">&amp; \x1b[2J\x00 \uffff'
    write("a.jsonl", 2 * (json.dumps({"input": text, "destination": "hours"}) + "\n"))
    result = cli("eval", "a.jsonl", "-c", "support", "--junit", "a.xml")
    shown = r'pay ]]><b a="1">&amp; \x1b[2J\x00 \uffff'
    assert shown in result.stdout
    tests = ElementTree.parse(tmp_path / "a.xml").iter("testcase")
    assert [test.get("name") for test in tests] == [shown, f"{shown} (2)"]


def test_the_llm_routers_calls_are_counted(chat, provider):
    cases = [("@billing Why?", "billing"), ("@returns How?", "billing"), ("@DEFAULT Hi.", None)]
    evaluation = evaluate("support", cases, router="llm", llm=chat)
    assert [outcome.actual for outcome in evaluation.outcomes] == ["billing", "returns", "default"]
    assert evaluation.llm_calls == len(provider.requests) == 3


def test_a_cascade_needs_a_model():
    with pytest.raises(SetupError, match="No model"):
        evaluate("support", router="cascade")


def test_an_unreadable_reply_is_not_a_fallback(chat, provider):
    provider.always = "I'd rather not say."
    evaluation = evaluate("support", [("Hi.", None)], router="llm", llm=chat)
    assert (evaluation.accuracy, evaluation.fallback_recall) == (0, 0)
    assert "unreadable" in evaluation.misses[0].verdict


def test_a_schema_refused_and_asked_again_is_not_a_failure(chat, provider):
    provider.script.extend([400, "billing"])
    evaluation = evaluate("support", [("Why?", "billing")], router="llm", llm=chat)
    assert (evaluation.passed, evaluation.accuracy, evaluation.llm_calls) == (True, 1, 2)


def failing_on(word, status):
    return lambda handler, body: status if word in str(body) else '{"destination": "DEFAULT"}'


def test_a_providers_failure_is_not_a_fallback(provider, write, cli, tmp_path):
    provider.always = failing_on("zebra", 403)
    write("cases.csv", "input,destination\nzebra,\nhello,\n")
    options = ["--router", "llm", "-m", "openai:fake", "--json", "--junit", "a.xml"]
    result = cli("eval", "cases.csv", "-c", "support", *options)
    report = json.loads(result.stdout)
    assert (result.returncode, report["fallback_recall"], report["failures"]) == (2, 0.5, 1)
    assert (report["misses"][0]["actual"], report["misses"][0]["failure"]) == (None, "HTTP 403")
    assert ElementTree.parse(tmp_path / "a.xml").getroot().get("errors") == "1"


def test_a_failure_that_a_cascade_gets_over_is_still_a_failure(chat, provider):
    provider.always = failing_on("zebra", 500)
    unclear = ["my order's account", "is it in the app or the parcel", "card or post", "it's wrong"]
    cases = [(f"{text}{end}", None) for text in unclear for end in ("", " zebra")]
    evaluation = evaluate("support", cases, router="cascade", llm=chat)
    failed = [prompt for prompt in provider.prompts if "zebra" in prompt]
    assert len(evaluation.failures) == len(failed) > 0
    assert not evaluation.passed


@pytest.mark.parametrize("count", [2, 2000])
def test_a_provider_that_keeps_failing_ends_the_run(provider, write, cli, count):
    provider.always = 401
    write("cases.csv", "input,destination\n" + "hello,\n" * count)
    result = cli("eval", "cases.csv", "--router", "llm", "-m", "openai:fake")
    assert (result.returncode, result.stdout) == (2, "")
    assert "Check the API key" in result.stderr
    assert len(provider.requests) < 200
