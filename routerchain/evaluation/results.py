"""What `evaluate` returns: the scores, and their reports."""

from routerchain.evaluation.reports.junit import junit_report
from routerchain.evaluation.reports.page import html_report
from routerchain.evaluation.scores import Scores
from routerchain.evaluation.wording import percent


class Evaluation(Scores):
    """How well a router did on questions whose expert is known. `evaluate` makes one.

    `passed` is the verdict, and `misses` lists the cases that went wrong. The figures are
    `accuracy`, `precision`, `coverage`, `fallback_recall` and `latency_ms`, with each expert's own
    in `experts`.

    Args:
        catalog: The catalog whose experts the cases name.
        router: The name of the router that decided.
        outcomes: Each case, with the decision that was made for it.
        own_tests: Whether the cases are the catalog's `tests`, of which every one must pass.
        min_accuracy: The accuracy below which the evaluation fails.
        threshold: The embedding router's threshold. It is None for any other router.

    Example:
        ```python
        from routerchain import evaluate

        result = evaluate("support", [("Where is my parcel?", "shipping")])
        print(result.passed, result.accuracy, result.experts["shipping"].recall)
        ```
    """

    def to_junit(self) -> str:
        """JUnit XML for CI, with one test for each case."""
        return junit_report(self)

    def to_html(self) -> str:
        """One page that needs no other file and makes no request."""
        return html_report(self)

    def __repr__(self) -> str:
        return f"<Evaluation of {len(self.outcomes):,} cases: {percent(self.accuracy)} right>"
