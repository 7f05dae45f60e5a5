"""What every method must do. A new entry in the table of methods is tested here at once."""

import pytest

import lngspark
from lngspark.cli import main
from lngspark.methods import SCREENERS, VERIFIERS
from tests import samples
from tests.samples import prose, write


@pytest.fixture(scope="module", params=VERIFIERS)
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    training = samples.write_authors(folder / "authors", authors=12, texts=3, first=50)
    arguments = ["train", str(training), "--method", request.param, "--classifier", "svm"]
    with pytest.raises(SystemExit, match="0"):
        main([*arguments, "--words", "50", "-o", str(folder / "model")])
    return folder / "model"


class TestVerification:
    def test_same_author_problems_score_higher(self, cli, model, problems):
        out = cli("verify", problems, "--model", model)
        assert all(0 <= row["score"] <= 1 for row in out.rows())
        assert cli("evaluate", out.folder, "--truth", problems, "--json").json["score_auc"] >= 0.9

    @pytest.mark.parametrize("tiny", ["", " \n", "ok", "\0\udc80"])
    def test_empty_and_tiny_text(self, model, tiny):
        for known, questioned in (([prose("a")], tiny), ([tiny], prose("a"))):
            result = lngspark.verify(known, questioned, model=model)
            assert (result.score, result.decision, result.log10_lr) == (0.5, "undecided", None)
            assert "too little text" in result.reason

    @pytest.mark.parametrize(
        "odd", ["!" * 300, "a" * 3000, "1 2 3 " * 99, "the " * 300, "😀\udc80" * 99]
    )
    def test_odd_text_gets_a_finite_score(self, model, odd):
        for known, questioned in (([prose("a")], odd), ([odd, "x"], prose("a")), ([odd], odd)):
            assert 0 <= lngspark.verify(known, questioned, model=model).score <= 1

    def test_alone_equals_in_a_batch_on_every_route(self, routed, model, problems):
        row = routed("verify", problems, "--model", model, "--partitions", 3).rows()[1]
        known = [path.read_text() for path in sorted(problems.glob("p001/known*"))]
        alone = lngspark.verify(known, (problems / "p001/unknown.txt").read_text(), model=model)
        assert (alone.score, alone.decision, alone.log10_lr) == tuple(row.values())[1:4]

    @pytest.mark.parametrize("method", VERIFIERS)
    def test_training_gives_one_model_on_every_route(self, cli, method, problems):
        arguments = "train", problems, "--method", method, "--classifier", "knn", "--words", 50
        local, spark = cli(*arguments), cli(*arguments, "--master", "local[2]", "--partitions", 3)
        assert local.run["model"] == spark.run["model"]

    def test_a_saved_model_equals_the_one_that_was_saved(self, model, tmp_path):
        from lngspark.pipelines.run import Call
        from lngspark.pipelines.train import train
        from lngspark.settings import Settings

        settings = Settings(method=lngspark.load_model(model).method, classifier="svm", words=50)
        _, fresh = train([str(model.parent / "authors")], None, Call(settings, str(tmp_path / "m")))
        case = [prose("a"), prose("a", 1)], prose("b")
        assert lngspark.verify(*case, model=fresh) == lngspark.verify(*case, model=tmp_path / "m")


@pytest.mark.parametrize("method", SCREENERS)
class TestScreening:
    def test_every_route_partitioning_and_budget(self, cli, routed, method, tmp_path):
        authors = samples.write_authors(tmp_path / "a", authors=9)
        asked = samples.write_questioned(tmp_path / "q", authors=9)
        arguments = "screen", asked, "--authors", authors, "--method", method, "--top", 4
        plain = cli(*arguments)
        budget = {"delta": 0.003}.get(method, 0.1)
        blocks = routed(*arguments, "--partitions", 3, "--broadcast-mb", budget)
        assert all(doc_id == row["author"] + ".txt" for doc_id, row in plain.firsts.items())
        assert (plain.rows(), plain.rows("votes")) == (blocks.rows(), blocks.rows("votes"))
        assert plain.run["counts"]["blocks"] == 1 < blocks.run["counts"]["blocks"]

    def test_alone_equals_among_fifty_others(self, routed, method, authors, tmp_path):
        for number in range(51):
            write(tmp_path / f"q/{number}.txt", prose(number, words=60 + 7 * number))
        runs = [
            routed("screen", path, "--authors", authors, "--method", method).rows()
            for path in (tmp_path / "q/7.txt", tmp_path / "q")
        ]
        keys = "rank", "author", "score", "log10_lr"
        alone, among = (
            [[r[k] for k in keys] for r in rows if r["doc_id"] == "7.txt"] for rows in runs
        )
        assert len(alone) == 4
        assert alone == among

    def test_empty_tiny_and_odd_text(self, cli, method, authors, tmp_path):
        for name, text in {"nil": "", "ok": "ok", "marks": "!?" * 40, "long": "a" * 5000}.items():
            write(tmp_path / f"q/{name}.txt", text)
            write(authors / f"{name}/0.txt", text)
        run = cli("screen", tmp_path / "q", "--authors", authors, "--method", method)
        assert set(run.skipped) == {"nil.txt", "ok.txt", "nil/0.txt", "ok/0.txt"}
        assert len(run.rows()) == 2 * 5  # Each is its own author's only text.
        assert all(abs(row["score"]) < 1e6 and row["decision"] != "same" for row in run.rows())

    def test_two_authors_with_one_text_each(self, routed, method, tmp_path):
        authors = samples.write_authors(tmp_path / "a", authors=2, texts=1)
        asked = samples.write_questioned(tmp_path / "q", authors=2)
        run = routed("screen", asked, "--authors", authors, "--method", method)
        for doc_id, row in run.firsts.items():
            assert (row["author"] + ".txt", row["decision"]) == (doc_id, "undecided")
            assert (row["log10_lr"], row["q_value"]) == (None, None)
            assert "uncalibrated" in row["reason"]

    def test_a_prolific_author_is_pooled_early_with_the_same_result(
        self, cli, method, authors, questioned
    ):
        for number in range(5):
            write(
                authors / f"author00/long{number}.txt", prose("author00", f"long{number}", 45_000)
            )
        arguments = "screen", questioned, "--authors", authors, "--method", method, "--partitions"
        assert cli(*arguments, 1).rows() == cli(*arguments, 16).rows()
