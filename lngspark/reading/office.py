"""Word, Excel and PDF files."""

import re
import threading
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from typing import IO, Any
from zipfile import ZipFile

lazy import docx
lazy import openpyxl
lazy import pypdfium2 as pdfium
lazy from docx.oxml.ns import nsmap, qn
lazy from lxml.etree import XPath
lazy from openpyxl.utils.escape import unescape

from lngspark.errors import Unreadable
from lngspark.reading.limits import PDF_PAGES, TEXT_CHARS, Allowance, check_size
from lngspark.reading.rows import HEADER_WITHIN, Columns, Row, grid_rows

_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"
# Runs of this paragraph as they stand once tracked changes are accepted, without its text boxes.
_RUNS = ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::w:txbxContent)]"
_PDFIUM_IS_NOT_THREAD_SAFE = threading.Lock()


def word_prose(stream: IO[bytes], allowance: Allowance) -> str:
    """The body, with its tables. Page headers, footnotes and comments are not in it."""
    check_size(_unpacked_xml(stream, allowance))
    runs = XPath(_RUNS, namespaces=nsmap)
    paragraphs = docx.Document(stream).element.body.iter(qn("w:p"))
    texts = ("".join(run.text for run in runs(paragraph)) for paragraph in paragraphs)
    return _some_text("\n\n".join(filter(str.strip, texts)))


def pdf_prose(data: bytes) -> str:
    pages, chars = [], 0
    with _PDFIUM_IS_NOT_THREAD_SAFE:
        try:
            document = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            if "password" in str(error).lower():
                raise Unreadable("encrypted") from None
            raise
        with closing(document):
            if len(document) > PDF_PAGES:
                raise Unreadable(f"longer than the limit of {PDF_PAGES:,} pages")
            for page in document:
                with closing(page), closing(page.get_textpage()) as text:
                    pages.append(re.sub(r"\A\d+\r\n|\r\n\d+\Z", "", text.get_text_range().strip()))
                if (chars := chars + len(pages[-1])) > TEXT_CHARS:
                    break  # It will be refused for its length.
    # PDFium marks a hyphen that only broke a word across lines. Ligatures are typesetting too.
    typed = re.sub("[\x02\ufffe]", "", "\n".join(pages))
    return _some_text(
        re.sub("[\ufb00-\ufb06]", lambda m: unicodedata.normalize("NFKC", m[0]), typed)
    )


def workbook_rows(stream: IO[bytes], columns: Columns, allowance: Allowance) -> Iterator[Row]:
    """From every sheet. Past the first that has the columns, rows carry their sheet's name."""
    _unpacked_xml(stream, allowance)
    warnings.filterwarnings("ignore", module="openpyxl")  # About styles and the like.
    found = False
    with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # Some programs write wrong ones.
            rows = (list(map(_cell_value, row)) for row in sheet.iter_rows())
            head = list(
                islice((row for row in rows if any(cell != "" for cell in row)), HEADER_WITHIN)
            )
            try:
                below = chain(head[columns.header_among(head) :], rows) if head else None
                for row in grid_rows(below, columns, ragged=True) if below else ():
                    yield row._replace(sheet=sheet.title if found else None)
                found |= bool(head)
            except Unreadable as error:
                yield Row(0, {}, str(error), sheet=sheet.title)


def _cell_value(cell: Any) -> object:
    if isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # 7, shown as 007.
    return (
        unescape(cell.value)
        if isinstance(cell.value, str)
        else ""
        if cell.value is None
        else cell.value
    )


def _unpacked_xml(stream: IO[bytes], allowance: Allowance) -> int:
    if stream.read(len(_OLD_OR_ENCRYPTED)) == _OLD_OR_ENCRYPTED:
        raise Unreadable("encrypted, or in Office's old format; save it again without a password")
    with ZipFile(stream) as archive:
        members = archive.infolist()
    allowance.spend(sum(member.file_size for member in members))
    return sum(member.file_size for member in members if member.filename.endswith(".xml"))


def _some_text(text: str) -> str:
    if not text.strip():
        raise Unreadable("has no text; if it is only images, such as a scan, it needs OCR first")
    return text
