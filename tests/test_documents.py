import asyncio
import json
import sys

import pytest

from routerchain import Catalog, InputError, MultiPromptChain
from routerchain.catalog.checks import check_files
from routerchain.documents import DocumentIndex
from tests.support.office import PAGE_BREAK, docx, garbled, paragraph, pdf

POLICIES = {
    "returns.md": "# Returns\r\n\r\nUnwanted items may be sent back within 45 days.",
    "more/delivery.txt": "Parcels reach Norway in nine working days.",
    "more/warranty.md": "\ufeffKettles are guaranteed for three years.",
}


@pytest.fixture
def catalog_of(tmp_path):
    def build(documents):
        for name, text in documents.items():
            path = tmp_path / "shop/docs" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        header = "description: Policies\nexamples:\n  - Do you ship to Norway?\ndocuments: docs"
        (tmp_path / "shop/policies.md").write_text(f"---\n{header}\n---\nBe brief.")
        return Catalog.load(tmp_path / "shop")

    return build


@pytest.fixture
def index_of(catalog_of):
    return lambda documents: DocumentIndex(catalog_of(documents)["policies"])


def test_passages_are_found_by_meaning_and_named_from_the_catalog(index_of):
    index = index_of(POLICIES)
    assert index.search("How long is the appliance warranty?", k=1) == [
        ("Kettles are guaranteed for three years.", "docs/more/warranty.md")
    ]
    assert index.search("refund policy")[0].text.startswith("# Returns\n\nUnwanted")
    assert len(index.search("anything", k=100)) == 3


def test_a_part_number_is_found_among_passages_that_mean_the_same(index_of):
    care = "Wipe it with a dry cloth, and keep it away from heat. " * 8
    manual = "\n\n".join(
        f"## Part KX{n}\n\nPart KX{n} weighs {n % 97} g. {care}" for n in range(60)
    )
    assert "KX42 weighs" in index_of({"parts.md": manual}).search("How heavy is KX42?")[0].text


def test_chinese_is_split_at_sentences_and_searched(index_of):
    filler = "本公司致力于为客户提供优质的产品和周到的服务。" * 40
    index = index_of({"政策.md": f"{filler}退款会在五个工作日内退回原支付账户。{filler}"})
    passages = index.search("退款多久到账？")
    assert "五个工作日" in passages[0].text
    assert all(text.endswith("。") and len(text) < 250 for text, _ in passages)
    assert passages[0].source == "docs/政策.md"


def test_empty_documents_and_questions_find_nothing(index_of):
    assert index_of({"blank.md": " \n"}).search("Anything?") == []
    assert index_of(POLICIES).search(" ") == []


def test_a_document_that_isnt_text_is_named(index_of):
    with pytest.raises(InputError, match=r"old\.txt"):
        index_of({"old.txt": "退款".encode("gbk")})


@pytest.mark.parametrize("how", ["invoke", "ainvoke", "stream"])
def test_the_chain_answers_from_the_passages_and_gives_their_sources(
    catalog_of, chat, provider, how
):
    chain = MultiPromptChain.from_catalog(catalog_of(POLICIES), chat, router="embedding")
    result = getattr(chain, how)("Do you ship to Norway?")
    if how == "ainvoke":
        result = asyncio.run(result)
    elif how == "stream":
        (result,) = [chunk for chunk in result if "sources" in chunk]
    assert result["sources"][0] == "docs/more/delivery.txt"
    assert "[docs/more/delivery.txt]\nParcels reach Norway" in provider.prompts[-1]


def test_ask_prints_the_sources_and_no_path_of_the_machine(catalog_of, provider, cli, tmp_path):
    command = ["ask", "Do you ship to Norway?", "-c", catalog_of(POLICIES).path]
    assert "Sources: docs/more/delivery.txt" in cli(*command, "-m", "openai:fake").stdout
    assert "Parcels reach Norway" in cli(*command).stdout  # with no model, the prompt is shown
    assert str(tmp_path) not in json.dumps(provider.requests)


def test_a_pdf_is_cited_by_page(index_of):
    index = index_of({"terms.PDF": pdf("Parcels reach Norway in a week.", "Refunds take 9 days.")})
    assert index.search("How long does a refund take?", k=1) == [
        ("Refunds take 9 days.", "docs/terms.PDF#page=2")
    ]


@pytest.mark.parametrize(("pages", "source"), [(2, "docs/a.docx#page=2"), (7, "docs/a.docx")])
def test_word_has_page_numbers_only_where_its_marks_add_up(index_of, pages, source):
    file = docx(paragraph("Parcels."), PAGE_BREAK, paragraph("退款 takes 9 days."), pages=pages)
    index = index_of({"a.docx": file, "~$a.docx": b"Word's lock file"})
    (passage,) = index.search("refund in days", k=1)
    assert passage.text.endswith("退款 takes 9 days.")
    assert passage.source == source


def test_word_keeps_tables_and_tracked_insertions_but_not_deletions(index_of):
    cells = "".join(f"<w:tc>{paragraph(text)}</w:tc>" for text in ("Kettle", "3 years"))
    changed = "<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins><w:r><w:t>45 days</w:t>"
    file = docx(f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>", f"<w:p>{changed}</w:r></w:ins></w:p>")
    (passage,) = index_of({"a.docx": file}).search("kettle")
    assert passage.text == "| Kettle | 3 years |\n| --- | --- |\n\n45 days"


def test_html_is_read_as_a_browser_shows_it(index_of):
    page = (
        '<meta charset="windows-1252"><style>p {}</style><nav>Home</nav><h1>Café</h1>'
        "<script>track()</script><!-- draft --><p>Open <b>daily</b> &amp; late<p hidden>Closed"
    )
    (passage,) = index_of({"a.html": page.encode("cp1252")}).search("open")
    assert passage == ("# Café\n\nOpen **daily** & late", "docs/a.html")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", pdf("Refunds")[:300], "is damaged, or is not a PDF"),
        ("a.pdf", garbled(pdf("Refunds", "Parcels")), "is damaged, or is not a PDF"),
        ("a.pdf", b"", "is damaged, or is not a PDF"),
        ("a.pdf", pdf("Refunds", password="secret"), "needs a password"),
        ("a.docx", b"\xd0\xcf\x11\xe0 an old .doc", "is damaged, or is not a Word document"),
        ("a.docx", docx("<w:p>"), "is damaged, or is not a Word document"),
    ],
    ids=["cut", "garbled", "empty", "locked", "renamed", "broken"],
)
def test_an_unreadable_document_is_named(catalog_of, name, data, cause):
    catalog = catalog_of({name: data})
    with pytest.raises(InputError, match=f"{name} {cause}"):
        DocumentIndex(catalog["policies"])
    (problem,) = check_files(catalog)[1]
    assert (problem.file.name, problem.warning) == (name, False)
    assert cause in problem.message


def test_a_page_without_text_is_reported(catalog_of, caplog):
    catalog = catalog_of({"a.pdf": pdf("Refunds", "", "Parcels", password="")})
    assert len(DocumentIndex(catalog["policies"]).search("refunds")) == 2
    assert "a.pdf: No text can be read in page 2." in caplog.text
    assert [problem.warning for problem in check_files(catalog)[1]] == [True]


def test_without_the_extra_a_folder_still_serves_its_text(catalog_of, monkeypatch, caplog):
    files = {"a.pdf": pdf("Refunds"), "b.md": "Parcels"}
    monkeypatch.setitem(sys.modules, "pypdf", None)
    assert [path.name for path in catalog_of(files)["policies"].documents] == ["b.md"]
    assert 'pip install ".[documents]"' in caplog.text
