import sys

import numpy as np
import pytest

import lngspark
from lngspark.methods.hytai.classifiers import CLASSIFIERS
from lngspark.text import tagging
from lngspark.text.tokens import tokenise
from tests import samples


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_classifier_separates_two_clouds(name):
    chance = np.random.default_rng(0)
    own = np.arange(60) % 2 == 0
    rows = chance.normal(size=(60, 12)) + np.outer(2 * own - 1, [2] * 4 + [0] * 8)
    assert np.mean((CLASSIFIERS[name](rows[:40], own[:40], rows[40:]) > 0) == own[40:]) >= 0.9


def test_the_network_learns_a_dependency_that_naive_bayes_cannot():
    chance = np.random.default_rng(0)
    rows = chance.normal(size=(400, 3))
    own = (rows[:, 0] > 0) == (rows[:, 2] > 0)
    right = {
        name: np.mean((CLASSIFIERS[name](rows[:300], own[:300], rows[300:]) > 0) == own[300:])
        for name in ("bayes-net", "naive-bayes")
    }
    assert right["bayes-net"] > 0.85 > 0.7 > right["naive-bayes"]


def test_the_table_selects_the_one_feature_that_matters():
    rows = np.random.default_rng(0).normal(size=(100, 200))
    rows[:, 77] = np.resize([-1, 1], 100)
    own = rows[:, 77] > 0
    assert ((CLASSIFIERS["table"](rows[:50], own[:50], rows[50:]) > 0) == own[50:]).all()


@pytest.mark.parametrize(
    ("language", "sentence"),
    [("en", "The old dog ran often to town."), ("nl", "De oude hond liep nooit naar huis.")],
)
def test_the_five_parts_of_speech(language, sentence):
    tags = tagging.parts_of_speech(tokenise([sentence]), language)
    expected = ["adjectives", "nouns", "verbs", "adverbs", "prepositions", "nouns"]
    assert [tagging.PARTS[tag] for tag in tags if tag >= 0] == expected


def test_a_missing_tagger_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "HanTa.HanoverTagger", None)
    with pytest.raises(lngspark.InputError, match="pip install HanTa"):
        tagging.parts_of_speech(tokenise(["Ein Satz."]), "de")


def test_training_runs_both_experiments_and_keeps_the_best(cli, problems):
    run = cli("train", problems, "--method", "hytai", "--language", "el", "--master", "local[2]")
    classifiers, sweep = (table["rows"] for table in run.run["validation"])
    assert [row[0] for row in classifiers] == list(CLASSIFIERS)
    assert [row[1] for row in sweep] == list(range(50, 401, 50))
    assert next(row[2] for row in sweep if row[-1] == "kept") == max(row[2] for row in sweep)
    assert "No tagger for el" in run.err


def test_the_band_is_undecided_and_unanswered(cli, problems, authors):
    run = cli("verify", problems, "--method", "hytai", "--background", authors, "--band", "0,1")
    assert {row["decision"] for row in run.rows()} == {"undecided"}
    assert len({row["score"] for row in run.rows()}) == 10
    assert set((run.folder / "answers.txt").read_text().split()[1::2]) == {"0.500"}


def test_it_needs_other_authors_and_never_takes_a_copy_for_one(cli, problems):
    assert cli("verify", problems, "--method", "hytai").refused("--background")
    known, asked = samples.prose("a"), samples.prose("a", 1)
    result = lngspark.verify([known], asked, [known + " More.", asked], method="hytai")
    assert (result.decision, "copy" in result.reason) == ("undecided", True)
