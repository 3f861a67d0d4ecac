import json
import shutil
from pathlib import Path
from textwrap import dedent

import pytest

from routerchain.chains.faiss.saving import convert

IMPORTS = {
    "from langchain.chains import Chain\nimport os\nfrom langchain import OpenAI, LLMChain\n\n"
    "from langchain.chat_models import ChatOpenAI\nfrom langchain.chains import Chain\nx": (
        "from routerchain import Chain, LLMChain\nimport os\n"
        "from langchain_openai import OpenAI, ChatOpenAI\n\nx"
    ),
    "from langchain_openai import ChatOpenAI\nfrom langchain import OpenAI": (
        "from langchain_openai import ChatOpenAI, OpenAI"
    ),
    "from langchain.chains import MultiRetrievalQAChain, EmbeddingRouterChain\n"
    "from langchain.memory import ConversationBufferWindowMemory": (
        "from routerchain import (\n    MultiRetrievalQAChain,\n    EmbeddingRouterChain,\n"
        "    ConversationBufferWindowMemory,\n)"
    ),
    "from langchain import Chain\nfrom mine import Route\nfrom langchain.chains import Route": (
        "from routerchain import Chain\nfrom mine import Route\nfrom routerchain import Route"
    ),
    "if a:\n  from langchain import Chain\nfrom langchain import LLMChain": (
        "if a:\n  from routerchain import Chain\nfrom routerchain import LLMChain"
    ),
    "from langchain.llms import OpenAI as O  # a": "from langchain_openai import OpenAI as O  # a",
    "from  langchain.chains  import (\n  Chain,  # a\n\n  LLMChain\n)": (
        "from  routerchain  import (\n  Chain,  # a\n\n  LLMChain\n)"
    ),
    "from langchain import (  # a\n    OpenAI,\n    Chain,  # b\n    # c\n    LLMChain,\n)  # d": (
        "from langchain_openai import (\n    OpenAI,  # a\n)\n"
        "from routerchain import (\n    Chain,  # b  # c\n    LLMChain,\n)  # d"
    ),
    "def f():\n\tfrom langchain import OpenAI, Chain": (
        "def f():\n\tfrom langchain_openai import OpenAI\n\tfrom routerchain import Chain"
    ),
    "if x: from langchain import OpenAI, Chain; y": (
        "if x: from langchain_openai import OpenAI; from routerchain import Chain; y"
    ),
    "from langchain.chat_models import init_chat_model, ChatOpenAI": (
        "from langchain.chat_models import init_chat_model\nfrom langchain_openai import ChatOpenAI"
    ),
    "from langchain import Prompt": "from langchain_core.prompts import PromptTemplate as Prompt",
    "from langchain_community.llms import OpenAI": "from langchain_openai import OpenAI",
    "from langchain_core.memory import BaseMemory": "from routerchain import BaseMemory",
    "from langchain.pydantic_v1 import Field": "from pydantic.v1 import Field",
    "from langchain import hub\nhub.pull(x)": "from langchain_classic import hub\nhub.pull(x)",
    "from langchain import chains\nchains.Chain": "import routerchain\nrouterchain.Chain",
    "import os, langchain as lc\nlc.chains.llm.LLMChain.from_string(x)": (
        "import os\nimport routerchain\nrouterchain.LLMChain.from_string(x)"
    ),
    "import langchain.llms\nlangchain.llms.OpenAI, langchain.__version__": (
        "import langchain\nimport langchain_openai\nlangchain_openai.OpenAI, langchain.__version__"
    ),
    "import langchain\nrouterchain = langchain.LLMChain()": (
        "import routerchain as routerchain_\nrouterchain = routerchain_.LLMChain()"
    ),
    "import langchain\nlangchain.debug = (not\n  langchain.verbose)  # on": (
        "import langchain_core.globals\nlangchain_core.globals.set_debug((not\n"
        "  langchain_core.globals.get_verbose()))  # on"
    ),
    "from langchain.schema import *\nprint(AIMessage, Document)": (
        "from langchain_core.messages import AIMessage\n"
        "from langchain_core.documents import Document\nprint(AIMessage, Document)"
    ),
    "from langchain.text_splitter import *\nx": "from langchain_text_splitters import *\nx",
    "from langchain.agents import *\nAgentType, Tool": (
        "from langchain.agents import *\nfrom langchain_classic.agents import AgentType\n"
        "from langchain_core.tools import Tool\nAgentType, Tool"
    ),
}


@pytest.mark.parametrize(("old", "new"), IMPORTS.items())
def test_imports(old, new, rewrite):
    assert rewrite(old) == (new, [])


@pytest.mark.parametrize(
    "text",
    [
        "from langchain.agents import create_agent\nfrom langchain.tools import tool, BaseTool",
        "from langchain.agents.middleware import SummarizationMiddleware",
        "import langchain.agents\nlangchain.agents.create_agent(langchain.__version__)",
        "from langchain_core.prompts import PromptTemplate\nfrom langchain_core.tools import *",
        "from .langchain import LLMChain\nfrom langchain_helper import OpenAI\nOpenAI()('x')",
        "'from langchain import LLMChain'  # from langchain import LLMChain",
        "import langchain\ndef f(langchain):\n    langchain.debug = langchain.LLMChain",
        "from routerchain import LLMChain\nchain = LLMChain()\nchain('x'), chain.predict(a=1)",
        "model = Forest()\nmodel.predict(rows)",
    ],
)
def test_what_is_not_old_is_left_alone(text, rewrite):
    assert rewrite(text) == (text, [])


