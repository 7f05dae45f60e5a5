import gzip
import html
import io
import mailbox
import zipfile
from email.message import EmailMessage

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fpdf import FPDF

from tests import samples
from tests.reading.test_folders import PARAGRAPH
from tests.samples import prose, write

PARAGRAPHS = [
    prose("author01", "x", 300),
    PARAGRAPH,
    "From here on, 1 < 2 & " + prose("author01", "y", 300),
]
TEXT = "\n\n".join(PARAGRAPHS)
PAGE = (
    "<html><head><title>T</title><style>p {}</style></head><nav>Home</nav><script>x()</script>"
    + "".join(f"<p>{html.escape(p).replace('idea', '<b>id</b>ea')}</p>" for p in PARAGRAPHS)
    + "<blockquote>Somebody else.</blockquote><!-- note --></body></html>"
)


def word(paragraphs):
    document, data = docx.Document(), io.BytesIO()
    document.sections[0].header.paragraphs[0].text = "Letterhead"
    for paragraph in paragraphs:
        element = document.add_paragraph(paragraph[:-9])._p
        for tag, run in (
            ("ins", f'<w:t xml:space="preserve">{paragraph[-9:]}</w:t>'),
            ("del", "<w:delText>gone</w:delText>"),
        ):
            element.append(
                parse_xml(f'<w:{tag} {nsdecls("w")} w:id="1"><w:r>{run}</w:r></w:{tag}>')
            )
    document.save(data)
    return data.getvalue()


def pdf(text, password=None):
    document = FPDF()
    document.core_fonts_encoding = "cp1252"
    if password:
        document.set_encryption("owner", password)
    document.add_page()
    document.set_font("times")
    document.multi_cell(0, 6, text)
    return bytes(document.output())


def mail(body, subtype="plain"):
    message = EmailMessage()
    message["From"], message["Subject"] = "writer@example.org", "Re: that"
    message.set_content(body, subtype)
    message.add_attachment(b"%PDF", "application", "pdf", filename="a.pdf")
    return message


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def forms(tmp_path):
    folder = tmp_path / "forms"
    reply = "\n\n-- \nThe Office\n\nOn 1 May 2020, Them <t@example.org>\nwrote:\n> Other words.\n"
    outlook = "\n\n________\nFrom: Them\nSent: Monday\nTo: Us\nSubject: That\n\nOther words.\n"
    files = {
        f"{name}.txt": TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")
    }
    files |= {"a.DOCX": word(PARAGRAPHS), "a.html": PAGE, "a.HTM": PAGE.encode("cp1252")}
    files |= {
        "a.md": f"---\nk: v\n---\n{TEXT.replace('idea', '*idea*')}\n\n> Theirs.\n\n```\nx\n```"
    }
    files |= {"a.eml": bytes(mail(TEXT + reply)), "b.eml": bytes(mail(TEXT + outlook))}
    files |= {"c.eml": bytes(mail(PAGE, "html")), "a.txt.gz": gzip.compress(TEXT.encode())}
    files |= {"a.zip": zipped({"in/a.txt": TEXT, "b.zip": zipped({"b.txt": TEXT})})}
    for name, content in files.items():
        write(folder / name, content)
    samples.write_jsonl(folder / "a.jsonl", [{"doc_id": "row", "text": TEXT}])
    box = mailbox.mbox(folder / "a.mbox")
    box.add(mail(TEXT))
    box.add(mail("On 2 May, Them wrote:\n> Other words.\n\n" + TEXT))
    box.close()
    return folder


def test_every_form_gives_the_same_text(routed, forms):
    run = routed("ingest", forms)
    assert run.skipped == {}
    texts = {row["doc_id"]: row["text"] for row in run.rows("documents")}
    assert {"a.zip/in/a.txt", "a.zip/b.zip/b.txt", "a.mbox:2", "row"} < texts.keys()
    assert len(texts) == 17
    assert [name for name, text in texts.items() if text != TEXT] == []


def test_word_and_pdf_give_the_same_score(cli, authors, forms):
    write(forms / "a.pdf", pdf(TEXT))
    case = "verify", "--known", authors / "author01", "--json", "--questioned"
    rows = [cli(*case, forms / name).json for name in ("utf-8.txt", "a.DOCX", "a.pdf")]
    assert len({(row["score"], row["decision"]) for row in rows}) == 1


def test_every_bad_file_has_its_reason(routed, tmp_path):
    locked = bytearray(zipped({"s.txt": "secret words"}))
    locked[locked.rindex(b"PK\x01\x02") + 8] |= 1
    bad = {
        "binary.txt": (bytes(range(256)) * 9, "binary"),
        "cut.docx": (word(["Some words of text."])[:900], "damaged"),
        "cut.pdf": (b"%PDF-1.7 and no more", "damaged"),
        "cut.csv.gz": (gzip.compress(TEXT.encode())[:99], "damaged"),
        "cut.parquet": (b"PAR1", "damaged"),
        "locked.pdf": (pdf("Secret.", "password"), "encrypted"),
        "locked.docx": (b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
        "scan.pdf": (pdf(" "), "OCR"),
        "quoted.eml": (bytes(mail("> All of it.\n")), "only quoted"),
        "~$letter.docx": (b"lock", "lock file"),
        ".DS_Store": (b"\0\0", "desktop"),
        "code.py": (b"print('some words')", "--include"),
    }
    for name, (content, _) in bad.items():
        write(tmp_path / "in" / name, content)
    write(tmp_path / "in/locked.zip", bytes(locked))
    write(tmp_path / "in/good.txt", TEXT)
    run = routed("ingest", tmp_path / "in")
    expected = {name: cause for name, (_, cause) in bad.items()} | {"locked.zip/s.txt": "encrypted"}
    assert {k: expected[k] if expected[k] in v else v for k, v in run.skipped.items()} == expected
    assert "1 used, 13 skipped" in run.err
    included = routed("ingest", tmp_path / "in", "--include", "*")
    assert [row["doc_id"] for row in included.rows("documents")] == ["code.py", "good.txt"]


def test_authors_in_a_zipped_folder_or_in_file_names(cli, tmp_path, authors, questioned):
    texts = {
        path.relative_to(authors).as_posix(): path.read_text() for path in authors.rglob("*.txt")
    }
    archive = write(
        tmp_path / "x.zip", zipped({f"people/{name}": text for name, text in texts.items()})
    )
    for name, text in texts.items():
        write(tmp_path / "flat" / name.replace("/", "_title_"), text)
    screen = "screen", questioned, "--authors"
    expected = cli(*screen, authors).rows()
    assert cli(*screen, archive).rows() == expected
    assert cli(*screen, tmp_path / "flat", "--authors-from-names").rows() == expected


def test_every_aaac_file_is_read(cli, corpora, tmp_path):
    files = [
        path for path in (corpora / "aaac").rglob("*") if path.is_file() and path.suffix != ".csv"
    ]
    run = cli("ingest", corpora / "aaac")
    assert len(run.rows("documents")) == len(files)
    assert (
        sum(
            n
            for name, n in run.run["encodings"].items()
            if name not in ("ascii", "utf-8", "utf-8-sig")
        )
        == 147
    )
