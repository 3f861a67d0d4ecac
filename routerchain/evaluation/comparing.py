"""What an edit did to a catalog: to its experts, to where questions go, and to the answers."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from routerchain.catalog import Catalog, CatalogSource, Expert
from routerchain.catalog.catalog import BUNDLED
from routerchain.catalog.expert import DEFAULT
from routerchain.catalog.formats.paths import TEXT_SUFFIXES
from routerchain.catalog.formats.rendering import own_prompt
from routerchain.catalog.formats.syntax import read_source
from routerchain.catalog.template import variables_of
from routerchain.classifier import Classifier
from routerchain.core.errors import InputError, excerpt
from routerchain.core.files import read_bytes
from routerchain.core.router import MAX_CONCURRENCY
from routerchain.evaluation.answers.comparing import cases_of_both
from routerchain.evaluation.answers.outcomes import AnswerCase
from routerchain.evaluation.asking import Asking
from routerchain.evaluation.cases import CaseSource, load_cases, tests_of
from routerchain.evaluation.changes import CatalogDiff, Cause, ExpertChange, Move, TextChange
from routerchain.evaluation.markdown import changed_lines
from routerchain.evaluation.revisions import Revision
from routerchain.models.loading import configured_model
from routerchain.routing.building import RouterKind, route_alike

T = TypeVar("T")

_FIELDS = (
    *("description", "prompt", "model", "temperature", "response"),
    *("tools", "output", "handoff", "keywords"),
)
_NEIGHBOURS = 5
_LIKE_ENOUGH = 0.35  # below this, a text is the nearest only for want of a near one


def diff_catalogs(
    old: CatalogSource,
    new: CatalogSource,
    cases: CaseSource | None = None,
    *,
    path: str | PathLike[str] | None = None,
    router: RouterKind | None = None,
    llm: Any = None,
    embeddings: Any = None,
    answers: bool = False,
    judge: Any = None,
    tools: Iterable[Any] = (),
    refresh: bool = False,
    concurrency: int = MAX_CONCURRENCY,
    progress: bool | None = None,
) -> CatalogDiff:
    """Compare two catalogs: what was edited, and which questions change route or answer.

    The tests of both, the removed examples and `cases` go through each one's router.

    Args:
        old: A catalog, its path, a bundled name, or a git revision: `main` or `main:help-desk`.
        new: The catalog to compare it with, in any of the same forms.
        cases: More questions: a table with `input` and `destination`, or such pairs.
        path: The catalog's place, for a revision that names none. By default it is the other's.
        router: "embedding", "cascade" or "llm". By default it is the first, or with `answers`
            and a model, the cascade. It learns nothing.
        llm: A model or `provider:name`. Otherwise each catalog's, then `ROUTERCHAIN_MODEL`.
        embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
        answers: Whether both catalogs also answer the answer tests that the edit could affect.
        judge: With `answers`, the model for `judge` sentences.
        tools: With `answers`, the tools that the experts of either catalog name.
        refresh: With `answers`, whether to ask the models again, and replace what is cached.
        concurrency: With `answers`, how many tests run at once.
        progress: Whether to show a progress bar. By default, it shows on a terminal.

    Returns:
        The `added`, `removed` and `changed` experts, their changed `texts`, the `moves` and any
        `answers`, with `to_markdown()`.

    Example:
        ```python
        from routerchain import diff_catalogs

        print(diff_catalogs("experts", "tutor").to_markdown())
        ```
    """
    places = [each.path if isinstance(each, Catalog) else _place_in(each) for each in (new, old)]
    place = next((Path(each) for each in (path, *places) if each), None)
    if path and all(map(_is_at_hand, (old, new))) and Path(path) != Path(places[0] or ""):
        raise InputError(f"Neither catalog is a revision, so {path} would not be used. Remove it.")
    tools = list(tools)
    if not answers and (judge is not None or tools or refresh):
        raise InputError("A judge, tools and refreshing are for answers. Ask for the answers too.")
    if not answers and llm is not None and router in (None, "embedding"):
        raise InputError("The embedding router uses no model. Choose the cascade or llm router.")
    with ExitStack() as stack:
        before, after = (_open(source, place, stack) for source in _sources(old, new, place))
        if not (before or after):
            raise InputError(f"Neither revision has a catalog at {place}.")
        if router is None:
            has_model = llm is not None or configured_model(None, after)
            router = "cascade" if answers and has_model else "embedding"
        asking = Asking(router, llm, embeddings, progress, refresh=refresh or not answers)
        changed, settings = list(_changed_experts(before, after)), _changed_settings(before, after)
        questions = _questions(before, after, cases)
        moves, compared = list(_moves(questions, before, after, asking)), None
        if answers:
            affected = _affected(before, after, _edited(before, after, changed, settings), asking)
            compared = asking.answers(affected, before, after, judge, tools, concurrency)
    return CatalogDiff(
        old=_label(old, "old"),
        new=_label(new, "new"),
        added=[name for name in after if name not in before],
        removed=[name for name in before if name not in after],
        changed=changed,
        settings=settings,
        questions=len(questions),
        moves=moves,
        router=router,
        texts=list(_changed_texts(before, after)),
        answers=compared,
    )


def _place_in(source: str | PathLike[str]) -> str:
    return str(source) if Path(source).expanduser().exists() else str(source).partition(":")[2]


def _is_at_hand(source: CatalogSource) -> bool:
    return not isinstance(source, str) or Path(source).expanduser().exists()


def _sources(old: CatalogSource, new: CatalogSource, place: Path | None) -> list[CatalogSource]:
    """Beside a revision, the catalog's place is a path, even if a bundled one has its name."""
    if all(_is_at_hand(each) or each in BUNDLED for each in (old, new)):
        return [old, new]
    return [place if isinstance(each, str) and Path(each) == place else each for each in (old, new)]


