import pytest

from routerchain.classifier import Classifier
from tests.support.classifying import BILLING, SHIPPING, WordEmbeddings, catalog_of

EXPENSES = ["When will my expenses be paid back?", "My travel claim is waiting for approval"]
CATALOG = catalog_of(
    billing=BILLING,
    shipping=SHIPPING,
    expenses=[*EXPENSES, "How do I get reimbursed?"],
    family=["My wife is ill", "My wife is feeling down", "My wife has left"],
    cluster=["kubectl hangs", "kubectl can't reach the cluster"],
)


@pytest.fixture(scope="module")
def classifier():
    return Classifier.from_catalog(CATALOG)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("reimbursment stil not aproved", "reimbursement still not approved"),
        ("Wheer is my pakcage?", "Where is my package?"),
        ("i got chargd twise on my invoise", "i got charged twice on my invoice"),
        ("kubetcl is brokn", "kubectl is broken"),
    ],
)
def test_a_misspelt_question_is_decided_as_the_clean_one(classifier, typed, meant):
    decision = classifier.decide(typed, explain=True)
    assert decision.destination is not None
    assert decision == classifier.decide(meant, explain=True)


def test_a_real_word_is_not_taken_for_one_of_the_catalogs(classifier):
    assert classifier.decide("my wifi keeps dropping").destination is None


def test_misspelling_does_not_make_an_unrelated_question_fit(classifier):
    assert classifier.decide("how do i coook risoto with mushroms").destination is None


def test_a_provider_gets_only_what_was_typed():
    model = WordEmbeddings()
    classifier = Classifier.from_catalog(CATALOG, model)
    model.queries.clear()
    classifier.decide("wheer is my pakcage")
    assert model.queries == ["wheer is my pakcage"]
