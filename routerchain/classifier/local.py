"""A BERT sentence encoder with 8-bit weights, run in this process."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np
import regex
from tokenizers import Tokenizer

from routerchain.classifier import cache
from routerchain.classifier.arrays import Floats, Ints, unit
from routerchain.classifier.download import Source, built_in_name
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.recipe import Recipe
from routerchain.core.text import well_formed

_TOKENS_WORTH_THREADS = 64
_COMMON_TOKENS = 32_000  # a larger vocabulary has most short misspellings too, in some language
_REMEMBERED_TEXTS = 256
_REMEMBERED_MODELS = 8
_INITIAL = regex.compile(r"(?<!\S)\p{P}?(\p{L})")
_SHOUTED = regex.compile(r"\p{Lu}{5,}")


class LocalEncoder(Encoder):
    def __init__(self, source: Source) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports to its makers
        import onnxruntime

        model = _load_model(source)
        self._source, self._identity = source, str(model.get("identity", source.key))
        self.name = built_in_name(source)
        self._recipe = Recipe(**json.loads(str(model.get("recipe", "{}"))))
        self.is_multilingual = bool(model.get("is_multilingual"))
        self._tokenizer = _tokenizer(model["tokenizer"].tobytes().decode())
        # A question is read up to four times: by each tier, and for its coverage.
        self._tokens = lru_cache(_REMEMBERED_TEXTS)(self._tokenize)
        marks = np.array(self._tokenizer.encode("").ids, np.int64)
        self._first, self._last = marks[:1], marks[1:]
        self._query_prompt = self._tokenize(self._recipe.query_prompt)
        self._document_prompt = self._tokenize(self._recipe.document_prompt)
        self._words, self._places = model["word_values"], model["places"]
        self._word_scales = np.broadcast_to(model["word_scale"].ravel(), len(self._words))
        self._word_zero = np.float32(model["word_zero"])
        self._is_word, self._is_noise = model["is_word"], model["is_noise"]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a pool of threads would not survive a fork
        self._session = onnxruntime.InferenceSession(
            model["graph"].tobytes(),
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # slower than the two steps it replaces
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return local_encoder, (self._source,)  # a session can't be pickled, so it is loaded again

    @property
    def identity(self) -> str:
        return self._identity

    def query_embeddings(self, texts: Sequence[str]) -> Floats:
        return self._embed_all(self._query_prompt, texts)

    def document_embeddings(self, texts: Sequence[str]) -> Floats:
        return self._embed_all(self._document_prompt, texts)

    def is_symmetric(self) -> bool:
        return self._recipe.query_prompt == self._recipe.document_prompt

    def static_embedding(self, text: str) -> Floats:
        """The sum of the words' input vectors: no layer of the model is run."""
        ids = self._tokens(text)
        total: Floats = self._word_scales[ids] @ (self._words.take(ids, axis=0) - self._word_zero)
        return total

    def word_tokens(self, text: str) -> Ints:
        ids = self._tokens(text)
        return np.unique(ids[self._is_word[ids]])

    def token_vectors(self, ids: Ints) -> Floats:
        vectors: Floats = (self._words[ids] - self._word_zero) * self._word_scales[ids, np.newaxis]
        return vectors

    def coverage(self, text: str) -> float:
        """A model spells out the languages that it wasn't taught in scraps, and misreads them."""
        ids = self._tokens(text)
        words = int(np.count_nonzero(self._is_word[ids]))
        noise = int(np.count_nonzero(self._is_noise[ids]))
        return min(max(2 * words / max(words + noise, 1) - 0.5, 0.0), 1.0)

    def has_word(self, word: str) -> bool:
        tokens = map(self._tokenizer.token_to_id, [word, f"▁{word}"])  # WordPiece, SentencePiece
        return any(token is not None and token < _COMMON_TOKENS for token in tokens)

    def _tokenize(self, text: str) -> Ints:
        text = well_formed(text.lower() if self._recipe.lower_case else text)
        if self.is_multilingual:
            text = _without_shouting(text)
        return np.array(self._tokenizer.encode(text, add_special_tokens=False).ids, np.int64)

    def _embed_all(self, prompt: Ints, texts: Sequence[str]) -> Floats:
        # Each text has a run to itself: in a batch, it would be rounded to 8 bits on a scale shared
        # with the others, and its vector would depend on them.
        tokens = [self._tokens(text) for text in texts]
        if len(texts) == 1 or sum(map(len, tokens)) < _TOKENS_WORTH_THREADS:
            return np.array([self._embed(prompt, ids) for ids in tokens])
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            return np.array(list(pool.map(partial(self._embed, prompt), tokens)))

    def _embed(self, prompt: Ints, ids: Ints) -> Floats:
        """The poolings of a text of any length: the mean over windows of about equal size."""
        room = max(self._recipe.most_tokens - len(prompt) - 2, 1)
        count = max(1, -(-len(ids) // room))
        windows = [ids[i * len(ids) // count : (i + 1) * len(ids) // count] for i in range(count)]
        return unit(reduce(np.add, [self._embed_window(prompt, each) for each in windows]))

    def _embed_window(self, prompt: Ints, window: Ints) -> Floats:
        ids = np.concatenate([self._first, prompt, window, self._last])
        words = self.token_vectors(ids)
        inputs = {"words": words[np.newaxis], "places": self._places[np.newaxis, : len(ids)]}
        (last,), (middle,) = self._session.run(None, inputs)
        if len(prompt) and not self._recipe.pools_prompt:
            last, middle = last[1 + len(prompt) :], middle[1 + len(prompt) :]
        poolings = {"mean": last.sum(axis=0), "max": last.max(axis=0), "cls": last[0]}
        return unit(np.array([poolings[self._recipe.pooling], poolings["max"], middle.sum(axis=0)]))


@lru_cache(_REMEMBERED_MODELS)
def local_encoder(source: Source) -> LocalEncoder:
    return LocalEncoder(source)


def _load_model(source: Source) -> cache.Arrays:
    model = cache.load_arrays("encoders", source.key)
    if model is None:
        from routerchain.classifier.converting import convert  # onnx is slow to import

        model = convert(source)
        cache.save_arrays("encoders", source.key, model)
    return model


def _without_shouting(text: str) -> str:
    """A model that tells cases apart spells out "PACCO" or "Il Mio Pacco" in meaningless scraps.

    Other capitals stay, as they mark names, abbreviations and German nouns.
    """
    initials = _INITIAL.findall(text)
    if len(initials) > 1 and all(map(str.isupper, initials)):
        return _lower(text)
    return _SHOUTED.sub(lambda word: _lower(word[0]), text)


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()  # or Python would keep its dot, as a mark of its own


def _tokenizer(definition: str) -> Any:
    tokenizer = Tokenizer.from_str(definition)
    # tokenizers 1 encodes through a compiled form. Version 0, which transformers needs, has none.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
