import copy
import random

import numpy as np
import openai
import pytest

from routerchain.classifier import Classifier, load_encoder
from routerchain.core.errors import SetupError
from tests.support.classifying import BILLING, SHIPPING, WordEmbeddings, catalog_of

DESKS = catalog_of(billing=BILLING, shipping=SHIPPING)
QUESTIONS = ["invoice charged twice", "parcel tracking number", "Paint a purple giraffe"]


def destinations(classifier, texts=QUESTIONS):
    return [decision.destination for decision in classifier.decide_many(texts)]


@pytest.mark.parametrize("shared", [0, 3])
def test_falls_back_whatever_the_scale_of_similarity(shared):
    classifier = Classifier.from_catalog(DESKS, WordEmbeddings(shared=shared))
    assert destinations(classifier) == ["billing", "shipping", None]


@pytest.mark.parametrize("value", [0.0, float("nan")])
def test_a_zero_or_nan_vector_never_matches(value):
    class Blank(WordEmbeddings):
        def embed_query(self, text):
            return [value] * 256 if text == "zzqx" else super().embed_query(text)

    decision = Classifier.from_catalog(DESKS, Blank()).decide("zzqx")
    assert decision.destination is None
    assert 0.9 < decision.confidence <= 1


def test_a_batch_of_questions_is_one_request():
    model = WordEmbeddings()
    classifier = Classifier.from_catalog(DESKS, model)
    assert classifier.decide_many(QUESTIONS) == [classifier.decide(text) for text in QUESTIONS]
    assert model.requests[-1] == QUESTIONS


def test_a_search_model_embeds_questions_as_queries_only_for_search():
    class Prefixing(WordEmbeddings):
        def embed_query(self, text):
            return super().embed_query(f"represent this question for searching passages: {text}")

    model = Prefixing()
    assert destinations(Classifier.from_catalog(DESKS, model)) == ["billing", "shipping", None]
    assert model.requests[-1] == QUESTIONS
    load_encoder(model).encode(QUESTIONS)
    assert [query.split(": ")[1] for query in model.queries[-3:]] == QUESTIONS


def test_a_large_catalog_is_embedded_in_batches_and_settles_easy_questions_unaided():
    rng = random.Random(0)

    def question(route):
        words = rng.choices(["please", "my", "the", "about", "help", "today", "again"], k=4)
        return " ".join([*words, topics[route], str(rng.random())[2:6]])

    topics = ["".join(rng.choices("abcdefghijklmnop", k=9)) for _ in range(30)]
    catalog = catalog_of(**{f"r{n}": [question(n) for _ in range(75)] for n in range(30)})
    model = WordEmbeddings()
    classifier = Classifier.from_catalog(catalog, model)
    assert max(map(len, model.requests)) <= 256

    texts = [question(n) for n in range(30)]
    decisions = [classifier.decide(text) for text in texts]
    assert [decision.destination for decision in decisions] == list(catalog)
    assert len(decisions[0].ranking) == 10
    assert len(set(texts) & set(model.queries)) < 15
    assert classifier.decide("Paint a purple giraffe").destination is None
    assert Classifier.from_catalog(catalog, model).decide_many(texts) == decisions


def test_openai_embeddings_and_their_failures(provider, embeddings):
    classifier = Classifier.from_catalog(DESKS, embeddings)
    assert classifier.decide("Where is my parcel now?").destination == "shipping"
    assert copy.deepcopy(classifier).decide("Where is my parcel now?").destination == "shipping"
    provider.always = 500
    with pytest.raises(openai.InternalServerError):
        classifier.decide("Where is my parcel now?")


def test_a_model_that_drops_texts_is_an_error(cache):
    class Dropping(WordEmbeddings):
        def embed_documents(self, texts):
            return super().embed_documents(texts)[1:]

    with pytest.raises(SetupError, match="vectors for"):
        Classifier.from_catalog(DESKS, Dropping())


def test_the_local_encoder_gives_unit_vectors_of_whole_texts():
    encoder = load_encoder()
    start = "It rained all day. " * 60
    texts = ["a cat", "", start + "Cats purr. " * 60, start + "Taxes are due. " * 60]
    vectors = encoder.encode(texts)
    assert (vectors.shape, vectors.dtype) == ((4, 384), np.float32)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[2] > vectors[0] @ vectors[3] + 0.1
    assert encoder.encode_cached(texts) == pytest.approx(vectors, abs=1e-3)
    assert len(encoder.encode([])) == len(encoder.encode_cached([])) == 0
