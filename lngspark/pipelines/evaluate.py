"""`evaluate`: score a run, or an answers file, against the truth."""

import json
import math
import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lngspark.errors import InputError
from lngspark.evidence.metrics import (
    NO_ANSWER,
    attribution_figures,
    auc,
    cllr,
    verification_figures,
)
from lngspark.pipelines.run import Call, looking
from lngspark.reading.answers import Answer, parse_answers, parse_truth
from lngspark.reading.collection import (
    TRUTH_FILE,
    UNKNOWN_AUTHOR,
    parse_predictions,
    parse_true_authors,
)
from lngspark.reading.decoding import read_text
from lngspark.reading.labels import read_true_authors
from lngspark.reading.places import Place, named_in
from lngspark.reading.records import rows_of
from lngspark.report.evaluation import curves
from lngspark.report.folder import write_report
from lngspark.settings import Settings
from lngspark.storage.parts import read_batches, read_rows
from lngspark.storage.staging import EVALUATION_FILE, read_run, write_whole

Report = dict[str, Any]


def evaluate(location: str, truth_location: str, call: Call) -> Report:
    with looking("evaluate", call, [truth_location]) as job:
        subject, truth = job.place(location), job.place(truth_location)
        for path in (subject, truth):
            if not path.exists():
                raise InputError(f"{path} does not exist.")
        predictions = named_in(subject, "answers-*.json") if subject.is_dir() else [subject]
        if predictions and predictions[0].name.lower().endswith(".json"):
            return _attribution(predictions, truth)
        if not subject.is_dir():
            return _answers_file(subject, truth)
        run = read_run(subject)
        if run.get("command") == "verify":
            figures, found = _verification_run(subject, truth)
        elif run.get("command") in ("screen", "link"):
            authors = read_true_authors(job.tree(truth_location), job.settings, lambda: job.engine)
            figures, found = (
                _screening_run(subject, authors, truth)
                if run["command"] == "screen"
                else _linking_run(subject, authors, truth, job.settings)
            )
        else:
            raise InputError(
                f"{subject} is neither an answers file nor a finished `verify`, `screen` or `link`."
            )
        if not isinstance(subject, Path) or os.access(subject, os.W_OK):
            stored = json.dumps({"figures": figures, "curves": found}).encode()
            write_whole(subject / EVALUATION_FILE, stored)
            write_report(subject, run)
        return figures


def read_truth(path: Place) -> dict[str, bool]:
    if path.is_dir():
        files = [path / name for name in ("truth.txt", "truth.jsonl") if (path / name).exists()]
        if not files:
            raise InputError(f"{path} has no truth.txt or truth.jsonl.")
        path = files[0]
    return parse_truth(read_text(path), str(path))


def _figures(truth: dict[str, bool], answers: dict[str, Answer]) -> Report:
    if not truth:
        raise InputError("The truth names none of these problems.")
    given = [answers.get(name, Answer(NO_ANSWER, NO_ANSWER)) for name in truth]
    values, scores = np.array(given, float).T
    ranked_by = None if np.isnan(scores[values != NO_ANSWER]).all() else scores
    return verification_figures(np.array(list(truth.values())), values, ranked_by)


def _answers_file(path: Place, truth_path: Place) -> Report:
    truth, answers = read_truth(truth_path), parse_answers(read_text(path), str(path))
    if unknown := sorted(answers.keys() - truth.keys()):
        raise InputError(f"{path} answers problems that the truth lacks: {', '.join(unknown[:5])}.")
    return _figures(truth, answers) | {"missing_answers": len(truth) - len(answers)}


def _verification_run(folder: Place, truth_path: Place) -> tuple[Report, Report]:
    all_truth, results = read_truth(truth_path), read_rows(folder / "results")
    labelled = results.filter([name in all_truth for name in results["problem_id"].to_pylist()])
    truth = {name: all_truth[name] for name in labelled["problem_id"].to_pylist()}
    answers = {name: Answer(s, s) for name, s in rows_of(labelled, "problem_id", "score")}
    for path in named_in(folder, "answers.*"):
        answers = parse_answers(read_text(path), str(path))
    report = _figures(truth, answers)
    same, decisions = np.array(list(truth.values())), np.array(labelled["decision"].to_pylist())
    ratios = labelled["log10_lr"]
    found = curves(same, labelled["score"].to_numpy(), ratios.to_numpy())
    return report | {
        # A problem with no ratio counts as one of 1, which favours neither side.
        "cllr": cllr(same, ratios.fill_null(0).to_numpy()) if len(ratios.drop_null()) else None,
        "score_auc": auc(same, labelled["score"].to_numpy()),
        "false_same_rate": _share(decisions[~same] == "same"),
        "false_different_rate": _share(decisions[same] == "different"),
        "undecided_rate": _share(decisions == "undecided"),
        "truth_without_problem": len(all_truth) - len(truth),
        "problems_without_truth": len(results) - len(truth),
    }, found


