import pytest
from playwright.sync_api import expect

from tests.server.upstream import Stall

POEM = "Write a poem about spring"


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
    expect(page.locator("#send")).to_have_text("Send")
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")


def test_a_chat_shows_each_turns_expert_scores_and_examples(page, server, provider):
    provider.script.extend(["Roses are red", "One is a hold"])
    visit(page, server)
    ask(page, POEM)
    ask(page, "Why was I charged twice?")

    expect(page.locator(".answer")).to_have_text(["Roses are red", "One is a hold"])
    expect(page.locator("#destination")).to_have_text("billing")
    assert "Roses are red" in provider.prompts[1]
    page.locator(".summary").first.click()
    expect(page.locator("#scores li").first).to_contain_text("poet")
    expect(page.locator("#nearest li").first).to_contain_text(POEM)

    page.get_by_text("New chat").click()
    ask(page, POEM)
    expect(page.locator(".answer")).to_contain_text(["echo"])
    assert "Roses are red" not in provider.prompts[2]


def test_with_no_model_it_routes_and_gives_fixed_responses(page, start):
    visit(page, start(llm=None))
    expect(page.locator("#no-model")).to_be_visible()
    page.locator(".card", has_text="poet").click()
    expect(page.locator("#destination")).to_have_text("poet")
    expect(page.locator("#turns")).to_contain_text("Routed, not answered")
    ask(page, "When are you open?")
    expect(page.locator(".answer").last).to_have_text("We are open from 9 to 5.")


def test_markup_stays_text(page, start, folder, provider):
    markup = "<b>bold</b> <img src=x>"
    (folder / "tags.md").write_text(f"---\ndescription: {markup}\nexamples: ['{markup}']\n---\nHi")
    provider.always = markup
    visit(page, start())
    ask(page, markup)
    expect(page.locator(".answer")).to_have_text(markup)
    expect(page.locator("#nearest")).to_contain_text(markup)
    assert page.locator("b, img").count() == 0


def test_a_failure_is_shown_and_stop_cancels_the_model_call(page, server, provider):
    provider.script.extend([429, stall := Stall("Roses")])
    visit(page, server)
    ask(page, POEM)
    expect(page.locator(".failure")).to_have_text("The model is rate limited.")
    ask(page, POEM)
    expect(page.locator(".answer").last).to_have_text("Roses")
    page.get_by_text("Stop").click()
    assert stall.hung_up.wait(30)


def test_it_asks_for_a_key_and_for_open_variables(page, start, folder, provider):
    (folder / "poet.md").write_text((folder / "poet.md").read_text() + "Write for {reader}.")
    page.goto(start(api_keys=["key"]).url)
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not one of this server's keys")
    page.get_by_label("API key").fill("key")
    page.keyboard.press("Enter")
    page.get_by_label("reader").fill("Ana")
    ask(page, POEM)
    expect(page.locator(".answer")).to_contain_text("Write for Ana.")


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
