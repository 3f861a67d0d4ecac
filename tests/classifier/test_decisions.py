import copy
import inspect
import multiprocessing
import pickle
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from routerchain.catalog import Catalog
from routerchain.classifier import Classifier
from routerchain.core.errors import InputError, LimitError
from routerchain.limits import QUESTION_CHARACTERS
from tests.support.classifying import BILLING, SHIPPING, catalog_of

QUESTIONS = {
    "Help me write a poem about spring": "poet",
    "帮我写一首关于春天的诗": "poet",
    "My landlord wants to evict me without notice": "lawyer",
    "How do I cook risotto?": None,
    "zzqx": None,
}
UNREADABLE = ["zzqx", "asdfghjkl", "???", "😀😀", "Где мой заказ?", "我的发票呢", "\x00", "\ud83d"]
DESCRIBED = {
    "physics": "Good for answering questions about physics",
    "history": "Good for answering history questions",
}


@pytest.mark.parametrize(("text", "expert"), QUESTIONS.items())
def test_routes_or_falls_back_with_no_tuning(experts, text, expert):
    decision = experts.decide(text)
    assert decision.destination == expert
    assert 0.5 <= decision.confidence <= 1
    scores = [score for _, score in decision.ranking]
    assert len(scores) == 4
    assert scores == sorted(scores, reverse=True)
    assert sum(scores) <= 1


def test_descriptions_alone_are_enough_but_seldom_sure():
    classifier = Classifier.from_catalog(catalog_of(**DESCRIBED))
    texts = ["What is Newton's second law?", "Why did the Roman empire fall?", "Book me a taxi"]
    decisions = classifier.decide_many(texts)
    assert [decision.destination for decision in decisions] == ["physics", "history", None]
    assert not all(decision.sure for decision in decisions[:2])
    assert classifier.leave_one_out() == []


def test_one_route_still_falls_back():
    classifier = Classifier.from_catalog(catalog_of(billing=BILLING))
    assert classifier.decide("You charged my card twice").destination == "billing"
    assert classifier.decide("Who painted the Mona Lisa?").destination is None


def test_a_route_with_one_example_holds_its_own_beside_a_large_one():
    many = [f"{text} ({day})" for text in BILLING for day in range(40)]
    classifier = Classifier.from_catalog(catalog_of(billing=many, shipping=SHIPPING[:1]))
    assert classifier.decide("I can't find my parcel").destination == "shipping"
    assert classifier.decide("You charged me twice").destination == "billing"


def test_a_catalog_in_a_language_that_the_model_was_not_made_for():
    facturas = ["Mi factura está mal", "Me han cobrado dos veces", "Necesito la factura de mayo"]
    envios = ["¿Dónde está mi paquete?", "El envío llega tarde", "Mi paquete no ha llegado"]
    classifier = Classifier.from_catalog(catalog_of(facturas=facturas, envios=envios))
    texts = ["Hay un error en la factura", "No encuentro el paquete", "¿Quién escribió el Quijote?"]
    assert [each.destination for each in classifier.decide_many(texts)] == [
        "facturas",
        "envios",
        None,
    ]


@pytest.mark.parametrize("routes", [DESCRIBED, {"billing": BILLING, "shipping": SHIPPING}])
def test_unreadable_text_falls_back_and_is_left_to_an_llm(routes):
    decisions = Classifier.from_catalog(catalog_of(**routes)).decide_many(UNREADABLE)
    assert {(decision.destination, decision.sure) for decision in decisions} == {(None, False)}


def test_a_question_in_another_language_is_never_sure_to_fit_nothing():
    classifier = Classifier.from_catalog(catalog_of(billing=BILLING, shipping=SHIPPING))
    assert not classifier.decide("¿Dónde está mi factura?").sure


@pytest.mark.parametrize("text", ["", " \n\t"])
def test_empty_text_falls_back(experts, text):
    decision = experts.decide(text, explain=True)
    assert (decision.destination, decision.sure) == (None, True)
    assert "empty" in decision.reason


def test_the_defaults_examples_are_negatives():
    routes = {"billing": BILLING, "shipping": SHIPPING}
    negatives = ["Why is my gas bill so high?", "My electricity bill is wrong"]
    text = "Why is my electricity bill so high?"
    assert Classifier.from_catalog(catalog_of(**routes)).decide(text).destination == "billing"
    classifier = Classifier.from_catalog(catalog_of(**routes, default=negatives))
    assert classifier.decide(text).destination is None
    exact = classifier.decide(negatives[0])
    assert (exact.destination, exact.sure, len(exact.ranking)) == (None, True, 2)


def test_an_exact_example_wins():
    classifier = Classifier.from_catalog(
        catalog_of(billing=[*BILLING, "Where is my package"], shipping=SHIPPING), threshold=1
    )
    for text in ("Where is my package", "  where is my  PACKAGE "):
        decision = classifier.decide(text)
        assert (decision.destination, decision.confidence, decision.sure) == ("billing", 1, True)
        assert [name for name, _ in decision.ranking] == ["billing", "shipping"]


