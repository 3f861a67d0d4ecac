"""Follows docs/tutorial.md as a reader would, from a fresh copy of the source to a served bot.

The tutorial's virtual environment borrows this one's dependencies, so pip needs no network.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.conftest import ROOT

BLOCK = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', re.M | re.S)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)


class Terminal(ExitStack):
    """Runs commands in bash, and carries the folder and the environment from one to the next."""

    def __init__(self, env, state):
        super().__init__()
        self.env, self.state = env, state

    def start(self, script, **options):
        command = ["bash", "-ec", script]
        return subprocess.Popen(
            command, cwd=self.env["PWD"], env=self.env, stdout=subprocess.PIPE, text=True, **options
        )

    def run(self, command):
        with self.start(f'{command}\nenv -0 > "{self.state}"') as process:
            output = process.stdout.read()
        assert process.returncode == 0, f"{command}\n{output}"
        self.env = dict(pair.split("=", 1) for pair in self.state.read_text().split("\0")[:-1])
        return output

    def leave_running(self, command):
        process = self.enter_context(self.start(f"exec {command}"))
        self.callback(process.terminate)
        return process.stdout.readline()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.skipif(sys.platform == "win32", reason="the tutorial's commands are for bash")
def test_the_tutorial(provider, tmp_path):
    clone = tmp_path / "clone"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "routerchain", clone / "routerchain", ignore=ignore)
    for name in "setup.cfg", "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, clone)
    env = os.environ | {
        "PWD": str(clone),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": sysconfig.get_path("purelib"),
        "PYTHONUNBUFFERED": "1",
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one backwards
    }
    del env["OPENAI_API_KEY"]  # until the reader sets it
    page = (ROOT / "docs/tutorial.md").read_text("utf-8").replace("8000", str(free_port()))

    with Terminal(env, tmp_path / "environment") as terminal:
        for kind, file, text in BLOCK.findall(page):
            if file:
                Path(terminal.env["PWD"], file).write_text(text, "utf-8")
                continue
            assert kind == "console"
            for command, shown in COMMAND.findall(text):
                serves = command.startswith("routerchain serve")
                output = terminal.leave_running(command) if serves else terminal.run(command)
                pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown)))
                assert re.fullmatch(pattern, output, re.S), f"{command}\n{output}"

    assert (clone / ".venv/bin/routerchain").exists()
    assert sum("Example Shop with gifts" in prompt for prompt in provider.prompts) == 2
