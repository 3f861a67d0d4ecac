import pytest

from tests.support.provider import Provider

pytestmark = pytest.mark.usefixtures("machine")


def test_the_program_sees_what_python_would_show_it(cli, python, write):
    write("from langchain.prompts import PromptTemplate", "app/langchain_helper.py")
    write("KEY = 'mine'", "app/keys.py")
    text = """
        import atexit, pickle, sys
        import keys

        class Mine: ...

        print(__name__, __file__, __package__, sys.argv, sys.path[0], keys.KEY, repr(input))
        atexit.register(lambda: print(sys.argv, type(pickle.loads(pickle.dumps(Mine())))))
        sys.exit(7)
    """
    write(text, "app/main.py")
    arguments = ["app/main.py", "--help", "-m", "--", "a b"]
    ours, theirs = cli("run", *arguments), python(*arguments)
    assert (ours.stdout, ours.stderr, ours.returncode) == (theirs.stdout, "", 7)
    assert cli("run", write("import langchain_helper", "app/main.py")).returncode == 0


@pytest.mark.parametrize("failure", ["open('absent')", "import sibling", "def (", "raise EOFError"])
def test_tracebacks_are_pythons_own(failure, cli, python, write):
    write("try:\n    import absent\nexcept ImportError:\n    1 / 0", "sibling.py")
    program = write(failure)
    ours = cli("run", program)
    assert (ours.stderr, ours.returncode) == (python(program).stderr, 1)


def test_a_missing_package_is_named_at_the_programs_line(cli, write):
    program = write("import os\nfrom langchain.document_loaders import TextLoader")
    result = cli("run", program)
    assert result.returncode == 1
    assert result.stderr.count("File ") == 1
    assert f'"{program}", line 2' in result.stderr
    assert result.stderr.endswith("Run: pip install langchain-community\n")


def test_modules_and_spawned_processes(cli, write):
    write("""
        import multiprocessing, sys
        from langchain.prompts import PromptTemplate

        def fill(text):
            print(PromptTemplate.from_template("<{a}>").format(a=text))

        if __name__ == "__main__":
            multiprocessing.get_context("spawn").Process(target=fill, args=sys.argv[1:]).start()
    """)
    assert cli("run", "-m", "old", "hello").stdout == "<hello>\n"


@pytest.mark.parametrize(
    ("script", "message"), [("absent.py", "absent.py"), ("a.ipynb", "enable_legacy()")]
)
def test_what_cannot_be_run(script, message, cli):
    result = cli("run", script)
    assert result.returncode == 2
    assert message in result.stderr


def test_one_line_does_the_same_and_nothing_else_patches(python, write):
    program = write("""
        import builtins, importlib.util
        from unittest import mock

        import langchain, langchain.chat_models
        from langchain_core.globals import get_debug
        from langchain_core.language_models import FakeListLLM

        before = builtins.__import__
        from routerchain import MultiPromptChain
        assert before is builtins.__import__ and not callable(FakeListLLM(responses=["a"]))
        assert not importlib.util.find_spec("langchain.chains")

        import routerchain; routerchain.enable_legacy()
        routerchain.enable_legacy()

        assert FakeListLLM(responses=["a"])("q") == "a"
        langchain.debug = True
        assert get_debug() and langchain.debug
        assert langchain.chains.router.multi_prompt.MultiPromptChain is MultiPromptChain
        assert langchain.chat_models.ChatOpenAI.__module__.startswith("langchain_openai")
        assert importlib.import_module("langchain.chains.llm").LLMChain is routerchain.LLMChain
        with mock.patch("langchain.llms.OpenAI") as fake:
            from langchain.llms import OpenAI
            assert OpenAI is fake

        for module in (langchain, langchain.chains, langchain.llms):
            assert not hasattr(module, "absent") and not hasattr(module, "__wrapped__")
        assert not importlib.util.find_spec("langchain.absent")
        assert not importlib.util.find_spec("langchain_classic")
        assert not importlib.util.find_spec("langchain_core.absent")

        from langchain import Prompt, PromptTemplate
        assert Prompt is PromptTemplate

        Route = "mine"
        from langchain.chains import *
        assert Route == "mine" and LLMChain is routerchain.LLMChain
    """)
    result = python(program)
    assert result.returncode == 0, result.stderr


