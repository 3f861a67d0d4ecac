import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx2
import openai
import pytest
import uvicorn

from routerchain.server import create_app, listen

EXPERTS = {
    "billing": """---
description: Invoices, charges and refunds
examples:
  - Why was I charged twice?
  - I need a copy of my invoice
  - How do I get a refund?
---
You handle billing.
""",
    "poet": """---
description: Writing poems
examples:
  - Write a poem about spring
  - Compose a haiku on snow
  - A limerick about a cat, please
---
You are a poet.
""",
    "hours": """---
description: Opening hours
examples:
  - When are you open?
  - What time do you close?
response: We are open from 9 to 5.
---
""",
}


@dataclass
class Running:
    """A real server on loopback, and clients of it."""

    url: str
    http: httpx2.Client
    openai: openai.OpenAI

    def ask(self, question="Write a poem about spring", **fields):
        messages = [{"role": "user", "content": question}]
        return self.openai.chat.completions.create(
            **{"model": "gpt-4o", "messages": messages, **fields}
        )

    def metric(self, name):
        lines = self.http.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))


@contextmanager
def running(app, key):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with listen("127.0.0.1", 0, has_keys=False) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        headers = {"Authorization": f"Bearer {key}"}
        try:
            with (
                httpx2.Client(base_url=url, headers=headers, timeout=30, trust_env=False) as http,
                openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0) as client,
            ):
                http.get("/health").raise_for_status()
                yield Running(url, http, client)
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "catalog"
    folder.mkdir()
    for name, text in EXPERTS.items():
        (folder / f"{name}.md").write_text(text)
    return folder


@pytest.fixture
def upstream_model(provider):
    """The fake provider, with no retries."""
    from langchain_openai import ChatOpenAI

    # A client of this test's own, since LangChain's shared one would outlive the event loop.
    upstream = openai.DefaultAsyncHttpxClient()
    options = {"stream_usage": True, "require_finish_signal": True, "max_retries": 0}
    return ChatOpenAI(model="fake", base_url=provider.url, http_async_client=upstream, **options)


@pytest.fixture
def start(folder, upstream_model):
    """Start a server whose experts use the fake provider."""
    with ExitStack() as stack:

        def start(catalog=folder, llm=upstream_model, router="embedding", **options):
            app = create_app(catalog, llm, router=router, **options)
            return stack.enter_context(running(app, next(iter(options.get("api_keys", ["none"])))))

        yield start


@pytest.fixture
def server(start):
    return start()