def _attribution(paths: list[Place], truth_path: Place) -> Report:
    problems = {}
    if truth_path.is_dir() and len(paths) > 1:  # PAN scores a problem with no answers as 0.
        folders = (own for own in truth_path.iterdir() if (own / TRUTH_FILE).exists())
        names = {*(f"answers-{own.name}.json" for own in folders), *(own.name for own in paths)}
        paths = [paths[0].parent / name for name in sorted(names)]
    for path in paths:
        name = path.name.rpartition(".")[0].removeprefix("answers-")
        places = [truth_path / name / TRUTH_FILE]
        places += [truth_path / TRUTH_FILE, truth_path] if len(paths) == 1 else []
        source = next((own for own in places if own.exists() and not own.is_dir()), None)
        if source is None:
            raise InputError(f"{truth_path} has no {name}/{TRUTH_FILE}.")
        truth = parse_true_authors(read_text(source), str(source))
        if not truth:
            raise InputError(f"{source} names no text.")
        predicted = parse_predictions(read_text(path), str(path)) if path.exists() else {}
        problems[name] = attribution_figures(truth, predicted, UNKNOWN_AUTHOR)
    counts = np.array([figures["n"] for figures in problems.values()])
    accuracies = np.array([figures["accuracy"] for figures in problems.values()])
    return {
        "n": int(counts.sum()),
        "accuracy": float(counts @ accuracies / counts.sum()),
        # PAN 2019 rounds each problem's figure before it takes their mean.
        "macro_f1": float(np.mean([round(f["macro_f1"] or 0, 3) for f in problems.values()])),
        "problems": problems,
    }


def _screening_run(
    folder: Place, truth: dict[str, str], truth_path: Place
) -> tuple[Report, Report]:
    outcomes = []
    firsts, claims, within_top, texts, all_claims = {}, [], 0, 0, 0
    for table in read_batches(
        folder / "results", ["doc_id", "rank", "author", "decision", "score", "log10_lr"]
    ):
        for doc_id, rank, author, decision, score, ratio in rows_of(table, *table.column_names):
            texts += rank == 1
            all_claims += decision == "same"
            within_top += truth.get(doc_id) == author
            if rank == 1 and doc_id in truth:
                firsts[doc_id] = author
                outcomes.append((truth[doc_id] == author, score, ratio))
                claims += [truth[doc_id] == author] if decision == "same" else []
    if not firsts:
        raise InputError(f"{truth_path} gives the author of none of the texts in {folder}.")
    right, scores, ratios = np.array(outcomes, float).T
    found = curves(right == 1, scores, ratios)
    found.pop("calibration", None)  # A screening's score is no probability.
    named = {doc_id: truth[doc_id] for doc_id in firsts if truth[doc_id] != UNKNOWN_AUTHOR}
    ranking = attribution_figures(named, firsts, UNKNOWN_AUTHOR) if named else {"n": 0}
    return ranking | {
        "top_k_accuracy": within_top / len(named) if named else None,
        **_claim_figures(claims, all_claims),
        "truth_without_problem": len(truth) - len(firsts),
        "problems_without_truth": texts - len(firsts),
    }, found


def _linking_run(
    folder: Place, truth: dict[str, str], truth_path: Place, settings: Settings
) -> tuple[Report, Report]:
    """The truth's ids are accounts. One that has no owner there is nobody else's."""
    results = read_rows(folder / "results")
    pairs = list(rows_of(results, "author_a", "author_b"))
    judged = results.filter(pa.array([a in truth and b in truth for a, b in pairs], pa.bool_()))
    if not len(judged):
        raise InputError(
            f"{truth_path} gives the owners of no pair in {folder}. It needs a row for each "
            f"account: its name in `{settings.id_column}`, and its owner in "
            f"`{settings.author_column}`."
        )
    owners = [(truth[a], truth[b]) for a, b in rows_of(judged, "author_a", "author_b")]
    right = np.array([first == second != UNKNOWN_AUTHOR for first, second in owners])
    claims = right[judged["decision"].to_numpy() == "same"]
    accounts = {account for pair in pairs for account in pair} & truth.keys()
    sizes = Counter(truth[account] for account in accounts if truth[account] != UNKNOWN_AUTHOR)
    true_links = sum(math.comb(size, 2) for size in sizes.values())
    found = curves(right, judged["score"].to_numpy(), judged["log10_lr"].to_numpy())
    found.pop("calibration", None)
    return {
        "n": len(accounts),
        **_claim_figures(claims.tolist(), results["decision"].to_pylist().count("same")),
        "true_links": true_links,
        "recall": int(claims.sum()) / true_links if true_links else None,
    }, found


def _claim_figures(judged: list[bool], claims: int) -> Report:
    return {
        "claims": len(judged),
        "false_claim_rate": _share(~np.array(judged, bool)),
        "claims_without_truth": claims - len(judged),
    }


def _share(flags: Any) -> float | None:
    return float(np.mean(flags)) if len(flags) else None
