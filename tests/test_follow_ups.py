import re
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pytest
import yaml

from routerchain import CascadeRouterChain, Catalog, EmbeddingRouterChain, MultiPromptChain
from routerchain.core.decision import Decision
from routerchain.core.history import History, Turn
from routerchain.routing.conversations.moves import lines_by_move

INVOICE = ("My last invoice has the wrong total", "billing", "Write to us with its date.")
PARCEL = ("My parcel hasn't arrived", "shipping", "Sorry about that. What is the order number?")
CRASH = ("The app crashes on start", "technical", "Which phone do you have?")
HOURS = ("When are you open?", "hours", "Example Shop is open Monday to Friday, 9:00 to 17:00.")
POEM = ("写一首关于月亮的诗", "poet", "明月照高楼，清光入水流。")
THANKS = ("thanks a lot!", None, "You're welcome.")
WEATHER = ("What will the weather be like on Monday?", None, "I can't see forecasts.")


def stored(*turns):
    return [Turn(text, answer, Decision(name, 1.0, (), "test")) for text, name, answer in turns]


def messages(*turns):
    return [pair for text, _, answer in turns for pair in [("user", text), ("assistant", answer)]]


@pytest.fixture(params=[stored, messages])
def history(request):
    """Turns as a session gives them, with their decisions, and as a client does, without."""
    return request.param


@pytest.fixture(scope="module")
def support():
    return EmbeddingRouterChain.from_catalog("support")


@pytest.mark.parametrize(
    ("turns", "text", "expected"),
    [
        ([INVOICE], "And the one before?", "billing"),
        ([INVOICE], "shorter please", "billing"),
        ([INVOICE], "the second one", "billing"),
        ([PARCEL], "order 5521", "shipping"),
        ([PARCEL], "yes, in California", "shipping"),
        ([CRASH], "Samsung Galaxy S21", "technical"),
        ([INVOICE, CRASH], "why is that?", "technical"),
        ([INVOICE, THANKS], "And the one before?", "billing"),
        ([INVOICE, ("and the other?", None, "I can't say.")], "why is that?", "billing"),
        ([INVOICE, WEATHER], "and the day after?", None),
        ([PARCEL], "and what about a refund?", "returns"),
        ([CRASH], "I've been charged twice", "billing"),
        ([INVOICE], "is it going to rain?", None),
        ([PARCEL], "Who discovered penicillin?", None),
        ([INVOICE], "thanks, bye", None),
        ([HOURS], "and on Saturdays?", None),
        ([HOURS], "my parcel is late", "shipping"),
        ([("hello", None, "Hi! What do you need?")], "a refund", "returns"),
    ],
)
def test_a_message_is_routed_in_its_conversation(support, history, turns, text, expected):
    decision = support.decide(text, history=history(*turns))
    assert decision.destination == expected
    scores = [score for _, score in decision.ranking]
    assert scores == sorted(scores, reverse=True)
    assert 0 <= decision.confidence <= 1
    assert sum(scores) <= 1.001
    if expected:
        assert decision.ranking[0] == (expected, decision.confidence)


def test_chinese(history):
    router = EmbeddingRouterChain.from_catalog("experts")
    expected = {"再短一点": "poet", "房东不退押金怎么办？": "lawyer", "怎么做红烧鱼？": None}
    assert {t: router.decide(t, history=history(POEM)).destination for t in expected} == expected


def test_a_follow_up_says_so_and_keeps_its_explanation(support, history):
    decision = support.decide("And the one before?", history=history(INVOICE), explain=True)
    assert decision.reason == "embedding: a follow-up"
    assert decision.nearest


def test_a_run_of_follow_ups_stays(support, history):
    run = [(text, "billing", "I see.") for text in ["why?", "go on", "and the one before?"] * 3]
    assert support.decide("what then?", history=history(INVOICE, *run)).destination == "billing"


