import pytest
from playwright.sync_api import expect

from routerchain import Catalog, Sessions, Turn
from tests.server.upstream import Stall
from tests.support.desk import calling, desk, order_status

POEM = "Write a poem about spring"
LOYALTY = "Do you have a loyalty programme?"


@pytest.fixture
def page(start, browser):
    """Asks for `start` so as to close first: a server waits for its streams."""
    errors = []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


def visit(page, server):
    page.goto(server.url)
    expect(page.locator(".card").first).to_be_visible()


def ask(page, question):
    expect(page.locator("#stop")).to_be_hidden()
    page.get_by_role("textbox", name="Question").fill(question)
    page.keyboard.press("Enter")


def test_a_conversation_is_explained_kept_and_listed(page, server, provider):
    provider.script.extend(["Roses are red", "One is a hold"])
    visit(page, server)
    ask(page, POEM)
    ask(page, "Why was I charged twice?")
    expect(page.locator("#conversations")).to_contain_text("2 turns")
    assert "Roses are red" in provider.prompts[1]

    page.reload()
    expect(page.locator(".answer")).to_have_text(["Roses are red", "One is a hold"])
    page.locator(".summary").first.click()
    expect(page.locator("#decider")).to_have_text("Chosen by the classifier")
    expect(page.locator("#scores li").first).to_contain_text("poet")
    expect(page.locator("#nearest li").first).to_contain_text(POEM)
    expect(page.locator("#to-edit")).to_contain_text("edit poet.md")

    page.get_by_text("New chat").click()
    page.locator(".card", has_text="billing").click()
    expect(page.locator("#conversations .title")).to_have_text(["Why was I charged twice?", POEM])
    assert "Roses are red" not in provider.prompts[2]


def test_with_no_model_a_fallback_is_corrected_and_reviewed_into_the_catalog(page, start, folder):
    visit(page, start(llm=None, router="cascade"))
    ask(page, LOYALTY)
    expect(page.locator("#turns")).to_contain_text("Routed, not answered")
    expect(page.locator("#scores")).to_contain_text("default")
    page.get_by_role("button", name="Wrong expert?").click()
    page.locator(".choice", has_text="billing").click()
    expect(page.locator(".correction")).to_contain_text("Corrected to billing")
    page.reload()
    page.get_by_text("Ask again").click()
    expect(page.locator(".summary").last).to_have_text("billingSet by a correction")

    page.get_by_role("link", name="Review").click()
    expect(page.locator("#progress")).to_contain_text("LLM calls saved100%")
    page.get_by_role("button", name="Example", exact=True).click()
    expect(page.locator(".outcome")).to_have_text("Added 1 example to billing.md.")
    assert LOYALTY in Catalog.load(folder)["billing"].examples


def test_the_llms_choice_has_no_scores(page, start, provider):
    provider.script.extend(["billing", "Sorry"])
    visit(page, start(router="llm"))
    ask(page, "我被重复扣款了")
    expect(page.locator(".summary")).to_have_text("billingChosen by the LLM")
    expect(page.locator("#scores, #nearest")).to_have_count(0)


def test_markdown_is_rendered_and_html_stays_text(page, server, provider):
    markup = "<b>bold</b> <img src=x>"
    provider.always = (
        f"# Title\n\n{markup} [a](https://example.com) [b](javascript:void) ![c](/c.png)\n\n"
        "| x | y |\n|---|---|\n| 1 | 2 |\n\n```\n1 < 2\n```"
    )
    visit(page, server)
    ask(page, markup + "\nline" * 60)
    expect(page.locator(".answer :is(h1, td, pre)")).to_have_text(["Title", "1", "2", "1 < 2"])
    expect(page.locator(".answer pre")).to_be_in_viewport()
    expect(page.locator(".answer")).to_contain_text(markup)
    expect(page.locator(".answer a[href]")).to_have_text(["a"])
    assert page.locator("b, img").count() == 0


