import asyncio
import runpy
import threading

import pytest
from langchain_classic.runnables.openai_functions import OpenAIFunctionsRouter as ClassicRouter
from langchain_core.exceptions import OutputParserException
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.tools import tool

from routerchain import InputError, OpenAIFunctionsRouter, ToolCallRouter
from tests.support.fake_openai import Reply

FUNCTIONS = [
    {"name": "accept", "description": "Accept", "parameters": {"properties": {"draft": {}}}},
    {"name": "revise", "description": "Revise", "parameters": {"properties": {"notes": {}}}},
]
RUNNABLES = {
    "accept": lambda arguments: f"Accepted {arguments['draft']}",
    "revise": lambda arguments: f"Revised {arguments['notes']}",
}


@tool
def weather(city: str) -> str:
    """The weather in a city."""
    return f"Rain in {city}"


def calling(*calls):
    return AIMessage("", tool_calls=[{"name": n, "args": a, "id": n} for n, a in calls])


def function_call(name, arguments):
    return AIMessage(
        "", additional_kwargs={"function_call": {"name": name, "arguments": arguments}}
    )


def test_a_tool_gets_the_calls_arguments(call, chat, provider):
    provider.always = Reply('{"city": "Oslo"}', "weather")
    assert call(chat.bind_tools([weather]) | ToolCallRouter([weather]), "Hi") == "Rain in Oslo"


def test_one_call_may_be_given_by_itself():
    (one,) = calling(("weather", {"city": "Oslo"})).tool_calls
    assert ToolCallRouter([weather]).invoke(one) == "Rain in Oslo"


def test_the_default_gets_a_message_with_no_call(call, chat):
    router = ToolCallRouter([weather], default=lambda message: message.text)
    assert call(chat.bind_tools([weather]) | router, "Hi") == "echo: Hi"


def test_the_destinations_tokens_are_streamed(chunks_of, chat):
    router = ToolCallRouter({"say": (lambda arguments: arguments["words"]) | chat})
    chunks = chunks_of(router, calling(("say", {"words": "one two"})))
    assert [chunk.text for chunk in chunks if chunk.text] == ["echo:", " one", " two"]


def test_an_async_destination_is_awaited():
    async def double(arguments):
        return 2 * arguments["n"]

    router = ToolCallRouter({"double": double})
    assert asyncio.run(router.ainvoke(calling(("double", {"n": 4})))) == 8


@pytest.mark.parametrize(
    "message",
    [
        calling(("forecast", {})),
        calling(("weather", {"town": "Oslo"})),
        {"name": "weather", "args": "{city", "id": "1"},
        function_call("weather", '{"city": "Os'),
        function_call("weather", "[" * 100_000),
        AIMessage("", invalid_tool_calls=[{"name": "weather", "args": "{city", "id": "1"}]),
        AIMessageChunk("", tool_call_chunks=[{"name": "weather", "args": '{"city": "Os'}]),
        calling(("weather", {"city": "Os"})).model_copy(
            update={"response_metadata": {"finish_reason": "length"}}
        ),
        calling(("weather", {"city": "Oslo"}), ("weather", {"city": "Rome"})),
    ],
)
def test_a_call_is_never_guessed_or_dropped(message):
    with pytest.raises(ValueError, match=r"are: 'weather'|JSON|tokens|parallel=True|don't fit"):
        ToolCallRouter([weather]).invoke(message)
    assert ToolCallRouter([weather], default=lambda _: "default").invoke(message) == "default"


def test_a_repeated_call_is_made_once():
    made = []
    ToolCallRouter({"pay": made.append}).invoke(calling(("pay", {"n": 1}), ("pay", {"n": 1})))
    assert made == [{"n": 1}]


def test_parallel_calls_run_together_and_keep_their_order(call):
    both = threading.Barrier(2, timeout=30)

    def meet(arguments):
        both.wait()
        return arguments["n"]

    router = ToolCallRouter({"meet": meet}, parallel=True)
    assert call(router, calling(("meet", {"n": 1}), ("meet", {"n": 2}))) == [1, 2]


def test_no_parallel_call_is_made_if_one_is_unknown():
    made = []
    with pytest.raises(InputError, match="'steal'"):
        ToolCallRouter({"pay": made.append}, parallel=True).invoke(
            calling(("pay", {}), ("steal", {}))
        )
    assert made == []


@pytest.mark.parametrize("destinations", [[], [weather, weather], [len]])
def test_unusable_destinations_are_refused(destinations):
    with pytest.raises(InputError):
        ToolCallRouter(destinations)


@pytest.mark.parametrize("kind", [OpenAIFunctionsRouter, ClassicRouter])
class TestTheOldRouter:
    def test_routes_a_function_call(self, kind, call, chat):
        router = kind(RUNNABLES, functions=FUNCTIONS)
        chain = chat.bind(functions=router.functions) | router
        assert call(chain, "#revise it") == "Revised #revise it"

    def test_takes_a_raw_line_break(self, kind):
        assert (
            kind(RUNNABLES).invoke(function_call("accept", '{"draft": "a\nb"}')) == "Accepted a\nb"
        )

    def test_raises_what_callers_catch(self, kind):
        router = kind(runnables=RUNNABLES)
        for message in (AIMessage("No."), function_call("accept", "{")):
            with pytest.raises(OutputParserException):
                router.invoke(message)
        with pytest.raises(ValueError, match="No runnable associated with key 'reject'"):
            router.invoke(function_call("reject", "{}"))

    @pytest.mark.parametrize("functions", [FUNCTIONS[:1], [FUNCTIONS[0], {"name": "other"}]])
    def test_checks_its_functions(self, kind, functions):
        with pytest.raises(ValueError, match="function"):
            kind(RUNNABLES, functions)


OLD_PROGRAM = f"""\
from langchain.chat_models import ChatOpenAI
from langchain.runnables.openai_functions import OpenAIFunction, OpenAIFunctionsRouter

functions: list[OpenAIFunction] = {FUNCTIONS}
router = OpenAIFunctionsRouter({{"accept": str, "revise": lambda x: x["notes"]}}, functions)
print((ChatOpenAI().bind(functions=functions) | router).invoke("#revise it"))
"""


def test_an_old_program_runs_and_migrates(cli, provider, tmp_path):
    program = tmp_path / "old.py"
    program.write_text(OLD_PROGRAM)
    result = cli("run", program)
    assert result.stdout == "#revise it\n", result.stderr
    assert cli("migrate", program, "--write").returncode == 0
    assert "langchain.runnables" not in program.read_text()
    assert runpy.run_path(str(program))["router"].__class__ is OpenAIFunctionsRouter
