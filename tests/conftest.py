import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import ways
from tests.support.provider import Provider

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Keep the developer's keys, endpoints and cache out of the tests."""
    with pytest.MonkeyPatch.context() as patch, Provider() as refuser:
        for name in list(os.environ):
            if name.startswith(("OPENAI_", "ROUTERCHAIN_", "LANGSMITH_", "LANGCHAIN_")):
                patch.delenv(name)
        refuser.always = 401
        patch.setenv("OPENAI_BASE_URL", refuser.url)
        patch.setenv("ROUTERCHAIN_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("ROUTERCHAIN_SESSIONS", str(tmp_path_factory.mktemp("data") / "sessions.db"))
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
    """Run the real command in a new process, from an empty folder."""

    def run(*args, input=None, cwd=tmp_path, env=None):
        return subprocess.run(
            [sys.executable, "-m", "routerchain", *map(str, args)],
            input=input or "",
            cwd=cwd,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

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
