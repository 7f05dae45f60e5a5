import random
import textwrap

import pyarrow.parquet as pq
import pytest

import lngspark
from lngspark.cli import main
from lngspark.evidence.verbal import in_words
from lngspark.reasons import Reason
from tests import samples
from tests.samples import prose

GREEK = (
    "Η γιαγιά μου πήγαινε κάθε πρωί στην αγορά και γύριζε με ψωμί, ελιές και ιστορίες για όλους. "
)
KNOWN = [prose("a", seed) for seed in range(3)]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fusion")
    authors = samples.write_authors(folder / "a", authors=30, texts=3, first=50)
    with pytest.raises(SystemExit, match="0"):
        main(["train", str(authors), "-o", str(folder / "model")])
    return lngspark.load_model(folder / "model")


@pytest.fixture(params=["plain", "trained"])
def either(request, model):
    return model if request.param == "trained" else None


def test_a_trained_model_decides_within_its_bounds(model):
    same, other = (lngspark.verify(KNOWN, prose(w, "new"), model=model) for w in "ab")
    assert (same.decision, other.decision) == ("same", "different")
    assert 1 <= same.log10_lr < 2.3
    assert -2.3 < other.log10_lr <= -1
    assert same.support.endswith("support for the same author")


def test_at_most_one_stranger_in_twenty_is_called_same(either):
    results = [
        lngspark.verify([prose(i, 0, 600)], prose(-i, 1, 600), model=either) for i in range(1, 101)
    ]
    assert sum(result.decision == "same" for result in results) <= 5


def test_with_nothing_to_learn_from_there_is_no_likelihood_ratio():
    same, other = (lngspark.verify(KNOWN, prose(w, "new")) for w in "ab")
    assert same.score > 0.5 > other.score
    assert same.log10_lr is None


def test_a_background_calibrates_only_with_authors():
    texts = samples.author_texts(12, first=50)
    plain = [text for own in texts.values() for text in own]
    assert lngspark.verify(KNOWN, prose("a", 9), background=texts).log10_lr > 0
    assert lngspark.verify(KNOWN, prose("a", 9), background=plain).log10_lr is None


def test_a_few_problems_support_no_decision(cli, problems):
    trained = cli("train", problems)
    assert all(word in trained.out for word in ("AUC", "c@1", "Cllr"))
    result = lngspark.verify([prose("b", 0), prose("b", 1)], prose("b", 9), model=trained.folder)
    assert 0 < result.log10_lr < 1
    assert result.decision == "undecided"


def test_little_text_is_scored_but_not_decided(model):
    result = lngspark.verify(KNOWN, prose("a", 9, words=50), model=model)
    assert (result.decision, result.score != 0.5) == ("undecided", True)
    assert "too little text" in result.reason


def test_other_languages_are_undecided(model):
    assert "languages differ" in lngspark.verify(KNOWN, GREEK * 9).reason
    backwards = " ".join(reversed(GREEK.split())) + " "
    result = lngspark.verify([GREEK * 9], backwards * 9, model=model)
    assert (result.decision, result.score) == ("undecided", 0.5)
    assert "not the model's" in result.reason


def test_a_quotation_is_left_out_and_reported(either):
    own, quoted = prose("b", 1), prose("a", "quoted", 200)
    without = lngspark.verify(KNOWN, own, model=either)
    result = lngspark.verify([*KNOWN, quoted], f"{own} {quoted}", model=either)
    ((start, end, words),) = result.left_out
    assert f"{own} {quoted}"[start:end] == quoted
    assert (result.score, f"left out {words} words" in result.reason) == (without.score, True)


def test_a_whole_copy_is_no_evidence(either):
    result = lngspark.verify(KNOWN, KNOWN[0], model=either)
    assert (result.decision, result.score) == ("undecided", 0.5)


def test_software_does_not_move_the_score(either):
    typed = prose("a", 9).replace("the ", 'the "so-called" ').replace(" is ", " isn't ")
    pretty = typed.replace(' "', " “").replace('"', "”").replace("'", "’")
    forms = typed, pretty, textwrap.fill(typed, 40), textwrap.fill(pretty, 72).replace("\n", "\r\n")
    assert len({lngspark.verify(KNOWN, form, model=either).score for form in forms}) == 1


def test_a_problems_own_texts_are_kept_out_of_its_background():
    others = samples.author_texts(12, first=50)
    stranger = prose("b", 1)
    # The background wrongly says that both sides are by one person. That must not be believed.
    misled = lngspark.verify(KNOWN, stranger, background=others | {"x": [*KNOWN, stranger]})
    assert misled.score < 0.5


@pytest.mark.parametrize("typed", [str.upper, str.title, lambda text: text.replace(" ", ", ")])
def test_a_case_outside_the_backgrounds_range_gets_no_ratio(model, typed):
    for writer in range(1, 11):
        known, questioned = [typed(prose(writer, 1, 600))], typed(prose(-writer, 1, 600))
        result = lngspark.verify(known, questioned, model=model, language="en")
        assert (result.decision, result.log10_lr) == ("undecided", None)
        assert result.reason.startswith("both sides are unlike the background's writers")
        assert "the background was set aside" in result.reason
        assert result.score == lngspark.verify(known, questioned, language="en").score


def test_a_long_text_is_in_range_of_a_background_of_short_ones(model):
    for writer in "abd":
        result = lngspark.verify(prose(writer, 0, 4000), prose(writer, 1, 4000), model=model)
        assert result.decision == "same"


def test_one_side_outside_the_range_is_not_called_different(model):
    result = lngspark.verify(KNOWN, prose("a", 9).upper(), model=model)
    assert (result.decision, result.log10_lr) == ("undecided", None)
    assert result.reason.startswith("the questioned text is unlike")


