"""From a model's published files to the arrays that the local encoder runs on. It is done once."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import regex
from safetensors import SafetensorError

from routerchain.classifier.download import ENGLISH, Source
from routerchain.classifier.network import network_parts
from routerchain.classifier.recipe import Recipe
from routerchain.classifier.weights import OnnxWeights, SafetensorsWeights
from routerchain.core.errors import SetupError

_LETTER = regex.compile(r"[\p{L}\p{M}]")
_LEAST_ASCII = 0.9  # of a vocabulary that was made for English


def convert(source: Source) -> dict[str, Any]:
    def needed(name: str) -> Path:
        if (file := source.find(name)) is None:
            raise ValueError(f"it has no {name}")
        return file

    if source == ENGLISH:
        network = network_parts(OnnxWeights(needed("onnx/model_quantized.onnx")), Recipe())
        return network | _tokenizer_parts(needed("tokenizer.json"))
    try:
        recipe = Recipe.read(source.find)  # first, as it can refuse a model before its download
        parts = _tokenizer_parts(needed("tokenizer.json"))
        parts |= network_parts(SafetensorsWeights(needed("model.safetensors")), recipe)
    except (ValueError, LookupError, TypeError, AttributeError, SafetensorError) as error:
        why = str(error) if type(error) is ValueError else f"its files can't be read ({error!r})"
        raise SetupError(
            f"Can't use {source.name} as an encoder: {why}.\n"
            "routerchain runs sentence-transformers models of the BERT architecture. For any "
            "other, pass a LangChain Embeddings object, or name a provider's as provider:name."
        ) from error
    parts["recipe"] = np.array(json.dumps(asdict(recipe)))
    # A hub id may stand for other weights one day, and their vectors must not mix with these.
    content = hashlib.sha256(parts["graph"])
    content.update(source.key.encode())
    return parts | {"identity": np.array(content.hexdigest()[:32])}


def _tokenizer_parts(file: Path) -> dict[str, Any]:
    """The tokenizer, and which of its tokens are words to the model and which are noise."""
    definition = json.loads(file.read_bytes())
    model = definition["model"]
    special = {token["content"] for token in definition["added_tokens"] if token["special"]}
    added = [token for token in definition["added_tokens"] if not token["special"]]
    if model["type"] == "Unigram":
        tokens = [token for token, _ in model["vocab"]]
        unknown = tokens[int(model["unk_id"])]
        # No piece of a text has a space in it, so nothing matches these.
        model["vocab"] = [[f" {t}" if t in special else t, score] for t, score in model["vocab"]]
    else:
        tokens, unknown = sorted(model["vocab"], key=model["vocab"].get), model["unk_token"]
    tokens += [token["content"] for token in added if token["id"] >= len(tokens)]

    is_english = sum(token.lstrip("▁").isascii() for token in tokens) >= _LEAST_ASCII * len(tokens)
    if is_english and model["type"] == "WordPiece":
        noise = [token == unknown or _is_noise_in_english(token) for token in tokens]
    else:
        noise = [token == unknown for token in tokens]
    letters = [token not in special and bool(_LETTER.search(token)) for token in tokens]
    # With no special tokens, "[SEP]" in a question is text like any other.
    definition |= {"padding": None, "truncation": None, "added_tokens": added}
    return {
        "tokenizer": np.frombuffer(json.dumps(definition).encode(), np.uint8),
        "is_word": np.array(letters) & ~np.array(noise),
        "is_multilingual": np.array(not is_english),
        "is_noise": np.array(noise),
    }


def _is_noise_in_english(token: str) -> bool:
    """Whether this is a letter of another script, or a scrap of a word."""
    letters = token.removeprefix("##")
    is_scrap = letters != token and len(letters) <= 2 and letters != "s"
    return letters.isalpha() and (is_scrap or not letters.isascii())