def test_a_failed_or_stopped_turn_is_retried(page, server, provider):
    provider.script.extend([401, stall := Stall(), "", "Roses"])
    visit(page, server)
    page.get_by_role("textbox", name="Question").fill(POEM)
    page.get_by_text("Send", exact=True).dblclick()
    expect(page.locator(".turn .failure")).to_contain_text("Set the provider's key")
    expect(page.get_by_role("textbox", name="Question")).to_have_value(POEM)
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".waiting")).to_have_text("Waiting for poet to answer")
    assert stall.arrived.wait(30)
    page.get_by_role("button", name="Stop").click()
    assert stall.hung_up.wait(30)
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".turn .failure")).to_contain_text("answer was empty")
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".answer")).to_have_text(["", "Roses"])


def test_tool_calls_and_a_persons_reply_are_shown(page, start, provider):
    provider.script += [calling("order_status", number="55"), "It has shipped."]
    server = start(desk("order_status"), tools=[order_status])
    visit(page, server)
    ask(page, "orders")
    expect(page.locator(".tool")).to_contain_text("55 has shipped")
    expect(page.locator("#decider")).to_have_text("Chosen by a keyword")
    ask(page, next(name for name, each in desk("order_status").items() if each.handoff))
    expect(page.locator("#handoff")).to_be_visible()
    reply = {"text": "Hello", "author": "Support"}
    server.http.post(f"/v1/handoffs/{page.url.partition('#')[2]}/reply", json=reply)
    expect(page.locator(".turn").last).to_contain_text("Hello")
    page.locator("#hand-back").click()
    expect(page.locator("#handoff")).to_be_hidden()


def test_reasoning_and_sources_are_shown_apart_from_the_answer(page, start, folder, provider):
    (folder / "forms.txt").write_text("A poem about spring has fourteen lines.")
    poet = folder / "poet.md"
    poet.write_text(poet.read_text().replace("examples:", "documents: [forms.txt]\nexamples:"))
    provider.always = "<think>Count the lines</think>Roses"
    visit(page, start())
    ask(page, POEM)
    expect(page.locator(".sources")).to_contain_text("forms.txt")
    expect(page.locator(".reasoning")).to_contain_text("Count the lines")
    expect(page.locator(".answer")).to_have_text("Roses")


def test_it_asks_for_a_key_and_for_open_variables(page, start, folder, provider):
    (folder / "poet.md").write_text((folder / "poet.md").read_text() + "Write for {reader}.")
    page.goto(start(api_keys=["key"]).url)
    expect(page.get_by_label("API key")).to_be_focused()
    page.keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_contain_text("not one of this server's keys")
    page.keyboard.type("key\n")
    ask(page, POEM)
    expect(page.locator(".turn .failure")).to_contain_text("needs “reader”")
    page.keyboard.type("Ana\n")
    expect(page.locator(".answer")).to_contain_text("Write for Ana.")
    page.get_by_role("link", name="Review").click()
    expect(page.locator("#review-note")).to_contain_text("Only the catalog's owner")


def test_a_long_conversation_opens_at_its_end_on_a_phone(page, start):
    sessions = Sessions()
    for number in range(150):
        sessions.append("playground-long", Turn(f"Question {number}", f"Answer {number}"))
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(start(llm=None, sessions=sessions).url + "#playground-long")
    expect(page.get_by_text("Answer 149")).to_be_in_viewport()
    page.locator("#earlier").click()
    expect(page.locator(".turn")).to_have_count(150)
    ask(page, "When are you open?")
    page.locator(".summary").click()
    expect(page.locator("#destination")).to_be_visible()
    page.locator("#decision .close").click()
    expect(page.locator("#decision")).to_be_hidden()


def test_a_broken_edit_appears_with_its_line(page, server, folder):
    visit(page, server)
    (folder / "poet.md").write_text("---\ndescripton: Poems\n---\nRhyme.")
    expect(page.get_by_role("alert")).to_contain_text("poet.md:2")


def test_a_page_of_another_origin_cannot_make_it_answer(page, start, provider):
    server, other = start(), start()
    page.goto(f"{other.url}/health")
    body = {"messages": [{"role": "user", "content": POEM}]}
    page.evaluate(
        """([url, body]) =>
            fetch(url, {method: "POST", mode: "no-cors", body: JSON.stringify(body)}).catch(String)
        """,
        [f"{server.url}/v1/chat/completions", body],
    )
    assert server.metric('routerchain_requests_total{endpoint="other",status="403"}') == 1
    assert provider.requests == []


def test_the_api_docs_load_with_no_network(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.locator(".opblock-summary-path", has_text="/v1/route")).to_be_visible()
