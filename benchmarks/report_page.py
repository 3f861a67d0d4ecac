"""Times building, opening and searching the HTML report, for 3,080 cases and ten times as many.

    ROUTING_SETS=path/to/routing-sets python benchmarks/report_page.py

It needs Playwright, and Chromium on the PATH. The larger report repeats each of BANKING77's cases.
"""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from time import perf_counter

from playwright.sync_api import sync_playwright

from routerchain import evaluate

PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
REPEATS = 3


def fastest(job):
    def seconds():
        start = perf_counter()
        job()
        return perf_counter() - start

    return min(seconds() for _ in range(REPEATS))


def measure(evaluation, page, file):
    def build():
        file.write_text(replace(evaluation).to_html(), "utf-8")  # a copy has no cached figures

    def load():
        page.goto("about:blank")
        page.goto(file.as_uri())
        page.evaluate(PAINTED)

    def search():
        for words in ("card", ""):
            page.fill("[type=search]", words)
            page.evaluate(PAINTED)

    times = fastest(build), fastest(load), fastest(search) / 2
    sizes = f"{len(evaluation.outcomes):,} | {len(evaluation.misses):,}"
    megabytes = file.stat().st_size / 1e6
    print(f"| {sizes} | {megabytes:.1f} MB |", *(f"{each:.2f} s |" for each in times))


def main():
    folder = Path(os.environ["ROUTING_SETS"], "banking77-10shot")
    usual = evaluate(folder / "routes.json", folder / "cases.jsonl")
    print("| Cases | Misses | File | Building | Opening | A search |\n" + "|---" * 6 + "|")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        quiet = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        page = playwright.chromium.launch(executable_path=program, args=quiet).new_page()
        for evaluation in usual, replace(usual, outcomes=usual.outcomes * 10):
            measure(evaluation, page, Path(scratch, "report.html"))


if __name__ == "__main__":
    main()
