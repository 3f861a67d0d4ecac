"""Fetching the default model, once, and keeping the parts of it that the encoder uses."""

import json
from pathlib import Path

import numpy as np

from routerchain.classifier import cache
from routerchain.core.errors import SetupError
from routerchain.core.files import cache_folder

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FORMAT = 2
"""Raise this when the stored parts, or the poolings made from them, change."""
IDENTITY = cache.digest(REPOSITORY, REVISION, FORMAT)


def load_model() -> cache.Arrays:
    model = cache.load_arrays("encoders", IDENTITY)
    if model is None:
        from routerchain.classifier.network import network_parts  # onnx is slow to import

        model = network_parts(_fetch("onnx/model_quantized.onnx"))
        model |= _tokenizer_parts(_fetch("tokenizer.json"))
        cache.save_arrays("encoders", IDENTITY, model)
    return model


def _fetch(name: str) -> bytes:
    from huggingface_hub import hf_hub_download

    try:
        # Given a commit, the client makes no request for a file that it already has.
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION)).read_bytes()
    except Exception as error:  # the client passes on its HTTP library's errors as they are
        raise SetupError(
            f"Could not download the embedding model {REPOSITORY} (23 MB, needed once): "
            f"{type(error).__name__}.\n"
            "Check that huggingface.co can be reached and that HF_HOME is a folder you can write "
            f"to. With no network, copy routerchain's cache folder from a machine where it has run "
            f"to {cache_folder()}."
        ) from error


def _tokenizer_parts(file: bytes) -> dict[str, np.ndarray]:
    """The tokenizer, and which of its tokens are English words and which are noise."""
    # With no added tokens, "[SEP]" in a question is text like any other.
    definition = json.loads(file) | {"padding": None, "truncation": None, "added_tokens": []}
    vocabulary = definition["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    noise = [_is_noise(token) for token in tokens]
    words = [token.lstrip("#").isalpha() and not _is_noise(token) for token in tokens]
    return {
        "tokenizer": np.frombuffer(json.dumps(definition).encode(), np.uint8),
        "is_word": np.array(words),
        "is_noise": np.array(noise),
    }


def _is_noise(token: str) -> bool:
    """Whether this is an unknown character, a letter of another script, or a scrap of a word."""
    letters = token.removeprefix("##")
    is_scrap = letters != token and len(letters) <= 2 and letters != "s"
    return token == "[UNK]" or (letters.isalpha() and (is_scrap or not letters.isascii()))
