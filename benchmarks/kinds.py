"""Cases of one kind of writing, with a model that was trained on another.

Half of each kind's writers train its model, and the cases are about the other half. The report
swaps the halves, and takes other bloggers, tweeters, articles and essays.
"""

import random
import re
from functools import cache
from itertools import chain
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.linear_model import LogisticRegression

from benchmarks import tasks
from benchmarks.common import WORK, corpora, header, lngspark, read_problems, record, row
from benchmarks.screening import screen
from lngspark import load_model, verify
from lngspark.evidence.kind import COEFFICIENTS, allowing_for_kind, of_both_sides
from lngspark.evidence.searches import Searches
from lngspark.execution.engine import one_thread
from lngspark.methods.folds import components
from lngspark.methods.fusion.text_pair import TextPair
from lngspark.methods.fusion.training import writers_of
from lngspark.methods.verifier import LEAST_WORDS_TO_DECIDE
from lngspark.text.normal import normalise
from lngspark.text.problems import Problem

KINDS = ("blogs", "tweets", "news", "essays", "novels", "fan fiction", "mail")
MACHINE, ODD = "machine", "odd typing"
OTHERS = (*KINDS, MACHINE, ODD)
TYPINGS = (
    str.upper,
    str.title,
    lambda text: "".join(c.upper() if n % 2 else c.lower() for n, c in enumerate(text)),
    lambda text: re.sub(r"(?=[,.!?])", " ", text),
    lambda text: re.sub(r"[^\w\s]", "", text),
)
"""An `odd typing` case is of the background's own kind, with both sides typed in one of these."""
CASES = 400
WRONG, WRONG_IN_MAIL = 0.015, 0.04
"""CMCC's mail is the hard case: it has few writers, all on the same six topics."""
SHORT_LISTS = ((0, 1), (1, 1), (2, 2), (4, 3), (7, 4), (9, 7))
"""Where each starts among the writers, and its length."""
WORDS = ((500, 500), (2000, 500), (1000, 1000), (500, 200))
"""The known and the questioned, in turn, as far as a writer has them."""


@cache
def writers(kind, split):
    """For each, their texts by source, in the order written where that is known."""
    found, report = {}, split == "report"
    if kind in ("blogs", "tweets"):
        for author, own in list(tasks.posts(kind, split).items())[:600]:
            step = 25 if kind == "tweets" else 1
            found[author] = [["\n".join(own[n : n + step])] for n in range(0, len(own), step)]
    elif kind == "novels":
        for author, _, text in tasks.novels():
            found.setdefault(author, []).append(tasks.word_passages(text)[report::2][:12])
    else:
        for author, text in _articles(kind, report):
            found.setdefault(author, []).append([text])
    return {str(author): own for author, own in found.items() if len(own) > 1}


def _articles(kind, report):
    if kind == "news":
        return [(r["author"], r["text"]) for r in tasks.reporters()[report]]
    if kind == "essays":
        problems = read_problems(corpora() / f"pan14/{('train', 'test')[report]}/english-essays")
        return [(writer, text) for text, writer in writers_of(problems, []).items()]
    if kind == "fan fiction":
        paths = sorted(corpora().glob("pan19/problem0000[1-5]/candidate*/*.txt"))
        # Some writers are candidates in two problems, as the texts that those share show.
        texts = {path.read_text(): path.parent for path in paths}
        writers = components([[path.parent, path.read_text()] for path in paths])
        writer_of = dict(zip((path.parent for path in paths), writers.tolist(), strict=True))
        return [(writer_of[candidate], text) for text, candidate in texts.items()]
    if kind == "mail":
        rows = pq.read_table(corpora() / "cmcc.parquet", filters=[("genre", "=", "emails")])
    else:
        rows = pq.read_table(corpora() / "machine.parquet")
    return [(r["author"], r["text"]) for r in rows.to_pylist()]


def background(kind, split):
    """The rows that a kind's model is trained on."""
    return [
        {"author": author, "source": str(number), "text": text}
        for author, own in list(writers(kind, split).items())[split == "report" :: 2]
        for number, source in enumerate(own)
        for text in source
    ]


