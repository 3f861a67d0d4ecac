import asyncio
import copy
import gc
import os
import pickle
import threading
from collections import Counter

import numpy as np
import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.embeddings import Embeddings

from routerchain import (
    CascadeRouterChain,
    Decision,
    EmbeddingRouterChain,
    InputError,
    LLMRouterChain,
    MultiPromptChain,
    RuleRouterChain,
    Turn,
    catalog_graph,
    evaluate,
)
from routerchain.classifier import load_encoder
from routerchain.routing.learning import lessons
from routerchain.routing.learning.bar import Bar
from routerchain.routing.learning.cascade import learners_of
from routerchain.routing.learning.notebook import Notebook
from tests.support.traffic import Teacher, learned_share, questions, teach, truth

NEW = questions(30, seed=99)


def test_it_takes_over_from_the_llm(desk, llm):
    router = teach(CascadeRouterChain.from_catalog(desk, llm))
    decisions = router.decide_many(NEW, explain=True)
    assert learned_share(decisions) > 0.8
    assert [each.destination for each in decisions] == [truth(text) for text in NEW]
    for each in decisions:
        assert 0.5 <= each.confidence < 1 and sum(score for _, score in each.ranking) <= 1.001
        assert each.destination is None or each.ranking[0] == (each.destination, each.confidence)
        assert each.nearest and all(truth(near.text) is None for near in each.nearest)


def test_it_learns_without_being_waited_for(desk, llm, eventually):
    router = CascadeRouterChain.from_catalog(desk, llm)
    asyncio.run(router.adecide_many(questions(100)))
    eventually(lambda: learned_share(router.decide_many(NEW[:5])) > 0.5)


def test_it_beats_a_teacher_who_slips(desk):
    class Slipping(Teacher):
        def _call(self, messages, *args, **kwargs):
            answer = super()._call(messages)
            return (
                ["north", "east"][len(self.prompts) % 2] if len(self.prompts) % 7 == 0 else answer
            )

    router = teach(CascadeRouterChain.from_catalog(desk, Slipping()), 200)
    texts = questions(100, seed=5)
    assert sum(router.decide(text).destination == truth(text) for text in texts) >= 93


def test_a_teacher_who_guesses_is_not_imitated(desk):
    class Guessing(Teacher):
        def _call(self, messages, *args, **kwargs):
            super()._call(messages)
            return ["north", "east", "south", "DEFAULT"][len(self.prompts) % 4]

    router = teach(CascadeRouterChain.from_catalog(desk, Guessing()), 200)
    assert learned_share(router.decide_many(NEW)) < 0.1


def test_checks_are_few_and_reach_no_callback(desk, llm):
    class Calls(BaseCallbackHandler):
        count = 0

        def on_llm_start(self, *args, **kwargs):
            self.count += 1

    router, calls = teach(CascadeRouterChain.from_catalog(desk, llm)), Calls()
    before = len(llm.prompts)
    decisions = [router.decide(text, {"callbacks": [calls]}) for text in questions(200, seed=1)]
    router.wait()
    asked = sum(each.reason.startswith("llm") for each in decisions)
    assert calls.count == asked
    assert 1 <= len(llm.prompts) - before - asked <= 0.03 * (200 - asked) + 1


def test_it_hands_back_and_learns_again_when_the_right_answers_change(desk, llm):
    router = teach(CascadeRouterChain.from_catalog(desk, llm))
    llm.moved = {"north": "east", "east": "north"}
    teach(router, 500, seed=1)
    texts = questions(20, seed=7, topics=("north", "east"))
    decisions = router.decide_many(texts)
    assert [each.destination for each in decisions] == [llm.moved[truth(text)] for text in texts]
    assert learned_share(decisions) > 0.6


def test_a_threshold_is_respected_and_doubts_are_honoured(desk, llm):
    router = teach(CascadeRouterChain.from_catalog(desk, llm))
    assert router.decide("I don't want guitar piano chords").reason.startswith("llm")
    router.routers[0].threshold = 0.999
    assert learned_share(router.decide_many(NEW)) == 0


@pytest.mark.parametrize("reply", ["fail", "I really couldn't say.", "west"])
def test_failures_teach_nothing(desk, reply):
    router = teach(CascadeRouterChain.from_catalog(desk, Teacher(reply=reply)), 60)
    assert learned_share(router.decide_many(NEW)) == 0


def test_follow_ups_and_evaluations_teach_nothing(desk, llm):
    router = CascadeRouterChain.from_catalog(desk, llm)
    for text in questions(60):
        follow_up = f"yes, and what if it is {text.split(maxsplit=2)[-1]} instead?"
        router.decide(follow_up, history=[("user", "Hello"), ("assistant", "Hello.")])
    cases = [(text, truth(text)) for text in questions(60, seed=1)]
    evaluate(desk, cases, router=router)
    router.wait()
    assert learned_share(router.decide_many(NEW)) == 0


def test_a_new_request_in_a_conversation_teaches_and_a_follow_up_does_not(provider, chat):
    router = CascadeRouterChain.from_catalog("support", chat)
    provider.always = "returns"
    unsure = Decision("billing", 0.5, (), "test", sure=False)
    history = [Turn("My invoice is wrong", "Write to us with its date.", unsure)]
    request = "Now I also need someone to collect an old wardrobe from my house"
    assert {router.decide(text, history=history).reason for text in ("why?", request)} == {"llm"}
    router.wait()
    (learner,) = learners_of(router._plain())
    assert [lesson.text for lesson in learner.notebook.lessons()] == [request]


