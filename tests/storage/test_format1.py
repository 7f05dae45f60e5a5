"""What release 0.1.0 stored still opens. `format1/README.md` says how it was written."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

import lngspark
from tests import samples
from tests.conftest import ROOT
from tests.samples import prose, write_jsonl

INDEXED_AUTHORS = {"fusion": 12, "lng": 6, "delta": 6}


@pytest.fixture
def stored(tmp_path):
    """A copy of a fixture, since commands write into some."""
    return lambda name: shutil.copytree(ROOT / "tests/storage/format1" / name, tmp_path / name)


def results_of(model):
    """For writers whom no model has met: same-author cases, then different-author ones."""
    known = {writer: [prose(writer, seed) for seed in range(3)] for writer in range(10)}
    return (
        [lngspark.verify(known[w], prose(w + shift, "new"), model=model) for w in known]
        for shift in (0, 100)
    )


def test_a_corpus_of_documents_stands_for_its_source(cli, stored):
    corpus, examples = stored("corpus-documents"), ROOT / "examples"
    found, expected = (
        cli("screen", examples / "questioned", "--authors", authors).rows()
        for authors in (corpus, examples / "authors")
    )
    assert found == expected
    assert len(cli("screen", corpus, "--authors", examples / "authors").firsts) == 12


def test_a_corpus_of_problems_stands_for_its_source(cli, stored, tmp_path):
    corpus = stored("corpus-problems")
    source = samples.write_problems(tmp_path / "problems", count=6, words=200)
    assert cli("verify", corpus).rows() == cli("verify", source).rows()
    assert cli("train", corpus).run["counts"]["problems"] == 6


@pytest.mark.parametrize("name", ["model-fusion", "model-fusion-plain"])
def test_a_fusion_model_gives_ratios_on_the_right_side(stored, name):
    same, different = results_of(lngspark.load_model(stored(name)))
    assert sum(result.log10_lr > 0 for result in same) >= 8
    assert sum(result.log10_lr < 0 for result in different) >= 8
    assert same[0].explanation.features


@pytest.mark.parametrize("method", ["lng", "hytai"])
def test_the_other_models_score_on_the_right_side(stored, method):
    model = lngspark.load_model(stored(f"model-{method}"))
    same, different = results_of(model)
    assert model.method == method
    assert sum(result.score > 0.5 for result in same) >= 7
    assert sum(result.score < 0.5 for result in different) >= 7


@pytest.mark.parametrize("method", INDEXED_AUTHORS)
def test_an_index_ranks_grows_and_loses_an_author(cli, stored, tmp_path, method):
    index, count = stored(f"index-{method}"), INDEXED_AUTHORS[method]
    questioned = samples.write_questioned(tmp_path / "questioned", authors=count + 1)
    names = {path.stem for path in questioned.iterdir()}

    def missed():
        firsts = cli("screen", questioned, "--authors", index).firsts
        return {name for name in names if firsts[f"{name}.txt"]["author"] != name}

    assert missed() == {f"author{count:02d}"}
    more = samples.write_authors(tmp_path / "more", authors=1, first=count, words=300)
    assert cli("index", more, "-o", index).run["counts"]["authors"] == count + 1
    assert missed() == set()
    assert cli("index", "--remove", "author01", "-o", index).run["counts"]["authors"] == count
    assert missed() == {"author01"}
    assert "author01" not in pq.read_table(index / "passages")["author"].to_pylist()
    assert cli("link", index).run["counts"]["authors"] == count


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("case", "author00.txt"),
        ("verify", "p005"),
        ("screen", "author11.txt"),
        ("link", "author11"),
    ],
)
def test_results_get_a_report(cli, stored, name, shown):
    folder = stored(f"results-{name}")
    assert cli("report", folder).code == 0
    assert shown in (folder / "report.html").read_text()


def test_results_are_evaluated(cli, stored, tmp_path):
    def figures(name, truth):
        folder = stored(name)
        found = cli("evaluate", folder, "--truth", truth, "--json").json
        assert json.loads((folder / "evaluation.json").read_text())["figures"] == found
        return found

    batch = figures("results-verify", stored("corpus-problems"))
    assert (batch["n"], batch["score_auc"]) == (6, 1)
    assert batch["cllr"] < 1
    case = figures("results-case", samples.write(tmp_path / "truth.txt", "author00.txt Y\n"))
    assert case["accuracy"] == 1
    rows = [{"doc_id": f"author{n:02d}.txt", "author": f"author{n:02d}"} for n in range(12)]
    screening = figures("results-screen", write_jsonl(tmp_path / "truth.jsonl", rows))
    assert (screening["n"], screening["accuracy"]) == (12, 1)
