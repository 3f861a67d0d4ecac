"""The CPU time of `import`, at a usual size and at ten times it: python benchmarks/importing.py"""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from routerchain.catalog.importing import import_catalog

PROMPT = "You give advice on one subject, and say when you don't know.\n\n" * 45 + '{"a": 1}'


def sources(scale: int) -> dict[str, dict[str, str]]:
    """The files of each source, by name."""
    experts = range(200 * scale)
    intents = {
        f"intent{i}": [f"how do I change part {j} of product {i}" for j in range(100)]
        for i in range(100 * scale)
    }
    rows = [(text, name) for name, texts in intents.items() for text in texts]
    header = "---\nname: agent{0}\ndescription: Subject {0}\ntools: Read, Grep\n---\n"
    nlu = (
        f"- intent: {name}\n  examples: |\n" + "".join(f"    - {t} [now](time)\n" for t in texts)
        for name, texts in intents.items()
    )
    tagged = [{"tag": name, "patterns": texts} for name, texts in intents.items()]
    return {
        "200 Fabric patterns": {f"p{i}/system.md": PROMPT for i in experts},
        "200 agent files": {f"a{i}.md": header.format(i) + PROMPT for i in experts},
        "10,000 rows of CSV": {"a.csv": "\n".join(map(",".join, [("text", "label"), *rows]))},
        "10,000 JSON lines": {
            "a.jsonl": "\n".join(json.dumps({"text": text, "label": name}) for text, name in rows)
        },
        "10,000 Rasa examples": {"nlu.yml": "nlu:\n" + "".join(nlu)},
        "10,000 patterns": {"intents.json": json.dumps({"intents": tagged})},
    }


def seconds(files: dict[str, str]) -> float:
    with TemporaryDirectory() as folder:
        for name, text in files.items():
            file = Path(folder, "source", name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
        start = time.process_time()
        import_catalog(Path(folder, "source"), Path(folder, "catalog"))
        return time.process_time() - start


if __name__ == "__main__":
    usual, large = sources(1), sources(10)
    seconds({"warm-up.txt": "Loads the libraries."})
    print("| Source | CPU seconds | At ten times the size |\n|---|---|---|")
    for kind in usual:
        print(f"| {kind} | {seconds(usual[kind]):.2f} | {seconds(large[kind]):.2f} |")
