"""semantic-router, on the unquantised form of the model that routerchain uses."""

import logging
import os
from collections.abc import Callable

# Two of the peer's dependencies would otherwise call home.
os.environ.update(ORT_DISABLE_TELEMETRY="1", LITELLM_LOCAL_MODEL_COST_MAP="True")

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from semantic_router import IndexedRouter, Route
from semantic_router.encoders import DenseEncoder
from tokenizers import Tokenizer

logging.getLogger("semantic_router").setLevel(logging.ERROR)


class MiniLM:
    """fp32, with onnxruntime's default threads, in padded batches. Also a LangChain Embeddings."""

    def __init__(self):
        def fetch(name):
            revision = "751bff37182d3f1213fa05d7196b954e230abad9"
            return hf_hub_download("Xenova/all-MiniLM-L6-v2", name, revision=revision)

        self._session = onnxruntime.InferenceSession(fetch("onnx/model.onnx"))
        self._tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
        self._tokenizer.enable_padding()
        self._tokenizer.enable_truncation(256)

    def embed_documents(self, texts):
        batches = [texts[start : start + 32] for start in range(0, len(texts), 32)]
        return [vector for batch in batches for vector in self._embed(batch)]

    def embed_query(self, text):
        return self._embed([text])[0]

    def _embed(self, texts):
        encoded = self._tokenizer.encode_batch(texts)
        ids = np.array([each.ids for each in encoded])
        mask = np.array([each.attention_mask for each in encoded])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums = (self._session.run(None, inputs)[0] * mask[..., np.newaxis]).sum(axis=1)
        return (sums / np.linalg.norm(sums, axis=1, keepdims=True)).tolist()


class Remembered:
    """Embeds each text once, for measurements in which the encoder's time plays no part."""

    def __init__(self, model):
        self._model, self._vectors = model, {}

    def embed_documents(self, texts):
        new = sorted({text for text in texts if text not in self._vectors}, key=len)
        self._vectors.update(zip(new, self._model.embed_documents(new), strict=True))
        return [self._vectors[text] for text in texts]

    def embed_query(self, text):
        return self._vectors.get(text) or self.embed_documents([text])[0]


class Encoder(DenseEncoder):
    name: str = "all-MiniLM-L6-v2"
    embed: Callable

    def __call__(self, docs):
        return self.embed(docs)


def semantic_router(routes, model):
    """It ignores descriptions, so each is given to it as one more utterance."""
    routes = [
        Route(name=route["name"], utterances=[route["description"], *route["examples"]])
        for route in routes
    ]
    return IndexedRouter(Encoder(embed=model.embed_documents), routes)