def _open(source: CatalogSource, place: Path | None, stack: ExitStack) -> Catalog:
    """A path that exists comes first, then a revision, then a bundled name."""
    if _is_at_hand(source):
        return Catalog.load(source)
    name, _, named_place = str(source).partition(":")
    try:
        revision = Revision.find(name, Path(named_place or place or "."))
    except InputError as error:
        if source in BUNDLED:
            return Catalog.load(source)
        raise InputError(f"There is no catalog at {excerpt(str(source))}, and {error}") from error
    if not (named_place or place):
        raise InputError(f"Say where the catalog is: give -c PATH, or write {name}:PATH.")
    catalog = stack.enter_context(revision.catalog())
    if catalog is None and named_place:
        raise InputError(f"The revision {excerpt(name)} has no catalog at {named_place}.")
    return catalog or Catalog([])  # the pull request that adds a catalog adds every expert


def _label(source: CatalogSource, otherwise: str) -> str:
    return str((source.path or otherwise) if isinstance(source, Catalog) else source)


def _changed_experts(before: Catalog, after: Catalog) -> Iterator[ExpertChange]:
    pairs = [(before[name], after[name]) for name in after if name in before]
    for old, new in [*pairs, (before.default, after.default)]:
        fields = [name for name in _FIELDS if getattr(old, name) != getattr(new, name)]
        if _documents(old, before) != _documents(new, after):
            fields.append("documents")
        lists = (
            _only_in(new.examples, old.examples),
            _only_in(old.examples, new.examples),
            _only_in(new.tests, old.tests),
            _only_in(old.tests, new.tests),
        )
        added = [test.to_dict() for test in _only_in(new.answers, old.answers)]
        removed = [test.to_dict() for test in _only_in(old.answers, new.answers)]
        if fields or any(lists) or added or removed:
            yield ExpertChange(new.name, fields, *lists, added, removed)


def _changed_texts(before: Catalog, after: Catalog) -> Iterator[TextChange]:
    """A new expert's are among them, since nobody has reviewed those either."""

    def texts(catalog: Catalog) -> dict[tuple[str, str], str]:
        found = {(f"{{{name}}}", "value"): text for name, text in catalog.variables.items()}
        for expert in catalog.with_default():
            found[expert.name, "prompt"] = own_prompt(expert)
            found[expert.name, "response"] = expert.response or ""
            found[expert.name, "description"] = expert.description
        return found

    old = texts(before)
    for key, text in texts(after).items():
        if text != old.get(key, "") and (lines := changed_lines(old.get(key, ""), text)):
            yield TextChange(*key, lines)


