import random

import pytest

from routerchain.classifier import Classifier
from routerchain.limits import QUESTION_CHARACTERS
from tests.support.classifying import BILLING, SHIPPING, WordEmbeddings, catalog_of

ENGLISH = "Bus {} left the depot at noon and came back at six. "
CHINESE = "第{}天我们沿着河边散步，天上下着小雨。"


def buried(request, filler, place):
    """The longest question allowed, with the request after `place` of its sentences."""
    count = (QUESTION_CHARACTERS - len(request)) // len(filler.format(10_000))
    sentences = [filler.format(10_000 + day) for day in range(count)]
    sentences.insert(round(place * count), request)
    return "".join(sentences)


@pytest.mark.parametrize("place", [0, 0.013, 0.5, 0.871, 1])
@pytest.mark.parametrize(
    ("asked", "filler", "expert"),
    [
        ("My landlord kept my deposit and I want to sue him under the lease. ", ENGLISH, "lawyer"),
        ("帮我写一首关于春天的诗。", CHINESE, "poet"),
    ],
    ids=["English", "Chinese"],
)
def test_a_request_is_found_at_any_place(experts, asked, filler, expert, place):
    assert experts.decide(buried(asked, filler, place)).destination == expert


@pytest.mark.parametrize("filler", [ENGLISH, CHINESE], ids=["English", "Chinese"])
def test_filler_alone_falls_back(experts, filler):
    assert experts.decide(buried("", filler, 0)).destination is None


@pytest.mark.parametrize(
    "alphabet", ["abcdefg .", "退款发票包裹", "\ufdfa\ufdfb ", "\u0301\u0316"], ids=ascii
)
def test_few_and_short_texts_are_embedded_whatever_the_length(alphabet):
    model = WordEmbeddings()
    classifier = Classifier.from_catalog(catalog_of(billing=BILLING, shipping=SHIPPING), model)
    classifier.decide("the first decision embeds a probe")
    model.requests, model.queries = [], []
    classifier.decide("".join(random.Random(0).choices(alphabet, k=QUESTION_CHARACTERS)))
    embedded = model.documents + model.queries
    assert 0 < len(embedded) <= 16
    assert max(map(len, embedded)) <= 302


@pytest.mark.parametrize("count", [3, 50, 2000])
@pytest.mark.parametrize("end", [" ", ". ", "\n"])
def test_repeating_a_sentence_changes_nothing(experts, end, count):
    assert not experts.decide(f"we walked along the river and it rained{end}" * count).destination
    assert experts.decide(f"write me a poem about rain{end}" * count).destination == "poet"
