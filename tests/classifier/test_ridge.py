import numpy as np
import pytest

from routerchain.classifier import Classifier, scoring
from routerchain.classifier.ridge import fit_ridge
from tests.support.classifying import WordEmbeddings, catalog_of


def test_leave_one_out_scores_are_those_of_a_fit_without_the_example():
    rng = np.random.default_rng(0)
    points, targets = rng.standard_normal((12, 30)), rng.standard_normal((12, 2))
    kernel = points @ points.T / 30
    fit = fit_ridge(kernel, targets, 0.1)
    expected = np.linalg.solve(kernel + 0.1 * np.eye(12), targets)
    assert fit.weights == pytest.approx(expected, abs=1e-3)
    without_first = fit_ridge(kernel[1:, 1:], targets[1:], 0.1)
    assert fit.leave_one_out[0] == pytest.approx(kernel[0, 1:] @ without_first.weights, abs=1e-3)


def test_more_experts_than_landmarks_are_fitted_in_bounded_parts(cache, monkeypatch):
    sizes, invert = [], np.linalg.inv
    monkeypatch.setattr(scoring, "LANDMARKS", 16)
    monkeypatch.setattr(
        np.linalg, "inv", lambda matrix: sizes.append(len(matrix)) or invert(matrix)
    )
    rng = np.random.default_rng(0)
    topics = ["".join(rng.choice(list("abcdefghijklmnop"), 9)) for _ in range(50)]
    catalog = catalog_of(**{t: [f"my {t}", f"a {t} now", f"{t} is off"] for t in topics})
    for _ in ("fitted", "from the cache"):
        classifier = Classifier.from_catalog(catalog, WordEmbeddings())
        decisions = classifier.decide_many([*(f"the {t}" for t in topics), "Paint a giraffe"])
        assert [decision.destination for decision in decisions] == [*topics, None]
    assert all(own == made.destination for _, own, made in classifier.leave_one_out())
    assert max(sizes) <= 16
