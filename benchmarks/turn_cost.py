"""The CPU time of a turn with no tools, in this tree and in another, through each interface.

    python -m benchmarks.turn_cost OTHER_TREE

OTHER_TREE is a checkout of another version, as from `git worktree add`. The two take turns, each in
a process of its own. The model is the tests' fake, on loopback, and its work isn't counted. The
router is one rule, so that the figures are those of the path, and not of the classifier.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROUNDS, TURNS = 24, 5
QUESTION = "I was charged twice on my card"


def ways(catalog):
    """Each makes one turn, and calls `token` at each piece of its answer."""
    from langchain.agents import create_agent

    from routerchain import (
        ExpertMiddleware,
        MultiPromptChain,
        RuleRouterChain,
        catalog_graph,
        load_model,
    )
    from routerchain.server import create_app

    router = RuleRouterChain.from_rules({"billing": ["charged"]})
    chain = MultiPromptChain.from_catalog(catalog, "openai:fake", router=router)
    app = create_app(catalog, "openai:fake", router=router)
    graph = catalog_graph(catalog, "openai:fake", router=router)
    middleware = ExpertMiddleware(catalog, router=router)
    agent = create_agent(load_model("openai:fake"), middleware=[middleware])
    run = asyncio.Runner().run

    async def astream(token):
        async for chunk in chain.astream(QUESTION):
            if chunk.get("text"):
                token()

    async def post(token, stream):
        body = {"messages": [{"role": "user", "content": QUESTION}], "stream": stream}
        unread = asyncio.Queue()
        unread.put_nowait({"type": "http.request", "body": json.dumps(body).encode()})

        async def send(message):
            assert message.get("status", 200) == 200
            if message.get("more_body"):
                token()

        headers = [(b"host", b"localhost"), (b"content-type", b"application/json")]
        scope = {"type": "http", "method": "POST", "path": "/v1/chat/completions"}
        await app({**scope, "headers": headers, "query_string": b""}, unread.get, send)

    return {
        "`invoke`": lambda token: chain.invoke(QUESTION),
        "`ainvoke`": lambda token: run(chain.ainvoke(QUESTION)),
        "`stream`": lambda token: [token() for c in chain.stream(QUESTION) if c.get("text")],
        "`astream`": lambda token: run(astream(token)),
        "Graph": lambda token: graph.invoke({"messages": [QUESTION]}),
        "Agent": lambda token: agent.invoke({"messages": [QUESTION]}),
        "Server": lambda token: run(post(token, False)),
        "Server, streamed": lambda token: run(post(token, True)),
    }


def work():
    """Answer each line of input with one round's times."""
    turns = ways(Path.cwd())
    if hasattr(os, "sched_setaffinity"):  # both on one core, since cores differ in their load
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for _ in sys.stdin:
        times, tokens = {}, []
        for name, turn in turns.items():
            turn(lambda: None)  # to fill the processor's caches
            for _ in range(TURNS):
                tokens.clear()
                began = time.process_time()
                turn(lambda tokens=tokens: tokens.append(time.process_time()))
                times.setdefault(name, []).append(time.process_time() - began)
                if tokens:
                    times.setdefault(f"{name}: first token", []).append(tokens[0] - began)
        print(json.dumps(times), flush=True)


def compare(other):
    from tests.support.provider import Provider

    with Provider() as provider, tempfile.TemporaryDirectory() as catalog:
        Path(catalog, "billing.md").write_text("---\ndescription: Bills\n---\nYou handle billing.")
        provider.always = "This is an answer of the usual length. " * 5
        urls = dict.fromkeys(["OPENAI_BASE_URL", "OPENAI_API_BASE"], provider.url)
        workers = [
            subprocess.Popen(
                [sys.executable, "-P", __file__],
                env={**os.environ, **urls, "OPENAI_API_KEY": "fake", "PYTHONPATH": str(tree)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                cwd=catalog,
            )
            for tree in (other, Path(__file__).parent.parent)
        ]
        rounds = [[], []]
        pairs = list(zip(workers, rounds, strict=True))
        for _ in range(1 + ROUNDS):  # the first warms up
            pairs.reverse()  # so that neither always follows the other
            for worker, own in pairs:
                print(file=worker.stdin, flush=True)
                own.append(json.loads(worker.stdout.readline()))
        for worker in workers:
            worker.communicate()
    print("| Median CPU time | The other tree | This tree | Ratio |\n|---|---:|---:|---:|")
    for name in rounds[0][0]:
        old, new = ([median(each[name]) * 1000 for each in own[1:]] for own in rounds)
        ratio = median(b / a for a, b in zip(old, new, strict=True))  # of rounds side by side
        print(f"| {name} | {median(old):.2f} ms | {median(new):.2f} ms | {ratio:.2f} |")


if __name__ == "__main__":
    compare(Path(sys.argv[1]).resolve()) if sys.argv[1:] else work()
