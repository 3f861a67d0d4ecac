"""The README's command, and a customer's whole visit."""

import json
import os
import subprocess
import sys

import httpx2
import openai

from tests.conftest import ROOT
from tests.support.desk import calling

HELPDESK = ROOT / "examples/helpdesk"
TICKET = {"product": "Kettle", "summary": "It leaks.", "priority": "urgent"}


def test_it_passes_its_own_checks(cli):
    checked = cli("check", "-c", "catalog", "--tools", "tools.py", "--strict", cwd=HELPDESK)
    assert checked.returncode == 0, checked.stdout
    routed = cli("eval", "-c", "catalog", cwd=HELPDESK)
    assert routed.returncode == 0, routed.stdout


def test_a_visit_from_an_order_to_a_person(provider, tmp_path):
    command = [sys.executable, "-m", "routerchain", "serve", "-c", "catalog", "--tools", "tools.py"]
    options = ["--sessions", tmp_path / "helpdesk.db", "--port", "0", "--router", "embedding"]
    keys = {"ROUTERCHAIN_API_KEYS": "shop", "ROUTERCHAIN_STAFF_KEYS": "staff"}
    environment = {**os.environ, **keys, "ROUTERCHAIN_MODEL": "openai:fake"}
    with subprocess.Popen(
        [*command, *options], cwd=HELPDESK, env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stdout.readline().split()[-1] + "v1"
            assert url.startswith("http://127.0.0.1:")
            headers = {"Authorization": "Bearer staff"}
            with (
                openai.OpenAI(base_url=url, api_key="shop") as shop,
                httpx2.Client(base_url=url, headers=headers, trust_env=False) as staff,
            ):
                visit(shop, staff, provider)
        finally:
            server.terminate()


def visit(shop, staff, provider):
    def ask(text, *replies):
        provider.script += replies
        messages = [{"role": "user", "content": text}]
        return shop.chat.completions.create(
            model="any", messages=messages, user="c-100", extra_body={"session_id": "s1"}
        )

    def run(text, tool, **arguments):
        (shown,) = ask(text, calling(tool, **arguments), "Here you are.").tool_runs
        assert (shown["name"], shown["result"]) == (tool, None)
        return provider.requests[-1]["messages"][-1]["content"]

    assert "Thursday" in run("Where is order 5521?", "order_status", number="5521")
    assert "no order 7710" in run("Where is order 7710?", "order_status", number="7710")
    assert "is cancelled" in run("Cancel order 5534", "cancel_order", number="5534")
    assert "Blender" not in run("What did I order last week?", "my_orders")
    assert "c-100" not in json.dumps(provider.requests)

    assert ask("How long is the warranty?").sources[0] == "policies/terms.pdf#page=2"
    assert "a warranty of 3 years" in provider.prompts[-1]
    assert ask("My toaster has stopped working", json.dumps(TICKET)).parsed == TICKET

    assert ask("I want a real person").handoff["status"] == "started"
    assert ask("Where is order 5521?").choices[0].message.content == ""
    (waiting,) = staff.get("/handoffs").json()["data"]
    staff.post(f"/handoffs/{waiting['id']}/reply", json={"text": "Sorted."}).raise_for_status()
    staff.delete(f"/handoffs/{waiting['id']}").raise_for_status()
    assert ask("How long is the warranty?").model == "routerchain/policies"
    said = {"role": "assistant", "content": "Sorted."}
    assert any(said in request["messages"] for request in provider.requests)
