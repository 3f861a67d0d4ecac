"""Draw the curves that `run.py streams --curves FILE` saved, and add TRACER's."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from matplotlib import pyplot, rcParams
from streams import STREAMS, shares

from routerchain.classifier import load_encoder

SHOWN = ("banking77-gpt4", "clinc20-descriptions")
COLOURS = {"LLM alone": "#888888", "TRACER": "#d9822b", "routerchain": "#1f6fb2"}
WINDOW = 500


def tracer_curve(python, stream):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = [[text, truth or "none", llm or "none"] for text, truth, llm in stream.questions]
        (folder / "questions.json").write_text(json.dumps(rows))
        np.save(folder / "vectors.npy", load_encoder().encode([row[0] for row in rows]))
        subprocess.run([python, Path(__file__).with_name("tracer_side.py"), folder], check=True)
        return json.loads((folder / "played.json").read_text())


def draw(curves, file):
    rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(2, len(SHOWN), figsize=(9, 5), sharex="col", layout="tight")
    for column, name in zip(axes.T, SHOWN, strict=True):
        for who, played in curves[name].items():
            ends = range(100, len(played) + 1, 50)
            values = np.array([shares(played[max(end - WINDOW, 0) : end]) for end in ends])
            for plot, line in zip(column, values.T, strict=True):
                plot.plot(ends, line, color=COLOURS[who], label=who)
        column[0].set(title=name, ylabel="Decided locally, %", ylim=(-3, 100))
        column[1].set(xlabel=f"Questions so far (mean of the last {WINDOW})", ylabel="Right, %")
    axes[0, 0].legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 0.05))
    figure.savefig(file, metadata={"Date": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curves", type=Path)
    parser.add_argument("--tracer", help="A Python that has tracer-llm.")
    parser.add_argument("--output", default="docs/learning.svg")
    options = parser.parse_args()
    curves = json.loads(options.curves.read_text())
    for name in SHOWN if options.tracer else ():
        curves[name]["TRACER"] = played = tracer_curve(options.tracer, STREAMS[name]())
        print(name, "TRACER: {:.1f}, {:.1f}".format(*shares(played[-1000:])))
    options.curves.write_text(json.dumps(curves))
    draw(curves, options.output)
