import shutil

import pytest

from tests.samples import prose, write, write_jsonl

AWKWARD_NAMES = ["my essay.txt", "a,b.txt", "v[1].txt", "50%.txt", "re: hello.txt", "_draft.txt"]
PARAGRAPH = (
    "“It’s a naïve idea,” she said at the café, turning her résumé over. The maître d’ brought "
    "crème brûlée — nobody had ordered it — and the fiancé, who’d said nothing, began to eat."
)


def test_every_encoding_gives_one_text(routed, tmp_path):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        write(tmp_path / f"in/{encoding}.txt", PARAGRAPH.encode(encoding))
    run = routed("ingest", tmp_path / "in")
    assert [row["text"] for row in run.rows("documents")] == [PARAGRAPH] * 4
    assert run.run["encodings"] == {"cp1252": 1, "utf-16": 1, "utf-8": 1, "utf-8-sig": 1}


def test_encoding_and_language_can_be_given(cli, tmp_path):
    path = write(tmp_path / "a.txt", PARAGRAPH.encode("mac-roman"))
    (row,) = cli("ingest", path, "--encoding", "mac-roman", "--language", "fr").rows("documents")
    assert (row["text"], row["language"]) == (PARAGRAPH, "fr")


def test_used_and_skipped_add_up(routed, tmp_path, authors):
    for name, text in {
        "a": prose(1),
        "b": prose(2),
        "c": prose(3),
        "nil": "",
        "air": "  \n",
    }.items():
        write(tmp_path / f"in/{name}.txt", text)
    run = routed("screen", tmp_path / "in", "--authors", authors)
    assert set(run.firsts) == {"a.txt", "b.txt", "c.txt"}
    assert run.skipped == {"nil.txt": "empty", "air.txt": "only white space"}
    assert "texts: 3 used, 2 skipped" in run.err


def test_awkward_names_are_ids(routed, tmp_path):
    for name in AWKWARD_NAMES:
        write(tmp_path / "in [*]" / name, prose(name))
    for location in (tmp_path / "in [*]", (tmp_path / "in [*]").as_uri()):
        rows = routed("ingest", location).rows("documents")
        assert {row["doc_id"] for row in rows} == set(AWKWARD_NAMES)


def test_loose_files_are_not_taken_for_authors(routed, questioned):
    run = routed("screen", questioned, "--authors", questioned)
    assert run.refused("author00.txt", "author03.txt", "sub-folder")


def test_a_missing_or_unreadable_input_is_named(routed, tmp_path, authors):
    assert routed("screen", tmp_path / "nowhere", "--authors", authors).refused("nowhere", "folder")
    write(tmp_path / "pictures/a.png", b"\x89PNG")
    assert routed("screen", tmp_path / "pictures", "--authors", authors).refused("pictures", ".txt")


def test_links_that_loop_or_dangle_are_listed(cli, questioned):
    (questioned / "loop").symlink_to(questioned)
    (questioned / "gone.txt").symlink_to(questioned / "nothing")
    run = cli("ingest", questioned)
    assert (len(run.rows("documents")), set(run.skipped)) == (4, {"loop/", "gone.txt"})


def test_a_corpus_stands_for_its_source(routed, authors, questioned):
    write(questioned / "nil.txt", "")
    direct = routed("screen", questioned, "--authors", authors)
    texts, known = (routed("ingest", source).folder for source in (questioned, authors))
    ingested = routed("screen", texts, "--authors", known)
    assert (direct.rows(), direct.skipped) == (ingested.rows(), ingested.skipped)
    assert direct.run["inputs"]["texts"]["hash"] == ingested.run["inputs"]["texts"]["hash"]


def test_repeats_count_once_and_shared_texts_are_reported(routed, authors, questioned):
    before = routed("screen", questioned, "--authors", authors)
    shutil.copy(authors / "author00/0.txt", authors / "author00/copy.txt")
    after = routed("screen", questioned, "--authors", authors)
    assert before.rows() == after.rows()
    assert "counts once" in after.skipped["author00/copy.txt"]
    shutil.copy(authors / "author00/0.txt", authors / "author01/stolen.txt")
    shared = routed("screen", questioned, "--authors", authors)
    assert "author00/0.txt (author00) and author01/stolen.txt (author01)" in shared.err


@pytest.mark.parametrize("files", [20_000])
def test_many_small_files_equal_one_table(cli, tmp_path, authors, files):
    rows = [{"doc_id": f"{i}.txt", "text": prose(i % 7, i, 170)} for i in range(files)]
    for row in rows:
        write(tmp_path / "in" / row["doc_id"], row["text"])
    options = "--authors", authors, "--top", 1
    folder = cli("screen", tmp_path / "in", *options, "--master", "local[2]")
    table = cli("screen", write_jsonl(tmp_path / "in.jsonl", rows), *options)
    assert len(folder.rows()) == files
    assert folder.rows() == table.rows()
    assert len(list((folder.folder / "results").iterdir())) <= 4
