"""The LLM, embedding and cascade routers that are built from a catalog."""

import asyncio
import json

import openai
import pytest
from langchain_core.vectorstores import InMemoryVectorStore

from routerchain import (
    CascadeRouterChain,
    Catalog,
    EmbeddingRouterChain,
    LLMChain,
    LLMRouterChain,
    MultiPromptChain,
    RouterChain,
)
from routerchain.core.decision import Decision
from tests.support.fake_openai import Reply


def catalog_of(*names):
    return Catalog.from_prompt_infos(
        [{"name": name, "description": f"about {name}", "prompt_template": "Hi"} for name in names]
    )


class Unsure(RouterChain):
    """Stands in for an embedding router that can't tell the first two experts apart."""

    def choose(self, question):
        ranking = (("lawyer", 0.5), ("sales", 0.3))
        return Decision("lawyer", 0.5, ranking, "local", sure=question.text == "sure")


@pytest.fixture
def cascade(chat):
    return CascadeRouterChain(routers=[Unsure(), LLMRouterChain.from_catalog("experts", chat)])


class TestLLMRouter:
    def test_asks_for_the_name_only_through_a_schema(self, chat, provider):
        router = LLMRouterChain.from_catalog(catalog_of("a", "b"), chat)
        assert router.route("@b ¿Dónde? Y más") == ("b", {"input": "@b ¿Dónde? Y más"})
        schema = provider.requests[0]["response_format"]["json_schema"]
        assert (schema["strict"], provider.requests[0]["temperature"]) == (True, 0)
        assert schema["schema"]["properties"] == {
            "destination": {"type": "string", "enum": ["a", "b", "DEFAULT"]}
        }

    def test_a_completion_model_is_asked_in_plain_text(self, completion, provider):
        provider.script += [" Poet.\n", "DEFAULT"]
        router = LLMRouterChain.from_catalog("experts", completion)
        assert [router.decide(text).destination for text in "xy"] == ["poet", None]

    def test_a_server_that_rejects_schemas_unexplained_is_seldom_asked(self, chat, provider):
        provider.always = lambda _, body: 400 if "response_format" in body else "poet"
        router = LLMRouterChain.from_catalog("experts", chat)
        assert {router.decide("x").destination for _ in range(20)} == {"poet"}
        assert sum("response_format" in body for body in provider.requests) == 6

    def test_a_catalog_past_the_enum_limit_is_still_routed(self, chat, provider):
        router = LLMRouterChain.from_catalog(catalog_of(*(f"e{n}" for n in range(1200))), chat)
        assert router.decide("@e1100 Hi.").destination == "e1100"
        assert "enum" not in json.dumps(provider.requests[0]["response_format"])

    @pytest.mark.parametrize(
        ("says", "reason"),
        [
            ("I can't help with that.", "unreadable"),
            ("", "unreadable"),
            (Reply('{"destination": "java', finish="length"), "unreadable"),
            (Reply("", finish="content_filter"), "unreadable"),
            ('{"destination": "ruby"}', "unknown name 'ruby'"),
        ],
    )
    def test_a_useless_reply_falls_back_visibly(self, chat, provider, says, reason):
        provider.always = says
        decision = LLMRouterChain.from_catalog(catalog_of("java", "javascript"), chat).decide("Hi")
        assert (decision.destination, decision.confidence, decision.sure) == (None, 0, False)
        assert reason in decision.reason

    @pytest.mark.parametrize("status", [401, 429, 500])
    def test_a_provider_failure_is_raised(self, chat, provider, status):
        provider.always = status
        with pytest.raises(openai.APIStatusError):
            MultiPromptChain.from_catalog("experts", chat, router="llm").invoke("Hi")
        assert len(provider.requests) == 1

    def test_many_keep_their_order(self, chat):
        router = LLMRouterChain.from_catalog(catalog_of("a", "b"), chat)
        texts = [f"@{name} Hi." for name in "abbaab" * 3]
        for decisions in router.decide_many(texts), asyncio.run(router.adecide_many(texts)):
            assert "".join(decision.destination for decision in decisions) == "abbaab" * 3
        assert router.decide_many([]) == []
        with pytest.raises(ValueError, match="list of questions"):
            router.decide_many("one question")


