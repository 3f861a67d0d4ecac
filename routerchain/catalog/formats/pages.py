"""The text of an expert's document, page by page where it has pages."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from routerchain.catalog.formats.paths import TEXT_SUFFIXES
from routerchain.catalog.formats.syntax import read_source
from routerchain.catalog.problems import Problem
from routerchain.core.errors import InputError, LimitError, SetupError, needs_extra
from routerchain.core.files import read_bytes
from routerchain.core.text import well_formed
from routerchain.limits import FILE_BYTES

_DEFLATED = ("/FlateDecode", ["/FlateDecode"])
_WORD_BODY, _WORD_FACTS = "word/document.xml", "docProps/app.xml"
_WORD_BREAK = b"<w:lastRenderedPageBreak/>"
_BREAK = "\ufdd0"  # a noncharacter, so no document has it


class Page(NamedTuple):
    text: str
    number: int | None = None


def read_pages(path: Path) -> Sequence[Page]:
    if path.suffix.lower() in TEXT_SUFFIXES:
        return [Page(read_source(path))]
    status = path.stat()
    return _converted(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def missing_text(path: Path, pages: Sequence[Page]) -> Problem | None:
    """A warning of pages that an expert can't answer from: scans, or pages that are damaged."""
    empty = [page.number for page in pages if not page.text.strip()]
    if not empty or path.suffix.lower() in TEXT_SUFFIXES:
        return None
    where = "this file" if len(empty) == len(pages) else f"page {', '.join(map(str, empty[:20]))}"
    fix = "If it is a scan, run OCR on it. If it should have text, export the file again."
    return Problem(path, None, f"No text can be read in {where}.", fix, warning=True)


@lru_cache(256)  # a server builds every expert again when one is edited
def _converted(path: Path, stamp: object) -> Sequence[Page]:
    readers = {".pdf": (_pdf, "a PDF"), ".docx": (_word, "a Word document")}
    read, kind = readers.get(path.suffix.lower(), (_html, "HTML"))
    data = read_bytes(path)
    try:
        with needs_extra("documents"):
            return tuple(Page(well_formed(text), number) for text, number in read(data))
    except SetupError:
        raise
    except InputError as error:
        raise type(error)(f"{path} {error}") from error
    except Exception as error:  # on a damaged file, a parser may raise anything
        raise InputError(
            f"{path} is damaged, or is not {kind} ({type(error).__name__}). Save it again."
        ) from error


def _pdf(data: bytes) -> Iterable[Page]:
    from pypdf import PdfReader
    from pypdf.generic import StreamObject

    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise InputError("needs a password. Save a copy without one.")
    # pypdf reads past a damaged stream, and would give part of a page, or the wrong letters.
    for number in list(reader.xref.get(0, ())):
        part = reader.get_object(number)
        if isinstance(part, StreamObject) and part.get("/Filter") in _DEFLATED:
            is_only_drawn = part.get("/Subtype", "/Form") != "/Form" or "/Length1" in part
            if not is_only_drawn:  # as an image or a font's outlines are
                zlib.decompressobj().decompress(StreamObject.get_data(part), FILE_BYTES)
    texts = (page.extract_text().replace("\0", "") for page in reader.pages)
    return [Page(text, number) for number, text in enumerate(texts, 1)]


def _word(data: bytes) -> Iterable[Page]:
    """A Word file has no pages, only marks of where Word last broke them. Those are believed if
    they agree with its count of pages."""
    import mammoth

    marked = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(marked, "w") as copy:
        parts = {part.filename: part for part in archive.infolist()}
        parts = {name: part for name, part in parts.items() if name.endswith((".xml", ".rels"))}
        if sum(part.file_size for part in parts.values()) > FILE_BYTES:
            raise LimitError(f"holds more text than the limit of {FILE_BYTES >> 20} MiB. Split it.")
        for name in parts:
            mark = f"<w:t>{_BREAK}</w:t>".encode() if name == _WORD_BODY else b""
            copy.writestr(name, archive.read(name).replace(_WORD_BREAK, mark))
        facts = archive.read(_WORD_FACTS) if _WORD_FACTS in parts else b""
    html = mammoth.convert_to_html(marked, convert_image=lambda image: []).value
    pages = _markdown(html).split(_BREAK)
    if len(pages) > 1 and f"<Pages>{len(pages)}</Pages>".encode() in facts:
        return [Page(text, number) for number, text in enumerate(pages, 1)]
    return [Page("".join(pages))]


def _html(data: bytes) -> Iterable[Page]:
    return [Page(_markdown(data))] if data else [Page("")]


def _markdown(html: str | bytes) -> str:
    """Headings and tables keep their form, which the splitter and the model both read."""
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser")
    for unseen in page.select("script, style, template, nav, svg, img, [hidden]"):
        unseen.extract()
    converter = MarkdownConverter(
        heading_style="ATX",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    return re.sub(r"\n{3,}", "\n\n", converter.convert_soup(page)).strip()
