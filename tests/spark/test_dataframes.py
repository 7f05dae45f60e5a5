import pytest

import lngspark
from lngspark import spark as lng
from tests import samples


def frames(session):
    rows = [(author, text) for author, own in samples.author_texts().items() for text in own]
    asked = [(f"author0{i}.txt", samples.prose(f"author0{i}", "new")) for i in range(4)]
    return (
        session.createDataFrame([*asked, ("nil", None)], "doc_id string, text string"),
        session.createDataFrame(rows, "Author string, text string"),
    )


def check_screen(session, cli, authors, questioned):
    before = dict(session.conf.getAll)
    rows = [row.asDict() for row in lng.screen(*frames(session), top=3).collect()]
    rows.sort(key=lambda row: (row["doc_id"], row["rank"]))
    assert (rows[-1]["doc_id"], rows[-1]["rank"], rows[-1]["reason"]) == ("nil", None, "empty")
    assert rows[:-1] == cli("screen", questioned, "--authors", authors, "--top", 3).rows()
    assert dict(session.conf.getAll) == before


def check_verify(session, cli, problems):
    model = cli("train", problems, "--method", "lng").folder
    rows = [
        (p.name, [f.read_text() for f in sorted(p.glob("known*"))], (p / "unknown.txt").read_text())
        for p in problems.glob("p*")
    ]
    frame = session.createDataFrame(
        rows, "problem_id string, known array<string>, questioned string"
    )
    found = [row.asDict() for row in lng.verify(frame, model).orderBy("problem_id").collect()]
    assert found == cli("verify", problems, "--model", model).rows()


def test_screen_equals_the_command(spark, cli, authors, questioned):
    check_screen(spark, cli, authors, questioned)


def test_verify_equals_the_command(spark, cli, problems):
    check_verify(spark, cli, problems)


def test_a_missing_column_is_named(spark):
    asked, known = frames(spark)
    with pytest.raises(lngspark.InputError, match="author"):
        lng.screen(asked, known.drop("Author"))
