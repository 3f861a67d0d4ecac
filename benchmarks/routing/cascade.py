"""How much a cascade that has learned nothing settles locally, and what it sends to the LLM."""

import random

import numpy as np
from langchain_classic.chains.router.multi_prompt_prompt import MULTI_PROMPT_ROUTER_TEMPLATE
from langchain_core.language_models import LLM
from report import figure, write_table
from sets import NAMES, Set

from routerchain import CascadeRouterChain, EmbeddingRouterChain


class Recorder(LLM):
    """Keeps each prompt. Its answers play no part in the figures."""

    prompts: list[str]

    @property
    def _llm_type(self):
        return "recorder"

    def _call(self, prompt, stop=None, run_manager=None, **kwargs):
        self.prompts.append(prompt)
        return "default"


def langchain_prompt(routes, text):
    destinations = "\n".join(f"{route['name']}: {route['description']}" for route in routes)
    return MULTI_PROMPT_ROUTER_TEMPLATE.format(destinations=destinations).format(input=text)


def two_requests(data, count=200):
    """Questions for different routes, joined in pairs with no word that announces the second."""
    rng, cases = random.Random(7), [case for case in data.cases if case[1]]
    pairs = (rng.sample(cases, 2) for _ in range(count))
    return [f"{a.rstrip('.?')}? {b}" for (a, first), (b, second) in pairs if first != second]


def measure(data):
    router = EmbeddingRouterChain.from_catalog(data.catalog())
    decisions = router.decide_many(data.texts)
    doubles = np.mean([decision.sure for decision in router.decide_many(two_requests(data))])
    sure = np.array([decision.sure for decision in decisions])
    right = data.right([decision.destination for decision in decisions])
    pairs = zip(data.cases, decisions, strict=True)
    listed = np.array([route in dict(decision.ranking) for (_, route), decision in pairs])

    unsure = [text for text, settled in zip(data.texts, sure, strict=True) if not settled]
    llm = Recorder(prompts=[])
    CascadeRouterChain.from_catalog(data.catalog(), llm, learn=False).decide_many(unsure)
    assert len(llm.prompts) == len(unsure)
    ours = np.mean([len(prompt) for prompt in llm.prompts])
    theirs = np.mean([len(langchain_prompt(data.routes, text)) for text in unsure])
    shares = [sure.mean(), right[sure].mean(), doubles, listed[~sure & data.in_scope].mean()]
    return [*(f"{figure(100 * share)}%" for share in shares), figure(ours, 0), figure(theirs, 0)]


if __name__ == "__main__":
    write_table(
        "cascade",
        [
            "Set",
            "Settled locally",
            "Of those, right",
            "Two requests, settled",
            "Shortlisted",
            "Prompt",
            "LangChain's prompt",
        ],
        [[name, *measure(Set.load(name))] for name in NAMES],
    )
