import csv
import json

import pytest

from tests.samples import write, write_jsonl

CORRECTED_F05U = {
    "boenninghoff20-large": 0.9182,
    "boenninghoff20-small": 0.8687,
    "halvani20-small": 0.8204,
    "kipnis20-small": 0.8188,
    "faber20-small": 0.2941,
}


@pytest.fixture
def truth(tmp_path):
    return write(tmp_path / "truth.txt", "\ufeffa Y\r\nb Y\r\n\r\nc N\r\nd N\r\n")


def test_the_worked_example_with_a_missing_answer(cli, tmp_path, truth):
    answers = write(tmp_path / "answers.txt", "a 0.9\nc 0.6\nd 0.1\n")
    figures = cli("evaluate", answers, "--truth", truth, "--json").json
    expected = {"auc": 0.75, "c_at_1": 0.625, "f1": 0.667, "f05u": 0.5, "brier": 0.8425}
    expected |= {"overall": 0.677, "accuracy": 0.5, "auc_x_c_at_1": 0.46875, "missing_answers": 1}
    assert {key: figures[key] for key in expected} == pytest.approx(expected, abs=5e-4)


def test_in_2013_a_problem_with_no_score_loses_every_comparison(cli, tmp_path, truth):
    answers = write(tmp_path / "answers.txt", "a Y 0.90\nb -\nc N 0.20\nd Y 0.60\n")
    figures = cli("evaluate", answers, "--truth", truth, "--json").json
    assert figures["auc"] == 0.5
    assert figures["f1_2013"] == pytest.approx(2 * (2 / 3) * (2 / 4) / (2 / 3 + 2 / 4))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [("z 0.9", "z"), ("a 1.5", "line 1"), ("a 0.1\na 0.9", "twice"), ("a", "line 1")],
)
def test_wrong_answers_are_refused(cli, tmp_path, truth, lines, cause):
    assert cli("evaluate", write(tmp_path / "answers.txt", lines), "--truth", truth).refused(cause)


def attribution(cli, folder, truth, answers):
    rows = [{"unknown-text": str(i), "true-author": a} for i, a in enumerate(truth)]
    truth_file = write(folder / "ground-truth.json", json.dumps({"ground_truth": rows}))
    rows = [{"unknown-text": str(i), "predicted-author": a} for i, a in enumerate(answers)]
    answers_file = write(folder / "answers-problem00001.json", json.dumps(rows))
    return cli("evaluate", answers_file, "--truth", truth_file, "--json").json


def test_attribution_accuracy_counts_texts(cli, tmp_path):
    assert attribution(cli, tmp_path, "AB", "AC")["accuracy"] == 0.5


def test_macro_f1_leaves_out_unknown_but_counts_its_errors(cli, tmp_path):
    figures = attribution(cli, tmp_path, ["A", "<UNK>", "B", "B"], ["A", "A", "B"])
    assert figures["macro_f1"] == round(2 / 3, 3)


def test_a_screening_is_scored_against_a_table(cli, tmp_path, authors, questioned):
    out = cli("screen", questioned, "--authors", authors).folder
    rows = [{"doc_id": f"author0{i}.txt", "author": f"author0{min(i, 2)}"} for i in range(5)]
    figures = cli(
        "evaluate", out, "--truth", write_jsonl(tmp_path / "t.jsonl", rows), "--json"
    ).json
    assert (figures["accuracy"], figures["truth_without_problem"]) == (0.75, 1)


def test_the_official_pan_2020_figures(cli, corpora):
    folder = corpora / "pan20-metrics"
    official = list(csv.DictReader((folder / "metrics.csv").read_text().splitlines()))
    assert len(official) == 13
    for row in official:
        answers = folder / "submissions" / row[""] / "answers.jsonl"
        found = cli("evaluate", answers, "--truth", folder / "truth.jsonl", "--json").json
        expected = [float(row[key]) for key in ("AUC", "c@1", "F1")]
        assert [found["auc"], found["c_at_1"], found["f1"]] == pytest.approx(expected, abs=1e-9)
        f05u = CORRECTED_F05U.get(row[""], float(row["F0.5u"]))
        assert found["f05u"] == pytest.approx(f05u, abs=5e-5)
