"""What the curve promises at a threshold is what a run with that threshold gives."""

import random
from dataclasses import replace
from itertools import product

import pytest

from routerchain import Catalog, Decision, Router, evaluate
from routerchain.classifier import Classifier

HARD_CASES = [
    ("Is my voucher still good?", "billing"),  # a keyword
    ("Where is the lottery ticket that I ordered?", None),  # a keyword of the default's
    ("Tell me a joke", None),  # an example of the default's
    ("need a return label", "billing"),  # another expert's example
    ("I don't want to talk to a real person", None),  # a fixed response, declined
    ("I don't need a manager, just tell me who to call", "human"),
    ("No need for opening hours, but is anyone there later?", "hours"),
    ('Your email said "we are open on Sundays and holidays", is it so?', "hours"),
    ("wher is my pakage", "shipping"),
    ("I was chargd twice on my invoice this month", "billing"),
    ("pasword reset does not work for my account", "account"),
    ("How do I cook risotto?", None),
    (
        "The weather was fine all week, and we went walking. " * 13 + "Where is my order?",
        "shipping",
    ),
]


def shop(threshold):
    support = Catalog.load("support")
    keywords = {"billing": ("voucher",), "default": ("lottery",)}
    experts = [replace(e, keywords=keywords.get(e.name, ())) for e in support.with_default()]
    return Catalog(experts, replace(support.settings, threshold=threshold))


@pytest.fixture(scope="module")
def run():
    tests = [(text, expert.name) for expert in shop(None).values() for text in expert.tests[:1]]
    return lambda threshold: evaluate(shop(threshold), HARD_CASES + tests)


def figures(evaluation):
    return evaluation.threshold, evaluation.coverage, evaluation.precision, evaluation.accuracy


@pytest.mark.parametrize("threshold", [0, 0.07, 0.3, 0.555, 0.8, 0.93, 0.98, 1])
def test_a_rerun_gives_the_figures_of_the_curve(run, threshold):
    usual, rerun = run(None), run(threshold)
    assert figures(rerun) in rerun.curve
    assert [point for point in rerun.curve if point.threshold != 0.555] == usual.curve
    for before, after in zip(usual.outcomes, rerun.outcomes, strict=True):
        assert after.decision.ranking == before.decision.ranking


def test_a_higher_threshold_lifts_no_doubt():
    case = [("How do I reset my password? Is the black backpack available?", "account")]
    for threshold in (0.5, 0.88):
        [outcome] = evaluate(shop(threshold), case).outcomes
        assert "two requests" in outcome.decision.reason
        assert not outcome.decision.sure


def test_a_catalog_with_an_early_exit_has_the_same_probabilities_at_any_threshold():
    things = {
        "fruit": "apples pears plums grapes melons",
        "tools": "hammers drills saws pliers chisels",
        "pets": "puppies kittens hamsters parrots rabbits",
        "cars": "sedans trucks vans coupes jeeps",
    }
    asks = list(
        product(["show", "find", "sell", "bring", "get"], ["red", "big", "cheap", "new", "good"])
    )
    catalog = Catalog.from_prompt_infos(
        {
            "name": name,
            "description": name,
            "examples": [f"{v} me {a} {noun}" for v, a in asks for noun in nouns.split()],
            "prompt_template": "Hi",
        }
        for name, nouns in things.items()
    )
    classifier = Classifier.from_catalog(catalog)
    words = [
        *" ".join(things.values()).split(),
        *["show", "me", "cheap", "for", "a", "friend", "today"],
    ]
    pick = random.Random(0)
    texts = [" ".join(pick.sample(words, 3)) for _ in range(40)]

    embedded = {}
    usual = [decision.ranking for decision in classifier.decide_many(texts, embedded=embedded)]
    assert 0 < len(embedded) < len(texts), "some, and only some, must take the early exit"
    for threshold in (0, 0.95, 1):
        decisions = classifier.with_threshold(threshold).decide_many(texts)
        assert [decision.ranking for decision in decisions] == usual


class Billing(Router):
    def choose(self, question):
        return Decision("billing", 0.7)


@pytest.mark.parametrize("router", ["cascade", "llm", Billing()])
def test_no_other_router_has_a_curve(router, provider, chat):
    provider.always = '{"destination": "billing"}'
    llm = chat if isinstance(router, str) else None
    evaluation = evaluate("support", [("Is my voucher good?", "billing")], router=router, llm=llm)
    assert evaluation.to_dict()["curve"] == evaluation.curve == []
    assert "There is no curve" in evaluation.to_html()
