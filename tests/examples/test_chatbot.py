from examples import chatbot
from tests.support import processes


def test_one_call_remembers_the_conversation(provider, tmp_path):
    env = {"ROUTERCHAIN_MODEL": "openai:fake"}
    result = processes.python(chatbot.__file__, input="Hi\n\nAgain\n", env=env, cwd=tmp_path)
    assert result.stdout.splitlines()[1:] == [
        "[reply] echo: Hi",
        "[reply] echo: [user] Hi [assistant] echo: Hi [user] Again",
    ], result.stderr
    assert all(request["stream"] for request in provider.requests)


def test_with_a_catalog_each_answer_comes_from_its_expert(run):
    typed = "@billing Why was I charged twice?\n@hours What are your opening hours?\n"
    _, billing, hours = run(chatbot, "support", typed=typed).splitlines()
    assert billing.startswith("[billing] echo: [system] ")
    assert hours.startswith("[hours] Example Shop is open")