@pytest.mark.parametrize(
    "answer",
    ["I see.", "That is how it is. " * 100, "Here is more detail. Would you like anything else?"],
    ids=["short", "long", "a stock phrase"],
)
def test_a_run_of_follow_ups_does_not_wear_the_topic_away(support, history, answer):
    run = [(f"what about the one from {year}?", "billing", answer) for year in range(2010, 2022)]
    assert {made.destination for made in play(support, [INVOICE, *run], history)} == {"billing"}


def test_a_run_longer_than_the_look_back_stays(support, history):
    run = [("and the one before?", "billing", "That invoice was charged to your card.")] * 40
    assert support.decide("why?", history=history(INVOICE, *run)).destination == "billing"


def test_a_stored_decision_outweighs_the_words_of_its_turn(support):
    overruled = stored((INVOICE[0], "account", "I see."))
    assert support.decide("And the one before?", history=overruled).destination == "account"


def test_an_expert_that_left_the_catalog_is_never_chosen(support):
    decision = support.decide("And the one before?", history=stored(("Hm", "retired", "Yes.")))
    assert decision == support.decide("And the one before?")


def test_an_answer_in_two_messages_is_still_the_last_turn(support):
    history = [*messages(INVOICE), ("assistant", "Which month was it for?")]
    assert support.decide("last March", history=history).destination == "billing"


@pytest.mark.parametrize("nothing", [None, [], History(summary="Be brief."), [Turn("", "Hello!")]])
def test_without_an_earlier_question_nothing_changes(support, nothing):
    text = "And the one before?"
    assert support.decide(text, history=nothing) == support.catalog_router.classifier.decide(text)


@pytest.mark.parametrize("text", ["", " \n", "Do you have this in blue?"])
def test_blanks_and_the_catalogs_examples_ignore_the_conversation(support, text):
    assert support.decide(text, history=stored(PARCEL)) == support.decide(text)


@pytest.mark.parametrize("text", ["zzqx", "¿y si no me lo devuelven?", "ทำไมล่ะ"])
def test_what_it_cannot_read_is_left_to_the_llm(support, text):
    assert not support.decide(text, history=stored(INVOICE)).sure


def test_a_catalogs_own_small_talk_expert_keeps_its_messages():
    thanks = ["thank you", "thanks so much", "many thanks to you", "I'm grateful", "thanks again"]
    bills = ["I was charged twice", "Send me an invoice", "My card was declined", "Wrong bill"]
    catalog = Catalog.from_prompt_infos(
        [
            {"name": name, "description": name, "examples": examples, "prompt_template": "{input}"}
            for name, examples in [("thanks", thanks), ("billing", bills)]
        ]
    )
    router = EmbeddingRouterChain.from_catalog(catalog)
    assert router.decide("thanks very much", history=stored(INVOICE)).destination == "thanks"


def test_a_catalog_of_descriptions_alone(history):
    catalog = Catalog.from_prompt_infos(
        [
            {"name": name, "description": f"Questions about {name}", "prompt_template": "{input}"}
            for name in ("physics", "history")
        ]
    )
    router = EmbeddingRouterChain.from_catalog(catalog)
    earlier = history(("Explain momentum in physics", "physics", "Mass times velocity."))
    assert router.decide("say it more simply", history=earlier).destination == "physics"


def test_other_embeddings_work_at_a_cost_that_does_not_grow(provider, embeddings):
    router = EmbeddingRouterChain.from_catalog("support", embeddings)
    assert router.decide("why is that?", history=stored(INVOICE)).destination == "billing"

    def characters_sent(first, count):
        run = [(f"and the one before {n}?", None, "x " * 5000) for n in range(first, first + count)]
        provider.requests.clear()
        router.decide(f"what about the other one, {first}?", history=messages(*run))
        return sum(len(text) for request in provider.requests for text in request["input"])

    characters_sent(3000, 20)  # the answer that they all share is read once
    assert 0 < characters_sent(2000, 500) <= 1.1 * characters_sent(1000, 20)


def test_the_cascade_asks_the_llm_only_when_in_doubt(provider, chat):
    router = CascadeRouterChain.from_catalog("support", chat)
    assert router.decide("And the one before?", history=stored(INVOICE)).destination == "billing"
    assert not provider.prompts

    provider.always = "account"
    guessed = [Turn(INVOICE[0], INVOICE[2], Decision("billing", 0.5, (), "test", sure=False))]
    assert router.decide("And the one before?", history=guessed).destination == "account"
    assert INVOICE[0] in provider.prompts[0]


