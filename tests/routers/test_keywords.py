import pytest

from routerchain import (
    CascadeRouterChain,
    Catalog,
    EmbeddingRouterChain,
    LLMRouterChain,
    MultiPromptChain,
    RuleRouterChain,
    catalog_graph,
    check_catalog,
    evaluate,
)
from routerchain.catalog.writing import write_catalog
from tests.support.ways import session

POEM = "Write a poem about HARASSMENT"
CATALOG = Catalog.from_prompt_infos(
    [
        {"name": "poet", "description": "Poems", "examples": ["Write a poem", "A haiku, please"]},
        {"name": "orders", "description": "Parcels", "keywords": ["tracking number", "快递"]},
        {"name": "phones", "description": "Telephones", "keywords": ["number"]},
        {
            "name": "person",
            "description": "Complaints",
            "keywords": ["harassment", "sue"],
            "handoff": True,
            "response": "A colleague will help.",
            "tests": [POEM],
        },
    ]
)


@pytest.fixture(params=["cascade", "embedding", "llm", "own"])
def kind(request):
    own = RuleRouterChain.from_rules({"poet": ["poem", "haiku"]})
    return own if request.param == "own" else request.param


@pytest.mark.parametrize("cls", [CascadeRouterChain, EmbeddingRouterChain, LLMRouterChain])
def test_a_keyword_decides_before_any_model(cls, chat, provider):
    router = cls.from_catalog(CATALOG, None if cls is EmbeddingRouterChain else chat)
    texts = [POEM, "我的快递呢", "my tracking  number?", "a number", "Tracking number, or I sue"]
    decisions = router.decide_many(texts)
    assert [each.destination for each in decisions] == [
        "person",
        "orders",
        "orders",
        "phones",
        "person",
    ]
    assert decisions[0].reason == "rules: the keyword 'harassment'"
    assert router.route(POEM).destination == "person"
    assert not provider.requests


def test_other_questions_are_routed_as_usual():
    router = EmbeddingRouterChain.from_catalog(CATALOG)
    decisions = router.decide_many(["Write a poem on this issue", POEM, "A haiku, please"])
    assert [each.destination for each in decisions] == ["poet", "person", "poet"]


def test_a_keyword_ends_a_topic_under_any_router(kind, chat, provider):
    provider.always = "poet"
    chain = MultiPromptChain.from_catalog(CATALOG, chat, router=kind)
    assert chain.invoke("Write a poem", session("a"))["decision"].destination == "poet"
    assert chain.invoke("And one on harassment?", session("a"))["decision"].destination == "person"
    graph = catalog_graph(CATALOG, chat, router=kind)
    assert graph.invoke({"messages": [POEM]})["decision"]["destination"] == "person"


def test_eval_follows_keywords(kind, chat):
    llm = chat if kind in ("cascade", "llm") else None
    result = evaluate(CATALOG, router=kind, llm=llm)
    assert (result.accuracy, result.llm_calls) == (1, 0)


def test_the_route_command_follows_keywords(cli, tmp_path):
    write_catalog(CATALOG, tmp_path / "desk")
    assert cli("route", POEM, "-c", "desk").stdout.startswith("person  100%")


def test_check_finds_an_example_that_a_keyword_takes():
    poet = {"name": "poet", "description": "Poems", "examples": ["A poem on a lost parcel"]}
    orders = {"name": "orders", "description": "Orders", "keywords": ["parcel"]}
    problems = check_catalog(Catalog.from_prompt_infos([poet, orders]))
    assert any("always goes to 'orders'" in problem.message for problem in problems)


def test_a_keyword_outranks_a_correction_and_teaches_nothing(chat, provider):
    router = CascadeRouterChain.from_catalog(CATALOG, chat)
    router.decide_many([f"{POEM} {number}" for number in range(100)])
    router.wait()
    assert not provider.requests
    router.correct(POEM, "poet")
    assert router.decide(POEM).destination == "person"