MODELS = "from langchain_openai import ChatOpenAI, OpenAI\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("OpenAI()(é, stop=s)", "OpenAI().invoke(é, stop=s)"),
        ("m = ChatOpenAI()\nf'{m.predict(q)}'", "m = ChatOpenAI()\nf'{m.invoke(q).content}'"),
        (
            "m = OpenAI()\nm.predict(a)\nm = ChatOpenAI()\nm.predict(m.predict(b))",
            "m = OpenAI()\nm.invoke(a)\nm = ChatOpenAI()\nm.invoke(m.invoke(b).content).content",
        ),
        (
            "async def f(m: ChatOpenAI):\n    await m.apredict(text=q, tags=t, callbacks=c)",
            "async def f(m: ChatOpenAI):\n"
            "    (await m.ainvoke(input=q, config=dict(tags=t, callbacks=c))).content",
        ),
        (
            "class A:\n  def __init__(self): self.m = OpenAI()\n  def f(self): self.m(q)",
            "class A:\n  def __init__(self): self.m = OpenAI()\n  def f(self): self.m.invoke(q)",
        ),
        (
            "def make(): return OpenAI() if x else ChatOpenAI()\nmake()(q)",
            "def make(): return OpenAI() if x else ChatOpenAI()\nmake().invoke(q)",
        ),
    ],
)
def test_certain_calls(old, new, rewrite):
    assert rewrite(MODELS + old) == (MODELS + new, [])


def test_a_model_from_a_sibling_module(rewrite, write):
    write("from langchain.chat_models import ChatOpenAI\nmodel = ChatOpenAI()", "app/settings.py")
    new, _ = rewrite("from .settings import model\nmodel.predict(q)", "app/old.py")
    assert new.endswith("model.invoke(q).content")


@pytest.mark.parametrize(
    ("text", "kind", "remedy"),
    [
        ("def f(llm): llm('x')", "review", "invoke()"),
        ("def f(model): model('x')", "review", "invoke()"),
        ("llm = OpenAI(); [llm('x') for llm in others]", "review", "invoke()"),
        ("llm = OpenAI()\ndef f():\n  global llm; llm = g()\nllm('x')", "review", "invoke()"),
        ("found.get_relevant_documents(q)", "review", "invoke()"),
        ("(OpenAI() if x else ChatOpenAI()).predict(q)", "manual", "invoke()"),
        ("gather(ChatOpenAI().apredict(q))", "manual", "ainvoke()"),
        ("Tool(func=OpenAI().predict)", "manual", "invoke()"),
        ("OpenAI()(q, ['stop'])", "manual", "invoke()"),
        ("import openai; os = 1; openai.api_base = url", "manual", "OPENAI_BASE_URL"),
        ("import langchain; a = langchain.debug = True", "manual", "set_debug"),
        ("from langchain.llms import OpenAIChat", "manual", "ChatOpenAI"),
        ("from langchain.absent import Thing", "manual", "not in today's langchain"),
        ("from langchain_community.llms import Ollama", "install", "pip install langchain-comm"),
        ("from langchain_weaviate import vectorstores", "install", "langchain-weaviate"),
        ("import openai; openai.ChatCompletion.create()", "manual", ".chat.completions"),
        ("from openai.error import RateLimitError", "manual", "openai.RateLimitError"),
        ("import openai.embeddings_utils", "manual", "OpenAIEmbeddings"),
        ("import pinecone; pinecone.init()", "manual", "PINECONE_API_KEY"),
        ("from pydantic import BaseSettings", "manual", "pydantic_settings"),
        ("import pydantic as p\nclass A(p.BaseModel): a = p.Field(regex=r)", "manual", "pattern"),
        ("ChatOpenAI().bind_functions(f)", "manual", "bind_tools"),
        ("OpenAI(model='text-davinci-003')", "review", "retired"),
        ("import pickle; pickle.load(file)", "review", "convert-index"),
        ("from routerchain import FAISS; FAISS.load_local(path, e)", "review", "convert-index"),
        (
            "from langchain_classic.indexes import VectorstoreIndexCreator as V; V()",
            "manual",
            "needs embedding=",
        ),
        ("mock.patch('langchain.llms.OpenAI')", "review", "langchain_openai.OpenAI"),
    ],
)
def test_the_rest_is_listed_with_its_remedy(text, kind, remedy, rewrite):
    new, (note,) = rewrite(MODELS + text)
    assert new == MODELS + text
    assert (note.line, note.kind) == (len(new.splitlines()), kind)
    assert remedy in note.message


