"""An evaluation as JUnit XML, which CI services show as tests."""

from collections import Counter
from collections.abc import Mapping
from xml.etree.ElementTree import Element, indent, tostring

from routerchain.evaluation.reports.markup import tag
from routerchain.evaluation.scores import Outcome, Scores
from routerchain.evaluation.wording import one_line


def junit_report(evaluation: Scores) -> str:
    tests = list(map(_test, evaluation.outcomes))
    if (minimum := evaluation.min_accuracy) is not None:
        gate = tag("testcase", classname="routerchain", name=f"accuracy is at least {minimum:g}")
        if evaluation.accuracy < minimum:
            gate.append(tag("failure", message=f"accuracy is {evaluation.accuracy:.4f}"))
        tests.append(gate)
    return junit_document("routerchain", tests, {"router": evaluation.router})


def unfinished_junit(why: str) -> str:
    """Stands in for the report of a run that has no result."""
    error = tag("error", message=why)
    test = tag("testcase", error, classname="routerchain", name="the run finishes")
    return junit_document("routerchain", [test], {})


def junit_document(suite: str, tests: list[Element], properties: Mapping[str, object]) -> str:
    seen: Counter[str] = Counter()
    for test in tests:
        seen[name := test.attrib["name"]] += 1  # CI services merge tests that have the same name
        test.set("name", name if seen[name] == 1 else f"{name} ({seen[name]})")
    facts = tag("properties", *(tag("property", name=k, value=v) for k, v in properties.items()))
    kinds = Counter(problem.tag for test in tests for problem in test)
    totals = {"tests": len(tests), "failures": kinds["failure"], "errors": kinds["error"]}
    report = tag("testsuites", tag("testsuite", facts, *tests, name=suite, **totals), **totals)
    indent(report)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(report, "unicode")}\n'


def _test(outcome: Outcome) -> Element:
    case = outcome.case
    test = tag(
        "testcase",
        classname=f"routerchain.{outcome.expected}",
        name=one_line(case.input),
        file=case.file,
        line=case.line,
        time=f"{outcome.seconds or 0:.4f}",
    )
    if not outcome.right:
        details = "\n".join([case.input, *outcome.evidence])
        test.append(
            tag("error" if outcome.failure else "failure", details, message=outcome.verdict)
        )
    return test
