import os

import pytest

from routerchain import Catalog, MultiPromptChain, RuleRouterChain
from tests.providers.wire import Wire


@pytest.fixture
def wire(monkeypatch):
    """Every provider's client reaches this server, and looks nowhere else for credentials."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "OPENROUTER_")):
            monkeypatch.delenv(name)
    with Wire() as server:
        addresses = (
            "OPENAI_BASE_URL AZURE_OPENAI_ENDPOINT ANTHROPIC_BASE_URL GOOGLE_GEMINI_BASE_URL "
            "OLLAMA_HOST AWS_ENDPOINT_URL"
        )
        keys = (
            "OPENAI_API_KEY AZURE_OPENAI_API_KEY ANTHROPIC_API_KEY GOOGLE_API_KEY "
            "OPENROUTER_API_KEY AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY"
        )
        environment = {
            **dict.fromkeys(addresses.split(), server.url),
            **dict.fromkeys(keys.split(), "fake"),
            "OPENROUTER_API_BASE": server.url + "/openrouter",
            "OPENAI_API_VERSION": "2024-10-21",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def catalog(tmp_path):
    (tmp_path / "poet.md").write_text("---\ndescription: Poems\ntemperature: 0.2\n---\nBe a poet.")
    return Catalog.load(tmp_path)


@pytest.fixture
def router():
    return RuleRouterChain.from_rules({"poet": ["poem"]})


@pytest.fixture
def chain_on(catalog, router, wire):
    return lambda model: MultiPromptChain.from_catalog(catalog, model, router=router)
