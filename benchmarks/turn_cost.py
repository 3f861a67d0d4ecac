"""The CPU time of a turn with no tools, in this tree and in another, through Python and the server.

    python -m benchmarks.turn_cost OTHER_TREE

OTHER_TREE is a checkout of another version, as from `git worktree add`. The two take turns, each in
a process of its own. The model is the tests' fake, on loopback, and its work isn't counted. The
router is one rule, so that the figures are those of the path, and not of the classifier.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS, TURNS = 30, 4
QUESTION = "I was charged twice on my card"


def ways(catalog):
    """Each makes one turn, and calls `token` at each piece of its answer."""
    from routerchain import MultiPromptChain, RuleRouterChain
    from routerchain.server import create_app

    router = RuleRouterChain.from_rules({"billing": ["charged"]})
    chain = MultiPromptChain.from_catalog(catalog, "openai:fake", router=router)
    app = create_app(catalog, "openai:fake", router=router)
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
        "Server": lambda token: run(post(token, False)),
        "Server, streamed": lambda token: run(post(token, True)),
    }


def work():
    """Answer each line of input with one round's times."""
    turns = ways(Path.cwd())
    for _ in sys.stdin:
        times, tokens = {}, []
        for name, turn in turns.items():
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
        for _ in range(1 + ROUNDS):  # the first warms up
            for worker, own in zip(workers, rounds, strict=True):
                print(file=worker.stdin, flush=True)
                own.append(json.loads(worker.stdout.readline()))
        for worker in workers:
            worker.communicate()
    print("| Median CPU time | The other tree | This tree | Ratio |\n|---|---:|---:|---:|")
    for name in rounds[0][0]:
        old, new = (statistics.median(t for r in own[1:] for t in r[name]) for own in rounds)
        print(f"| {name} | {old * 1000:.2f} ms | {new * 1000:.2f} ms | {new / old:.2f} |")


if __name__ == "__main__":
    compare(Path(sys.argv[1]).resolve()) if sys.argv[1:] else work()
