import pytest

from routerchain import OutputError, Request
from tests.support.desk import SCHEMA, calling, order_status
from tests.support.fake_openai import Reply
from tests.support.ways import session

GOOD = '{"summary": "No power"}'


@pytest.mark.parametrize("reply", [GOOD, f"```json\n{GOOD}\n```", f"<think>Hm.</think>{GOOD}"])
def test_the_object_is_in_the_result_and_the_turn(chain_with, provider, call, reply):
    chain, provider.always = chain_with(), reply
    result = call(chain, "ticket", session("a"))
    assert (result["text"], result["output"]) == (GOOD, {"summary": "No power"})
    assert chain.sessions.export("a")["turns"][0]["output"] == result["output"]
    assert provider.requests[0]["response_format"]["json_schema"]["schema"] == SCHEMA


def test_a_wrong_answer_is_corrected_and_never_streamed(chain_with, provider, call):
    provider.script += ['{"summary": 5}', GOOD]
    assert call(chain_with(), "ticket")["text"] == GOOD
    assert "$.summary: 5 is not of type 'string'" in provider.prompts[1]


@pytest.mark.parametrize(
    "reply", ["{}", "Sorry.", "[]", GOOD[:-1], '{"summary": NaN}', '{"summary": "\\ud800"}', ""]
)
def test_an_answer_that_stays_wrong_is_an_error(chain_with, provider, reply):
    provider.always = Reply(reply)
    with pytest.raises(OutputError, match="'ticket' doesn't fit its output schema"):
        chain_with().invoke("ticket")
    assert len(provider.requests) == 2


def test_a_cut_answer_has_no_object(chain_with, provider, call):
    provider.always = Reply(GOOD, finish="length")
    result = call(chain_with(), "ticket")
    assert (result["finish_reason"], "output" in result) == ("length", False)


def test_an_object_follows_tool_calls_which_are_not_repeated(chain_with, provider, call):
    provider.script += [calling("order_status", number="5"), "It shipped.", GOOD]
    result = call(chain_with(order_status, keys={"output": SCHEMA}), "orders")
    assert (result["text"], len(result["tool_runs"])) == (GOOD, 1)
    assert "5 has shipped" in provider.prompts[2]


def test_a_callers_format_takes_its_place(chain_with, provider):
    provider.always = '{"title": "x"}'
    result = chain_with().invoke(Request("ticket", response_format={"type": "json_object"}))
    assert (result["text"], "output" in result) == ('{"title": "x"}', False)


def test_a_completion_model_is_told_the_schema(chain_with, provider, completion):
    provider.always = GOOD
    assert chain_with(llm=completion).invoke("ticket")["output"] == {"summary": "No power"}
    assert provider.prompts[0].count('"additionalProperties": false') == 1


def test_a_provider_that_refuses_the_schema_is_asked_without(chain_with, provider):
    provider.script += [400, GOOD]
    assert chain_with().invoke("ticket")["text"] == GOOD
    assert "response_format" not in provider.requests[1]
