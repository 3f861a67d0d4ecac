"""Time the commands from a new process, beside other checkouts and langchain-classic's import.

    python -m benchmarks.start [CHECKOUT ...] [--only ask ...]

This needs the `dev` extra. The model is the tests' fake, on loopback. Each time is a median, with
the bytecode and the catalog's fit in their caches, and the checkouts take turns.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from subprocess import DEVNULL, PIPE

from tests.support.provider import Provider

ROOT = Path(__file__).resolve().parent.parent
QUESTION = "Can I sublet my flat?"
MODEL = ["--model", "openai:fake"]
COMMANDS = {
    "--help": ["--help"],
    "route": ["route", QUESTION],
    "preview": ["ask", QUESTION],
    "ask": ["ask", QUESTION, *MODEL],
    "chat": ["chat", *MODEL],
    "serve": ["serve", "--port", "0", *MODEL],
}
LABELS = {
    "preview": "`routerchain ask` with no model",
    "chat": "`routerchain chat`, one question",
    "serve": "`routerchain serve`, to its first reply",
}
CLASSIC = ["-c", "from langchain_classic.chains.router import MultiPromptChain"]


def seconds(args, **options):
    began, command = time.perf_counter(), [sys.executable, *args]
    if "serve" not in args:
        subprocess.run(
            command, input=QUESTION, text=True, capture_output=True, check=True, **options
        )
        return time.perf_counter() - began
    with subprocess.Popen(command, text=True, stdout=PIPE, stderr=DEVNULL, **options) as server:
        try:
            url = server.stdout.readline().split()[-1]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            direct.open(f"{url}health", timeout=60).close()
            return time.perf_counter() - began
        finally:
            server.terminate()


def row(label, args, environments, folder, rounds):
    """The first round fills the caches, and is not counted."""
    times = [
        [seconds(args, env=each, cwd=folder) for each in environments] for _ in range(rounds + 1)
    ]
    cells = [f"{statistics.median(column):.2f} s" for column in zip(*times[1:], strict=True)]
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def report(others=(), only=COMMANDS, rounds=5):
    unwanted = ("OPENAI_", "ROUTERCHAIN_", "LANGSMITH_", "LANGCHAIN_", "PYTHONDONTWRITE")
    with Provider() as provider, tempfile.TemporaryDirectory() as scratch:
        provider.always = "A short answer of a few words."
        shared = {key: value for key, value in os.environ.items() if not key.startswith(unwanted)}
        shared |= {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "fake"}
        shared["PYTHONPYCACHEPREFIX"] = f"{scratch}/bytecode"
        environments = [
            shared | {"PYTHONPATH": str(checkout.resolve()), "ROUTERCHAIN_CACHE": f"{scratch}/{n}"}
            for n, checkout in enumerate([ROOT, *others])
        ]
        titles = ["Time", *(checkout.name for checkout in others)]
        print(f"| New process | {' | '.join(titles)} |\n|---|{'---:|' * len(titles)}")
        classic = "Importing langchain-classic's `MultiPromptChain`"
        row(classic, CLASSIC, environments[:1], scratch, rounds)
        for name in only:
            label = LABELS.get(name, f"`routerchain {name}`")
            row(label, ["-m", "routerchain", *COMMANDS[name]], environments, scratch, rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("others", nargs="*", type=Path, metavar="CHECKOUT")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--rounds", type=int, default=5)
    report(**vars(parser.parse_args()))
