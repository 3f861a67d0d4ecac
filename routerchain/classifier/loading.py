"""Choosing an encoder."""

from routerchain.classifier.adapter import Embeddings, EmbeddingsEncoder
from routerchain.classifier.encoder import Encoder
from routerchain.core.errors import InputError


def load_encoder(embeddings: Embeddings | Encoder | None = None) -> Encoder:
    """The local model, or an encoder over any LangChain `Embeddings`."""
    if embeddings is None:
        from routerchain.classifier.local import local_encoder  # tokenizers is slow to import

        return local_encoder()
    if isinstance(embeddings, Encoder):
        return embeddings
    if not (hasattr(embeddings, "embed_documents") and hasattr(embeddings, "embed_query")):
        raise InputError(
            f"embeddings must be a LangChain Embeddings object, not {type(embeddings).__name__}. "
            "Leave it out to use the local model."
        )
    return EmbeddingsEncoder(embeddings)
