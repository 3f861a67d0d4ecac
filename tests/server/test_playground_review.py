import pytest

from routerchain import Catalog

LOYALTY = "Do you have a loyalty programme?"
ITEM = {"questions": [LOYALTY], "destination": "billing"}
STAFF = {"Authorization": "Bearer staff"}
SITE = "https://chat.example.com"


def statuses(server, headers=None):
    posts = (
        server.http.post(f"/v1/review/{a}", json=ITEM, headers=headers)
        for a in ("accept", "reject")
    )
    return {each.status_code for each in (server.http.get("/v1/review", headers=headers), *posts)}


def test_only_staff_see_the_queue_and_write(start, folder):
    server = start(llm=None, router="cascade", api_keys=["ann", "bob"], staff_keys=["staff"])
    server.http.post("/v1/feedback", json={"input": LOYALTY, "destination": "billing"})
    assert statuses(server) == {403}
    assert server.http.get("/v1/playground/setup").json()["files"] == {}
    assert LOYALTY not in (folder / "billing.md").read_text()

    (item,) = server.http.get("/v1/review", headers=STAFF).json()["items"]
    assert item["questions"] == [LOYALTY]
    server.http.post("/v1/review/accept", json=ITEM | {"use": "test"}, headers=STAFF)
    assert list(Catalog.load(folder)["billing"].tests) == [LOYALTY]
    assert server.http.get("/v1/review", headers=STAFF).json()["items"] == []


def test_an_allowed_site_and_a_proxys_visitor_are_not_the_owner(start):
    server = start(llm=None, router="cascade", allow_origins=[SITE])
    assert statuses(server, {"Origin": SITE}) == {403}
    assert statuses(server, {"X-Forwarded-For": "192.0.2.1"}) == {403}
    assert statuses(server) == {200}


def test_a_negative_goes_to_the_default_and_a_contradiction_is_refused(server, folder):
    reply = server.http.post("/v1/review/accept", json={"questions": [LOYALTY], "use": "negative"})
    assert reply.json() == {"expert": "default", "file": "default.md"}
    assert (
        server.http.post("/v1/review/accept", json=ITEM).json()["error"]["code"] == "already_listed"
    )
    assert LOYALTY not in (folder / "billing.md").read_text()


@pytest.mark.parametrize("is_bundled", [True, False])
def test_a_catalog_that_is_not_the_owners_files_is_not_written(start, folder, is_bundled):
    server = start("support" if is_bundled else Catalog.load(folder))
    assert server.http.post("/v1/review/accept", json=ITEM).json()["error"]["code"] == "read_only"
