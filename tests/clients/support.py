"""What each client is asked to do."""

import pydantic

from tests.support.fake_openai import Reply

POEM = "Write a poem about spring"
HOURS = "When are you open?"
OSLO = '{"city": "Oslo"}'
CALL_THEN_ANSWER = [Reply(OSLO, tool="weather"), "Sleet falls"]


class Place(pydantic.BaseModel):
    city: str


def weather(city: str) -> str:
    """Today's weather."""
    return f"Sleet in {city}"


def assert_the_poet_got_the_result(provider):
    first, *_, last = provider.requests[-1]["messages"]
    assert first["content"].startswith("You are a poet.")
    assert (last["role"], last["content"]) == ("tool", "Sleet in Oslo")