def test_each_session_follows_its_own_expert(chat, call):
    chain = MultiPromptChain.from_catalog("support", chat, router="embedding")

    def ask(session, text):
        return call(chain, text, {"configurable": {"session_id": session}})["decision"].destination

    assert [ask("a", INVOICE[0]), ask("b", CRASH[0])] == ["billing", "technical"]
    assert [ask("a", "why is that?"), ask("b", "why is that?")] == ["billing", "technical"]


def play(router, turns, history):
    """Each turn's decision, given the router's own earlier ones, as `history` would give them."""
    done = []
    for text, _, answer in turns:
        earlier = done if history is stored else [replace(turn, decision=None) for turn in done]
        done.append(Turn(text, answer, router.decide(text, history=list(earlier))))
    return [turn.decision for turn in done]


BOOKING = [
    ("I need somewhere to eat tonight", "restaurants", "What type of food would you like?"),
    ("Something Peruvian.", "restaurants", "Which town shall I look in?"),
    ("Try Santa Rosa.", "restaurants", "Casa Lima has good reviews. Shall I book a table?"),
    ("Yes, for five people at 7:30 on Friday.", "restaurants", "Your table is booked."),
    ("Great. I also need a hotel room for that night.", "hotels", "The Bayview Inn has rooms."),
    ("Does it have a pool?", "hotels", "It does, and it is open until ten."),
    ("Thanks. I also need someone to tune my violin.", None, "Which day would suit you?"),
    ("Saturday morning, please.", None, "The tuner will come on Saturday."),
]


@pytest.fixture(scope="module")
def travel():
    examples = {
        "restaurants": ["Find me a place to eat", "Book a table for two", "I want a restaurant"],
        "hotels": ["Find me a hotel", "I need a room for the night", "Where can I stay?"],
        "flights": ["Book a flight", "I want to fly to Rome", "Find me a plane ticket"],
    }
    return Catalog.from_prompt_infos(
        [
            {"name": name, "description": name, "examples": own, "prompt_template": "{input}"}
            for name, own in examples.items()
        ]
    )


def test_a_task_stays_through_its_details_and_leaves_for_a_topic_with_no_expert(travel, history):
    decisions = play(EmbeddingRouterChain.from_catalog(travel), BOOKING, history)
    assert [made.destination for made in decisions] == [name for _, name, _ in BOOKING]
    assert [made.stands_alone for made in decisions] == [n in (0, 4, 6) for n in range(8)]


def test_messages_get_a_sessions_decisions_also_on_a_replica_that_saw_none(travel):
    in_session = play(EmbeddingRouterChain.from_catalog(travel), BOOKING, stored)
    assert play(EmbeddingRouterChain.from_catalog(travel), BOOKING, messages) == in_session
    replica = EmbeddingRouterChain.from_catalog(travel)
    made = replica.decide(BOOKING[5][0], history=messages(*BOOKING[:5]))
    assert made.destination == in_session[5].destination == "hotels"
    assert made.confidence == pytest.approx(in_session[5].confidence, abs=0.05)


def test_an_answer_recovers_the_topic_after_a_miss(travel):
    missed = Decision(None, 0.6, (("hotels", 0.2), ("flights", 0.2)), "embedding", sure=False)
    turn = Turn("Sort me out for Friday", "I found a hotel with a room for the night.", missed)
    router = EmbeddingRouterChain.from_catalog(travel)
    assert router.decide("Yes, that one please", history=[turn]).destination == "hotels"


@pytest.mark.parametrize(
    "text",
    [
        "going back to what I asked first",
        "Back to the invoice, who do I write to?",
        "回到前面的问题",
    ],
)
def test_a_return_to_an_earlier_topic(support, history, text):
    assert support.decide(text, history=history(INVOICE, CRASH)).destination == "billing"


