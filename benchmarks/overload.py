"""How long a short, stateless request takes while everything else goes wrong.

    python -m benchmarks.overload

A real `routerchain serve` gets, all at once and without pause: questions of a million characters,
turns for a session database that another program has locked, and questions for a routing model that
never answers. The probes are one question that the classifier is sure of, and one that it isn't.
"""

import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

import httpx2

from tests.support.provider import Provider

SECONDS = 25
SURE, UNSURE = "I was charged twice on my invoice", "When does the sale close?"
WORDS = [
    "parcel",
    "invoice",
    "late",
    "the",
    "charge",
    "looks",
    "wrong",
    "please",
    "refund",
    "today",
]


def ask(client, question, timeout=60, **fields):
    body = {"messages": [{"role": "user", "content": question}], **fields}
    return client.post("/v1/chat/completions", json=body, timeout=timeout)


def press(url, over, question, **fields):
    with httpx2.Client(base_url=url, trust_env=False) as client:
        while not over.is_set():
            with suppress(httpx2.TransportError):
                ask(client, question, **fields)
            over.wait(0.5)


def probe(client):
    """The times of each probe. The unsure one counts once the model's deadline has first passed."""
    times, began = {SURE: [], UNSURE: []}, time.monotonic()
    while (elapsed := time.monotonic() - began) < SECONDS:
        for question in [SURE, UNSURE] if elapsed > 12 else [SURE]:
            start = time.perf_counter()
            ask(client, question).raise_for_status()
            times[question].append(time.perf_counter() - start)
        time.sleep(0.1)
    return times


def main():
    over = threading.Event()
    long_question = " ".join(random.Random(0).choices(WORDS, k=200_000))[:990_000]
    with Provider() as model, tempfile.TemporaryDirectory() as folder:
        model.always = lambda _, body: over.wait() and 500 if "response_format" in body else "Yes."
        options = ["-c", "support", "-m", "openai:m", "--port", "0", "--sessions", "chat.db"]
        server = subprocess.Popen(
            [sys.executable, "-um", "routerchain", "serve", *options],
            cwd=folder,
            env=os.environ | {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "fake"},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        try:
            url = server.stdout.readline().split()[-1]
            with httpx2.Client(base_url=url, trust_env=False) as client:
                ask(client, SURE).raise_for_status()
                lock = sqlite3.connect(f"{folder}/chat.db", isolation_level=None)
                lock.execute("BEGIN IMMEDIATE")
                trouble = [(long_question, {})] * 12 + [(UNSURE, {})] * 20
                trouble += [(SURE, {"session_id": f"u{number}"}) for number in range(40)]
                for question, fields in trouble:
                    args = url, over, question
                    threading.Thread(target=press, args=args, kwargs=fields, daemon=True).start()
                time.sleep(1)
                times = probe(client)
        finally:
            over.set()
            server.kill()
    print("| Short request | Requests | Median | Slowest |\n|---|---:|---:|---:|")
    for label, question in [("Decided locally", SURE), ("Wants the hung model", UNSURE)]:
        median, most = 1000 * statistics.median(times[question]), 1000 * max(times[question])
        print(f"| {label} | {len(times[question])} | {median:.0f} ms | {most:.0f} ms |")


if __name__ == "__main__":
    main()
