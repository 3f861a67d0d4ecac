import asyncio
import copy
import json
import pickle
import threading

import openai
import pytest
from langchain.tools import ToolRuntime
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, ToolException, tool
from langgraph.types import interrupt

from routerchain import (
    CatalogError,
    FanOutChain,
    InputError,
    MultiPromptChain,
    Request,
    SetupError,
    check_catalog,
    limits,
)
from tests.support.desk import calling, desk, offered, order_status, refund, saying
from tests.support.ways import session

LOOKUP = calling("order_status", number="55")
RUN = {
    "id": "call_0",
    "name": "order_status",
    "args": {"number": "55"},
    "result": "55 has shipped",
    "error": None,
}


def test_a_call_is_made_answered_and_stored(chain_with, provider, call):
    chain = chain_with(order_status)
    provider.script += [LOOKUP, "It has shipped."]
    result = call(chain, "orders: 55?", session("a"))
    assert (result["text"], result["finish_reason"]) == ("It has shipped.", "stop")
    assert result["tool_runs"] == [RUN]
    assert "tool_calls" not in result
    assert offered(provider.requests[0]) == ["order_status"]
    assert provider.requests[1]["messages"][-1]["content"] == "55 has shipped"
    assert chain.sessions.export("a")["turns"][0]["tool_runs"] == [RUN]


class Caller(FakeMessagesListChatModel):
    def bind_tools(self, tools, **options):
        return self


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda chain: pickle.loads(pickle.dumps(chain))])
def test_a_copy_of_the_chain_calls_its_tools(chain_with, copied):
    lookup = AIMessage("", tool_calls=[{key: RUN[key] for key in ("id", "name", "args")}])
    chain = chain_with(order_status, llm=Caller(responses=[lookup, AIMessage("It has shipped.")]))
    assert copied(chain).invoke("orders: 55?")["tool_runs"] == [RUN]


def test_an_expert_has_only_its_own_tools(chain_with, provider):
    chain = chain_with(order_status)
    assert "tool_runs" not in chain.invoke("poet")
    assert offered(provider.requests[0]) == []
    provider.script += [calling("refund", number="55"), "Sorry."]
    (run,) = chain.invoke("orders")["tool_runs"]
    assert "refund is not a valid tool" in run["error"]


def test_words_and_parallel_calls_stream_in_order(chain_with, provider, chunks_of):
    calls = [("order_status", json.dumps({"number": n})) for n in "12"]
    provider.script += [saying("Let me look.", *calls), "Both have shipped."] * 2
    chain = chain_with(order_status)
    chunks = [each for each in chunks_of(chain, "orders") if any(each.values())]
    assert chunks[1] == {"text": "Let me look."}
    assert [run["result"] for run in chunks[2]["tool_runs"]] == ["1 has shipped", "2 has shipped"]
    text = "".join(chunk.get("text", "") for chunk in chunks)
    assert text == chain.invoke("orders")["text"] == "Let me look.\n\nBoth have shipped."


async def awaited(number: str) -> dict:
    """An async function."""
    await asyncio.sleep(0)
    return {"shipped": number}


class Subclassed(BaseTool):
    name: str = "subclassed"
    description: str = "A class."

    def _run(self, number: str):
        return {"shipped": number}


@pytest.mark.parametrize("given", [awaited, tool(awaited), Subclassed()], ids=["def", "@", "class"])
def test_each_kind_of_tool_works_for_each_kind_of_caller(chain_with, provider, call, given):
    provider.script += [calling(getattr(given, "name", "awaited"), number="5"), "Done."]
    assert call(chain_with(given), "orders")["tool_runs"][0]["result"] == '{"shipped": "5"}'


def test_a_tool_learns_who_asks_and_the_model_does_not(chain_with, provider, call):
    seen = []

    def mine(config: RunnableConfig, runtime: ToolRuntime) -> str:
        """My orders."""
        keys = "session_id", "caller", "user", "variables"
        seen.extend(
            [each["configurable"][key] for key in keys] for each in (config, runtime.config)
        )
        return "None."

    forged = {"configurable": {"user": "someone else"}}
    provider.script += [calling("mine", config=forged, runtime="x"), "None."]
    request = Request("orders", "s-17", variables={"plan": "gold"}, caller="shop", user="u-42")
    call(chain_with(mine), request)
    assert seen == [["s-17", "shop", "u-42", {"plan": "gold", "input": "orders"}]] * 2
    assert provider.requests[0]["tools"][0]["function"]["parameters"]["properties"] == {}
    assert not any(word in json.dumps(provider.requests) for word in ("s-17", "u-42"))


