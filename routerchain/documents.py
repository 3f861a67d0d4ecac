"""Finding the passages of an expert's own files that bear on a question."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from langchain_text_splitters import RecursiveCharacterTextSplitter

from routerchain.catalog import Expert
from routerchain.catalog.formats.pages import Page, missing_text, read_pages
from routerchain.classifier import load_encoder
from routerchain.classifier.arrays import dots
from routerchain.core.history import History
from routerchain.core.progress import in_batches
from routerchain.core.terms import terms_of
from routerchain.core.text import clip

# Sizes are in UTF-8 bytes, so that a Chinese passage fits the encoder as an English one does.
_SPLITTER = RecursiveCharacterTextSplitter(
    separators=[r"\n(?=#{1,6} )", r"\n\s*\n", r"\n", r"[.!?]\s|[。！？]", r"[，；]|\s", ""],
    is_separator_regex=True,
    keep_separator="end",
    chunk_size=700,
    chunk_overlap=100,
    length_function=lambda text: len(text.encode()),
)
_BATCH = 64
_ENCODED_CHARACTERS = 2_000
_CANDIDATES = 50
_LEAST_TRUST = 0.2  # in the embedding of a question whose language the encoder doesn't cover


class Passage(NamedTuple):
    text: str
    source: str
    """The file's path from the catalog's folder, and then any page, as in `#page=3`."""


class DocumentIndex:
    """An expert's `documents`, searched with a hybrid of dense and lexical retrieval.

    BM25 finds what embeddings blur: part numbers, names, and languages the encoder lacks.
    """

    def __init__(self, expert: Expert, embeddings: Any = None, *, root: Path | None = None) -> None:
        root = (root or (expert.path.parent if expert.path else Path())).resolve()
        self._encoder = load_encoder(embeddings)
        self.is_remote = self._encoder.is_remote
        self._passages = [
            Passage(text, _source(path, root) + (f"#page={page.number}" if page.number else ""))
            for path in dict.fromkeys(expert.documents)
            for page in _pages_of(path)
            for text in _SPLITTER.split_text(page.text)
        ]
        if texts := [passage.text for passage in self._passages]:
            batches = in_batches(texts, _BATCH, "Reading the documents")
            self._vectors = np.vstack([self._encoder.encode_cached(batch) for batch in batches])
            self._bm25 = _BM25(texts)

    def search(self, question: str, k: int = 4) -> list[Passage]:
        """The `k` passages that fit the question best, best first."""
        if not self._passages or not question.strip():
            return []
        count = min(max(k, _CANDIDATES), len(self._passages))
        ends = clip(question, _ENCODED_CHARACTERS)  # BM25 gets all of it
        similarities = dots(self._vectors, self._encoder.encode([ends])[0])
        dense = np.argsort(-similarities, kind="stable")[:count].tolist()
        merged: defaultdict[int, float] = defaultdict(float)
        trust = max(self._encoder.coverage(ends), _LEAST_TRUST)
        rankings = [(dense, trust), (self._bm25.best(question, count), 1.0)]
        for ranking, weight in rankings:
            for place, row in enumerate(ranking, 1):
                merged[row] += weight / place  # reciprocal rank fusion
        return [self._passages[row] for row in sorted(merged, key=lambda row: -merged[row])[:k]]

    def context_for(self, question: str, history: History) -> tuple[str, list[str]]:
        """The passages for a prompt, and the files that they come from."""
        passages = self.search(question)
        if history.turns:  # a follow-up may leave its subject in the question before
            passages += self.search(f"{history.turns[-1].input}\n{question}", k=2)
        sources = dict.fromkeys(passage.source for passage in passages)
        return context_of(dict.fromkeys(passages)), list(sources)


def context_of(passages: Iterable[Passage]) -> str:
    """Passages as text for a prompt, each under the name of its file."""
    return "\n\n".join(f"[{passage.source}]\n{passage.text}" for passage in passages)


class _BM25:
    """Ranks texts by the terms that they share with a question: BM25, with k1 1.2 and b 0.75."""

    def __init__(self, texts: Sequence[str]) -> None:
        counts = [Counter(terms_of(text)) for text in texts]
        mean_length = max(1, sum(terms.total() for terms in counts) / len(texts))
        postings = defaultdict(list)
        for row, terms in enumerate(counts):
            damping = 0.3 + 0.9 * terms.total() / mean_length
            for term, count in terms.items():
                postings[term].append((row, count / (count + damping)))
        self._size = len(texts)
        self._postings = {
            term: np.array(pairs, [("row", np.int32), ("weight", np.float32)])
            for term, pairs in postings.items()
        }

    def best(self, question: str, count: int) -> list[int]:
        scores = np.zeros(self._size)
        for term in sorted(self._postings.keys() & terms_of(question)):
            found = self._postings[term]
            scores[found["row"]] += found["weight"] * math.log((self._size + 1) / len(found))
        return [int(row) for row in np.argsort(-scores, kind="stable")[:count] if scores[row]]


def _pages_of(path: Path) -> Sequence[Page]:
    pages = read_pages(path)
    if warning := missing_text(path, pages):
        logging.getLogger("routerchain").warning("%s", warning)
    return pages


def _source(path: Path, root: Path) -> str:
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