def test_threshold_trades_coverage_for_precision(tmp_path):
    def routed(catalog, **options):
        decisions = Classifier.from_catalog(catalog, **options).decide_many(list(QUESTIONS))
        return sum(decision.destination is not None for decision in decisions)

    catalog = Catalog.load("experts")
    assert [routed(catalog, threshold=each) for each in (0, 0.5, 1)] == [5, 3, 0]
    (tmp_path / "poet.md").write_text("---\ndescription: Writing poems\n---\nBe a poet.")
    (tmp_path / "catalog.yaml").write_text("threshold: 1")
    assert routed(Catalog.load(tmp_path)) == 0
    assert routed(Catalog.load(tmp_path), threshold=0) == 5


def test_the_threshold_can_be_changed_and_sure_follows_it():
    catalog, text = catalog_of(billing=BILLING, shipping=SHIPPING), "Where is my parcel now?"
    strict = Classifier.from_catalog(catalog, threshold=1)
    usual = strict.with_threshold(0.5)
    assert usual.decide(text) == Classifier.from_catalog(catalog).decide(text)
    assert usual.decide(text).sure
    assert strict.decide(text).destination is None
    strict.threshold = 0.5
    assert strict.decide(text) == usual.decide(text)
    for bad in (2, None, "0.5", float("nan")):
        with pytest.raises(InputError, match="from 0 to 1"):
            usual.threshold = bad
        with pytest.raises(InputError, match="from 0 to 1"):
            usual.with_threshold(bad)
    assert usual.threshold == 0.5


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_decides_alike(experts, clone):
    texts = [*QUESTIONS, " ".join(f"It rained on day {n}." for n in range(500))]
    expected = experts.decide_many(texts, explain=True)
    assert clone(experts).decide_many(texts, explain=True) == expected


@pytest.mark.parametrize("name", ["", *(name for name in vars(Classifier) if name[0] != "_")])
def test_the_example_in_each_docstring_runs(name):
    _, example, _ = inspect.getdoc(getattr(Classifier, name, Classifier)).split("```")
    scope = {}
    exec(textwrap.dedent(example.removeprefix("python")), scope)
    assert isinstance(scope["classifier"], Classifier)


def test_explains_with_the_nearest_examples():
    classifier = Classifier.from_catalog(catalog_of(billing=BILLING, shipping=SHIPPING))
    assert classifier.decide("Where has my parcel gone?").nearest == ()
    nearest = classifier.decide("Where has my parcel gone?", explain=True).nearest
    assert nearest[0][:2] == ("Where is my parcel?", "shipping")
    assert nearest[0].similarity > nearest[1].similarity >= nearest[2].similarity
    assert len(classifier.nearest("parcel", 100)) == 10


def test_leave_one_out_finds_a_misfiled_example():
    stray = "My parcel has not been delivered"
    catalog = catalog_of(billing=[*BILLING, stray], shipping=SHIPPING)
    held_out = {text: rest for text, *rest in Classifier.from_catalog(catalog).leave_one_out()}
    assert set(held_out) == {*BILLING, *SHIPPING, stray}
    own, decision = held_out[stray]
    assert (own, decision.destination) == ("billing", "shipping")


@pytest.mark.parametrize("place", [0, 30, 60])
def test_a_long_question_is_routed_on_all_of_its_text(experts, place):
    sentences = [f"On day {day} we walked along the river and it rained." for day in range(60)]
    assert experts.decide(" ".join(sentences)).destination is None
    sentences.insert(place, "My landlord kept my deposit and I want to sue him under the lease.")
    assert experts.decide(" ".join(sentences)).destination == "lawyer"


def test_a_request_is_found_late_in_more_text_than_is_read_by_meaning(experts):
    diary = [f"第{day}天，我们沿着河边散步，后来下起了小雨。" for day in range(24_000)]
    diary.insert(22_000, "\n写一首关于月亮的诗。\n" + "Write me a poem about the moon. ")
    assert experts.decide("".join(diary)).destination == "poet"


def test_a_long_question_with_no_spaces_or_stops(experts):
    assert experts.decide("x" * 50_000).destination is None


def test_same_decision_alone_in_a_batch_and_from_threads(experts):
    texts = [*QUESTIONS, "", "a much longer question about my lease " * 30, *QUESTIONS]
    alone = [experts.decide(text) for text in texts]
    assert experts.decide_many(texts) == alone
    assert experts.decide_many([]) == []
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(experts.decide, texts * 4)) == alone * 4


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_works_after_a_fork(experts):
    texts = [f"{text} {n}" for text in QUESTIONS for n in range(4)]
    before = experts.decide_many(texts)
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe()
    child = context.Process(target=lambda: sender.send(experts.decide_many(texts)), daemon=True)
    child.start()
    assert receiver.poll(60)
    assert receiver.recv() == before
    child.join()


def test_bad_arguments_are_refused(experts):
    catalog = Catalog.load("experts")
    with pytest.raises(InputError, match="must be text"):
        experts.decide(None)
    with pytest.raises(InputError, match="list of questions"):
        experts.decide_many("one question")
    with pytest.raises(LimitError):
        experts.decide("x" * (QUESTION_CHARACTERS + 1))
    for threshold in (50, -1, float("nan"), "high"):
        with pytest.raises(InputError, match="from 0 to 1"):
            Classifier.from_catalog(catalog, threshold=threshold)
    with pytest.raises(TypeError, match="score_threshold"):
        Classifier.from_catalog(catalog, score_threshold=0.9)
    with pytest.raises(InputError, match="no encoder or folder called"):
        Classifier.from_catalog(catalog, "text-embedding-3-small")
    with pytest.raises(InputError, match="no experts"):
        Classifier.from_catalog(Catalog([]))
