"""The command line, Python and DataFrames use the same texts, and report the same of the rest."""

import json
import warnings

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lngspark
from lngspark import spark as lng
from tests import samples
from tests.samples import prose, write, write_jsonl

KNOWN, QUESTIONED = [prose("a"), prose("a", 1)], prose("a", "new")
COLUMNS = "doc_id string, author string, text string"


def rows_of(texts):
    return [
        {"doc_id": f"{author}/{number}", "author": author, "text": text}
        for author, own in texts.items()
        for number, text in enumerate(own)
    ]


def collected(frame):
    return [row.asDict() for row in frame.orderBy(*frame.columns[:2]).collect()]


def warned(function, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = function(*arguments, **options)
    ours = [warning for warning in caught if warning.category is UserWarning]
    assert all(warning.filename == __file__ for warning in ours)
    return result, [str(warning.message) for warning in ours]


@pytest.fixture
def case(tmp_path):
    known = [write(tmp_path / f"known/{i}.txt", text) for i, text in enumerate(KNOWN)]
    return "verify", "--known", *known, "--questioned", write(tmp_path / "q.txt", QUESTIONED)


def test_a_repeated_background_text_counts_once_in_verification(cli, spark, tmp_path, case):
    clean = samples.author_texts(6, first=50)
    dirty = clean | {"author50": [*clean["author50"], clean["author50"][0], ""]}
    folder = samples.write_authors(tmp_path / "background", dirty)
    expected = lngspark.verify(KNOWN, QUESTIONED, background=clean)
    command = cli(*case, "--background", folder)
    assert command.rows()[0]["score"] == expected.score
    assert set(command.skipped) == {"author50/3.txt", "author50/4.txt"}
    frame = spark.createDataFrame(
        [("p", KNOWN, QUESTIONED)], "problem_id string, known array<string>, questioned string"
    )
    paths = {author.name: sorted(author.iterdir()) for author in folder.iterdir()}
    for background in (folder, dirty, paths):
        result, (message,) = warned(lngspark.verify, KNOWN, QUESTIONED, background=background)
        assert (result.score, result.log10_lr) == (expected.score, expected.log10_lr)
        assert message.startswith("Skipped 2 texts")
    results, (message,) = warned(lng.verify, frame, background=folder)
    assert results.first().score == expected.score
    assert message.startswith("Skipped 2 texts")


def test_a_screening_uses_and_skips_the_same_rows(cli, spark, tmp_path):
    listed, others = rows_of(samples.author_texts(4)), rows_of(samples.author_texts(4, first=50))
    others += [{"doc_id": "loose", "author": None, "text": prose("loose")}]
    asked = [{"doc_id": "q", "author": None, "text": prose("author01", "new")}]

    def command(background):
        tables = {"q": asked, "listed": listed, "background": background}
        q, authors, extra = (write_jsonl(tmp_path / f"{k}.jsonl", v) for k, v in tables.items())
        return cli("screen", q, "--authors", authors, "--background", extra, "--method", "delta")

    listed += [
        listed[0] | {"doc_id": "shared", "author": "author03"},
        {"doc_id": "nobody's", "author": None, "text": prose("x")},
    ]
    dirty = [
        *others,
        others[0] | {"doc_id": "copy"},
        others[1] | {"doc_id": "0 unsigned", "author": None},
        others[-1] | {"doc_id": "loose again"},
    ]
    run = command(dirty)
    assert run.rows() == command(others).rows()
    assert set(run.skipped) == {"nobody's", "copy", "0 unsigned", "loose again"}

    q, authors, background = (spark.createDataFrame(t, COLUMNS) for t in (asked, listed, dirty))
    frame, messages = warned(lng.screen, q, authors, background=background, method="delta")
    assert collected(frame) == run.rows()
    shared, *skips = messages
    assert shared in run.err
    assert [message.partition(". ")[0] for message in skips] == [
        f"Skipped {run.run['inputs'][name]['skipped']} texts in `{name}`"
        for name in ("authors", "background")
    ]


def test_python_reads_paths_in_the_given_encoding(cli, tmp_path):
    texts = [text.replace("th", "þ").replace("ou", "ø") for text in (*KNOWN, QUESTIONED)]
    *known, asked = (
        write(tmp_path / f"{number}.txt", text.encode("cp861")) for number, text in enumerate(texts)
    )
    expected = lngspark.verify(texts[:-1], texts[-1])
    result = lngspark.verify(known, asked, encoding="cp861")
    assert result == expected != lngspark.verify(known, asked, encoding="cp437")
    run = cli("verify", "--known", *known, "--questioned", asked, "--encoding", "cp861")
    assert {v["distance"] for v in run.rows("votes")} == {v.distance for v in expected.votes}
    with pytest.raises(lngspark.InputError, match="not valid ascii"):
        lngspark.verify(known, asked, encoding="ascii")


def test_each_authorless_source_has_its_own_unknown_writer(cli, tmp_path, authors, questioned):
    rows = [{"text": prose(number, words=150), "source": f"{number // 2}"} for number in range(40)]

    def scores(author_of):
        named = [row | {"author": author_of(row)} for row in rows]
        background = write_jsonl(tmp_path / "background.jsonl", named)
        run = cli("screen", questioned, "--authors", authors, "--background", background)
        return [row["score"] for row in run.rows()]

    authorless = scores(lambda row: None)
    assert authorless == pytest.approx(scores(lambda row: row["source"]), abs=1e-6)
    assert authorless != pytest.approx(scores(lambda row: "one person"), abs=1e-6)


def test_a_long_authorless_text_is_one_writers_and_gives_no_ratio():
    texts = [prose(number, words=2500) for number in range(8)]
    plain = lngspark.verify(KNOWN, QUESTIONED, background=texts)
    named = lngspark.verify(KNOWN, QUESTIONED, background=dict(enumerate(texts)))
    assert plain.score == pytest.approx(named.score, abs=1e-4)
    assert plain.log10_lr is None


def test_missing_authors_are_explained_among_many_other_reasons(cli, tmp_path, questioned):
    lines = [f'{{"text": {"1" * number}x}}' for number in range(1, 30)]
    lines.append(json.dumps({"doc_id": "the one with no author", "text": prose("a")}))
    table = write(tmp_path / "authors.jsonl", "\n".join(lines))
    run = cli("screen", questioned, "--authors", table, "--partitions", 1)
    assert run.refused("has an author: the one with no author")


def test_a_missing_column_names_the_option_of_its_shell(cli, spark, tmp_path, authors, questioned):
    table = write(tmp_path / "t.csv", "doc_id,body\n1,words\n")
    assert cli("screen", table, "--authors", authors).refused("--text-column")
    out = cli("screen", questioned, "--authors", authors).folder
    assert cli("evaluate", out, "--truth", table).refused("--author-column")
    with pytest.raises(lngspark.InputError, match=r"\(text_column= names another"):
        lng.link(spark.createDataFrame([("a", "words")], "author string, body string"))


def test_a_users_table_is_not_taken_for_a_damaged_index(cli, tmp_path, questioned):
    path = write(tmp_path / "lake/passages/part-00000.parquet", "")
    pq.write_table(pa.Table.from_pylist(rows_of(samples.author_texts())), path)
    assert len(cli("screen", questioned, "--authors", tmp_path / "lake").firsts) == 4
