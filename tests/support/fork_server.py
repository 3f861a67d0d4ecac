"""Makes the slow imports once, then forks a process for each request that processes.py sends."""

import atexit
import gc
import json
import os
import pkgutil
import runpy
import signal
import socket
import sys
import threading
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

# Not langchain or langchain_openai: `routerchain run` acts on them as they are imported.
LIBRARIES = """
    numpy openai.resources.chat openai.resources.embeddings httpcore2 requests tiktoken typer yaml
    langchain_core.language_models.chat_models langchain_core.language_models.llms
    langchain_core.output_parsers.openai_tools langchain_core.prompts.chat langchain_core.tools.base
    langchain_core.retrievers langchain_core.tracers.event_stream langchain_core.vectorstores.base
"""
LEFT_OUT = ("__main__", "graph", "migrate", "models.local", "server")


def warm_up(what):
    for name in LIBRARIES.split():
        import_module(name)
    if what == "routerchain":
        for module in pkgutil.walk_packages(import_module(what).__path__, f"{what}."):
            if not module.name.removeprefix(f"{what}.").startswith(LEFT_OUT):
                import_module(module.name)
        import_module("langchain_openai")
        import_module("routerchain.classifier").load_encoder("english")


def serve():
    """Returns only in a forked process, with its request and its streams."""
    with socket.socket(fileno=os.dup(0)) as tests:
        while descriptors := socket.recv_fds(tests, 16, 4)[1]:
            if not (child := os.fork()):
                return descriptors
            for each in descriptors:
                os.close(each)
            tests.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    os._exit(0)


def become(request, *streams):
    """Take on what a new process would have started with, and give its arguments."""
    with os.fdopen(request) as file:
        request = json.load(file)
    signal.alarm(request["timeout"])
    for number, name in enumerate(["stdin", "stdout", "stderr"]):
        os.dup2(streams[number], number)
        os.close(streams[number])
        old = getattr(sys, name)
        options = {"encoding": old.encoding, "errors": old.errors, "closefd": False}
        stream = os.fdopen(number, old.mode, 1, newline="\n", **options)
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    folders = os.getenv("PYTHONPATH", "").split(os.pathsep)
    sys.path[:0] = added = [each for each in folders if each and each not in sys.path]
    invalidate_caches()
    if spec := PathFinder.find_spec("sitecustomize", added):
        runpy.run_path(spec.origin)
    return request["args"]


def run(first, *rest):
    main = sys.modules["__main__"] = ModuleType("__main__")
    if first == "-m":
        sys.path.insert(0, str(Path.cwd()))
        sys.argv = list(rest)
        runpy._run_module_as_main(rest[0])  # run_module would take __main__ away at its end
    elif first == "-c":
        sys.path.insert(0, "")
        sys.argv = [first, *rest[1:]]
        exec(rest[0], vars(main))
    else:
        main.__file__ = str(Path(first).absolute())
        sys.path.insert(0, str(Path(first).resolve().parent))
        sys.argv = [first, *rest]
        exec(compile(Path(first).read_bytes(), main.__file__, "exec"), vars(main))


def status_of(args):
    try:
        run(*args)
    except SystemExit as end:
        if end.code is None or isinstance(end.code, int):
            return end.code or 0
        print(end.code, file=sys.stderr)
    except BaseException:
        sys.excepthook(*sys.exc_info())
    else:
        return 0
    return 1


if __name__ == "__main__":
    del sys.path[0]
    gc.disable()
    warm_up(sys.argv[1])
    gc.freeze()
    gc.enable()
    status = status_of(become(*serve()))
    # Python's own exit, but for taking every module apart, which would copy all the shared pages.
    threading._shutdown()
    atexit._run_exitfuncs()
    gc.collect()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
