import pytest


@pytest.mark.parametrize("name", ["support", "./support"])
def test_a_folder_that_vanishes_is_not_replaced_by_the_bundled_catalog(
    start, folder, tmp_path, monkeypatch, eventually, name
):
    monkeypatch.chdir(tmp_path)
    folder.rename("support")
    server = start(name)
    (tmp_path / "support").rename("moved")
    eventually(lambda: server.http.get("/health").json()["catalog"] == "stale")
    assert server.ask("When are you open?").choices[0].message.content == "We are open from 9 to 5."


def test_a_new_document_beside_a_catalog_in_one_file_is_picked_up(start, tmp_path, eventually):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.txt").write_text("A sonnet has fourteen lines.")
    (tmp_path / "a.yaml").write_text("- {name: poet, description: Poems, documents: [notes]}")
    server = start(tmp_path / "a.yaml")
    (tmp_path / "notes/b.txt").write_text("<<<<<<< HEAD\n")
    eventually(lambda: "b.txt:1" in str(server.http.get("/v1/catalog").json().get("problem")))


def test_a_requests_context_reaches_the_prompt(server, provider):
    server.ask(extra_body={"variables": {"context": "We close at six."}})
    assert "We close at six." in provider.prompts[0]