def test_an_exception_is_told_without_its_text(chain_with, provider, call, caplog):
    secret = "postgresql://shop:hunter2@db"

    def broken() -> str:
        """Fails."""
        raise ConnectionError(secret)

    chain = chain_with(broken)
    provider.script += [calling("broken"), "I can't look now."]
    result = call(chain, "orders", session("a"))
    assert result["text"] == "I can't look now."
    assert result["tool_runs"][0]["error"] == "The tool broken failed (ConnectionError)."
    assert "in broken" in caplog.text
    assert "hunter2" not in f"{result}{provider.requests}{chain.sessions.export('a')}{caplog.text}"


@pytest.mark.parametrize("error", [SystemExit, StopIteration])
def test_no_exception_of_a_tool_ends_the_program(chain_with, provider, call, error):
    def quits() -> str:
        """Fails."""
        raise error

    provider.script += [calling("quits"), "Sorry."]
    assert "The tool quits failed" in call(chain_with(quits), "orders")["tool_runs"][0]["error"]


def test_a_tool_cannot_pause_the_turn(chain_with, provider, call):
    def approve() -> str:
        """Asks first."""
        return interrupt("May I?")

    provider.script += [calling("approve"), "Sorry."]
    result = call(chain_with(approve), "orders")
    assert (result["text"], "tried to pause" in result["tool_runs"][0]["error"]) == ("Sorry.", True)


def test_sessions_at_once_keep_their_own_calls(chain_with, provider):
    def whose(config: RunnableConfig) -> str:
        """Who asks."""
        return config["configurable"]["session_id"]

    def reply(handler, body):
        last = body["messages"][-1]
        return calling("whose") if last["role"] == "user" else last["content"]

    provider.always, chain, names = reply, chain_with(whose), list("abcdefgh")
    arguments = ["orders"] * len(names), list(map(session, names))
    for results in (chain.batch(*arguments), asyncio.run(chain.abatch(*arguments))):
        assert [each["text"] for each in results] == names
        assert [run["result"] for each in results for run in each["tool_runs"]] == names


def test_what_the_model_can_mend_is_told_to_it(chain_with, provider):
    def find(number: int) -> str:
        """Finds an order."""
        raise ToolException(f"There is no order {number}.")

    calls = [("find", '{"number": "x"}'), ("find", "[broken"), ("find", '{"number": 7}')]
    provider.script += [saying("", *calls), "Sorry."]
    errors = sorted(run["error"] for run in chain_with(find).invoke("orders")["tool_runs"])
    assert "valid integer" in errors[0]
    assert errors[1:] == ["Not run: the arguments were not a JSON object.", "There is no order 7."]


def test_a_tool_that_hangs_loses_no_turn(chain_with, provider, call, monkeypatch):
    monkeypatch.setenv("ROUTERCHAIN_TOOL_TIMEOUT", "0.05")
    released = threading.Event()

    def hangs() -> str:
        """Hangs."""
        released.wait()

    chain = chain_with(hangs)
    provider.script += [calling("hangs"), "Try later."]
    result = call(chain, "orders", session("a"))
    released.set()
    assert "gave no result within 0.05 s" in result["tool_runs"][0]["error"]
    assert chain.sessions.turns("a")[0].text == "Try later."


def test_the_loop_is_bounded(chain_with, provider, call):
    provider.always = LOOKUP
    result = call(chain_with(order_status), "orders")
    *made, refused = result["tool_runs"]
    assert [run["error"] for run in made] == [None] * limits.TOOL_ROUNDS
    assert "reached its limit" in refused["error"]
    assert result["finish_reason"] == "length"
    assert len({run["id"] for run in made}) == len(made)


def test_no_call_starts_once_the_turn_is_out_of_time(chain_with, provider, monkeypatch):
    monkeypatch.setattr(limits, "TOOL_TURN_SECONDS", 0)
    provider.script += [LOOKUP, "I ran out of time."]
    result = chain_with(order_status).invoke("orders")
    assert "reached its limit" in result["tool_runs"][0]["error"]


