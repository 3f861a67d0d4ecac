"""Other languages and misspelt English, on the odd-numbered cases, which tuning never used.

ROUTING_SETS=DATA python benchmarks/routing/languages.py [languages] [typos] [speed]
"""

import json
import random
import statistics
import sys
import time

import numpy as np
from report import figure, write_table
from sets import Set, routes_file
from typos import misspelt

from routerchain.classifier import Classifier

XSID = "xsid-english-catalog"
ENCODERS = ["english", "multilingual"]
MOST_CASES = 1000


def held_out(name, *languages):
    """Every other case. xSID's languages are translations, so the same ones are kept in each."""
    data = Set.load(name)
    lines = routes_file(name).with_name("cases.jsonl").read_text("utf-8").split("\n")
    of_case = [json.loads(line).get("language") for line in lines if line]
    cases = []
    for language in languages or [None]:
        pairs = zip(data.cases, of_case, strict=True)
        cases += [case for case, its in pairs if language in (its, None)][1::2]
    return Set(data.routes, cases[:: -(-len(cases) // MOST_CASES)])


def scores(data, encoder, texts=None):
    """Top-1, sent, and the share of the cases with no route that fall back."""
    decisions = Classifier.from_catalog(data.catalog(), encoder).decide_many(texts or data.texts)
    right = 100 * data.right([decision.destination for decision in decisions])
    fall_back = np.nan if data.in_scope.all() else right[~data.in_scope].mean()
    top_1 = data.top_1([decision.ranking[0][0] for decision in decisions])
    return ", ".join(filter(None, map(figure, [top_1, right[data.in_scope].mean(), fall_back])))


def languages():
    sets = {f"{XSID}, four other languages": held_out(XSID, "de", "it", "tr", "zh")}
    sets |= {f"{XSID}, {each}": held_out(XSID, each) for each in ("de", "it", "tr", "zh", "en")}
    sets |= {name: held_out(name) for name in ("xsid-de", "xsid-zh", "subjects-chinese")}
    rows = [[name, *(scores(data, each) for each in ENCODERS)] for name, data in sets.items()]
    write_table("languages", ["Set", "`english`", "`multilingual`"], rows)


def typos():
    rows = []
    for name in ("clinc150-10shot", "banking77-10shot", "hint3-sofmattress"):
        data, chance = held_out(name), random.Random(1)
        typed = [[misspelt(text, share, chance) for text in data.texts] for share in (0, 0.5)]
        rows.append([name, *(scores(data, "english", texts) for texts in [data.texts, *typed])])
    write_table("typos", ["Set", "As written", "One slip", "A slip in half of the words"], rows)


def speed():
    """Both encoders take each question in turn, so that they meet the same load."""
    for language in ("en", "de"):
        data = held_out(XSID, language)
        classifiers = [Classifier.from_catalog(data.catalog(), each) for each in ENCODERS]
        english = held_out(XSID, "en").texts
        times = [
            [seconds(classifiers[0], same), seconds(classifiers[1], text)]
            for same, text in zip(english, data.texts, strict=True)
        ]
        one, other = (1000 * statistics.median(each) for each in zip(*times, strict=True))
        print(
            f"english {one:.2f} ms, multilingual in {language} {other:.2f} ms: {other / one:.2f}x"
        )


def seconds(classifier, text):
    """Of this thread's own work, which is all that one short decision uses."""
    start = time.thread_time()
    classifier.decide(text)
    return time.thread_time() - start


if __name__ == "__main__":
    parts = {part.__name__: part for part in (languages, typos, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
