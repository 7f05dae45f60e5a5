import os
import shutil

import pytest

import lngspark
from tests import samples
from tests.pipelines.test_screening import accounts, asked, known
from tests.samples import prose, write, write_jsonl

MARKUP = "</td></style><script>alert(1)</script><img src=x onerror=alert(2)>{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        assert not os.environ.get("CI"), "CI must have a browser"
        pytest.skip("needs chromium or google-chrome on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a report. No request may leave it, and nothing may be logged or pop up."""
    page, events = browser.new_page(), []
    page.on("request", lambda r: r.is_navigation_request() or events.append(r.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: events.append(str(what)))

    def open_report(folder):
        page.goto((folder / "report.html").as_uri())
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
        return page

    yield open_report
    page.close()
    assert events == []


def test_a_case(cli, visit, tmp_path, authors):
    quoted = (authors / "author01/0.txt").read_text()[:300].rpartition(" ")[0]
    text = f"{prose('author01', 'x', 600)} {MARKUP} {quoted} {prose('author01', 'y', 600)}"
    background = samples.write_authors(tmp_path / "others", authors=12, first=50)
    questioned = write(tmp_path / "<b onclick=x>.txt", text)
    run = cli(
        "verify",
        "--known",
        authors / "author01",
        "--questioned",
        questioned,
        "--background",
        background,
    )
    page = visit(run.folder)
    assert page.inner_text("h1").endswith("<b onclick=x>.txt")
    assert page.locator("div.text").first.inner_text() == text
    assert page.locator(".text s").first.inner_text() == page.inner_text("blockquote") == quoted
    assert "as likely if the known author wrote" in page.inner_text(".conclusion")
    assert (page.locator("figure svg").count(), page.locator(".priors td").count()) == (2, 10)
    assert page.locator(".text .shade3").count() > 0
    assert run.run["inputs"]["known"]["hash"] in page.inner_text("main")
    assert page.pdf().startswith(b"%PDF")


def test_a_screening_sorts_and_shows_its_evaluation(cli, visit, tmp_path):
    texts = asked(tmp_path, range(30))
    hostile = write_jsonl(
        tmp_path / "more",
        [{"doc_id": MARKUP, "text": prose(3, "z")}, {"doc_id": MARKUP * 2, "text": ""}],
    )
    texts.write_text(texts.read_text() + hostile.read_text())
    out = cli("screen", texts, "--authors", known(tmp_path, 20)).folder
    truth = write_jsonl(
        tmp_path / "truth.jsonl", [{"doc_id": f"{a}/0", "author": a} for a in range(30)]
    )
    assert cli("evaluate", out, "--truth", truth).code == 0
    (out / "report.html").unlink()
    assert cli("report", out).code == 0
    page = visit(out)
    assert all(
        word in page.inner_text("main") for word in (MARKUP * 2, "Clusters", "ROC", "Tippett")
    )
    for descending in (False, True):
        page.click("th button:text-is('score')")
        cells = page.locator("table.sortable td:nth-child(3)").all()
        scores = [float(cell.get_attribute("data-value")) for cell in cells]
        assert (len(scores), scores) == (31, sorted(scores, reverse=descending))


def test_the_other_commands(cli, visit, tmp_path, problems):
    assert "account00, account24, account28" in visit(
        cli("link", accounts(tmp_path)).folder
    ).inner_text("main")
    model = cli("train", problems).folder
    out = cli("verify", problems, "--model", model).folder
    cli("evaluate", out, "--truth", problems)
    assert visit(out).locator(".plots h3").all_inner_texts() == [
        "ROC",
        "Calibration",
        "Tippett plot",
    ]
    assert cli("report", model).code == 0
    assert "Cllr" in visit(model).inner_text("main")
    assert cli("report", problems).refused("run.json")


@pytest.mark.parametrize("background", [None, samples.author_texts(12, first=50)])
def test_the_features_add_up_to_the_evidence(background):
    result = lngspark.verify([prose("a"), prose("a", 1)], prose("b", 0, 900), background)
    evidence = sum(vote.vote * vote.weight for vote in result.votes)
    assert result.explanation.evidence == pytest.approx(evidence)
    assert sum(f.weight for f in result.explanation.features) == pytest.approx(evidence, abs=1e-4)


def test_the_rolling_evidence_shows_a_change_of_hand():
    result = lngspark.verify([prose("a", 0, 1500)], f"{prose('a', 1, 1200)} {prose('b', 1, 1200)}")
    before = [evidence for word, evidence in result.explanation.rolling if word < 1000]
    after = [evidence for word, evidence in result.explanation.rolling if word > 1400]
    assert min(before) > max(after)


@pytest.mark.parametrize("method", ["fusion", "lng"])
@pytest.mark.parametrize("text", ["", "ok", MARKUP * 9, "\udc80 " + prose("b")])
def test_any_result_shows_in_a_notebook(method, text):
    result = lngspark.verify([prose("a"), ""], text, method=method)
    shown = result._repr_html_()
    assert f"Decision: {result.decision}" in shown
    assert "<script" not in shown