def test_a_call_is_kept_and_recalled_when_the_model_then_fails(chain_with, provider, call):
    chain = chain_with(order_status)
    provider.script += [LOOKUP, 500, "It has shipped."]
    with pytest.raises(openai.InternalServerError) as raised:
        call(chain, "orders: 55?", session("a"))
    assert raised.value.tool_runs == [RUN]
    (turn,) = chain.sessions.turns("a")
    assert (turn.finish_reason, turn.tool_runs) == ("error", [RUN])
    call(chain, "orders: well?", session("a"))
    roles = [message["role"] for message in provider.requests[-1]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "user"]
    call(chain, "poet", session("a"))
    assert "55 has shipped" not in json.dumps(provider.requests[-1])


def test_a_call_is_kept_when_the_caller_leaves(chain_with, provider):
    async def leave():
        begun = asyncio.Event()

        async def slow() -> str:
            """Waits."""
            begun.set()
            await asyncio.Event().wait()

        chain = chain_with(slow)
        task = asyncio.create_task(chain.ainvoke("orders", session("a")))
        await begun.wait()
        task.cancel()
        await asyncio.wait([task])
        return chain.sessions.turns("a")[0]

    provider.script += [calling("slow")]
    assert "may have had its effect" in asyncio.run(leave()).tool_runs[0]["error"]

    chain = chain_with(order_status)
    provider.script += [LOOKUP, "It has shipped."]
    stream = chain.stream("orders", session("a"))
    next(chunk for chunk in stream if "tool_runs" in chunk)
    stream.close()
    assert chain.sessions.turns("a")[0].tool_runs == [RUN]


def test_a_direct_result_is_the_answer(chain_with, provider, call):
    provider.script += [LOOKUP]
    result = call(chain_with(tool(order_status, return_direct=True)), "orders")
    assert (result["text"], result["tool_runs"]) == ("55 has shipped", [RUN])


def test_a_callers_tools_go_back_to_it_and_the_experts_never_do(chain_with, provider):
    chain, theirs = chain_with(order_status), [refund, order_status]
    both = [(name, '{"number": "55"}') for name in ("order_status", "refund")]
    provider.script += [saying("", *both), LOOKUP, "Done."]
    first = chain.invoke(Request("orders", tools=theirs))
    (asked,) = first["tool_calls"]
    assert (asked["name"], "tool_runs" in first) == ("refund", False)
    results = [
        {"role": "assistant", "content": "", "tool_calls": [asked]},
        {"role": "tool", "tool_call_id": asked["id"], "content": "Paid"},
    ]
    second = chain.invoke(Request("orders", tools=theirs, tool_messages=results))
    assert (second["text"], second["tool_runs"]) == ("Done.", [RUN])
    assert list(map(offered, provider.requests[1:])) == [
        ["order_status", "refund"],
        ["order_status"],
    ]


def test_a_fan_out_records_its_experts_calls(chat, provider):
    def reply(handler, body):
        return LOOKUP if offered(body) and body["messages"][-1]["role"] == "user" else "Yes."

    provider.always, catalog = reply, desk("order_status")
    chain = FanOutChain.from_catalog(catalog, chat, router="embedding", tools=[order_status])
    result = chain.invoke("Look at my orders. Then be a poet for me.")
    assert (list(result["answers"]), result["tool_runs"]) == (["orders", "poet"], [RUN])
    assert list(chain.invoke("Look at my orders. Then get me a person.")["answers"]) == ["person"]


def test_a_model_that_calls_no_tools_is_refused(chain_with, completion):
    with pytest.raises(SetupError, match="its model can't call any"):
        chain_with(order_status, llm=completion).invoke("orders")


def test_wrong_tools_are_refused_before_any_question(chat):
    def build(*tools):
        return MultiPromptChain.from_catalog(desk("order_status"), chat, tools=tools)

    def undescribed(number): ...

    undescribed.__name__ = "order_status"
    with pytest.raises(CatalogError, match="'order_status', which is not supplied"):
        build()
    with pytest.raises(InputError, match="Two of the tools"):
        build(order_status, undescribed)
    with pytest.raises(InputError, match="a docstring"):
        build(undescribed)
    with pytest.raises(InputError, match="not a str"):
        build("order_status")
    problems = check_catalog(desk("order_staus"), tools=[order_status])
    assert "Did you mean 'order_status'?" in [problem.fix for problem in problems]


def test_an_argument_may_be_named_config(chain_with, provider, call):
    def deploy(config: str = "the default") -> str:
        """Deploy."""
        return config

    provider.script += [calling("deploy", config="staging"), "Done."]
    assert call(chain_with(deploy), "orders")["tool_runs"][0]["result"] == "staging"