def test_train_gives_its_figures_by_length(cli, tmp_path):
    trained = cli("train", samples.write_authors(tmp_path / "a", authors=15, words=600))
    assert "By length" in trained.out
    sizes, _, costs, decided, _ = zip(*trained.run["validation"][1]["rows"], strict=True)
    assert sizes[:2] == ("about 125", "about 250")
    assert costs[0] > costs[-1]
    assert decided[0] < decided[-1]


@pytest.fixture(scope="module")
def bloggers_model(corpora, tmp_path_factory):
    from benchmarks import kinds

    folder = tmp_path_factory.mktemp("bloggers")
    rows = samples.write_jsonl(folder / "rows.jsonl", kinds.background("blogs", "tune"))
    with pytest.raises(SystemExit, match="0"):
        main(["train", str(rows), "-o", str(folder / "model")])
    return lngspark.load_model(folder / "model")


@pytest.mark.parametrize("kind", ["blogs", "tweets", "news", "novels", "fan fiction", "machine"])
def test_strangers_of_any_kind_are_seldom_called_same(bloggers_model, kind):
    from benchmarks import kinds

    strangers = [sides for *sides, same in kinds.cases(kind, "tune", 200) if not same][:100]
    results = [lngspark.verify(*sides, model=bloggers_model) for sides in strangers]
    assert sum(result.decision == "same" for result in results) <= 5
    if kind == "machine":
        assert sum("unlike the background's writers" in result.reason for result in results) >= 95


def test_names_that_strangers_share_carry_no_claim(bloggers_model):
    from benchmarks import tasks

    texts, chance = (
        [late for _, late in tasks.early_and_late(500, 500, "tune").values()],
        random.Random(0),
    )

    def naming(text, names):
        words = text.split()
        for name in 2 * names:
            words.insert(chance.randrange(len(words)), name)
        return " ".join(words)

    results = []
    for first, second in zip(texts[700:760], texts[800:860], strict=True):
        names = ["".join(chance.choices("abdeiklmnorstu", k=7)).title() for _ in range(8)]
        results.append(
            lngspark.verify(naming(first, names), naming(second, names), model=bloggers_model)
        )
    assert sum(result.score > 0.9 for result in results) > 20
    assert sum(result.decision == "same" for result in results) <= 3
    assert any("such as names" in (result.reason or "") for result in results)


@pytest.mark.parametrize("typing", range(5))
def test_a_way_of_typing_that_strangers_share_carries_no_claim(bloggers_model, typing):
    from benchmarks import kinds

    typed = kinds.TYPINGS[typing]
    results = [
        lngspark.verify(list(map(typed, known)), typed(asked), model=bloggers_model)
        for known, asked, same in kinds.cases("blogs", "tune", 120)
        if not same
    ]
    # The typing would have misled. Far out of range, the misleading evidence is not even shown.
    set_aside = [Reason.SET_ASIDE.worded() in (result.reason or "") for result in results]
    assert sum(set_aside) + sum(result.explanation.evidence > 3 for result in results) > 20
    assert sum(result.decision == "same" for result in results) <= 3


def test_news_as_background_does_not_make_hamilton_madison(cli, corpora):
    model = lngspark.load_model(cli("train", corpora / "c50/C50train").folder)
    sides = (
        sorted((corpora / "federalist/known" / name).iterdir()) for name in ("hamilton", "madison")
    )
    pairs = list(zip(*sides, strict=False))
    results = [
        lngspark.verify(first.read_text(), second.read_text(), model=model)
        for first, second in pairs
    ]
    assert len(results) > 10
    assert all(result.decision != "same" for result in results)


def chinese(author, seed, lines):
    letters = "的一是不了人我在有他这中大来上国个到说们为子和你地出道也时年得就那要下以生"
    habits = random.Random(author)
    weights, chance = (
        [habits.lognormvariate(0, 1) for _ in letters],
        random.Random(f"{author}{seed}"),
    )
    return ["".join(chance.choices(letters, weights, k=20)) + "。" for _ in range(lines)]


def test_unspaced_text(routed, tmp_path):
    rows = [{"author": a, "text": line} for a in "甲乙" for line in chinese(a, 0, 200)]
    asked = [{"doc_id": a, "text": "".join(chinese(a, 1, 30))} for a in "甲乙"]
    paths = (samples.write_jsonl(tmp_path / f"{i}.jsonl", r) for i, r in enumerate((asked, rows)))
    run = routed("screen", next(paths), "--authors", next(paths))
    assert {doc_id: row["author"] for doc_id, row in run.firsts.items()} == {"甲": "甲", "乙": "乙"}
    same, other = (
        lngspark.verify(chinese("甲", 0, 50), row["text"], language="zh") for row in asked
    )
    assert same.score > 0.5 > other.score


def test_a_chunk_has_about_as_many_words_in_any_script(cli, tmp_path):
    """Two Chinese characters make a word."""
    texts = {"en": samples.prose("a", 0, 5000), "zh": "".join(chinese("甲", 0, 480))}
    rows = [{"author": author, "text": text} for author, text in texts.items()]
    index = cli("index", samples.write_jsonl(tmp_path / "a.jsonl", rows)).folder
    authors = pq.read_table(index / "passages", columns=["author"])["author"].to_pylist()
    assert 5000 / authors.count("en") == pytest.approx(500, rel=0.3)
    assert 4800 / authors.count("zh") == pytest.approx(500, rel=0.3)


@pytest.mark.parametrize(
    ("ratio", "words"), [(0.1, "no"), (-0.5, "weak"), (1, "moderate "), (2.5, "moderately")]
)
def test_the_verbal_scale(ratio, words):
    assert in_words(ratio).startswith(words)
