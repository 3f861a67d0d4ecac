import pytest

from routerchain import MultiPromptChain
from tests.support.desk import desk, refund


@pytest.fixture
def chain_with(chat):
    """A chain whose expert `orders` has these tools."""

    def build(*tools, llm=chat, keys=None, **options):
        names = [getattr(tool, "name", None) or tool.__name__ for tool in tools]
        catalog, supplied = desk(*names, **keys or {}), [*tools, refund]
        return MultiPromptChain.from_catalog(
            catalog, llm, router="embedding", tools=supplied, **options
        )

    return build
