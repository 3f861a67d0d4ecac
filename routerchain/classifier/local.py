"""The default encoder: all-MiniLM-L6-v2 with 8-bit weights, run in this process."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from routerchain.classifier.arrays import Floats, Ints, unit
from routerchain.classifier.download import IDENTITY, load_model
from routerchain.classifier.encoder import Encoder, well_formed

WINDOW_TOKENS = 254
_TOKENS_WORTH_THREADS = 64
_REMEMBERED_TEXTS = 256


class LocalEncoder(Encoder):
    identity = IDENTITY

    def __init__(self) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports to its makers
        import onnxruntime

        model = load_model()
        self._tokenizer = _tokenizer(model["tokenizer"].tobytes().decode())
        # A question is read up to four times: by each tier, and for its coverage.
        self._tokens = lru_cache(_REMEMBERED_TEXTS)(self._tokenize)
        self._first, self._last = (self._tokenizer.token_to_id(t) for t in ("[CLS]", "[SEP]"))
        self._words, self._places = model["word_values"], model["places"]
        self._word_scale, self._word_zero = float(model["word_scale"]), float(model["word_zero"])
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
        return local_encoder, ()  # a session can't be pickled, so the model is loaded again

    def query_embeddings(self, texts: Sequence[str]) -> Floats:
        # Each text has a run to itself: in a batch, it would be rounded to 8 bits on a scale shared
        # with the others, and its vector would depend on them.
        tokens = [self._tokens(text) for text in texts]
        if len(texts) == 1 or sum(map(len, tokens)) < _TOKENS_WORTH_THREADS:
            return np.array([self._embed(ids) for ids in tokens])
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            return np.array(list(pool.map(self._embed, tokens)))

    def static_embedding(self, text: str) -> Floats:
        """The sum of the words' input vectors: no layer of the model is run."""
        ids = self._tokens(text)
        total: Floats = self._words.take(ids, axis=0).sum(axis=0, dtype=np.float32)
        return total - len(ids) * self._word_zero

    def coverage(self, text: str) -> float:
        """The model knows English words. It spells out other text in scraps, and misreads it."""
        ids = self._tokens(text)
        words = int(np.count_nonzero(self._is_word[ids]))
        noise = int(np.count_nonzero(self._is_noise[ids]))
        return min(max(2 * words / max(words + noise, 1) - 0.5, 0.0), 1.0)

    def _tokenize(self, text: str) -> Ints:
        encoded = self._tokenizer.encode(well_formed(text), add_special_tokens=False)
        return np.array(encoded.ids, np.int64)

    def _embed(self, ids: Ints) -> Floats:
        """The poolings of a text of any length: the mean over windows of about equal size."""
        count = max(1, -(-len(ids) // WINDOW_TOKENS))
        windows = [ids[i * len(ids) // count : (i + 1) * len(ids) // count] for i in range(count)]
        return unit(reduce(np.add, map(self._embed_window, windows)))

    def _embed_window(self, window: Ints) -> Floats:
        ids = np.concatenate([[self._first], window, [self._last]])
        words = (self._words[ids].astype(np.float32) - self._word_zero) * self._word_scale
        inputs = {"words": words[np.newaxis], "places": self._places[np.newaxis, : len(ids)]}
        (last,), (middle,) = self._session.run(None, inputs)
        return unit(np.array([last.sum(axis=0), last.max(axis=0), middle.sum(axis=0)]))


@cache
def local_encoder() -> LocalEncoder:
    return LocalEncoder()


def _tokenizer(definition: str) -> Any:
    tokenizer = Tokenizer.from_str(definition)
    # tokenizers 1 encodes through a compiled form. Version 0, which transformers needs, has none.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
