"""Starts the servers, and prints the results as the tables of docs/measurements.md."""

import asyncio
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack

import aiohttp
import psutil

from benchmarks.routing.sets import Set, routes_file
from benchmarks.serving import measures
from benchmarks.serving.fake_model import STREAMS
from benchmarks.serving.measures import Server
from benchmarks.serving.servers import SET

PEER, CASCADE, LOCAL = "LangChain, callback", "routerchain", "routerchain --router embedding"
CHATS = [PEER, "LangChain, astream_events", CASCADE, LOCAL, "ChatOpenAI, no routing"]
SLOW_MODEL_SECONDS = 0.05
_SETTINGS = ("OPENAI_", "LANGSMITH_", "LANGCHAIN_", "ROUTERCHAIN_API", "ROUTERCHAIN_SESSIONS")


def start(stack: ExitStack, name: str, model: Server | None = None) -> Server:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["benchmarks.serving.servers", name, port]
    if name in (CASCADE, LOCAL):
        options = [*name.split()[1:], "--port", port, "-c", routes_file(SET), "-m", "openai:fake"]
        command = ["routerchain", "serve", *options]
    environment = {key: value for key, value in os.environ.items() if not key.startswith(_SETTINGS)}
    if model:
        environment |= {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "fake"}
    log = stack.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115 - the stack closes it
    command = [sys.executable, "-m", *map(str, command)]
    process = stack.enter_context(
        subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    )
    stack.callback(process.kill)
    while process.poll() is None:
        with socket.socket() as connection:
            if connection.connect_ex(("127.0.0.1", port)) == 0:
                return Server(f"http://127.0.0.1:{port}", psutil.Process(process.pid))
        time.sleep(0.1)
    log.seek(0)
    raise SystemExit(f"{name} did not start:\n{log.read()}")


async def first_tokens(http, servers: dict[str, Server], questions: list[str]) -> None:
    servers = {name: servers[name] for name in ("model", *CHATS)}
    cells = {name: [] for name in CHATS}
    for delay, asked in ((SLOW_MODEL_SECONDS, questions[:60]), (0, questions[60:370])):
        async with http.post(f"{servers['model'].url}/delay", json={"seconds": delay}):
            times = await measures.first_token(http, servers, asked)
        direct = statistics.median(times["model"])
        for name in CHATS:
            added = [each - direct for each in times[name]]
            median, mean = statistics.median(added), statistics.mean(added)
            share = median / (statistics.median(times[PEER]) - direct)
            cells[name].insert(0, f"{median:.1f} ms ({share:.2f}x) | {mean:.1f} ms")
    print(
        "| Added to the first token | Instant model, median | Mean | 50 ms model, median | Mean |"
    )
    print("|---|---|---|---|---|")
    for name, row in cells.items():
        print(f"| {name} | {' | '.join(row)} |")


async def routes(http, servers: dict[str, Server], questions: list[str]) -> None:
    servers = {name: servers[name] for name in ("semantic-router", LOCAL)}
    results = await measures.routes_a_second(http, servers, questions)
    print(f"\n| `/v1/route`, {measures.ROUTE_CLIENTS} clients | Requests a second | CPU for each |")
    print("|---|---|---|")
    for name, (rate, cpu) in results.items():
        print(
            f"| {name} | {rate:.0f} ({rate / results['semantic-router'][0]:.1f}x) | {cpu:.1f} ms |"
        )


async def streams(http, servers: dict[str, Server], questions: list[str]) -> None:
    failures, memory = await measures.many_streams(http, servers[CASCADE], questions)
    print(f"\n{len(memory)} rounds of {STREAMS} streams, all open at once: {failures} failed.")
    print(f"MiB after each round: {memory}")


async def report(servers: dict[str, Server]) -> None:
    questions = Set.load(SET).shuffled_texts()  # no server is asked one twice
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=60)
    async with aiohttp.ClientSession(connector=connector, raise_for_status=True) as http:
        await first_tokens(http, servers, questions)
        await routes(http, servers, questions[400:])
        await streams(http, servers, questions[400:])


def main() -> None:
    with ExitStack() as stack:
        servers = {"model": start(stack, "model")}
        for name in (*CHATS, "semantic-router"):
            servers[name] = start(stack, name, servers["model"])
        asyncio.run(report(servers))


if __name__ == "__main__":
    main()
