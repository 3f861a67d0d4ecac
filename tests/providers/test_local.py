"""The real local model."""

import os

import pytest

from routerchain import Request
from tests.support.ways import WAYS

pytestmark = [
    pytest.mark.skipif(
        not os.getenv("TEST_LOCAL_MODEL"), reason="needs the local extra and TEST_LOCAL_MODEL=1"
    ),
    pytest.mark.filterwarnings("default"),
]


@pytest.mark.parametrize("way", ["invoke", "astream"])
def test_the_local_model_takes_a_limit_and_says_how_it_ended(chain_on, way):
    chain = chain_on("local:HuggingFaceTB/SmolLM2-135M-Instruct")

    def answer(question, **settings):
        return WAYS[way](chain, Request(question, settings=settings))

    cut = answer("A long poem, please", max_tokens=3, temperature=0.7, top_p=0.9, seed=1)
    assert cut["finish_reason"] == "length"
    assert 0 < len(cut["text"].split()) <= 3
    assert answer("Hello", temperature=0)["finish_reason"] == "stop"