def _documents(expert: Expert, catalog: Catalog) -> dict[Path, str | bytes]:
    def content(path: Path) -> str | bytes:
        return read_source(path) if path.suffix.lower() in TEXT_SUFFIXES else read_bytes(path)

    return {path.relative_to(catalog.folder): content(path) for path in expert.documents}


def _only_in(texts: tuple[T, ...], others: tuple[T, ...]) -> list[T]:
    excluded = set(others)
    return [text for text in texts if text not in excluded]


def _changed_settings(before: Catalog, after: Catalog) -> list[str]:
    def flat(catalog: Catalog) -> dict[str, Any]:
        settings = asdict(catalog.settings)
        variables = {f"{{{name}}}": value for name, value in settings.pop("variables").items()}
        return settings | variables

    old, new = flat(before), flat(after)
    return [name for name in old | new if old.get(name) != new.get(name)]


Questions = dict[str, tuple[str | None, str | None]]
"""For each question, where it should go in the old catalog and in the new, if that is known."""


def _questions(before: Catalog, after: Catalog, cases: CaseSource | None) -> Questions:
    """The tests of both, the cases, and the examples that were taken out."""
    given = [] if cases is None else load_cases(cases, [*before, *after])
    old, new = (
        {case.input: case.destination or DEFAULT for case in [*given, *tests_of(catalog)]}
        for catalog in (before, after)
    )
    questions: Questions = {}
    for text, name in (old | new).items():
        questions[text] = old.get(text, name), name if name in after or name == DEFAULT else None
    kept = {text for expert in after.with_default() for text in expert.examples}
    for text in (text for expert in before.with_default() for text in expert.examples):
        if text not in kept:
            questions.setdefault(text, (None, None))
    return questions


def _moves(questions: Questions, before: Catalog, after: Catalog, asking: Asking) -> Iterator[Move]:
    for text, (old, new) in asking.moved(list(questions), before, after).items():
        right_before, right_after = questions[text]
        effect = "moved"
        if right_after and (old == right_before) != (new == right_after):
            effect = "fixed" if new == right_after else "broken"
        cause = _cause(text, new, before, asking.classifier(after))
        yield Move(text, old, new, right_after, effect, cause)


def _edited(
    before: Catalog, after: Catalog, changed: list[ExpertChange], settings: list[str]
) -> set[str]:
    """The experts that may answer a question differently."""
    names = {change.name for change in changed if set(change.fields) - {"description", "keywords"}}
    for expert in after.with_default():
        used = {f"{{{name}}}" for name in variables_of(f"{expert.prompt}\n{expert.response or ''}")}
        if {"model", "encoder", *used}.intersection(settings):
            names.add(expert.name)
    return names | (after.keys() - before.keys())


def _affected(
    before: Catalog, after: Catalog, edited: set[str], asking: Asking
) -> list[AnswerCase]:
    """Any expert may take part in a conversation, so those tests are always among them."""
    cases = list(cases_of_both(before, after, edited))
    moved = asking.moved([case.test.messages[0] for case in cases], before, after)
    any_edit = edited or not route_alike(before, after)
    return [
        AnswerCase(expert, test)
        for expert, test in cases
        if expert.name in edited or test.messages[0] in moved or (test.messages[1:] and any_edit)
    ]


def _cause(text: str, name: str, before: Catalog, router: Classifier | None) -> Cause | None:
    """The new text nearest to a question, its new expert's first. Another's can unsettle it too."""
    experts = {expert.name: expert for expert in before.with_default()}
    causes = []
    for near in router.nearest(text, _NEIGHBOURS) if router else ():
        old = experts.get(owner := near.destination or DEFAULT)
        is_new = old is None or near.text not in (old.description, *old.examples)
        if is_new and near.similarity >= _LIKE_ENOUGH:
            causes.append(Cause(owner, near.text))
    return min(causes, key=lambda cause: cause.expert != name, default=None)
