"""Measure routing against the peers, and write the results into docs/measurements.md.

    python benchmarks/routing/run.py DATA [--only accuracy variants cascade speed scale]

DATA has a folder for each set, with routes.json and cases.jsonl. The first run makes a virtual
environment beside this file and installs the peers, and this checkout, into it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
PARTS = ["accuracy", "variants", "cascade", "speed", "scale"]
PACKAGES = ["semantic-router==1.1.1", "langchain-classic==1.1.0", "matplotlib", "threadpoolctl"]


def python_with_peers() -> Path:
    folder = HERE / ".venv"
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
    install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*install, *PACKAGES, "--editable", HERE.parent.parent], check=True)
    return python


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    args = parser.parse_args()
    if not (args.data / "clinc150-10shot" / "routes.json").is_file():
        parser.error(f"{args.data} has no clinc150-10shot/routes.json. See docs/measurements.md.")
    python = python_with_peers()
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {
            "ROUTING_SETS": str(args.data.resolve()),
            "ROUTERCHAIN_CACHE": cache,
        }
        for part in args.only:
            subprocess.run([python, HERE / f"{part}.py"], env=environment, check=True)


if __name__ == "__main__":
    main()
