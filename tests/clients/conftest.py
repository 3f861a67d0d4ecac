import pytest

from tests.server.conftest import folder, server, start, upstream_model  # noqa: F401


@pytest.fixture
def base_url(server):  # noqa: F811
    return f"{server.url}/v1"
