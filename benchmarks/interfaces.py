"""Time each feature through each interface, on a usual input and on one ten times the size.

    python -m benchmarks.interfaces DATA

DATA is the folder of sets that benchmarks/routing reads. This needs the `dev` extra, and prints
the tables of docs/measurements.md. The model is the tests' fake, on loopback.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fastapi.testclient import TestClient

from benchmarks import start
from routerchain import Catalog, EmbeddingRouterChain, MultiPromptChain, catalog_graph
from routerchain.documents import DocumentIndex
from routerchain.server import create_app
from tests.support.provider import Provider

PROGRAMS = Path(__file__).parent.parent / "tests/migrate/programs"
MODEL = "openai:fake"


def seconds(action, repeats=1):
    """The median. With repeats, an untimed call comes first."""
    if repeats > 1:
        action()
    samples = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        samples.append(time.perf_counter() - began)
    return statistics.median(samples)


def python(*args, input=""):
    words = [sys.executable, *map(str, args)]
    done = subprocess.run(words, input=input, text=True, capture_output=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr)


def command(*args, input=""):
    return lambda: python("-m", "routerchain", *args, input=input)


def row(label, *times):
    cells = [f"{each:.2f} s" if each >= 0.1 else f"{each * 1000:.1f} ms" for each in times]
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def heading(*titles):
    print(f"\n| {' | '.join(titles)} |\n|---|{'---:|' * (len(titles) - 1)}")


def turn_times(catalog, questions, repeats):
    """One question through each interface. No question is asked twice."""
    router = EmbeddingRouterChain.from_catalog(catalog)
    chain = MultiPromptChain.from_catalog(catalog, MODEL, router=router)
    graph = catalog_graph(catalog, MODEL, router=router)
    app = create_app(catalog, MODEL, router=router)

    async def astream(text):
        return [chunk async for chunk in chain.astream(text)]

    def chat(text):
        body = {"model": "any", "messages": [{"role": "user", "content": text}]}
        http.post("/v1/chat/completions", json=body).raise_for_status()

    with asyncio.Runner() as loop, TestClient(app, base_url="http://localhost") as http:
        ways = {
            "`decide`": router.decide,
            "`adecide`": lambda text: loop.run(router.adecide(text)),
            "`invoke`": chain.invoke,
            "`ainvoke`": lambda text: loop.run(chain.ainvoke(text)),
            "`stream`": lambda text: list(chain.stream(text)),
            "`astream`": lambda text: loop.run(astream(text)),
            "`batch` of 10": lambda text: chain.batch([text, *itertools.islice(questions, 9)]),
            "`catalog_graph`": lambda text: graph.invoke({"messages": [("user", text)]}),
            "`/v1/route`": lambda text: http.post("/v1/route", json={"input": text}),
            "`/v1/chat/completions`": chat,
        }
        return {
            name: seconds(lambda way=way: way(next(questions)), repeats)
            for name, way in ways.items()
        }


def turns(data, texts):
    def of_length(characters):
        words = itertools.cycle(texts)
        while True:
            yield ". ".join(itertools.islice(words, characters // 20))[:characters]

    small = Catalog.load("support")
    columns = [
        turn_times(small, iter(texts), 50),
        turn_times(Catalog.load(data / "clinc150-10shot/routes.json"), iter(texts), 50),
        turn_times(small, of_length(2_000), 5),
        turn_times(small, of_length(20_000), 3),
    ]
    heading("One turn", "8 experts", "150 experts", "2,000 characters", "20,000 characters")
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def job_times(folder, routes, cases, scale):
    """`scale` is 1 or 10."""
    folder.mkdir()
    routes = routes[: 15 * scale]
    names = {None, *(route["name"] for route in routes)}
    cases = [case for case in cases if case["destination"] in names][: 550 * scale]
    catalog, edited, case_file = folder / "a.json", folder / "b.json", folder / "cases.jsonl"
    catalog.write_text(json.dumps(routes))
    edited.write_text(json.dumps(routes[1:]))
    case_file.write_text("\n".join(map(json.dumps, cases)))
    lines = "\n".join(case["input"] for case in cases)
    for number, program in zip(range(100 * scale), itertools.cycle(PROGRAMS.glob("*.py"))):
        shutil.copy(program, folder / f"old{number}.py")
    (folder / "shelf").mkdir()
    (folder / "shelf/notes.txt").write_text(lines)
    (folder / "shelf/desk.md").write_text("---\ndescription: Notes\ndocuments: [notes.txt]\n---\n")
    jobs = {
        "First fit of 15 or 150 experts": command("route", "hello", "-c", catalog),
        "`route -`, 550 or 5,500 lines": command("route", "-", "-c", catalog, input=lines),
        "`check`": command("check", "-c", catalog),
        "`eval --html`, 550 or 5,500 cases": command(
            "eval", case_file, "-c", catalog, "--html", folder / "report.html"
        ),
        "`diff`, one expert removed": command("diff", catalog, edited),
        "`import` to Markdown": command("import", catalog, folder / "imported"),
        "`migrate --write`, 100 or 1,000 files": command("migrate", folder, "--write"),
        "Indexing a document of 550 or 5,500 lines": lambda: DocumentIndex(
            Catalog.load(folder / "shelf")["desk"]
        ),
    }
    return {name: seconds(job) for name, job in jobs.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    routes = json.loads((data / "clinc150-10shot/routes.json").read_text())
    lines = (data / "clinc150-10shot/cases.jsonl").read_text().splitlines()
    cases = [json.loads(line) for line in lines]

    with Provider() as provider, tempfile.TemporaryDirectory() as scratch:
        provider.always = "A short answer of a few words."
        os.environ.pop("OPENAI_API_BASE", None)
        os.environ.update(OPENAI_BASE_URL=provider.url, OPENAI_API_KEY="fake")
        os.environ["ROUTERCHAIN_CACHE"] = scratch
        start.report()
        command("route", "hello")()  # puts the encoder in the cache
        usual, large = (job_times(Path(scratch, str(n)), routes, cases, n) for n in (1, 10))
        heading("Job", "Usual", "Ten times")
        for name in usual:
            row(name, usual[name], large[name])
        turns(data, [case["input"] for case in random.Random(0).sample(cases, len(cases))])


if __name__ == "__main__":
    main()