class TestCascade:
    def test_a_sure_router_saves_the_call(self, cascade, provider):
        assert cascade.decide("sure").reason == "local"
        assert provider.requests == []

    def test_the_llm_chooses_from_the_shortlist(self, cascade, provider):
        decision = cascade.decide("@sales Hi.")
        assert (decision.destination, decision.reason) == ("sales", "llm")
        assert [name for name, _ in decision.ranking] == ["sales", "lawyer"]
        assert "poet" not in json.dumps(provider.requests)

    @pytest.mark.parametrize(("failure", "named"), [(429, "HTTP 429"), ("Hmm.", "unreadable")])
    def test_the_local_decision_stands_if_the_llm_fails(self, cascade, provider, failure, named):
        provider.always = failure
        decision = asyncio.run(cascade.adecide("Hi"))
        assert (decision.destination, decision.sure) == ("lawyer", False)
        assert named in decision.reason

    def test_only_the_unsure_of_a_batch_are_sent_on(self, cascade, provider):
        decisions = cascade.decide_many(["@sales Hi.", "sure", "@DEFAULT Hi."])
        assert [decision.destination for decision in decisions] == ["sales", "lawyer", None]
        assert len(provider.requests) == 2

    def test_the_llm_sees_a_little_of_the_conversation(self, cascade, provider):
        history = [("user", "Ancient."), ("ai", "Yes.")] + [
            ("user", "Rent?"),
            ("ai", "x" * 9999),
        ] * 2
        cascade.decide("And then?", history=history)
        assert "Rent?" in provider.prompts[0]
        assert "Ancient." not in provider.prompts[0]
        assert len(provider.prompts[0]) < 2000

    def test_from_a_catalog(self, chat, provider):
        router = CascadeRouterChain.from_catalog("experts", chat)
        assert router.decide(Catalog.load("experts")["poet"].examples[0]).destination == "poet"
        assert provider.requests == []


class TestEmbeddingRouter:
    @pytest.mark.parametrize(
        ("question", "expert"),
        [
            ("Help me write a poem about spring", "poet"),
            ("帮我写一首关于春天的诗", "poet"),
            ("My landlord and I are in a dispute over the lease", "lawyer"),
            ("How long should I roast a chicken?", None),
            ("zzqx", None),
            ("", None),
        ],
    )
    def test_needs_no_key_or_settings(self, question, expert):
        assert EmbeddingRouterChain.from_catalog("experts").decide(question).destination == expert

    def test_takes_any_embeddings(self, embeddings):
        router = EmbeddingRouterChain.from_catalog("support", embeddings)
        name, expert = next(iter(Catalog.load("support").items()))
        decision = asyncio.run(router.adecide(expert.examples[0], explain=True))
        assert (decision.destination, decision.nearest[0].text) == (name, expert.examples[0])

    def test_a_provider_failure_is_raised(self, embeddings, provider):
        router = EmbeddingRouterChain.from_catalog("support", embeddings)
        provider.always = 500
        with pytest.raises(openai.InternalServerError):
            router.decide("Something new")

    def test_unknown_options_are_refused(self):
        with pytest.raises(ValueError, match="score_threshold"):
            EmbeddingRouterChain.from_catalog("experts", score_threshold=0.9)


class TestVectorStoreRouter:
    ROUTES = (("billing", "invoice refund"), ("shipping", ["parcel late", "track parcel"]))

    def test_its_query_key_fits_prompts_that_read_input(self, chat, embeddings, call):
        chain = MultiPromptChain(
            router_chain=EmbeddingRouterChain.from_names_and_descriptions(
                self.ROUTES, InMemoryVectorStore, embeddings
            ),
            destination_chains={"billing": LLMChain.from_string(chat, "Billing: {input}")},
            default_chain=chat,
        )
        assert call(chain, "my invoice")["text"] == "echo: Billing: my invoice"

    def test_a_threshold_lets_it_say_none(self, embeddings):
        router = asyncio.run(
            EmbeddingRouterChain.afrom_names_and_descriptions(
                self.ROUTES, InMemoryVectorStore, embeddings, threshold=0.4
            )
        )
        assert router.route("parcel late").destination == "shipping"
        assert router.route("zzqx").destination is None

    def test_no_routes(self, embeddings):
        with pytest.raises(ValueError, match="at least one route"):
            EmbeddingRouterChain.from_names_and_descriptions([], InMemoryVectorStore, embeddings)
