"""Having a model draft examples for the experts that have few."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from routerchain.catalog import Catalog, CatalogSource, Expert
from routerchain.catalog.names import name_key, text_key
from routerchain.catalog.writing import edit_catalog, editable_path
from routerchain.classifier import Classifier, load_encoder
from routerchain.core.errors import InputError, excerpt
from routerchain.core.progress import tracked
from routerchain.evaluation.wording import one_line
from routerchain.models.failures import failure_name
from routerchain.models.loading import load_model, resolve_model

_REQUEST = """\
A router sends each user's message to one of several experts. Write {count} different messages \
that users might really send, and that clearly belong to this expert:

{expert}
{examples}{rivals}
Vary the subject, length and tone. Use the language of the expert's description and examples.
Reply with only a JSON array of strings."""

_SPARE = 3  # asked for beyond the need, since some will be dropped
_RIVALS = 8
_NO_CHANCE = 0.005
_LONGEST_DRAFT = 500
_CONCURRENT_CALLS = 8
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_ARRAY = re.compile(rf"\[(?:\s*+{_STRING}\s*+,?)++")
_QUOTED = re.compile(r'^["“](.*)["”]$')
_LIST_ITEM = re.compile(r"^[ \t]*+(?:[-*•] |\d++(?:[.)] |、))(.+)", re.MULTILINE)


@dataclass(slots=True)
class Draft:
    """New examples for one expert."""

    expert: str
    examples: list[str] = field(default_factory=list)
    dropped: dict[str, str] = field(default_factory=dict)
    """Each text that was turned down, and why."""
    failure: str | None = None


def suggest_examples(
    catalog: CatalogSource,
    llm: Any = None,
    *,
    experts: Iterable[str] | None = None,
    count: int = 10,
    write: bool = False,
    embeddings: Any = None,
    progress: bool | None = None,
) -> list[Draft]:
    """Have a model draft examples for the experts that have few, with one call for each.

    A draft is dropped if it repeats an example or a test, or is plainly another expert's.

    Args:
        catalog: A catalog, its path, or the name of a bundled one.
        llm: A LangChain model or its `provider:name`. By default it is the catalog's, and then
            ROUTERCHAIN_MODEL.
        experts: The names of the experts to draft for. By default, all of them.
        count: How many examples each should end up with.
        write: Whether to save the drafts in the catalog's files.
        embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
        progress: Whether to show a progress bar. By default, it shows on a terminal.

    Returns:
        For each expert that had too few, its new `examples` and those that were `dropped`.

    Example:
        ```python
        from routerchain import suggest_examples

        for draft in suggest_examples("tutor", "openai:gpt-5.5", experts=["math"], count=30):
            print(draft.expert, draft.examples, draft.dropped)
        ```
    """
    catalog = Catalog.load(catalog)
    thin = [expert for expert in _chosen(catalog, experts) if len(expert.examples) < count]
    if not thin:
        return []
    if write:
        editable_path(catalog)  # refuses a read-only catalog before any call
    llm = resolve_model(llm, catalog) or load_model(None)
    embeddings = load_encoder(embeddings, catalog)  # drafts may be in another language
    router = Classifier.from_catalog(catalog, embeddings, progress=progress)
    requests = {expert.name: _request(expert, count, catalog, router) for expert in thin}
    drafts = list(tracked(_ask(llm, requests), len(thin), "Drafting", progress))

    _drop_repeats(drafts, catalog)
    _drop_clashes(drafts, catalog, router, embeddings)
    for draft in drafts:
        del draft.examples[count - len(catalog[draft.expert].examples) :]
    if write:
        with edit_catalog(catalog) as edit:
            for draft in drafts:
                edit.add_examples(draft.expert, draft.examples)
    return drafts


def _chosen(catalog: Catalog, names: Iterable[str] | None) -> list[Expert]:
    if names is None:
        return list(catalog.values())
    known = {name_key(name): expert for name, expert in catalog.items()}
    wanted = {name_key(name): name for name in ([names] if isinstance(names, str) else names)}
    if unknown := [name for key, name in wanted.items() if key not in known]:
        raise InputError(f"There is no expert named {excerpt(unknown[0])} to draft for.")
    return [known[key] for key in wanted]


def _request(expert: Expert, count: int, catalog: Catalog, router: Classifier) -> str:
    def section(heading: str, lines: list[str]) -> str:
        return "\n".join(["", heading, *lines, ""]) if lines else ""

    def about(expert: Expert) -> str:
        return one_line(f"{expert.name}: {expert.description}", 1000)

    near = router.nearest(expert.description or expert.name, 100)
    names = dict.fromkeys(each.destination for each in near if each.destination != expert.name)
    rivals = [about(catalog[name]) for name in names if name][:_RIVALS]
    return _REQUEST.format(
        count=count - len(expert.examples) + _SPARE,
        expert=about(expert),
        examples=section("It has these already:", [*map(one_line, expert.examples)]),
        rivals=section("None may suit one of these other experts:", rivals),
    )


def _ask(llm: Any, requests: dict[str, str]) -> Iterator[Draft]:
    """A failed call costs one expert its drafts. If the first calls all fail, so will the rest."""
    from routerchain.models.finish import early_stop
    from routerchain.models.messages import text_of

    names = list(requests)
    for start in range(0, len(names), _CONCURRENT_CALLS):
        batch = names[start : start + _CONCURRENT_CALLS]
        replies = llm.batch([requests[name] for name in batch], return_exceptions=True)
        if start == 0 and all(isinstance(reply, Exception) for reply in replies):
            raise replies[0]
        for name, reply in zip(batch, replies, strict=True):
            if isinstance(reply, Exception):
                yield Draft(name, failure=f"the model call failed ({failure_name(reply)})")
                continue
            text = text_of(reply)
            texts = _texts_in(text, bool(early_stop(getattr(reply, "response_metadata", {}))))
            failure = None if texts else f"the reply holds no list: {excerpt(text, 60)}"
            yield Draft(name, texts, failure=failure)


def _texts_in(reply: str, cut_off: bool) -> list[str]:
    """The finished items of a JSON array or a Markdown list, after any reasoning."""
    reply = reply.rpartition("</think>")[2].partition("<think>")[0]
    if arrays := _ARRAY.findall(reply):
        texts = [json.loads(string) for string in re.findall(_STRING, max(arrays, key=len))]
    else:
        items = _LIST_ITEM.findall(reply.rpartition("\n")[0] if cut_off else reply)
        texts = [_QUOTED.sub(r"\1", item.strip()) for item in items]
    lines = (" ".join(text.split()) for text in texts)
    return [line for line in lines if line.isprintable() and 0 < len(line) <= _LONGEST_DRAFT]


def _drop_repeats(drafts: list[Draft], catalog: Catalog) -> None:
    taken = {
        text_key(text): f"it is already {kind} of {expert.name}"
        for expert in catalog.with_default()
        for kind, texts in (("an example", expert.examples), ("a test", expert.tests))
        for text in texts
    }
    drafted_for: dict[str, list[str]] = {}
    for draft in drafts:
        unique = {text_key(text): text for text in draft.examples}
        draft.examples = list(unique.values())
        for key in unique:
            drafted_for.setdefault(key, []).append(draft.expert)
    for draft in drafts:
        for text in list(draft.examples):
            others = [name for name in drafted_for[text_key(text)] if name != draft.expert]
            if reason := taken.get(text_key(text)):
                _drop(draft, text, reason)
            elif others:
                _drop(draft, text, f"it was drafted for {others[0]} too")


def _drop_clashes(
    drafts: list[Draft], catalog: Catalog, router: Classifier, embeddings: Any
) -> None:
    """Drop a draft that would go elsewhere, if nothing at all speaks for its own expert.

    A draft that the classifier merely gets wrong is the kind that teaches it most. So each is
    routed by a catalog that has all the other drafts, and today's catalog can only save it.
    """
    new = {draft.expert: draft.examples for draft in drafts}
    grown = [
        replace(expert, examples=(*expert.examples, *new.get(expert.name, ())))
        for expert in catalog.with_default()
    ]
    trial = Classifier.from_catalog(Catalog(grown, catalog.settings), embeddings, progress=False)
    held_out = {text: decision for text, _, decision in trial.leave_one_out()}
    for draft in drafts:
        texts = list(draft.examples)
        for text, today in zip(texts, router.decide_many(texts), strict=True):
            tried = held_out[text]
            chance = max(dict(each.ranking).get(draft.expert, 0.0) for each in (tried, today))
            if tried.destination not in (None, draft.expert) and chance < _NO_CHANCE:
                _drop(draft, text, f"it looks more like {tried.destination}")


def _drop(draft: Draft, text: str, reason: str) -> None:
    draft.examples.remove(text)
    draft.dropped[text] = reason
