import pytest

from routerchain.catalog.writing import init_catalog

TAKES_A_TEST = "examples:\n  - How long does a refund to my card take?\n"
TAKEN = "  - How long does a refund take?\n"


@pytest.fixture
def edit(tmp_path):
    init_catalog(tmp_path / "desk", "support")

    def edit(name, old, new):
        path = tmp_path / "desk" / f"{name}.md"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    return edit


@pytest.mark.parametrize("router", ["embedding", "cascade"])
def test_an_edit_that_breaks_a_test_waits_until_the_test_is_removed(
    start, edit, tmp_path, provider, eventually, router
):
    server = start(tmp_path / "desk", router=router)

    def problem():
        return server.http.get("/v1/catalog").json().get("problem")

    def route():
        question = {"input": "How long does a refund to my card take?"}
        return server.http.post("/v1/route", json=question).text

    edit("billing", "examples:\n", TAKES_A_TEST)
    eventually(problem)
    line = (tmp_path / "desk/returns.md").read_text().splitlines(True).index(TAKEN) + 1
    assert f"returns.md:{line}" in problem()
    assert "'How long does a refund take?' of 'returns', which would go to 'billing'" in problem()
    assert server.http.get("/health").json()["catalog"] == "stale"
    assert provider.requests == []
    assert '"destination":"billing"' not in route()

    edit("returns", TAKEN, "")
    eventually(lambda: not problem())
    assert '"destination":"billing"' in route()


def test_a_test_that_is_new_or_already_failed_holds_nothing_up(start, edit, tmp_path, eventually):
    edit("billing", "examples:\n", TAKES_A_TEST)
    server = start(tmp_path / "desk")
    edit("hours", "tests:\n", "tests:\n  - Where is my parcel now?\n")
    edit("hours", "examples:\n", "examples:\n  - Are you open at Easter?\n")
    eventually(lambda: server.metric('routerchain_catalog_reloads_total{result="loaded"}'))
    assert server.http.get("/health").json()["catalog"] != "stale"
