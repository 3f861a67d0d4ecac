"""Catalogs whose experts are close to each other, and held-out figures of large ones."""

import random

import pytest

from routerchain.classifier import Classifier
from tests.support.classifying import WordEmbeddings, catalog_of

ASKING = ["How do I {}?", "I want to {}", "Can you help me {}?", "Please {}", "I need to {} today"]
JOBS = {
    "freeze": ["freeze my card", "block my card"],
    "activate": ["activate my card", "start using my new card"],
    "pin": ["change my card's PIN", "reset the PIN of my card"],
    "limit": ["raise my card's limit", "increase the spending limit on my card"],
}


CARDS = {
    "freeze": [
        "How do I freeze my card?",
        "I need to block my card right now",
        "Can I lock my card for a few days?",
        "Please put a hold on my card",
        "Freeze the card, I can't find it",
        "Is there a way to block a card in the app?",
    ],
    "activate": [
        "How do I activate my card?",
        "My new card needs activating",
        "What must I do before I can use my new card?",
        "Card activation isn't working",
        "I got my card and want to start using it",
        "Where do I activate a replacement card?",
    ],
    "pin": [
        "How do I change my card's PIN?",
        "I forgot the PIN for my card",
        "Can I pick a different PIN?",
        "Reset my card PIN please",
        "Where do I see my card's PIN?",
        "My card needs a new PIN code",
    ],
    "limit": [
        "How do I raise my card's limit?",
        "What is the spending limit on my card?",
        "My card limit is too low",
        "Can I spend more each day with my card?",
        "Please increase my credit limit",
        "Is there a maximum that I can pay by card?",
    ],
}
ASKED = ["Freeze my credit card now", "card activation", "I'd like a new PIN", "Lift my limit"]


@pytest.fixture(scope="module")
def cards():
    return Classifier.from_catalog(catalog_of(**CARDS))


@pytest.mark.parametrize(
    "text",
    ["Why was my card charged a fee?", "I want to order a second card", "How do I top up my card?"],
)
def test_a_question_near_the_topic_falls_back_and_asks_for_a_second_opinion(cards, text):
    decision = cards.decide(text)
    assert (decision.destination, decision.sure) == (None, False)


def test_the_experts_keep_their_own_questions(cards):
    assert [decision.destination for decision in cards.decide_many(ASKED)] == list(CARDS)


def test_examples_made_from_a_template_dont_raise_the_bar():
    examples = {name: [a.format(job) for a in ASKING for job in JOBS[name]] for name in JOBS}
    decisions = Classifier.from_catalog(catalog_of(**examples)).decide_many(ASKED)
    assert [decision.destination for decision in decisions] == list(JOBS)


def test_held_out_examples_of_a_large_catalog_score_no_better_than_chance_on_noise(monkeypatch):
    for module in ("scoring", "fitting"):  # so that a few hundred examples are a large catalog
        monkeypatch.setattr(f"routerchain.classifier.{module}.LANDMARKS", 100)
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghij", k=7)) for _ in range(5000)]
    noise = {name: [" ".join(rng.sample(words, 4)) for _ in range(200)] for name in "ab"}
    held_out = Classifier.from_catalog(catalog_of(**noise), WordEmbeddings()).leave_one_out()
    right = sum(decision.ranking[0][0] == name for _, name, decision in held_out)
    assert 0.4 < right / len(held_out) < 0.6
