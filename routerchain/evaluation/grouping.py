"""Finding the experts that a catalog lacks, among the questions that fell back."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from routerchain.catalog import Catalog, CatalogSource, Expert
from routerchain.catalog.names import name_key, text_key
from routerchain.catalog.writing import edit_catalog
from routerchain.classifier import Classifier, Encoder, load_encoder
from routerchain.core.decision import Decision
from routerchain.core.terms import is_unspaced, terms_of
from routerchain.evaluation.cases import load_questions
from routerchain.evaluation.clusters import clusters_of
from routerchain.evaluation.running import decide_all
from routerchain.limits import GROUPED_QUESTIONS
from routerchain.routing.doubts import doubted

_EXAMPLES_WRITTEN = 10
_LONGEST_EXAMPLE = 500
_KEYWORDS = 3


@dataclass(frozen=True, slots=True)
class Candidate:
    """A group of like questions that could become an expert."""

    name: str
    keywords: list[str]
    questions: list[str]
    """The most typical first."""
    asked: int
    """How often they were asked, repeats included."""
    resembles: str | None = None
    """The expert that the classifier takes most of them for, without being sure."""


@dataclass(frozen=True, slots=True)
class Grouping:
    candidates: list[Candidate]
    """The most asked first."""
    routed: dict[str, str]
    """The questions that the catalog as it is now is sure of, and the expert for each."""
    ungrouped: list[str]
    """Those with too few like them, and those that `default` lists as its own."""
    files: list[Path]
    """The files written."""

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `routerchain suggest --json` prints it."""
        return asdict(self) | {"files": [str(file) for file in self.files]}


def suggest_experts(
    catalog: CatalogSource,
    questions: str | PathLike[str] | Iterable[str],
    *,
    min_size: int = 3,
    write: bool = False,
    embeddings: Any = None,
    progress: bool | None = None,
) -> Grouping:
    """Group the questions that no expert takes into candidate experts, with no language model.

    Args:
        catalog: A catalog, its path, or the name of a bundled one.
        questions: A list, a .txt file with one on each line, or a table with an `input` column.
        min_size: The fewest questions that make a group, repeats included.
        write: Whether to give each candidate a file, in which it answers as the default does.
        embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
        progress: Whether to show a progress bar. By default, it shows on a terminal.

    Returns:
        The `candidates`, the most asked first, and the questions that are `routed` or `ungrouped`.

    Example:
        ```python
        from routerchain import suggest_experts

        asked = ["How do I train my puppy?", "What should I feed my puppy?", "My puppy barks"]
        print(suggest_experts("support", asked).candidates)
        ```
    """
    catalog = Catalog.load(catalog)
    asked = _tally(load_questions(questions))
    router = Classifier.from_catalog(catalog, embeddings, progress=progress)
    commonest = [text for text, _ in asked.most_common(GROUPED_QUESTIONS)]
    decisions = dict(zip(commonest, decide_all(router, commonest, progress), strict=True))
    # A guess that isn't sure goes to a cascade's LLM, which may be what sent it to the default.
    routed = {
        text: decision.destination
        for text, decision in decisions.items()
        if decision.destination and doubted(text, decision, catalog, router).sure
    }
    listed = {
        text_key(text) for each in catalog.with_default() for text in each.examples + each.tests
    }
    loose = [text for text in commonest if text not in routed and text_key(text) not in listed]

    encoder = load_encoder(embeddings, catalog)
    unrelated = [
        text for expert in catalog.values() for text in expert.examples or [expert.description]
    ]
    groups = clusters_of(loose, unrelated, encoder, progress)
    sized = [(sum(asked[text] for text in group), group) for group in groups]
    taken = {name_key(expert.name) for expert in catalog.with_default()}
    candidates = []
    for size, group in sorted(sized, key=lambda pair: -pair[0]):
        if size >= min_size:
            keywords = _keywords(group, encoder)
            name, like = _free_name(keywords, taken), _most_guessed(group, decisions)
            candidates.append(Candidate(name, keywords, group, size, like))

    placed = {*routed, *(text for candidate in candidates for text in candidate.questions)}
    experts = [_expert(candidate, catalog.default) for candidate in candidates]
    files: list[Path] = []
    if write and experts:
        with edit_catalog(catalog) as edit:
            edit.add_experts(experts, catalog.folder)
        files = edit.files
    return Grouping(candidates, routed, [text for text in asked if text not in placed], files)


def _tally(questions: list[str]) -> Counter[str]:
    """How often each question was asked, under the spelling that came first."""
    spellings: dict[str, str] = {}
    return Counter(spellings.setdefault(text_key(text), text) for text in questions)


def _most_guessed(group: list[str], decisions: dict[str, Decision]) -> str | None:
    ((name, count),) = Counter(decisions[text].destination for text in group).most_common(1)
    return name if count > len(group) / 2 else None


def _keywords(group: list[str], encoder: Encoder) -> list[str]:
    """Words that many of the questions use and that mean what they mean, which "the" doesn't."""
    typical = group[:20]
    counts = Counter(term for text in typical for term in dict.fromkeys(terms_of(text[:500])))
    usable = (term for term, _ in counts.most_common() if 2 < len(term) < 30 or is_unspaced(term))
    words = [term for term in usable if term.isalpha()][:10]
    if not words:
        return []
    meaning = encoder.encode(words) @ encoder.encode(typical[:5]).mean(axis=0)
    scores = {
        word: counts[word] * max(fit, 0) ** 2 for word, fit in zip(words, meaning, strict=True)
    }
    return sorted(words, key=lambda word: -scores[word])[:_KEYWORDS]


def _free_name(keywords: list[str], taken: set[str]) -> str:
    # Pairs of Chinese characters overlap, so a second would repeat half of the first.
    words = keywords[:1] if any(map(is_unspaced, keywords)) else keywords[:2]
    name = base = "-".join(words) or "new"
    number = 1
    while name_key(name) in taken:
        number += 1
        name = f"{base}-{number}"
    taken.add(name_key(name))
    return name


def _expert(candidate: Candidate, default: Expert) -> Expert:
    examples = [text for text in candidate.questions if len(text) <= _LONGEST_EXAMPLE]
    return Expert(
        candidate.name,
        description=", ".join(candidate.keywords) or candidate.name,
        examples=tuple(examples[:_EXAMPLES_WRITTEN]),
        prompt=default.prompt if default.response is None else "",
        response=default.response,
    )
