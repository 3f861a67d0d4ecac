"""Python processes for tests, without the second that each would spend on its imports.

`python(...)` is `subprocess.run([sys.executable, ...])`, but the process is forked from one that
has made the slow imports already (see fork_server.py). It has its own streams, folder, environment
and exit status, and nothing that it does outlasts it.
"""

import atexit
import json
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

TIMEOUT_SECONDS = 300
_ORIGINAL = {}
_ONE_AT_A_TIME = threading.Lock()


def python(*args, input="", cwd=None, env=None, warm="routerchain"):
    """Run a script, `-m module` or `-c code`, and give a `CompletedProcess` with its text.

    `warm` is what the process finds imported: "routerchain" (all of it, and its encoder), only
    the "libraries" beneath it, or None for a true start, which a test of imports needs.
    """
    args, env = [*map(str, args)], {**os.environ, **(env or {})}
    if warm and _can_fork(args, env) and _ONE_AT_A_TIME.acquire(blocking=False):
        try:
            return _forked(args, input, cwd, env, warm)
        finally:
            _ONE_AT_A_TIME.release()
    return subprocess.run(
        [sys.executable, *args],
        input=input,
        cwd=cwd,
        env=env,
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
    )


def prepare():
    """Take the present environment as the usual one, in which the fork servers start."""
    _ORIGINAL.clear()
    _ORIGINAL.update(os.environ)


def _changed(env):
    return {name for name in {*env, *_ORIGINAL} if env.get(name) != _ORIGINAL.get(name)}


def _can_fork(args, env):
    """Python reads its options and these variables as it starts. macOS's libraries can't fork."""
    has_options = args[0].startswith("-") and args[0] not in ("-m", "-c")
    settings = [name for name in _changed(env) if name.startswith(("PYTHON", "LC_"))]
    return sys.platform == "linux" and not has_options and settings in ([], ["PYTHONPATH"])


@cache
def _server(warm):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        script = Path(__file__).with_name("fork_server.py")
        command = [sys.executable, script, warm]
        process = subprocess.Popen(command, stdin=theirs, env=_ORIGINAL)
    atexit.register(lambda: (ours.close(), process.wait()))
    return ours


def _forked(args, input, cwd, env, warm):
    if _changed(env) & {"PYTHONPATH", "ROUTERCHAIN_CACHE"}:  # a package or the encoder may be gone
        warm = "libraries"
    server = _server(warm)
    request = {"args": args, "cwd": str(Path(cwd or ".").absolute()), "env": env}
    (stdin, feed), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
    with os.fdopen(os.memfd_create("request"), "w+") as file:
        json.dump({**request, "timeout": TIMEOUT_SECONDS}, file)
        file.seek(0)
        socket.send_fds(server, [b"run"], [file.fileno(), stdin, stdout, stderr])
    for theirs in stdin, stdout, stderr:
        os.close(theirs)
    with ThreadPoolExecutor(3) as pool:
        fed = pool.submit(_write, feed, input)
        printed = list(pool.map(_read, [out, err]))
    status = int(server.recv(16))
    fed.result()
    texts = (each.decode().replace("\r\n", "\n").replace("\r", "\n") for each in printed)
    return subprocess.CompletedProcess(args, status, *texts)


def _write(pipe, text):
    with suppress(BrokenPipeError), os.fdopen(pipe, "wb") as file:
        file.write(text.encode())


def _read(pipe):
    with os.fdopen(pipe, "rb") as file:
        return file.read()
