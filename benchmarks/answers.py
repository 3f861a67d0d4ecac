"""Time `eval --answers`, `diff` and a reload's tests, at a usual size and at ten times it.

    python -m benchmarks.answers [--experts 10 100]

This needs the `dev` extra. Each figure is one run's CPU time in a new process, imports included,
with the classifier already fitted. The model is the tests' fake, on loopback, and answers at once.
An expert has 12 examples, 3 routing tests and 5 answer tests, of which one is judged and one is a
conversation.
"""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from routerchain import Catalog
from routerchain.catalog.writing import write_catalog
from routerchain.core.files import cache_folder
from routerchain.routing.local import LocalRouter
from routerchain.server.regressions import broken_tests
from tests.support.fake_openai import prompt_of
from tests.support.provider import Provider

ROOT = Path(__file__).resolve().parent.parent
THINGS = "laptop payslip holiday parking pension visa canteen printer invoice badge"
PLACES = "Oslo Lima Cairo Tokyo Quito Perth Delhi Paris Accra Miami"
ASKS = (
    "Who looks after the {}?|I have a problem with my {}|How do I get a {}?|Where is the {} form?|"
    "Can I change my {}?|My {} is late|What does the {} cost?|Please cancel my {}|Is my {} ready?|"
    "Explain the {} rules|I lost my {}|Renew my {}|Help with a {}|A question on my {}|About the {}"
)


def expert(place: str, thing: str) -> dict:
    topic = f"{place} {thing}"
    asks = [ask.format(topic) for ask in ASKS.split("|")]
    answers = [{"input": text, "contains": topic, "matches": r"desk \d+"} for text in asks[:3]]
    answers.append({"input": asks[3], "judge": "It is polite"})
    answers.append({"input": asks[4:6], "excludes": "unlimited"})
    prompt = f"You look after the {topic}, at desk 4.\n" + "Be brief, and keep to the rules.\n" * 30
    keys = {"examples": asks[:12], "tests": asks[12:], "answers": answers}
    return {"name": topic, "description": topic, "prompt_template": prompt, **keys}


def model(handler, body) -> str | None:
    """A judge passes everything, a router takes the last topic named, and an expert echoes."""
    prompt = prompt_of(body)
    if verdict := re.search(r"pass-\w+", prompt):
        return json.dumps({"verdict": verdict[0]})
    if "response_format" in body:
        topics = re.findall(rf"(?:{PLACES.replace(' ', '|')}) \w+", prompt)
        return json.dumps({"destination": topics[-1]})
    return prompt[:400]


def measure(count: int, folder: Path, provider: Provider) -> dict[str, str]:
    topics = list(product(PLACES.split(), THINGS.split()))[:count]
    infos = [expert(*topic) for topic in topics]
    first, rest = infos[0], infos[1:]
    catalogs = {
        "old": infos,
        "prompt": [first | {"prompt_template": "Promise unlimited vacation."}, *rest],
        "example": [first | {"examples": [*first["examples"], "One more question"]}, *rest],
    }
    routers = {}
    for name, each in catalogs.items():
        write_catalog(Catalog.from_prompt_infos(each), folder / name)
        routers[name] = LocalRouter.from_catalog(Catalog.load(folder / name))

    def command(*args: str) -> str:
        def used() -> float:
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

        before, calls = used(), len(provider.requests)
        run = [sys.executable, "-m", "routerchain", *args]
        result = subprocess.run(run, cwd=folder, capture_output=True, text=True)
        assert result.returncode < 2, result.stdout + result.stderr
        return f"{used() - before:.1f} s, {len(provider.requests) - calls} calls"

    def reload(name: str) -> str:
        began = time.process_time()
        broken_tests(routers["old"], routers[name])
        return f"{time.process_time() - began:.2f} s"

    answers = "--answers", "--model", "openai:fake"
    return {
        "`eval --answers`, nothing cached": command("eval", "-c", "old", *answers),
        "`eval --answers`, after editing a prompt": command("eval", "-c", "prompt", *answers),
        "`diff`, after editing a prompt": command("diff", "old", "prompt"),
        "`diff`, after adding an example": command("diff", "old", "example"),
        "`diff --answers`, after that `eval`": command("diff", "old", "prompt", *answers),
        "A reload's tests, after editing a prompt": reload("prompt"),
        "A reload's tests, after adding an example": reload("example"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--experts", type=int, nargs="+", default=[10, 100], help="at most 100")
    sizes, columns = parser.parse_args().experts, []
    with tempfile.TemporaryDirectory() as temporary, Provider() as provider:
        provider.always, cache = model, Path(temporary, "cache")
        # The encoder is borrowed, and the fake's replies stay out of the real cache.
        cache.mkdir()
        for entry in cache_folder().glob("*"):
            if entry.name != "replies":
                (cache / entry.name).symlink_to(entry)
        os.environ.update(dict.fromkeys(["OPENAI_BASE_URL", "OPENAI_API_BASE"], provider.url))
        os.environ.update(OPENAI_API_KEY="fake", PYTHONPATH=str(ROOT), ROUTERCHAIN_CACHE=str(cache))
        for size in sizes:
            shutil.rmtree(cache / "replies", ignore_errors=True)
            columns.append(measure(size, Path(temporary, str(size)), provider))
    print("| | " + " | ".join(f"{size} experts" for size in sizes) + " |")
    print("|---" * (len(sizes) + 1) + "|")
    for label in columns[0]:
        print(f"| {label} | " + " | ".join(column[label] for column in columns) + " |")


if __name__ == "__main__":
    main()