def test_an_index_is_noted_until_it_is_converted(rewrite, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "chains/old_indexes", tmp_path / "saved")
    text = "from langchain.vectorstores import FAISS\nFAISS.load_local('saved', e, '0_0_330'{})"
    (note,) = rewrite(text.format(""))[1]
    assert (note.line, note.kind, "convert-index" in note.message) == (2, "manual", True)
    assert rewrite(text.format(", allow_dangerous_deserialization=True"))[1] == []
    convert(tmp_path / "saved/0_0_330.pkl")
    assert rewrite(text.format(""))[1] == []


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("infos = [{'name': 'a'}, {'name': 'a'}]; M.from_prompts(llm, infos)", "Rename"),
        ("chain = M.from_prompts(llm, infos); chain.run('a'); chain.run(['a'])", "must be text"),
        ("chain = M.from_prompts(llm, infos)\nwhile True: chain.run(input())", "memory="),
    ],
)
def test_what_routers_do_differently_is_noted(text, remedy, rewrite):
    (note,) = rewrite(f"from langchain.chains import MultiPromptChain as M\n{text}")[1]
    assert (note.line, remedy in note.message) == (2, True)


def test_a_name_that_a_lazy_module_lacks_is_noted(rewrite):
    (note,) = rewrite("from langchain.chains import NoSuchChain")[1]
    assert "is not in today's langchain_classic" in note.message


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "gbk"])
def test_encodings_and_line_ends(encoding, newline, rewrite):
    def saved(imports):
        header = "" if "utf" in encoding else f"# coding: {encoding}\n"
        text = f"{header}x = 'é\\d'\n\x0c\n{imports}  # é\ny = 'é'; z = OpenAI(){{}}('é')"
        return text.replace("\n", newline)

    old = saved("from langchain import OpenAI, Chain").format("")
    new = saved("from langchain_openai import OpenAI\nfrom routerchain import Chain")
    assert rewrite(old.encode(encoding))[0] == new.format(".invoke").encode(encoding)


def notebook(*sources, **style):
    output = {"output_type": "display_data", "data": {"application/json": {"source": "é"}}}
    cells = [{"cell_type": "markdown", "source": ["from langchain import OpenAI"]}] + [
        {"cell_type": "code", "outputs": [output], "source": dedent(source).splitlines(True)}
        for source in sources
    ]
    return json.dumps({"cells": cells, "metadata": {"n": 1.50}, "nbformat": 4}, **style)


@pytest.mark.parametrize("style", [{}, {"indent": 1, "ensure_ascii": False}, {"indent": "\t"}])
def test_notebooks_keep_their_magics_outputs_and_layout(style, rewrite):
    def cells(imports, call):
        return (
            f"%load_ext x\n!echo a \\\n  b\n{imports}  # é",
            imports,
            "",
            "%%bash\nfrom langchain import OpenAI",
            "files = !ls\nllm?\nllm = OpenAI()\ntext = '''\n% of sales\n'''",
            f"%%time\nif text:\n    %time llm{call}(text)\n    !ls\nawait later()",
        )

    old = notebook(*cells("from langchain import OpenAI, Chain", ""), **style)
    new = cells("from langchain_openai import OpenAI\nfrom routerchain import Chain", ".invoke")
    assert rewrite(old, "old.ipynb") == (notebook(*new, **style), [])


def test_notes_on_a_notebook_name_the_cell(rewrite):
    text = notebook(
        "%pip install -q langchain-openai langchain>=0.3\n!pip install 'langchain==0.0.330' numpy",
        "from langchain import (",
        "x = 1\n\n",
        "x = 2\nfrom langchain.llms import OpenAIChat\n",
        "!pip install openai==0.28",
    )
    new, notes = rewrite(text, "old.ipynb")
    assert new == text
    assert [(note.cell, note.line) for note in notes] == [(2, 2), (3, 1), (5, 2), (6, 1)]
    assert "langchain==0.0.330" in notes[0].message


@pytest.mark.parametrize(
    ("arguments", "home"),
    [
        ("model_name='gpt-4'", "routerchain"),
        ("model=NAME", "routerchain"),
        ("model='gpt-3.5-turbo-instruct'", "langchain_openai"),
    ],
)
def test_openai_keeps_its_switch_to_chat_where_it_may_need_it(arguments, home, rewrite):
    new, notes = rewrite(f"from langchain.llms import OpenAI\nOpenAI({arguments})('x')")
    assert (new, notes) == (f"from {home} import OpenAI\nOpenAI({arguments}).invoke('x')", [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("openai.api_base = u", 'import os; openai.api_base = os.environ["OPENAI_BASE_URL"] = u'),
        ("import os; openai.api_base = os.getenv('OPENAI_API_BASE')", None),
        (
            "import os; openai.api_base = os.getenv('OPENAI_API_BASE', u)",
            'import os; openai.api_base = os.environ["OPENAI_BASE_URL"] = '
            "os.getenv('OPENAI_API_BASE', u)",
        ),
        ("settings.api_base = u", None),
    ],
)
def test_api_base_is_passed_on(old, new, rewrite):
    assert rewrite(f"import openai\n{old}") == (f"import openai\n{new or old}", [])
