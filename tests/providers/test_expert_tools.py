"""An expert's own tools and output, through each provider's real client."""

import json

import pytest

from routerchain import MultiPromptChain
from tests.providers.test_client_tools import name  # noqa: F401
from tests.providers.test_providers import CASES, pytestmark  # noqa: F401
from tests.providers.wire import Script
from tests.support.desk import desk
from tests.support.ways import WAYS, session


@pytest.fixture
def chain(name, wire):  # noqa: F811
    def weather(city: str) -> str:
        """Today's weather."""
        wire.script = Script()
        return f"Sleet in {city}"

    catalog, model = desk("weather"), CASES[name].spec
    return MultiPromptChain.from_catalog(catalog, model, router="embedding", tools=[weather])


@pytest.mark.parametrize("way", ["invoke", "stream"])
def test_a_result_reaches_the_model_in_this_turn_and_the_next(chain, wire, way):
    wire.script = Script(calls="weather")
    result = WAYS[way](chain, "orders", session("a"))
    assert (result["text"], result["tool_runs"][0]["result"]) == ("Roses are red.", "Sleet in Oslo")
    WAYS[way](chain, "orders", session("a"))
    assert all("Sleet in Oslo" in json.dumps(request) for request in wire.requests[-2:])


def test_an_output_is_asked_for_and_checked(chain, wire):
    wire.script = Script(words=['{"summary": "x"}'])
    assert chain.invoke("ticket")["output"] == {"summary": "x"}