def test_a_return_from_small_talk_to_the_only_topic(support, history):
    decision = support.decide("anyway, back to my question", history=history(INVOICE, THANKS))
    assert decision.destination == "billing"


SPANISH = ("Me cobraron dos veces", "billing", "Lo siento mucho.")


@pytest.mark.parametrize("learn", [True, False])
def test_messages_follow_a_turn_that_the_llm_routed(provider, chat, learn):
    router = CascadeRouterChain.from_catalog("support", chat, learn=learn)
    provider.always = "billing"
    assert router.decide(SPANISH[0]).reason == "llm"
    decision = router.decide("why is that?", history=messages(SPANISH))
    assert (decision.destination, decision.reason) == ("billing", "embedding: a follow-up")


def test_a_replica_that_never_saw_the_llms_turn_asks_the_llm(provider, chat):
    provider.always = "billing"
    replica = CascadeRouterChain.from_catalog("support", chat)
    decision = replica.decide("why is that?", history=messages(SPANISH))
    assert (decision.destination, decision.reason) == ("billing", "llm")


def test_a_client_that_sends_only_its_latest_turns_keeps_the_topic():
    router, turns = EmbeddingRouterChain.from_catalog("support"), [INVOICE]
    router.decide(INVOICE[0])
    for number in range(8):
        text = f"and what about number {number}?"
        assert router.decide(text, history=messages(*turns[-4:])).destination == "billing"
        turns.append((text, "billing", "The same."))


def test_conversations_that_end_alike_keep_their_own_topics():
    router = EmbeddingRouterChain.from_catalog("support")
    run = [("go on", None, "I see.")] * 12
    for count in range(len(run)):
        for first in (INVOICE, CRASH):
            made = router.decide("go on", history=messages(first, *run[:count]))
            assert made.destination == first[1]


def test_nothing_that_a_user_wrote_is_stored(tmp_path, monkeypatch, embeddings):
    monkeypatch.setenv("ROUTERCHAIN_CACHE", str(tmp_path))
    router = EmbeddingRouterChain.from_catalog("support", embeddings)
    router.decide("why?", history=messages(INVOICE))

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    router.decide("and the one before?", history=messages(CRASH, WEATHER, PARCEL))
    assert contents() == before


def test_a_provider_gets_one_request_for_each_message(provider, embeddings):
    router = EmbeddingRouterChain.from_catalog("support", embeddings)
    router.decide("why?", history=stored(CRASH))
    provider.requests.clear()
    play(router, BOOKING, messages)
    assert len(provider.requests) == len(BOOKING)


def test_a_keyword_in_an_earlier_message_sets_the_topic():
    catalog = Catalog.from_prompt_infos(
        [
            {
                "name": "vip",
                "description": "Members",
                "keywords": ["zebra"],
                "prompt_template": "x",
            },
            {"name": "billing", "description": "Invoices", "prompt_template": "x"},
        ]
    )
    earlier = messages(("My zebra invoice is wrong", "vip", "Sorry."))
    router = EmbeddingRouterChain.from_catalog(catalog)
    assert router.decide("why is that?", history=earlier).destination == "vip"


def test_a_strict_threshold_holds_for_new_topics_only():
    router = EmbeddingRouterChain.from_catalog("support", threshold=0.999)
    assert router.decide("why is that?", history=stored(INVOICE)).destination == "billing"
    assert router.decide("The app keeps crashing", history=stored(INVOICE)).destination is None


def test_no_training_message_is_a_benchmark_case():
    def words(texts):
        return {tuple(re.findall(r"\w+", text.casefold())) for text in texts}

    folder = Path(__file__).parent.parent / "benchmarks" / "conversations"
    cases = [
        text
        for file in folder.glob("*.yaml")
        for conversations in yaml.safe_load(file.read_text("utf-8")).values()
        for conversation in conversations
        for kind in ("follow-ups", "switches", "off-topic")
        for text in conversation[kind]
    ]
    rows = (folder / "messages.tsv").read_text("utf-8").splitlines()
    messages = [*chain(*lines_by_move().values()), *(row.split("\t")[1] for row in rows)]
    assert cases and not words(messages) & words(cases)
