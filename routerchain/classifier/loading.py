"""Choosing an encoder. Everything that embeds text for a catalog gets its encoder here."""

import os
import re
from pathlib import Path
from typing import TypeAlias

from routerchain.catalog import Catalog
from routerchain.classifier.adapter import Embeddings, EmbeddingsEncoder
from routerchain.classifier.cache import arrays_path
from routerchain.classifier.download import source_of
from routerchain.classifier.encoder import Encoder
from routerchain.classifier.language import is_foreign
from routerchain.core.errors import InputError

EncoderChoice: TypeAlias = str | os.PathLike[str] | Embeddings | Encoder | None

_PROVIDER = re.compile(r"\w{2,}:")  # one letter would be a drive


def load_encoder(embeddings: EncoderChoice = None, catalog: Catalog | None = None) -> Encoder:
    """Load the encoder that is asked for, or else the one that suits a catalog.

    Args:
        embeddings: `"english"`, `"multilingual"`, the hub id or folder of a sentence-transformers
            model, `"provider:name"`, or any LangChain `Embeddings`.
        catalog: Without `embeddings`, its `encoder` setting decides, then ROUTERCHAIN_ENCODER, and
            then the language that it is written in.

    Example:
        ```python
        from routerchain.classifier import load_encoder

        assert load_encoder("english").encode(["Where is my order?"]).shape == (1, 384)
        ```
    """
    if embeddings is None:
        embeddings = encoder_name(catalog)
    if isinstance(embeddings, Encoder):
        return embeddings
    if isinstance(embeddings, os.PathLike):
        embeddings = str(Path(embeddings).expanduser().resolve())  # never taken for a name
    if isinstance(embeddings, str) and not _PROVIDER.match(embeddings):
        from routerchain.classifier.local import local_encoder  # tokenizers is slow to import

        return local_encoder(source_of(embeddings))
    methods = [hasattr(embeddings, name) for name in ("embed_documents", "embed_query")]
    if not (isinstance(embeddings, str) or all(methods)):
        raise InputError(
            "embeddings must be an encoder's name or a LangChain Embeddings object, not "
            f"{type(embeddings).__name__}. Leave it out to use the local model."
        )
    from routerchain.models.loading import resolve_embeddings

    return EmbeddingsEncoder(resolve_embeddings(embeddings))


def is_stored(name: str) -> bool:
    """Whether this names a local model that loads from the cache, with nothing to fetch."""
    return not _PROVIDER.match(name) and arrays_path("encoders", source_of(name).key).is_file()


def encoder_name(catalog: Catalog | None) -> str:
    """The encoder that a catalog gets when the caller names none."""
    named = None if catalog is None else catalog.settings.encoder
    if named := named or os.getenv("ROUTERCHAIN_ENCODER"):
        return named
    experts = [] if catalog is None else catalog.values()
    texts = [text for expert in experts for text in expert.examples or [expert.description]]
    return "multilingual" if is_foreign(texts) else "english"
