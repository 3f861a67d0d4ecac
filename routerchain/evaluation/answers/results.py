"""What `evaluate_answers` returns: the outcomes, and their reports."""

from dataclasses import asdict
from xml.etree.ElementTree import Element

from routerchain.evaluation.answers.outcomes import AnswerOutcome, AnswerScores
from routerchain.evaluation.answers.page import html_report
from routerchain.evaluation.reports.junit import junit_document
from routerchain.evaluation.reports.markup import tag
from routerchain.evaluation.wording import one_line


class AnswerEvaluation(AnswerScores):
    """How a catalog's answer tests went. `evaluate_answers` makes one.

    `passed` is the verdict. Each of the `outcomes` has a `status` of "passed", "failed" or
    "error", its `problems` as sentences, and the conversation in `exchanges`.

    Args:
        catalog: The catalog that was tested.
        router: The name of the router that decided.
        outcomes: What became of each test.
        usage_by_role: The calls and tokens of "answering", "routing" and "judging".

    Example:
        ```python
        from routerchain import evaluate_answers

        result = evaluate_answers("support", experts=["hours"])
        print(result.summary, result.usage.tokens, result.outcomes[0].answer.text)
        ```
    """

    def to_junit(self) -> str:
        """JUnit XML for CI, with the router and the tokens as properties."""
        properties = {"router": self.router, **asdict(self.usage)}
        return junit_document("routerchain.answers", list(map(_test, self.outcomes)), properties)

    def to_html(self) -> str:
        """One page that needs no other file, runs no script and makes no request."""
        return html_report(self)

    def __repr__(self) -> str:
        return f"<Evaluation of {self.summary.rstrip('.')}>"


def _test(outcome: AnswerOutcome) -> Element:
    expert, test = outcome.case
    element = tag(
        "testcase",
        classname=f"routerchain.answers.{expert.name}",
        name=one_line(test.title),
        file=expert.path,
        line=test.line,
        time=f"{outcome.seconds:.4f}",
    )
    if problems := outcome.problems:
        details = "\n".join([*problems, "", *map(": ".join, outcome.transcript())])
        kind = "error" if outcome.error else "failure"
        element.append(tag(kind, details, message=outcome.error or problems[0]))
    return element
