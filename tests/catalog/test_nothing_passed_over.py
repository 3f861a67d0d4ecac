from pathlib import Path

import openpyxl
import pytest

from routerchain.catalog import Catalog, CatalogError, Expert
from routerchain.catalog.checks import check_files
from routerchain.catalog.importing import import_catalog

EXPERT = "---\ndescription: a\ndocuments: [notes]\n---\nHelp."
FILES = {"a.md": EXPERT, "notes/a.txt": "Text", "catalog.yaml": "format: 1"}
CONFLICT = "\n<<<<<<< HEAD\nRefund all.\n=======\nRefund none.\n>>>>>>> main\n"


@pytest.mark.parametrize("source", ["./support", "support/", Path("support"), "templates/support"])
def test_a_path_is_never_a_bundled_catalog(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CatalogError, match="no catalog at"):
        Catalog.load(source)


@pytest.mark.parametrize("files", [[], [".git"], ["catalog.yaml"]])
def test_an_emptied_folder_is_not_replaced_by_the_bundled_catalog(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("support").mkdir()
    for name in files:
        Path("support", name).touch()
    with pytest.raises(CatalogError, match="no experts"):
        Catalog.load("support")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("markers", [CONFLICT, CONFLICT.replace("\n", "\r\n"), "\n>>>>>>> main"])
def test_conflict_markers_stop_a_catalog_from_loading(problems, name, markers):
    [problem] = problems(FILES | {name: FILES[name] + markers})
    line = FILES[name].count("\n") + 2
    assert problem.startswith(f"{name}:{line}: This line is a git conflict marker.")


def test_text_like_a_conflict_marker_stays_text(folder):
    text = "Title\n=======\n <<<<<<< HEAD\n<<<<<<< SEARCH\n=======\n>>>>>>> REPLACE\n>>>>>>> I do"
    assert Catalog.load(folder({"a.md": f"---\ndescription: a\n---\n{text}"}))["a"].prompt == text


def test_unread_documents_are_named(folder, caplog):
    path = folder(FILES | {"notes/old/leave.key": "x", "notes/.DS_Store": ""})
    (path / "notes/linked").symlink_to(path / "notes/old")
    names = ["notes/linked", "notes/old/leave.key"]
    assert [each.message for each in check_files(path)[1]] == [
        f"The document {name!r} is not read." for name in names
    ]
    assert len(Catalog.load(path)["a"].documents) == 1
    assert all(name in caplog.text for name in names)


@pytest.mark.parametrize("name", ["team/b.md", "b", "b.mdx"])
def test_an_expert_that_is_not_loaded_is_named(folder, name):
    path = folder(FILES | {name: EXPERT, "team/notes.md": "# Notes"})
    assert [each.file for each in check_files(path)[1]] == [path / name]


def test_a_misspelt_variable_argument_is_refused():
    with pytest.raises(CatalogError, match="Did you mean 'company'"):
        Catalog.load("support", {"compnay": "Acme"})


@pytest.mark.parametrize("prompt", ["Facts: {context}", "Help."])
@pytest.mark.parametrize("passages", ["", "From a file."])
def test_the_callers_context_comes_before_the_passages(prompt, passages):
    expert = Expert("a", prompt=prompt)
    [(_, system), _] = expert.messages("Q", values={"context": "Mine."}, context=passages)
    assert system.endswith(f"Mine.\n\n{passages}".strip())


def test_a_context_can_be_a_variable_or_a_declared_input(folder):
    path = folder(
        {"a.md": "---\ndescription: a\n---\n{context}", "catalog.yaml": "inputs: context"}
    )
    assert check_files(path)[1] == []
    assert Catalog.load(path, {"context": "Mine."})["a"].messages("Q")[0] == ("system", "Mine.")


def test_the_callers_context_reaches_the_model_in_chains_and_graphs(provider, chat):
    from routerchain import MultiPromptChain, RuleRouterChain, catalog_graph

    catalog = Catalog.from_prompt_infos(
        [{"name": "a", "description": "a", "prompt_template": "Facts: {context} {input}"}]
    )
    router = RuleRouterChain.from_function(lambda text: "a")
    chain = MultiPromptChain.from_catalog(catalog, chat, router=router)
    chain.invoke({"input": "Q", "context": "Six."})
    graph = catalog_graph(catalog, chat, router=router)
    graph.invoke({"messages": ["Q"], "variables": {"context": "Six."}})
    assert [each["messages"][-1]["content"] for each in provider.requests] == ["Facts: Six. Q"] * 2


def test_different_prompts_of_one_name_are_all_imported(folder):
    files = {
        "meals/a.md": "Meals.",
        "trips/a.md": "Trips.",
        "meals/a.txt": "Tea.",
        "x/a.md": "Meals.",
    }
    path = folder(files)
    catalog = import_catalog([path / name for name in files]).catalog
    prompts = {name: expert.prompt for name, expert in catalog.items()}
    assert prompts == {"a": "Meals.", "trips-a": "Trips.", "a-2": "Tea."}


def test_an_import_names_the_files_and_columns_that_it_leaves(folder, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["input", "destination", *[None] * 62, "prompt"])
    book.active.append(["one", "a"])
    book.save(tmp_path / "wide.xlsx")
    notes = import_catalog([folder(FILES | {"more.csv": ""}), tmp_path / "wide.xlsx"]).notes
    assert "more.csv" in notes[0] and "after the first 64" in notes[1]


def test_an_added_expert_keeps_the_values_that_it_came_with(folder):
    ours = folder(FILES | {"catalog.yaml": "variables: {shop: Ours}"})
    theirs = {
        "b.md": "---\ndescription: b\n---\n{shop}, {days} days.",
        "catalog.yaml": "variables: {shop: Theirs, days: 30}",
    }
    catalog = import_catalog(folder(theirs, "theirs"), ours, add=True).catalog
    assert catalog["b"].messages("Q")[0] == ("system", "Theirs, 30 days.")
    assert catalog.variables == {"shop": "Ours"}
