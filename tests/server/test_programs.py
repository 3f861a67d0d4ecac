"""Serving a chain that a program built."""

import subprocess
import sys

import openai
import pytest
from langchain_core.prompts import PromptTemplate

from routerchain import (
    BaseMemory,
    ConversationBufferMemory,
    ConversationChain,
    ConversationSummaryMemory,
    InputError,
    LLMChain,
    MultiPromptChain,
    MultiRouteChain,
    RuleRouterChain,
)
from routerchain.server import create_app
from tests.support.desk import calling, desk, order_status

OLD_PROGRAM = """
from langchain.chains import ConversationChain
from langchain.chains.router import MultiPromptChain
from langchain.chat_models import ChatOpenAI

llm = ChatOpenAI()
infos = [{"name": "physics", "description": "Physics", "prompt_template": "In physics: {input}"}]
chain = MultiPromptChain.from_prompts(llm, infos, ConversationChain(llm=llm, output_key="text"))
"""


class OwnDispatch(MultiRouteChain):
    def _call(self, inputs, run_manager=None):
        return {"text": self.default_chain.run(inputs["input"])}


def routed(default, kind=MultiRouteChain, **fields):
    router = RuleRouterChain.from_rules({"hours": "open"})
    hours = {"hours": lambda inputs: "From nine."}
    return kind(router_chain=router, destination_chains=hours, default_chain=default, **fields)


def behind_a_function(llm):
    hidden = ConversationChain(llm=llm)
    return routed(lambda inputs: hidden.run(inputs["input"]))


def on_the_chain(llm):
    default = LLMChain(llm=llm, prompt=PromptTemplate.from_template("{so_far}\n{input}"))
    return routed(default, memory=ConversationBufferMemory(memory_key="so_far"))


def classic(llm):
    from langchain_classic import chains

    with pytest.warns(DeprecationWarning):
        return chains.ConversationChain(llm=llm)


@pytest.mark.parametrize(
    "build",
    [
        lambda llm: routed(ConversationChain(llm=llm)),
        lambda llm: routed(ConversationChain(llm=llm), OwnDispatch),
        lambda llm: ConversationChain(llm=llm, memory=ConversationSummaryMemory(llm=llm)),
        behind_a_function,
        on_the_chain,
        classic,
    ],
    ids=["destination", "subclass", "summary", "function", "own", "classic"],
)
def test_each_conversation_has_its_own_memory(start, completion, provider, build):
    server, provider.always = start(build(completion), None, "cascade"), "Noted."

    def prompt_for(text, **fields):
        provider.requests.clear()
        assert server.ask(text, **fields).choices[0].message.content == "Noted."
        return provider.prompts[0]

    prompt_for("My code is 1111")
    prompt_for("My code is 2222", extra_body={"session_id": "a"})
    assert "My code" not in prompt_for("What is it?")
    assert "My code" not in prompt_for("What is it?", extra_body={"session_id": "b"})
    assert prompt_for("What is it?", extra_body={"session_id": "a"}).count("2222") == 1
    sent = [("user", "My code is 3333"), ("assistant", "Noted."), ("user", "What is it?")]
    assert "3333" in prompt_for("", messages=[{"role": r, "content": c} for r, c in sent])
    server.http.delete("/v1/sessions/a")
    assert "My code" not in prompt_for("What is it?", extra_body={"session_id": "a"})


def test_its_routes_are_listed_decided_and_streamed(start, completion):
    server = start(routed(ConversationChain(llm=completion)), None, "cascade")
    assert [each["name"] for each in server.http.get("/v1/catalog").json()["experts"]] == [
        "hours",
        "default",
    ]
    assert (
        server.http.post("/v1/route", json={"input": "Are you open?"}).json()["destination"]
        == "hours"
    )
    assert server.ask("Are you open?").choices[0].message.content == "From nine."
    assert len(list(server.ask("Tell me a long story", stream=True))) > 3


def test_a_catalogs_chain_keeps_its_tools_and_sessions(start, chat, provider):
    catalog = desk("order_status")
    chain = MultiPromptChain.from_catalog(catalog, chat, router="embedding", tools=[order_status])
    server = start(chain, None, "cascade")
    provider.script += [calling("order_status", number="5"), "Shipped."]
    assert server.ask("orders").tool_runs[0]["error"] is None
    assert server.ask("person").handoff["session"] == chain.sessions.waiting()[0].id


def test_what_cannot_be_served_is_refused_at_the_start(completion):
    class Notes(BaseMemory):
        memory_variables = property(lambda self: ["history"])
        load_memory_variables = save_context = clear = lambda *args: {}

    with pytest.raises(InputError, match="Notes stores one conversation"):
        create_app(routed(ConversationChain(llm=completion, memory=Notes())))
    with pytest.raises(InputError, match="Give it its llm where it is built"):
        create_app(ConversationChain(llm=completion), "openai:fake")
    with pytest.raises(InputError, match="not a RuleRouterChain"):
        create_app(RuleRouterChain.from_rules({"hours": "open"}))


def test_a_migrated_program_is_served(cli, tmp_path, provider):
    (tmp_path / "app.py").write_text(OLD_PROGRAM)
    assert cli("migrate", "app.py", "--write").returncode == 0
    command = [sys.executable, "-m", "routerchain", "serve", "app:chain", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            provider.script += ['{"destination": "physics", "next_inputs": "Why?"}']
            with openai.OpenAI(base_url=f"{url}v1", api_key="none") as client:
                response = client.responses.create(model="any", input="Why?")
        finally:
            process.terminate()
    assert (response.model, response.output_text) == (
        "routerchain/physics",
        "echo: In physics: Why?",
    )
