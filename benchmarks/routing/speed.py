"""Times beside semantic-router's, in one run, with default settings. No text is timed twice.

    python benchmarks/routing/speed.py [--only SET]

ROUTING_SETS names the folder of sets. The routerchain that is timed is the one that Python imports,
so PYTHONPATH can point at another checkout.
"""

import argparse
import os
import platform
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
from peers import MiniLM, Remembered, semantic_router
from report import figure, write_table
from sets import Set, routes_file
from threadpoolctl import threadpool_limits

import routerchain
from routerchain import EmbeddingRouterChain

ROUNDS = 5
HEADER = ["", "Peer (ms)", "Peer, tuned (ms)", "routerchain (ms)", "Times faster", "Than tuned"]


def in_turns(peer, ours, texts, size):
    """Mean milliseconds a text: the peer's, the peer's with BLAS on one thread, and ours.

    They take turns, so that noise falls on all alike.
    """
    sides = [(peer, None), (peer, 1), (ours, None)]
    totals = np.zeros(len(sides))
    for turn in range(ROUNDS + 1):
        batch = list(islice(texts, size if turn else 10))
        for index, (side, threads) in enumerate(sides):
            time.sleep(0.2)  # lets the last side's worker threads stop spinning
            with threadpool_limits(threads, "blas"):
                began = time.perf_counter()
                side(batch)
                totals[index] += time.perf_counter() - began if turn else 0  # the first warms up
    return 1000 * totals / (ROUNDS * size)


def singly(decide):
    return lambda texts: [decide(text) for text in texts]


def start(side, name, text):
    """The milliseconds of a new process up to its first decision: all, and after its imports."""
    command = [sys.executable, Path(__file__).with_name("start.py"), side, routes_file(name), text]
    began = time.perf_counter()
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return 1000 * (time.perf_counter() - began), 1000 * float(printed)


def measure():
    """Yield what was timed, and the milliseconds that `in_turns` gives."""
    model = MiniLM()
    small, full = Set.load("clinc150-10shot"), Set.load("clinc150-full")
    texts = iter(small.shuffled_texts())  # the two sets have the same cases

    for name, data in (("clinc150-10shot", small), ("clinc150-full", full)):
        peer = semantic_router(data.routes, model)
        ours = EmbeddingRouterChain.from_catalog(data.catalog())
        yield f"One decision, {name}", *in_turns(singly(peer), singly(ours.decide), texts, 120)
        # `evaluate` is the peer's only public way to embed many questions at once.
        batched = [lambda batch, peer=peer: peer.evaluate(batch, batch), ours.decide_many]
        yield f"A decision in a batch of 200, {name}", *in_turns(*batched, texts, 200)

    rest = list(islice(texts, 1300))
    remembered = Remembered(model)
    remembered.embed_documents(rest[650:])
    for label, encoder, own in (
        ("One decision, both on the peer's encoder", model, rest[:650]),
        ("One decision, both given the question's vector", remembered, rest[650:]),
    ):
        peer = semantic_router(small.routes, encoder)
        ours = EmbeddingRouterChain.from_catalog(small.catalog(), encoder)
        yield label, *in_turns(singly(peer), singly(ours.decide), iter(own), 120)

    for name, repeats in (("clinc150-10shot", 3), ("clinc150-full", 1)):
        some = list(islice(texts, repeats))
        times = [[start(side, name, text) for side in ("peer", "ours")] for text in some]
        whole, after_imports = np.median(times, axis=0).T
        yield f"Second start, {name}, whole process", whole[0], None, whole[1]
        yield f"Second start, {name}, after imports", after_imports[0], None, after_imports[1]


def one_decision(name):
    """The table's row for one decision, on any set."""
    data = Set.load(name)
    with threadpool_limits(1, "blas"):  # it is built sooner so
        peer = semantic_router(data.routes, MiniLM())
    ours = EmbeddingRouterChain.from_catalog(data.catalog())
    texts = data.shuffled_texts()
    size = min(120, (len(texts) - 10) // ROUNDS)
    times = in_turns(singly(peer), singly(ours.decide), iter(texts), size)
    return f"One decision, {name}", *times


def cells(label, peer, tuned, ours):
    times = [figure(ms, 2 if ms < 100 else 0) if ms else "" for ms in (peer, tuned, ours)]
    return [label, *times, figure(peer / ours), figure(tuned / ours) if tuned else ""]


def machine():
    return (
        f"Measured on {os.cpu_count()} cores ({platform.machine()}, {platform.system()}), "
        f"Python {platform.python_version()}, at a load average of {os.getloadavg()[1]:.0f}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", metavar="SET", help="print one decision's row; write nothing")
    args = parser.parse_args()
    if args.only:
        row = cells(*one_decision(args.only))
        print(routerchain.__path__[0], " | ".join(HEADER), " | ".join(row), machine(), sep="\n")
    else:
        write_table("speed", HEADER, [cells(*measured) for measured in measure()], machine())


if __name__ == "__main__":
    main()
