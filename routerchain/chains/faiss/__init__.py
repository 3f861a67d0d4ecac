"""`FAISS`: a vector store on faiss-cpu, with the calls of LangChain's, saved without pickle."""

from routerchain.chains.faiss.store import FAISS, InMemoryDocstore

__all__ = ["FAISS", "InMemoryDocstore"]