def cases(kind, split, count):
    """(known texts, questioned text, whether one person wrote both), every other one so. Both
    sides of a `machine` case are by one language model, and by no person."""
    chance, people = random.Random(0), list(writers(kind, split).values())
    people = people if kind == MACHINE else people[split != "report" :: 2]
    for number in range(count):
        first, second = chance.sample(people, 2)
        second = first if number % 2 or kind == MACHINE else second
        early, late = first[: len(first) // 2], second[len(second) // 2 :]
        known, asked = (
            _some(side, words, chance)
            for side, words in zip((early, late), WORDS[number // 2 % len(WORDS)], strict=True)
        )
        yield known, "\n\n".join(asked), number % 2 == 1 and kind != MACHINE


def _some(sources, words, chance):
    texts = [text for source in sources for text in source]
    texts = chance.sample(texts, len(texts))
    return tasks.first_words(texts, words) or texts


def main():
    """Each cell is the share of strangers called `same`."""
    header("background", *OTHERS, "machine, said to be unlike", "own kind: found")
    for kind, model in _models("report"):
        results = {other: _results(model, _cases(kind, other, "report")) for other in OTHERS}
        cells = [
            fmean(result.decision == "same" for result, same in own if not same)
            for own in results.values()
        ]
        unlike = fmean("unlike the background" in (r.reason or "") for r, _ in results[MACHINE])
        found = fmean(result.decision == "same" for result, same in results[kind] if same)
        row(kind, *(f"{share:.1%}" for share in (*cells, unlike, found)))


def fit():
    """Logistic regression gives the slopes: between a kind's own same-author cases and other kinds'
    strangers, where the lead alone would say `same`. The constant is the least that keeps every
    pair of kinds to its rate."""
    found = {
        (kind, other): _measures(
            next(iter(model.scorers.values())), _cases(kind, other, "tune"), other == kind
        )
        for kind, model in _models("tune")
        for other in OTHERS
    }
    own = np.array([kind == other for kind, other in found])
    strong = [measures[odds.whole > np.log(10)].mean(axis=1) for odds, measures in found.values()]
    sizes, cases = np.array([*map(len, strong)]), np.array([len(m) for _, m in found.values()])
    weights = np.repeat(np.where(own, len(KINDS) / sizes.clip(1), 1 / cases), sizes)
    model = LogisticRegression(alpha=0.5).fit(np.vstack(strong), np.repeat(~own, sizes), weights)
    slopes = model.coef_[0].round(1)

    def keeps_the_rates(constant):
        return all(
            fmean(
                allowing_for_kind(odds.final, of_both_sides(constant + own @ slopes)) > np.log(10)
            )
            <= (WRONG_IN_MAIL if other == "mail" else WRONG)
            for (kind, other), (odds, own) in found.items()
            if other != kind
        )

    constant = next(filter(keeps_the_rates, np.arange(-80, 20) / 10))
    print("COEFFICIENTS =", dict(zip(COEFFICIENTS, map(float, [constant, *slopes]), strict=True)))


def _models(split):
    for kind in KINDS:
        pq.write_table(pa.Table.from_pylist(background(kind, split)), WORK / "kind.parquet")
        yield kind, load_model(lngspark("train", WORK / "kind.parquet", output="model"))


def _cases(kind, other, split):
    """Only a background's own kind needs its same-author cases."""
    for number, (known, asked, same) in enumerate(
        cases(kind if other == ODD else other, split, CASES)
    ):
        typed = TYPINGS[number % len(TYPINGS)] if other == ODD else str
        if other == kind or not (same or (other == MACHINE and number % 2)):
            yield list(map(typed, known)), typed(asked), same


def _results(model, own):
    return [(verify(known, asked, model=model), same) for known, asked, same in own]


def _measures(scorer, own, wanted):
    """The log odds before the allowance for kind, and each side's atypicality: of the same-author
    cases, or else of the others."""
    pairs = [
        TextPair.of(Problem("", list(map(normalise, known)), normalise(asked)))
        for known, asked, same in own
        if same == wanted
    ]
    with one_thread():
        compared = [
            (p, scorer.compare(p)) for p in pairs if p.fewest_words >= LEAST_WORDS_TO_DECIDE
        ]
    leads = scorer.calibrator.stage.leads(Searches.join([own.search(p) for p, own in compared]))
    odds = scorer.calibrator.assess(leads._replace(log_g=np.full_like(leads.log_g, -np.inf)))
    return odds, np.array([own.atypicality for _, own in compared])


def short_lists():
    """Lists too short to calibrate themselves. As many texts are by strangers as by the listed."""
    header(
        "list", "background", "lists calibrated", "claims", "wrong", "listed authors' texts claimed"
    )
    for kind, others in (
        ("blogs", ("blogs", "essays", "novels")),
        ("news", ("news", "blogs")),
        ("essays", ("essays", "blogs")),
        ("novels", ("novels", "fan fiction", "blogs")),
        ("fan fiction", ("fan fiction", "novels")),
    ):
        people = list(writers(kind, "tune").values())[1::2]
        for other in others:
            pq.write_table(pa.Table.from_pylist(background(other, "tune")), WORK / "kind.parquet")
            counts = sum(_short_list(people[n:] + people[:n], size) for n, size in SHORT_LISTS)
            calibrated, claims, wrong, findable = counts
            row(
                kind,
                other,
                f"{calibrated} of {len(SHORT_LISTS)}",
                claims,
                wrong,
                (claims - wrong) / findable,
            )


def _short_list(people, size):
    known = [
        {"author": str(number), "source": str(place), "text": text}
        for number, own in enumerate(people[:size])
        for place, source in enumerate(own[: -(-len(own) // 2)])
        for text in source
    ]
    late = [[text for source in own[-(-len(own) // 2) :] for text in source] for own in people]
    asked = [(n, text) for n, own in enumerate(late[:size]) for text in own[:8]]
    others = [(-1, own[turn]) for turn in range(8) for own in late[size:] if turn < len(own)]
    writer, texts = zip(*asked, *others[: len(asked)], strict=True)
    found = screen(known, [{"text": text} for text in texts], "--background", WORK / "kind.parquet")
    claimed, right = found["decision"] == "same", found["author"] == np.array(writer, str)
    calibrated = record(WORK / "out")["counts"]["calibrated"]
    return np.array([calibrated, claimed.sum(), sum(claimed & ~right), len(asked)])


def beside_rare_kinds(split, turn):
    """300 bloggers, beside one author of each other kind and each odd typing. The strangers are of
    those kinds, which their `kind` names."""
    known, asked = tasks.bloggers(300 * turn + 425, split)
    asked = asked[300 * turn :]
    names = [r["author"] for r in asked]
    typed = dict(zip(names, TYPINGS, strict=False))
    known = [
        r | {"text": typed.get(r["author"], str)(r["text"])}
        for r in known
        if r["author"] in names[:300]
    ]
    texts = [r | {"kind": "listed bloggers' own"} for r in asked[len(TYPINGS) : 300]]
    others = [(ODD, TYPINGS[n % len(TYPINGS)](r["text"])) for n, r in enumerate(asked[300:])]
    for kind in KINDS[1:]:
        # The cases are about every other writer, and this is none of them.
        sources = list(writers(kind, split).values())[2 * turn + (split == "report")]
        known += [{"author": kind, "text": text} for text in list(chain(*sources))[:4]]
        others += [(kind, text) for _, text, _ in cases(kind, split, 50)]
    return known, texts + [{"author": "", "kind": kind, "text": text} for kind, text in others]


def rare_kinds():
    labels, claimed, right = [], [], []
    for known, asked in (beside_rare_kinds("report", turn) for turn in range(5)):
        found = screen(known, asked)
        labels += [r["kind"] for r in asked]
        claimed += list(found["decision"] == "same")
        right += list(found["author"] == [r["author"] for r in asked])
    header("texts, over five lists", "questioned", "claimed", "wrong")
    for label in dict.fromkeys(labels):
        own = np.equal(labels, label)
        row(label, own.sum(), sum(own & claimed), sum(own & claimed & np.logical_not(right)))
