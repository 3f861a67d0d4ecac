import compileall
import gc
import os
import shutil
import ssl
import sys
import time
from functools import cache
from pathlib import Path

import pytest

from tests.support import processes, ways
from tests.support.provider import Provider

ROOT = Path(__file__).parent.parent

# The tests are the parallel work: numpy's own threads would only spin against them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(optionalhook=True, wrapper=True)
def pytest_xdist_auto_num_workers(config):
    """Files that are named run in this process, which is quicker and lets a debugger in."""
    cores = yield
    named = config.args_source is pytest.Config.ArgsSource.ARGS
    if named and not any(Path(each).is_dir() for each in config.args):
        return 0
    return cores + 1  # one more, as tests also wait for timeouts and servers


def pytest_sessionstart(session):
    """Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile the package."""
    if sys.dont_write_bytecode and "PYTEST_XDIST_WORKER" not in os.environ:
        compileall.compile_dir(ROOT / "routerchain", quiet=2)
    gc.set_threshold(20_000)


def pytest_collection_finish(session):
    """Keep the collector from searching the imported libraries again and again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def certificates_read_once():
    """Every HTTP client reads the trusted certificates, which takes longer than most tests."""
    create = ssl.create_default_context
    remembered = cache(create)

    def context(*args, **options):
        return (remembered if options.get("cafile") else create)(*args, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ssl, "create_default_context", context)
        yield


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Keep the developer's keys, endpoints and cache out of the tests."""
    with pytest.MonkeyPatch.context() as patch, Provider() as refuser:
        for name in list(os.environ):
            if name.startswith(("OPENAI_", "ROUTERCHAIN_", "LANGSMITH_", "LANGCHAIN_")):
                patch.delenv(name)
        refuser.always = 401
        patch.setenv("OPENAI_BASE_URL", refuser.url)
        base = tmp_path_factory.getbasetemp()
        shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
        patch.setenv("ROUTERCHAIN_CACHE", str(shared / "cache"))
        # Only the tests of languages load the large encoder, which a Chinese catalog would get.
        patch.setenv("ROUTERCHAIN_ENCODER", "english")
        patch.setenv("ROUTERCHAIN_SESSIONS", str(tmp_path_factory.mktemp("data") / "sessions.db"))
        processes.prepare()
        yield


@pytest.fixture
def provider(monkeypatch):
    """A loopback OpenAI server that every OpenAI client in this test, or its children, reaches."""
    with Provider() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_BASE", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "fake")
        yield server


@pytest.fixture
def chat(provider):
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(model="fake", base_url=provider.url, max_retries=0)


@pytest.fixture
def completion(provider):
    from langchain_openai import OpenAI

    return OpenAI(model="fake", base_url=provider.url, max_retries=0)


@pytest.fixture
def embeddings(provider):
    from langchain_openai import OpenAIEmbeddings

    return OpenAIEmbeddings(base_url=provider.url, check_embedding_ctx_length=False, max_retries=0)


@pytest.fixture(params=ways.WAYS)
def call(request):
    """`call(chain, input, config=None)`, through invoke, batch, stream and their async forms."""
    return ways.WAYS[request.param]


@pytest.fixture(params=[ways.stream, ways.astream])
def chunks_of(request):
    return request.param


@pytest.fixture
def cli(tmp_path):
    """Run the command in a process of its own, from an empty folder.

    The process is forked with its imports made. Pass `warm=None` to start Python anew.
    """

    def run(*args, input=None, cwd=tmp_path, env=None, warm="routerchain"):
        if warm and args[:1] == ("run",):  # an old program must meet the import hooks
            warm = "libraries"
        options = {"input": input or "", "cwd": cwd, "env": env, "warm": warm}
        return processes.python("-m", "routerchain", *args, **options)

    return run


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, in which nothing but 127.0.0.1 resolves: no page can lean on a CDN."""
    from playwright.sync_api import expect, sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on the PATH (Debian: apt install chromium)")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet + offline)


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait
