from pathlib import Path

import pytest

import lngspark
from lngspark import spark as lng
from lngspark.cli import main
from tests import samples
from tests.conftest import Outcome


def frames(session):
    rows = [(author, text) for author, own in samples.author_texts(8).items() for text in own]
    asked = [(f"author0{i}.txt", samples.prose(f"author0{i}", "new")) for i in range(4)]
    return (
        session.createDataFrame([*asked, ("nil", None)], "doc_id string, text string"),
        session.createDataFrame(rows, "Author string, text string"),
    )


def check_against_the_commands(session, folder):
    """Run by `test_cluster`, on sessions that lngspark did not start."""
    folder, before = Path(folder), dict(session.conf.getAll)

    def command(*arguments):
        with pytest.raises(SystemExit, match="0"):
            main([*map(str, arguments), "-o", str(folder / arguments[0])])
        return Outcome(0, "", "", folder / arguments[0])

    def rows(frame):
        return [row.asDict() for row in frame.orderBy(*frame.columns[:2]).collect()]

    authors, questioned = (
        samples.write_authors(folder / "a", authors=8),
        samples.write_questioned(folder / "q"),
    )
    asked, known = frames(session)
    *ranked, empty = rows(lng.screen(asked, known, top=3, broadcast_mb=0.08))
    assert (empty["doc_id"], empty["rank"], empty["reason"]) == ("nil", None, "empty")
    assert ranked == command("screen", questioned, "--authors", authors, "--top", 3).rows()
    assert rows(lng.link(known)) == command("link", authors).rows()

    problems = samples.write_problems(folder / "p")
    model = command("train", problems).folder
    cases = [
        (p.name, [f.read_text() for f in sorted(p.glob("known*"))], (p / "unknown.txt").read_text())
        for p in problems.glob("p*")
    ]
    frame = session.createDataFrame(
        cases, "problem_id string, known array<string>, questioned string"
    )
    assert rows(lng.verify(frame, model)) == command("verify", problems, "--model", model).rows()
    assert dict(session.conf.getAll) == before


def check_a_list_larger_than_a_plan(session, folder):
    """Its profiles and samples are more than Connect lets one message have."""
    known = [(f"{n:03d}", samples.prose(n, 0, 4500)) for n in range(420)]
    asked = [(f"{n:03d}", samples.prose(n, 1)) for n in range(0, 420, 7)]
    paths = (
        str(
            samples.write_jsonl(Path(folder, key + ".jsonl"), [{key: a, "text": t} for a, t in own])
        )
        for key, own in (("doc_id", asked), ("author", known))
    )
    with pytest.raises(SystemExit, match="0"):
        main(["screen", next(paths), "--authors", next(paths), "-o", f"{folder}/long"])
    found = lng.screen(
        session.createDataFrame(asked, "doc_id string, text string"),
        session.createDataFrame(known, "author string, text string"),
    )
    rows = [row.asDict() for row in found.orderBy("doc_id", "rank").collect()]
    assert rows == Outcome(0, "", "", Path(folder, "long")).rows()


def test_a_missing_column_is_named(spark):
    asked, known = frames(spark)
    with pytest.raises(lngspark.InputError, match="author"):
        lng.screen(asked, known.drop("Author"))


def test_invalid_utf8_spoils_only_its_row(spark):
    asked, known = frames(spark)
    bad = spark.sql("select 'bad' as doc_id, cast(x'41ff42' as string) as text")
    reasons = {
        row.doc_id: row.reason for row in lng.screen(asked.union(bad), known, top=1).collect()
    }
    assert len(reasons) == 6
    assert "not valid" in reasons["bad"]
