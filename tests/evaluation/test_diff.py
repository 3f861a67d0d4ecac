import json
import shutil

import pytest
from markdown_it import MarkdownIt

from routerchain import CatalogError, InputError, diff_catalogs

THREE_BILLING_EXAMPLES = (
    "How long does a refund to my card take?",
    "The payment page hangs in Chrome",
    "Can I pay by bank transfer?",
)


def commit(git):
    git("add", "--all")
    git("commit", "--message=Edit")


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_three_billing_examples_take_two_questions_from_other_experts(desk, add):
    add("billing", *THREE_BILLING_EXAMPLES)
    diff = diff_catalogs("support", desk)
    assert [(move.old, move.new, move.effect, move.cause.text) for move in diff.moves] == [
        ("returns", "billing", "broken", THREE_BILLING_EXAMPLES[0]),
        ("technical", "billing", "broken", THREE_BILLING_EXAMPLES[1]),
    ]
    assert "- Changed `billing`: 3 examples added" in diff.to_markdown()
    assert [move.effect for move in diff_catalogs(desk, "support").moves][:2] == ["fixed"] * 2


def test_a_copy_has_no_changes_whatever_its_line_endings(desk):
    for file in desk.iterdir():
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    markdown = diff_catalogs("support", desk).to_markdown()
    assert "No expert or setting changed.\n\nNo route changes" in markdown


def test_a_rename_moves_questions_and_breaks_none(desk):
    (desk / "returns.md").rename(desk / "refunds.md")
    replace_in(desk / "billing.md", "billing desk", "payments desk")
    replace_in(desk / "catalog.yaml", "Example Shop", "Acme")
    diff = diff_catalogs("support", desk)
    assert (diff.added, diff.removed, diff.settings) == (["refunds"], ["returns"], ["{company}"])
    assert [(change.name, change.fields) for change in diff.changed] == [("billing", ["prompt"])]
    assert {(m.old, m.new, m.effect) for m in diff.moves} == {("returns", "refunds", "moved")}


def test_a_removed_experts_questions_show_where_they_go(desk):
    (desk / "returns.md").unlink()
    diff = diff_catalogs("support", desk, [("Send my jacket back", "returns")])
    moved = {move.input: move.effect for move in diff.moves if move.old == "returns"}
    assert moved["need a return label"] == moved["Send my jacket back"] == "moved"


def test_text_stays_text_in_markdown(desk, add):
    text = "`@team` ``#12 | <img src=x> [a](http://example.com) **b**\n# c \\"
    add("billing", text)
    markdown = diff_catalogs("support", desk, [(text, "billing")]).to_markdown()
    tokens = [child for block in MarkdownIt().parse(markdown) for child in block.children or ()]
    assert {token.type for token in tokens if "team" in token.content} == {"code_inline"}
    assert text.replace("\n", " ") in [token.content for token in tokens]


@pytest.mark.parametrize(
    "arguments",
    [
        ["HEAD~1", "desk"],
        ["HEAD~1", "-c", "desk"],
        ["HEAD~1", "main", "-c", "desk"],
        ["HEAD~1:desk", "main:desk"],
        ["HEAD~1:desk"],
    ],
)
def test_revisions(desk, add, git, cli, arguments):
    commit(git)
    add("billing", THREE_BILLING_EXAMPLES[0])
    commit(git)
    result = cli("diff", *arguments, "--json")
    assert "How long does a refund take?" in [
        m["input"] for m in json.loads(result.stdout)["moves"]
    ]
    assert git("status", "--porcelain") == ""


def test_a_revision_has_its_documents_links_and_odd_names(git, write, tmp_path, monkeypatch):
    write("目录 [1]/law.md", "---\ndescription: Law\ndocuments: docs\n---\nHelp.")
    terms = write("目录 [1]/docs/条款.txt", "Old terms")
    write(".gitattributes", "*.txt export-ignore")
    terms.with_name("link.txt").symlink_to(terms.name)
    commit(git)
    terms.write_text("New terms")
    monkeypatch.chdir(terms.parent)
    assert diff_catalogs("HEAD", "..").changed[0].fields == ["documents"]
    assert diff_catalogs("HEAD", "HEAD", path=tmp_path / "目录 [1]").changed == []


def test_a_revision_cant_link_out_of_its_catalog(desk, git, write):
    (desk / "secret.md").symlink_to(write("secret.md", "---\ndescription: x\n---\nkey"))
    commit(git)
    with pytest.raises(CatalogError, match=r"HEAD:desk/secret.md: .*outside the folder"):
        diff_catalogs("HEAD:desk", "support")


def test_a_catalog_in_one_file(git, write):
    write("routes.json", '[{"name": "a", "description": "Law", "prompt_template": "Hi"}]')
    commit(git)
    write("routes.json", '[{"name": "b", "description": "Law", "prompt_template": "Hi"}]')
    markdown = diff_catalogs("HEAD", "routes.json").to_markdown()
    assert "- Added `b`\n- Removed `a`\n\nThere are no questions" in markdown


def test_the_commit_that_adds_a_catalog_adds_every_expert(desk, git):
    git("commit", "--allow-empty", "--message=Start")
    assert len(diff_catalogs("HEAD", desk).added) == 8
    commit(git)
    shutil.rmtree(desk)
    assert len(diff_catalogs("HEAD", "HEAD~1", path=desk).removed) == 8


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mian", "desk", "git knows no revision 'mian'"),
        ("--output=x", "desk", "git knows no revision"),
        ("HEAD:dsek", "desk", "has no catalog at dsek"),
        ("HEAD", "HEAD", "-c"),
    ],
)
def test_what_is_neither_a_catalog_nor_a_revision(desk, git, old, new, message):
    commit(git)
    with pytest.raises(InputError, match=message):
        diff_catalogs(old, new)


def test_a_committed_file_past_the_size_limit_is_refused(desk, git, monkeypatch):
    for module in ("core.files", "evaluation.revisions"):
        monkeypatch.setattr(f"routerchain.{module}.FILE_BYTES", 10_000)
    (desk / "big.md").write_text("---\ndescription: Puppies\n---\n" + "x" * 10_000)
    git("add", ".")
    git("commit", "-m", "Start")
    (desk / "big.md").unlink()
    with pytest.raises(InputError, match=r"main:desk/big\.md: This file is larger"):
        diff_catalogs("main", "desk")


def test_a_deleted_folder_is_not_compared_as_the_bundled_catalog(desk, git):
    desk.rename("support")
    git("add", ".")
    git("commit", "-m", "Start")
    git("rm", "-r", "support")
    with pytest.raises(InputError, match="no catalog at 'support'"):
        diff_catalogs("main:support", "support")