def test_the_completion_class_switches_to_chat_for_a_chat_model(execute, write, provider):
    program = write("""
        from langchain import LLMChain, OpenAI
        from langchain.callbacks import StreamingStdOutCallbackHandler as Printer

        print(repr(OpenAI(model_name="gpt-3.5-turbo", temperature=0)("Hi")))
        llm = OpenAI(model_name="gpt-4", max_tokens=-1, streaming=True, callbacks=[Printer()])
        LLMChain.from_string(llm, "Say {word}").run("so")
        OpenAI(model_name="gpt-3.5-turbo-instruct")("Hi")
    """)
    assert execute(program) == "'echo: Hi'\necho: Say so"
    assert ["messages" in request for request in provider.requests] == [True, True, False]


def test_requests_go_to_the_address_that_the_program_sets(execute, write, provider, monkeypatch):
    monkeypatch.delenv("OPENAI_API_BASE")
    with Provider() as proxy:
        program = write(f"""
            import os, openai
            from langchain.chat_models import ChatOpenAI

            openai.api_base = "{proxy.url}"
            print(ChatOpenAI().predict("Hi"))
        """)
        assert execute(program) == "echo: Hi\n"
    assert (proxy.prompts, provider.prompts) == (["Hi"], [])


def test_the_address_is_also_taken_when_the_program_is_first_to_import_openai(cli, write, provider):
    program = write("""
        import os, openai

        openai.api_base = os.environ["OPENAI_API_BASE"] + "/proxy"
        print(os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_BASE"])
    """)
    assert f"{provider.url}/proxy" in cli("run", program, warm=None).stdout


def test_azure_is_reached_in_each_of_the_old_ways(execute, write, provider):
    reached = []
    provider.always = lambda handler, body: (
        reached.append((handler.path, handler.headers["api-key"], "engine" in body)) or "ok"
    )
    program = write(f"""
        import os, openai
        from langchain.chat_models import AzureChatOpenAI, ChatOpenAI
        from langchain.embeddings import OpenAIEmbeddings
        from langchain.llms import AzureOpenAI, OpenAI

        url = "{provider.url.removesuffix("/v1")}"
        llm = AzureChatOpenAI(
            openai_api_base=url, deployment_name="a",
            openai_api_version="v", openai_api_type="azure",
        )
        assert isinstance(llm, AzureChatOpenAI)
        llm.predict("Hi")
        os.environ.update(OPENAI_API_BASE=url + "/", OPENAI_API_TYPE="azure")
        openai.api_version = "v"
        AzureChatOpenAI(deployment_name="b").predict("Hi")
        ChatOpenAI(engine="c").predict("Hi")
        ChatOpenAI(model_kwargs=dict(deployment_id="d")).predict("Hi")
        AzureOpenAI(deployment_name="e")("Hi")
        OpenAI(engine="f")("Hi")
        OpenAIEmbeddings(deployment="g", chunk_size=1).embed_query("Hi")
    """)
    execute(program)
    apis = [*["chat/completions"] * 4, "completions", "completions", "embeddings"]
    assert reached == [
        (f"/openai/deployments/{name}/{api}?api-version=v", "fake", False)
        for name, api in zip("abcdefg", apis, strict=True)
    ]


def test_engine_and_headers_without_azure(execute, write, provider):
    provider.always = lambda handler, body: f"{body['model']} {handler.headers['X-Title']}"
    program = write("""
        from langchain.chat_models import ChatOpenAI

        print(ChatOpenAI(engine="mine", headers={"X-Title": "shop"}).predict("Hi"))
    """)
    assert execute(program) == "mine shop\n"


def test_an_object_with_a_modules_name_is_an_object(execute, with_classic, write):
    program = write("""
        from langchain.chains.question_answering.map_rerank_prompt import output_parser

        print(output_parser.parse("yes\\nScore: 9")["score"])
    """)
    assert execute(program) == "9\n"


def test_qdrant_takes_its_old_arguments(execute, write):
    program = write("""
        from langchain.embeddings import DeterministicFakeEmbedding
        from langchain.vectorstores import Qdrant

        embeddings = DeterministicFakeEmbedding(size=4)
        store = Qdrant.from_texts(
            ["a", "b"], embeddings, [{"n": 1}, {"n": 2}],
            location=":memory:", collection_name="c", distance_func="Euclid",
        )
        again = Qdrant(client=store.client, collection_name="c", embeddings=embeddings)
        older = Qdrant(store.client, "c", embedding_function=embeddings.embed_query)
        for found in (
            store.as_retriever().get_relevant_documents("b"),
            again.similarity_search("b", filter={"n": 1}),
            again.max_marginal_relevance_search("a", filter={"n": 2}),
            older.similarity_search("a", 1),
        ):
            print(*(each.page_content for each in found))
    """)
    assert execute(program) == "b a\na\nb\na\n"
