import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from routerchain import InputError, SetupError, mcp_tools
from routerchain.catalog.writing import write_catalog
from tests.support import ways
from tests.support.desk import calling, desk

SCRIPT = str(Path(__file__).with_name("stock_server.py"))
STDIO = {"command": sys.executable, "args": [SCRIPT], "env": {"SHOP": "${SHOP:-north}"}}


@pytest.fixture(scope="module")
def stock():
    (tool,) = mcp_tools({"mcpServers": {"shop": STDIO, "old": {"url": "", "disabled": True}}})
    return tool


@pytest.fixture
def look_up(chain_with, provider):
    def look_up(tool, item, call=ways.WAYS["invoke"]):
        provider.script += [calling(tool.name, item=item), "Done."]
        result = call(chain_with(tool), "orders")
        assert result["text"] == "Done."
        return result["tool_runs"][0]

    return look_up


def is_running(process_id):
    try:
        os.kill(process_id, 0)
    except ProcessLookupError:
        return False
    return True


def test_one_process_serves_every_kind_of_caller(stock, look_up):
    (result,) = {look_up(stock, "kettle", call)["result"] for call in ways.WAYS.values()}
    assert result.startswith("north ")


def test_neither_an_error_nor_a_hang_restarts_it(stock, look_up, monkeypatch):
    before = look_up(stock, "kettle")["result"]
    assert look_up(stock, "secret")["error"] == "The tool stock reported an error."
    with monkeypatch.context() as patch:
        patch.setenv("ROUTERCHAIN_TOOL_TIMEOUT", "0.1")
        assert "no result" in look_up(stock, "slow", ways.WAYS["ainvoke"])["error"]
    assert look_up(stock, "kettle")["result"] == before


def test_a_server_that_dies_is_reported_and_started_again(stock, look_up):
    before = look_up(stock, "kettle")["result"]
    assert "may be unavailable" in look_up(stock, "poison")["error"]
    assert look_up(stock, "kettle")["result"] not in (before, None)


def test_a_remote_server_that_stops_is_reported(look_up, eventually):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    entry = {"url": f"http://127.0.0.1:{port}/mcp"}
    with subprocess.Popen([sys.executable, SCRIPT, str(port)]) as server:
        try:
            eventually(listens)
            north, south = mcp_tools({"mcpServers": {"north": entry, "south.2": entry}})
            assert (north.name, south.name) == ("north_stock", "south_2_stock")
            assert look_up(north, "kettle")["result"] == f"None {server.pid}"
        finally:
            server.kill()
    assert look_up(north, "kettle")["error"].startswith("MCP ")
    assert "MCP server 'north' can't be reached" in look_up(north, "kettle")["error"]


def test_a_server_ends_with_the_command(cli, tmp_path, provider):
    write_catalog(desk("stock"), tmp_path / "desk")
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"shop": STDIO}}))
    provider.script += [calling("stock", item="kettle"), "Done."]
    done = cli("ask", "orders", "-c", "desk", "-m", "openai:fake", "--mcp", "mcp.json", "--json")
    assert (done.returncode, done.stderr) == (0, "")
    assert not is_running(int(json.loads(done.stdout)["tool_runs"][0]["result"].split()[1]))


@pytest.mark.parametrize("command", [["no-such-program"], [sys.executable, "-c", "pass"]])
def test_a_server_that_does_not_start_is_named(command):
    with pytest.raises(SetupError, match="MCP server 'shop' can't be reached"):
        mcp_tools({"mcpServers": {"shop": {"command": command[0], "args": command[1:]}}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"mcpServers": {\n"a": {},}}', r"mcp\.json:2: This is not valid JSON"),
        ('{"mcpServers": {"a": {}, "a": {}}}', "appears twice"),
        ("[]", "lists no servers"),
        ('{"mcpServers": {"a": {"args": []}}}', 'a "command" or a "url"'),
        ('{"mcpServers": {"a": {"command": "x", "args": "y"}}}', "has a wrong 'args'"),
        ('{"mcpServers": {"a": {"command": "${NO_SUCH_THING}"}}}', "variable NO_SUCH_THING"),
    ],
)
def test_a_wrong_file_is_explained(tmp_path, text, message):
    (tmp_path / "mcp.json").write_text(text)
    with pytest.raises(InputError, match=message):
        mcp_tools(tmp_path / "mcp.json")
