"""Writing a table into its place in docs/measurements.md."""

import math
import re
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "measurements.md"


def figure(value, digits=1):
    return "" if math.isnan(value) else f"{value:,.{digits}f}"


def write_table(name, header, rows, note=""):
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines) + (f"\n\n{note}" if note else "")
    print(f"\n{table}\n", flush=True)
    place = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    page = place.sub(lambda match: f"{match[1]}{table}\n{match[2]}", PAGE.read_text("utf-8"))
    PAGE.write_text(page, "utf-8")
