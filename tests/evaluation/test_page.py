from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from routerchain import Catalog, evaluate
from routerchain.catalog.exporting import export_catalog

PHONE = {"width": 390, "height": 800}
MARKUP = """"'></td></svg><script>document.title = 'ran'</script><img src=x>&lt;"""


@pytest.fixture
def show(browser, write):
    """Opens a report, which must make no request and log no error."""
    page, events = browser.new_page(), []
    for event in ("console", "pageerror", "request"):
        page.on(event, lambda item: events.append(item))

    def show(evaluation):
        page.goto(write("report.html", evaluation.to_html()).as_uri())
        return page

    yield show
    page.close()
    assert {getattr(event, "resource_type", event) for event in events} == {"document"}


def misses(page):
    return page.locator("#misses tbody tr:visible bdi").all_inner_texts()


@pytest.fixture(scope="module")
def muddle():
    cases = [("need a return label", "billing")] * 30 + [("do you accept paypal", "shipping")] * 2
    cases += [("Tell me a joke", "hours")] * 40 + [("Play some music", None)]
    return evaluate("support", [*cases, ("Has my bed been shipped yet?", "account")])


def count(page):
    return page.inner_text(".controls output")


def test_the_count_is_of_the_rows_shown(show, muddle):
    page = show(muddle)
    assert "1 of 74 right" in page.inner_text(".figures")
    assert (len(misses(page)), count(page)) == (20, "Showing 20 of 73")
    page.click("#more")
    assert (len(misses(page)), count(page)) == (73, "Showing 73 of 73")
    expect(page.locator("#misses tbody tr").nth(20)).to_be_focused()


def test_the_misses_can_be_narrowed(show, muddle):
    page = show(muddle)
    page.click(".matrix [data-from=shipping]")
    assert misses(page) == ["do you accept paypal"] * 2
    page.click("#experts [data-expert=returns]")
    assert count(page) == "Showing 20 of 30 for returns (73 in all)"
    page.select_option("select", "account")
    assert misses(page) == ["Has my bed been shipped yet?"]
    page.click("#clear")
    assert count(page) == "Showing 20 of 73"


def test_a_search_is_of_the_questions_alone(show, muddle):
    page = show(muddle)
    page.get_by_role("searchbox").press_sequentially("my  BED")
    assert misses(page) == ["Has my bed been shipped yet?"]
    for words, found in [("bed", 1), ("embedding", 0), ("billing", 0)]:
        page.get_by_role("searchbox").fill(words)
        assert len(misses(page)) == found


def test_confused_experts_are_apart_from_fallbacks(show, muddle):
    confused, fallbacks = show(muddle).locator(".pairs div").all_inner_texts()
    assert confused.splitlines() == ["billing → returns 30", "shipping → billing 2"]
    assert fallbacks == "hours → default 40"


def test_the_keyboard_and_back_keep_the_readers_place(show, muddle):
    page = show(muddle)
    page.get_by_role("searchbox").fill("joke")
    cells = page.locator("button.cell")
    cells.first.press("ArrowDown")
    expect(cells.nth(1)).to_be_focused()
    assert page.locator("button.cell[tabindex='0']").count() == 1
    page.keyboard.press("Enter")
    expect(page.locator("#misses h2")).to_be_focused()
    expect(page.locator("#misses h2")).to_be_in_viewport()
    narrowed = count(page)
    assert "→" in narrowed

    page.click("nav >> text=Experts")
    page.go_back()
    assert count(page) == narrowed
    page.go_back()
    assert count(page) == "Showing 20 of 40 for “joke” (73 in all)"
    expect(cells.nth(1)).to_be_focused()


def test_the_address_holds_the_filter(show, muddle):
    page = show(muddle)
    page.click(".pairs [data-from=shipping]")
    page.reload()
    assert count(page) == "Showing 2 of 2 for shipping → billing (73 in all)"


