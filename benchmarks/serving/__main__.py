"""Measure the server against LangChain and semantic-router behind FastAPI, on loopback.

    python -m benchmarks.serving DATA

DATA is the folder of sets that benchmarks/routing reads, whose virtual environment this shares.
"""

import argparse
import os
import subprocess
from pathlib import Path

from benchmarks.routing.run import python_with_peers

ROOT = Path(__file__).resolve().parents[2]

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("data", type=Path)
data = parser.parse_args().data.resolve()
if not (data / "clinc150-10shot" / "routes.json").is_file():
    parser.error(f"{data} has no clinc150-10shot/routes.json. See docs/measurements.md.")

python = python_with_peers()
install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
subprocess.run([*install, "aiohttp", "psutil", "--editable", f"{ROOT}[server]"], check=True)
environment = os.environ | {
    "ROUTING_SETS": str(data),
    "ORT_DISABLE_TELEMETRY": "1",
    "OPENBLAS_NUM_THREADS": "1",  # `routerchain serve` sets this, so the peers get it too
}
subprocess.run([python, "-um", "benchmarks.serving.report"], cwd=ROOT, env=environment, check=True)
