"""The two papers' methods on public data, beside what the papers report."""

import shutil
from statistics import fmean

from benchmarks.common import WORK, corpora, evaluate, header, lngspark, record, row


def lng_accuracy():
    """Everything here runs through spark-submit."""
    data, lng = corpora(), ("--method", "lng")
    header("set", "accuracy", "AUC", "c@1", "AUC × c@1")
    sets = [(f"2014 {p.name}", p, data / "pan14/test" / p.name) for p in pan_sets("pan14/train")]
    for language, test in (("EN", "test-english"), ("GR", "test-greek-reconstructed")):
        own = WORK / f"pan13-{language}"
        others = shutil.ignore_patterns(*{"EN*", "GR*", "SP*"} - {f"{language}*"})
        shutil.copytree(data / "pan13/train", own, ignore=others, dirs_exist_ok=True)
        sets.insert(0, (f"2013 {test}", own, data / "pan13" / test))
    for name, train, test in sets:
        model = lngspark("train", train, *lng, output="model")
        figures = evaluate(
            lngspark("verify", test, "--model", model, output="out", submit=True), test
        )
        row(name, *(figures[key] for key in ("accuracy", "auc", "c_at_1", "auc_x_c_at_1")))
    row("2013 training, 10-fold", _folds_mean(data / "pan13/train"), "", "", "")
    known, asked = data / "c50/C50train", data / "c50/C50test"
    out = lngspark("screen", asked, "--authors", known, *lng, output="out", submit=True)
    row("C50, top-1", evaluate(out, asked)["accuracy"], "", "", "")


def lng_models():
    """Do more models help? Cross-validated accuracy on the PAN 2014 training sets."""
    sets = pan_sets("pan14/train")
    header("n", "L", "models", *(path.name for path in sets), "mean")
    several = "250,500,1000,2000,5000"
    for n, sizes in [
        ("4", "1000"),
        ("3,4,5", "1000"),
        ("2,3,4,5,6", "1000"),
        ("3,4,5", several),
        ("2,3,4,5,6", several),
    ]:
        means = [_folds_mean(path, "--n", n, "--size", sizes) for path in sets]
        row(n, sizes, 5 * len(n.split(",")) * len(sizes.split(",")), *means, fmean(means))


def hytai():
    """The paper's two experiments on the English essays, then every PAN 2014 test set."""
    header("set", "kept", "AUC", "c@1", "AUC × c@1", "unanswered")
    for train in pan_sets("pan14/train"):
        test = corpora() / "pan14/test" / train.name
        model = lngspark("train", train, "--method", "hytai", output=f"hytai-{train.name}")
        kept = next(r for r in record(model)["validation"][1]["rows"] if r[-1])
        figures = evaluate(lngspark("verify", test, "--model", model, output="out"), test)
        keys = "auc", "c_at_1", "auc_x_c_at_1", "unanswered"
        row(train.name, f"{kept[0]}, m = {kept[1]}", *(figures[key] for key in keys))
    tables = record(WORK / "hytai-english-essays")["validation"]
    for table in tables:
        print()
        header(*table["columns"])
        for cells in table["rows"]:
            row(*cells)
    _plot_experiments(*(table["rows"] for table in tables))


def _plot_experiments(classifiers, sweep):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    left.bar([r[0] for r in classifiers], [r[2] for r in classifiers])
    left.set(title="Classifiers, m = 150", ylabel="cross-validated c@1", ylim=(0.4, 0.7))
    left.tick_params(axis="x", labelsize=8)
    right.plot([r[1] for r in sweep], [r[2] for r in sweep], marker="o")
    right.set(title=f"Words in Delta, with {sweep[0][0]}", xlabel="m")
    for axes in (left, right):
        axes.axhline(0.59, color="grey", linestyle="--", label="the paper's result, 0.59")
    right.legend()
    figure.savefig(WORK / "hytai.png", dpi=90)
    print(f"\nThe plot is in {WORK / 'hytai.png'}")


def pan_sets(part):
    return sorted((corpora() / part).iterdir())


def _folds_mean(problems, *options):
    model = lngspark("train", problems, "--method", "lng", *options, output="model")
    return record(model)["validation"][-1]["rows"][-1][-1]
