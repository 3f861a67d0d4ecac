"""TRACER on the same vectors. It needs its own versions, so it runs in a Python of its own:

python benchmarks/learning/plot.py curves.json --tracer VENV/bin/python
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import tracer
from tracer.config import FitConfig

REFIT_EVERY = 1000
# Its slowest candidates, which its own documentation suggests leaving out for many classes.
CONFIG = FitConfig(verbose=False, skip_candidates=("gbt", "xgb", "rf", "et"))


def play(questions, vectors, folder):
    """It is refitted on the questions that it passed on, as its documentation describes."""
    played, passed_on, router = [], [], None
    for start in range(0, len(questions), REFIT_EVERY):
        if passed_on and start + 100 < len(questions):
            traces = folder / f"{start}.jsonl"
            rows = ({"input": questions[i][0], "teacher": questions[i][2]} for i in passed_on)
            traces.write_text("".join(json.dumps(row) + "\n" for row in rows))
            fitted = tracer.fit(traces, folder / str(start), vectors[passed_on], CONFIG)
            if fitted.manifest.selected_method:
                router = tracer.load_router(folder / str(start))
        rows = range(start, min(start + REFIT_EVERY, len(questions)))
        labels = router.predict_batch(vectors[rows])["labels"] if router else [None] * len(rows)
        for row, label in zip(rows, labels, strict=True):
            _, truth, llm = questions[row]
            played.append((int(label is None), (label or llm) == truth))
            passed_on += [row] * (label is None)
    return played


if __name__ == "__main__":
    given = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        asked = json.loads((given / "questions.json").read_text())
        result = play(asked, np.load(given / "vectors.npy"), Path(scratch))
    (given / "played.json").write_text(json.dumps(result))
