"""Run as `writer.py URL NAME COUNT`: adds turns to one session, and prints each once stored."""

import sys

import sqlalchemy  # noqa: F401 - imported before the start signal, so that the writers overlap

from routerchain.core.history import Turn
from routerchain.sessions import Sessions

url, name, count = sys.argv[1:]
print("ready", flush=True)
sys.stdin.readline()
with Sessions(url) as sessions:
    for number in range(int(count)):
        question = f"{name}-{number}"
        sessions.history("shared")
        sessions.append("shared", Turn(question, f"answer to {question}"))
        print(question, flush=True)
