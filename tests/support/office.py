"""Small PDF and Word files."""

import io
import zipfile

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

_W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
PAGE_BREAK = "<w:p><w:r><w:lastRenderedPageBreak/></w:r></w:p>"


def pdf(*pages, password=None):
    """Each page is some lines of Latin text."""

    def named(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    font = named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    writer, file = PdfWriter(), io.BytesIO()
    for text in pages:
        page, content = writer.add_blank_page(595, 842), DecodedStreamObject()
        lines = " ".join(f"({line}) '" for line in text.splitlines())
        content.set_data(f"BT /F1 12 Tf 18 TL 72 780 Td {lines} ET".encode())
        page[NameObject("/Resources")] = named(Font=named(F1=font))
        page.replace_contents(content)
        page.compress_content_streams()
    if password is not None:
        writer.encrypt(password, "the owner's")
    writer.write(file)
    return file.getvalue()


def garbled(data):
    """A PDF that is whole, but for a few bytes of its first page."""
    start = data.index(b"stream\n") + 20
    return data[:start] + b"\xff" * 8 + data[start + 8 :]


def paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def docx(*blocks, pages=1):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        body = f'<w:document xmlns:w="{_W}"><w:body>{"".join(blocks)}</w:body></w:document>'
        archive.writestr("word/document.xml", body)
        archive.writestr("docProps/app.xml", f"<Properties><Pages>{pages}</Pages></Properties>")
    return file.getvalue()
