"""Agents and ConversationalRetrievalChain as destinations."""

import pytest
from langchain.agents import create_agent
from langchain_classic import agents, chains
from langchain_core.documents import Document
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import Tool
from langgraph.checkpoint.memory import InMemorySaver

from routerchain import (
    ConversationBufferMemory,
    MultiPromptChain,
    MultiRetrievalQAChain,
    MultiRouteChain,
    RuleRouterChain,
    Sessions,
)
from tests.support.chains import Echo
from tests.support.ways import session

pytestmark = pytest.mark.usefixtures("classic_is_deprecated")

TOOLS = [Tool("stock", lambda fruit: "17", "Counts fruit.")]


class Shelf(BaseRetriever):
    def _get_relevant_documents(self, query):
        return [Document("Noon")]


class Finishing(Echo):
    """Ends at once, with the codes that its prompt holds."""

    marker: str = "Final Answer:"

    def _call(self, prompt, *args, **kwargs):
        return f"{self.marker} saw " + " ".join(c for c in ("4471", "5582") if c in prompt)


def react(**fields):
    template = "{tools}{tool_names}{chat_history}{question}{agent_scratchpad}"
    agent = agents.create_react_agent(Finishing(), TOOLS, PromptTemplate.from_template(template))
    return agents.AgentExecutor(agent=agent, tools=TOOLS, return_intermediate_steps=True, **fields)


def with_placeholder(**fields):
    prompt = ChatPromptTemplate([("placeholder", "{chat_history}"), ("human", "{input}")])
    parse = RunnableLambda(agents.output_parsers.ReActSingleInputOutputParser().parse)
    return agents.AgentExecutor(agent=prompt | Finishing() | parse, tools=TOOLS, **fields)


def conversational(**fields):
    llm = Finishing(marker="AI:")
    return agents.initialize_agent(TOOLS, llm, "conversational-react-description", **fields)


def retrieval(**fields):
    return chains.ConversationalRetrievalChain.from_llm(Finishing(marker=""), Shelf(), **fields)


def to(destination, cls=MultiPromptChain, **fields):
    router = RuleRouterChain.from_function(lambda text: "a")
    return cls(
        router_chain=router, destination_chains={"a": destination}, default_chain=Echo(), **fields
    )


def remembering():
    return ConversationBufferMemory(memory_key="chat_history", return_messages=True)


@pytest.mark.parametrize("build", [react, with_placeholder, conversational, retrieval])
@pytest.mark.parametrize("home", ["own memory", "sessions", "router's memory", "wrapped"])
def test_they_answer_and_follow_each_session(call, build, home):
    chain = {
        "own memory": lambda: to(build(memory=remembering()), sessions=Sessions()),
        "sessions": lambda: to(build(), sessions=Sessions()),
        "router's memory": lambda: to(build(), memory=ConversationBufferMemory()),
        "wrapped": lambda: to(build().with_config(tags=["x"]), sessions=Sessions()),
    }[home]()
    assert call(chain, "4471", session("a"))["text"].strip() == "saw 4471"
    assert call(chain, "5582", session("b"))["text"].strip() == "saw 5582"
    assert call(chain, "Again", session("a"))["text"].strip() == "saw 4471"
    assert call(chain, "Again")["text"].strip() == "saw"


def test_the_callers_chat_history_is_used(call):
    inputs = {"input": "Again", "chat_history": [("4471", "ok")]}
    assert call(to(retrieval(), MultiRetrievalQAChain), inputs)["result"] == " saw 4471"


@pytest.mark.parametrize("build", [react, retrieval])
def test_a_router_with_no_answer_key_stores_the_answer(build):
    chain = to(build(), MultiRouteChain, sessions=Sessions(), memory=ConversationBufferMemory())
    chain.invoke("4471", session("a"))
    assert chain.sessions.turns("a")[0].text.strip() == "saw 4471"


def test_an_agent_with_a_checkpointer_gets_each_turn_once(call, chat, provider):
    chain = to(create_agent(chat, checkpointer=InMemorySaver()), sessions=Sessions())
    for name in "aba":
        call(chain, f"I am {name}", session(name))
    assert [len(request["messages"]) for request in provider.requests] == [1, 1, 3]
