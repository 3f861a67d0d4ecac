import json

import pytest

from routerchain.catalog.writing import write_catalog
from tests.support.desk import calling, desk

TOOLS = '''
from os import remove

def order_status(number: str) -> str:
    """Where an order is."""
    return "Shipped"
'''
MODEL = ("-c", "desk", "-m", "openai:fake", "--router", "embedding")


@pytest.fixture(autouse=True)
def files(tmp_path):
    write_catalog(desk("order_status"), tmp_path / "desk")
    (tmp_path / "shop.py").write_text(TOOLS)


def test_ask_calls_a_modules_tools(cli, provider):
    provider.script += [calling("order_status", number="5"), "It has shipped."]
    done = cli("ask", "orders", *MODEL, "--tools", "shop")
    assert (done.stdout, done.stderr) == ("It has shipped.\n", "[orders]\n[order_status: done]\n")


def test_a_chat_waits_until_it_is_handed_back(cli, provider, tmp_path):
    stored = ("--sessions", tmp_path / "chat.db")
    chat = ("chat", *MODEL, "--tools", "shop.py", "--session", "a", *stored)
    done = cli(*chat, input="person\npoet\n")
    assert (done.returncode, done.stdout) == (0, "A colleague will help.\n")
    assert json.loads(cli("sessions", "waiting", "--json", *stored).stdout)["id"] == "a"
    cli("sessions", "reply", "a", "Sorted.", *stored)
    cli("sessions", "hand-back", "a", *stored)
    transcript = cli("sessions", "export", *stored).stdout
    assert transcript.endswith("you: poet\n\nperson: Sorted.\n\n[handed back]\n\n")


def test_check_says_when_it_was_given_no_tools(cli):
    assert "The names of tools weren't checked." in cli("check", "-c", "desk").stdout


def test_check_finds_a_tool_that_the_module_only_imports(cli, tmp_path):
    write_catalog(desk("remove"), tmp_path / "other")
    done = cli("check", "-c", "other", "--tools", "shop.py")
    assert done.returncode == 1
    assert "error: 'orders' names the tool 'remove', which is not supplied." in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", "poet", *MODEL], "--tools MODULE"),
        (["ask", "poet", *MODEL, "--tools", "absent"], "There is no module 'absent'"),
        (["ask", "poet", *MODEL, "--tools", "broken.py"], "broken.py:2. ZeroDivisionError"),
        (["ask", "poet", *MODEL, "--mcp", "absent.json"], "There is no MCP file"),
        (["serve", "shop:chain", "--port", "0"], "shop has no 'chain'"),
        (["serve", "desk", "--port", "0"], "For a catalog: -c desk"),
    ],
)
def test_a_mistake_is_explained(cli, provider, tmp_path, arguments, message):
    (tmp_path / "broken.py").write_text("\n1 / 0\n")
    done = cli(*arguments)
    assert done.returncode == 2
    assert message in done.stderr