@pytest.mark.parametrize("name", ["desk", "desk.yaml", "desk.json"])
def test_the_line_to_paste_gives_the_figures_shown(show, desk, tmp_path, name):
    path = tmp_path / name
    if path != desk:
        export_catalog(Catalog.load(desk), path)
    page = show(evaluate(path))
    chosen = page.locator("#threshold [aria-current=true] td")
    assert chosen.first.inner_text() == "0.50 this run"
    page.click("#threshold td >> text=0.90")
    page.get_by_role("slider").press("ArrowRight")
    threshold, *promised = chosen.all_inner_texts()
    assert threshold == "0.91"
    assert name in page.inner_text(".setting small")
    page.click("text=Copy")
    assert page.inner_text(".setting button") == "Copied"

    line, file = page.inner_text("code"), path / "catalog.yaml" if path == desk else path
    text = file.read_text()
    file.write_text(text.replace("{", "{" + line, 1) if ".json" in name else f"{line}\n{text}")
    rerun = show(evaluate(path))
    assert rerun.locator(".figures dt + dd").all_inner_texts()[:3] == promised
    assert promised[0] != "100.0%"


def test_a_failed_test_comes_first_with_the_example_that_drew_it(show, desk, add):
    example = "How long does a refund take to arrive?"
    add("billing", example, "How long does the refund take", "How long do refunds take")
    billing = desk / "billing.md"
    billing.write_text(billing.read_text().replace("---\n", "---\nkeywords: [sourdough]\n", 1))
    lines = enumerate(billing.read_text().splitlines(), 1)
    [line] = [number for number, text in lines if example in text]
    page = show(evaluate(desk))
    expect(page.locator("#misses tbody tr").first).to_be_in_viewport()
    assert f"{example} billing.md:{line}" in page.inner_text("#misses")
    assert "the keyword 'sourdough' billing.md:2" in page.inner_text("#misses")


def test_the_page_is_dated(show, muddle):
    before = datetime.now(UTC).replace(microsecond=0)
    written = datetime.fromisoformat(show(muddle).get_attribute("time", "datetime"))
    assert before <= written <= datetime.now(UTC)


def test_a_phone_keeps_the_headings(show, muddle):
    page = show(muddle)
    page.set_viewport_size(PHONE)
    cells = page.locator("#misses tbody tr").first.locator("td")
    headings = cells.evaluate_all("all => all.map(td => getComputedStyle(td, '::before').content)")
    assert headings[1:] == ['"Expected"', '"Went to"', '"Nearest examples"']
    expected, actual = cells.nth(1).bounding_box(), cells.nth(2).bounding_box()
    assert actual["x"] > expected["x"] + expected["width"]


def test_without_its_script_the_page_shows_every_miss(browser, muddle):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(muddle.to_html())
    assert len(misses(page)) == 73
    page.close()


def test_a_run_without_misses(show):
    page = show(evaluate("support", [("Tell me a joke", None)], min_accuracy=1))
    assert page.inner_text(".badge") == "passed"
    assert "every case went where it should" in page.inner_text("#misses")


def test_text_stays_text(show):
    name = "<i>a&'b\"</i>"
    catalog = Catalog.from_prompt_infos(
        [{"name": name, "description": "Markup", "examples": [MARKUP], "prompt_template": "Hi"}]
    )
    page = show(evaluate(catalog, [(MARKUP, None)]))
    page.click("button.cell")
    assert misses(page) == [MARKUP]
    assert count(page) == f"Showing 1 of 1 for default → {name} (1 in all)"
    assert page.locator("img, i").count() == 0
    assert page.title() == "catalog: routing evaluation"


def test_a_large_matrix_scrolls_inside_a_narrow_page(show, embeddings):
    names = [
        f"balance_not_updated_after_a_cheque_or_cash_deposit_{number}" for number in range(150)
    ]
    catalog = Catalog.from_prompt_infos(
        {"name": name, "description": name, "examples": [f"ask {name}"], "prompt_template": "Hi"}
        for name in names
    )
    page = show(evaluate(catalog, [(f"ask {name}", name) for name in names], embeddings=embeddings))
    page.set_viewport_size(PHONE)
    assert page.locator(".cell").count() == 150
    labels = page.locator(".matrix .row")
    assert len(set(labels.all_inner_texts())) == 150
    assert labels.evaluate_all("all => all.every(row => row.scrollHeight <= row.offsetHeight)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