def test_learning_can_be_turned_off(desk, llm):
    router = teach(CascadeRouterChain.from_catalog(desk, llm, learn=False), 60)
    assert learned_share(router.decide_many(NEW)) == 0
    with pytest.raises(InputError, match="doesn't learn"):
        router.correct("Hello", None)
    with pytest.raises(InputError, match="Only the 'cascade'"):
        MultiPromptChain.from_catalog(desk, llm, router="embedding", learn="lessons.db")
    with pytest.raises(InputError, match="learn must be"):
        CascadeRouterChain.from_catalog(desk, llm, learn=3)


def test_cascades_built_by_hand_learn(desk, llm):
    rules = RuleRouterChain.from_rules({"south": "complaint"})
    parts = [EmbeddingRouterChain.from_catalog(desk), LLMRouterChain.from_catalog(desk, llm)]
    for rest in ([CascadeRouterChain.from_catalog(desk, llm)], parts):
        router = teach(CascadeRouterChain(routers=[rules, *rest]), 80)
        router.correct("Hello there", "east")
        assert learned_share(router.decide_many(NEW)) > 0.7
        assert router.decide("Hello there").destination == "east"


def test_an_old_program_learns_with_one_argument(llm):
    infos = [
        {"name": name, "description": f"The {name} desk", "prompt_template": "Answer: {input}"}
        for name in ("north", "east", "south")
    ]
    chain = MultiPromptChain.from_prompts(llm, infos, router="cascade")
    teach(chain.router_chain)
    old = MultiPromptChain.from_prompts(Teacher(reply='{"destination": "DEFAULT"}'), infos)
    before = len(llm.prompts)
    results = chain.batch(NEW[:10])
    assert len(llm.prompts) - before <= 3
    assert old.output_keys == chain.output_keys
    assert results[0]["input"] == NEW[0] and results[0]["text"] == "An answer."
    assert "decision" not in results[0]


def test_a_graph_learns(desk, llm, eventually):
    graph = catalog_graph(desk, llm)
    graph.batch([{"messages": [text]} for text in questions(70)])
    fresh = iter(questions(2000, seed=3))
    eventually(lambda: "learned" in graph.invoke({"messages": [next(fresh)]})["decision"]["reason"])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_knows_the_same_and_then_goes_its_own_way(desk, llm, clone):
    chain = MultiPromptChain.from_catalog(desk, llm)
    router, other = teach(chain.router_chain), clone(chain).router_chain
    assert learned_share(other.decide_many(NEW)) > 0.8
    other.correct("Hello there", "east")
    assert [each.decide("Hello there").reason == "corrected" for each in (router, other)] == [0, 1]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_it_goes_on_learning_after_a_fork(desk, llm):
    router = CascadeRouterChain.from_catalog(desk, llm)
    router.decide_many(questions(40))
    if (child := os.fork()) == 0:
        try:
            os._exit(int(learned_share(teach(router, 60, seed=1).decide_many(NEW)) < 0.7))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_a_question_is_embedded_once(desk, llm):
    class Counting(Embeddings):
        def __init__(self):
            self.texts = []

        def embed_documents(self, texts):
            self.texts += texts
            return load_encoder().encode(texts).tolist()

        def embed_query(self, text):
            return self.embed_documents([text])[0]

    embeddings = Counting()
    router = teach(CascadeRouterChain.from_catalog(desk, llm, embeddings), 80)
    assert learned_share([router.decide(text) for text in NEW]) > 0.7
    router.wait()
    assert {embeddings.texts.count(text) for text in [*NEW, *questions(80)]} == {1}


def test_lessons_are_bounded(desk, llm, monkeypatch):
    monkeypatch.setattr(lessons, "MOST_LESSONS", 40)
    router = teach(CascadeRouterChain.from_catalog(desk, llm, threshold=0.999), 160)
    assert len(router._learner.notebook.lessons()) == 40
    router.routers[0].threshold = 0.5
    assert [each.destination for each in router.decide_many(NEW)] == list(map(truth, NEW))


def taught(notebook, destinations):
    for number, name in enumerate(destinations):
        word = "".join(chr(ord("a") + int(digit)) for digit in str(number))
        notebook.teach(lessons.Lesson(word, name, "llm"), ("", None))
    return Counter(each.destination for each in notebook.lessons())


def test_a_full_notebook_gives_room_to_what_is_asked(monkeypatch):
    monkeypatch.setattr(lessons, "MOST_LESSONS", 60)
    sizes = taught(Notebook(), ["rare"] * 3 + [*"abcdef", None, None, None, None] * 30)
    assert (sizes.total(), sizes["rare"]) == (60, 3)
    assert sizes[None] > 20


def test_a_flood_takes_only_half_of_a_full_notebook(monkeypatch):
    monkeypatch.setattr(lessons, "MOST_LESSONS", 60)
    assert taught(Notebook(), [*"abcdef"] * 10 + ["flood"] * 200)["flood"] == 30


def test_a_few_mixed_trials_are_not_blamed_on_the_llm():
    leads = np.repeat(np.float32([0.02, 0.15, 0.4]), 10)
    agreed = np.array([number % 10 < (2, 6, 7)[number // 10] for number in range(30)])
    assert Bar.fit(np.tile(leads, 2), np.tile(agreed, 2)).lead > 0.15
    assert Bar.fit(np.tile(leads, 20), np.tile(agreed, 20)).lead < 0.15


def test_the_thread_ends_with_its_router(desk, llm, tmp_path, eventually):
    before = set(threading.enumerate())
    router = CascadeRouterChain.from_catalog(desk, llm, learn=tmp_path / "lessons.db")
    (thread,) = [t for t in set(threading.enumerate()) - before if "learning" in t.name]
    assert thread.daemon
    del router
    eventually(lambda: gc.collect() is None or not thread.is_alive())
