import json
import os
import subprocess
import sys

import pytest

from routerchain import Catalog
from tests.support import processes

POEM = "Help me write a poem about spring"
MODEL = ("--model", "openai:fake")


def assert_refused(result, *words):
    assert result.returncode == 2
    assert "Traceback" not in result.stderr
    assert len(result.stderr.splitlines()) <= 5
    assert all(word in result.stderr for word in words), result.stderr


def test_help_lists_the_commands(cli):
    listed = cli("--help").stdout.split()
    assert {"route", "ask", "chat", "eval", "import", "migrate", "serve"} <= set(listed)


def test_route_shows_the_expert_and_runners_up(cli):
    first, *examples = cli("route", POEM, "--explain").stdout.splitlines()
    assert first.startswith("poet ")
    assert "lawyer" in first
    assert "poet: " in examples[0]


def test_route_reads_a_question_a_line(cli):
    lines = f"\ufeff{POEM}\r\n\n帮我写一首关于春天的诗\nHow do I bake sourdough bread?"
    decisions = list(map(json.loads, cli("route", "-", "--json", input=lines).stdout.splitlines()))
    assert [decision["destination"] for decision in decisions] == ["poet", None, "poet", None]
    assert {"confidence", "ranking", "reason"} <= set(decisions[0])


def test_route_answers_each_line_as_it_comes():
    command = [sys.executable, "-m", "routerchain", "route", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(POEM.encode() + b"\n")
        process.stdin.flush()
        assert process.stdout.readline().startswith(b"poet")


def test_route_does_not_import_langchain(cli):
    imported = cli("route", POEM, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "routerchain.classifier" in imported
    assert "langchain" not in imported


def test_pipes_are_utf8_in_any_locale(cli):
    result = cli("ask", "-", input="写一首诗", env={"PYTHONIOENCODING": "cp1252"})
    assert "写一首诗" in result.stdout


def test_ask_from_a_true_start_imports_only_what_it_uses(cli, provider):
    provider.always = "Buds."
    result = cli("ask", POEM, *MODEL, env={"PYTHONPROFILEIMPORTTIME": "1"}, warm=None)
    assert (result.stdout, result.returncode) == ("Buds.\n", 0)
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "openai" in imported
    assert not imported & {"langgraph", "sqlalchemy", "faiss", "fastapi", "routerchain.chains"}


@pytest.mark.parametrize("args", [["--help"], ["run", "empty.py"]])
def test_garbage_is_collected_as_usual_after_the_start(args, tmp_path):
    (tmp_path / "empty.py").touch()
    program = """if True:
        import contextlib, gc
        from routerchain.cli import main
        usual = gc.get_threshold()
        with contextlib.suppress(SystemExit):
            main()
        objects = [[] for _ in range(1_000_000)]
        assert gc.isenabled() and gc.get_threshold() == usual
    """
    result = processes.python("-c", program, *args, cwd=tmp_path, warm="libraries")
    assert (result.returncode, result.stderr) == (0, "")


def test_route_by_llm(cli, provider):
    assert cli("route", "@sales Hi.", "--router", "llm", *MODEL).stdout.startswith("sales")


def test_route_refuses_an_endless_line(cli):
    assert_refused(cli("route", "-", input="x" * 50_000_000), "limit")


def test_ask_with_no_model_shows_the_prompt(cli):
    result = cli("ask", POEM)
    assert result.returncode == 0
    for part in "Expert: poet", Catalog.load("experts")["poet"].prompt, POEM, "Ollama":
        assert part in result.stdout
    assert json.loads(cli("ask", POEM, "--json").stdout)["text"] is None


def test_ask_gives_a_fixed_response_with_no_model(cli):
    expert = next(each for each in Catalog.load("support").values() if each.response)
    assert cli("ask", expert.examples[0], "-c", "support").stdout == expert.reply() + "\n"


def test_ask_prints_the_answer_as_text(cli, provider):
    provider.always = "Buds \x1b[31m[bold]open"
    result = cli(
        "ask", "-", "--router", "embedding", input=POEM, env={"ROUTERCHAIN_MODEL": MODEL[1]}
    )
    assert (result.stdout, result.stderr) == ("Buds \\x1b[31m[bold]open\n", "[poet]\n")


def test_ask_sets_variables(cli, provider, tmp_path):
    (tmp_path / "desk.md").write_text("---\ndescription: Anything\n---\nHelp {customer}.")
    args = ("ask", "@desk Hi.", "-c", ".", "--router", "llm", "--json", *MODEL)
    assert "Help a firm." in json.loads(cli(*args, "--var", "customer=a firm").stdout)["text"]
    assert_refused(cli(*args), "customer")


@pytest.mark.parametrize(
    ("args", "env", "words"),
    [
        (("-c", "expert"), {}, ["'experts'"]),
        (("--model", "gpt"), {}, ["provider:name"]),
        (("--model", "nobody:x"), {}, ["nobody"]),
        (MODEL, {"OPENAI_BASE_URL": ""}, ["OPENAI_API_KEY is not set"]),
        (MODEL, {}, ["401", "API key"]),
    ],
)
def test_ask_names_the_cause_and_the_fix(cli, args, env, words):
    assert_refused(cli("ask", POEM, *args, env=env), *words)


def test_chat_remembers_survives_a_failure_and_resumes(cli, provider):
    args = ("chat", "--session", "notes", "--router", "embedding", *MODEL)
    provider.script += ["Buds.", 400, "Leaves."]
    result = cli(*args, input=f"{POEM}\nLost question\nNow a poem on autumn\n/quit\nUnread")
    assert (result.stdout.split(), result.returncode) == (["Buds.", "Leaves."], 2)
    assert "Resuming" in cli(*args, input="One more poem").stderr
    said = [message["content"] for message in provider.requests[-1]["messages"][1:]]
    assert said == [POEM, "Buds.", "Now a poem on autumn", "Leaves.", "One more poem"]


@pytest.mark.skipif(not os.getenv("TEST_LOCAL_MODEL"), reason="set TEST_LOCAL_MODEL=1 to run it")
def test_the_local_model_answers(cli):
    result = cli("ask", POEM, "--model", "local")
    assert "[poet]" in result.stderr
    assert "spring" in result.stdout.lower()
