import json
import shutil

import pyarrow.parquet as pq
import pytest

from lngspark.methods import SCREENERS
from lngspark.storage.staging import staged
from tests import samples


@pytest.mark.parametrize("method", SCREENERS)
def test_an_index_that_grew_equals_its_authors(cli, routed, tmp_path, questioned, method):
    texts, index = samples.author_texts(8, 4), tmp_path / "index"
    first = samples.write_authors(
        tmp_path / "first", {a: t[:2] for a, t in list(texts.items())[:5]}
    )
    routed("index", first, "--method", method, "-o", index)
    shutil.rmtree(first)
    whole = samples.write_authors(tmp_path / "whole", texts)
    grown = routed("index", whole, "-o", index)
    assert (grown.run["counts"]["used"], len(grown.skipped), grown.run["counts"]["passages"]) == (
        22,
        10,
        32,
    )
    direct = cli("screen", questioned, "--authors", whole, "--method", method)
    assert direct.run["counts"]["calibrated"]
    assert routed("screen", questioned, "--authors", index).rows() == direct.rows()


def test_a_removed_author_leaves_no_trace(cli, routed, authors, questioned):
    index = routed("index", authors).folder
    assert routed("index", "--remove", "author01", "-o", index).run["counts"]["authors"] == 3
    assert "author01" not in pq.read_table(index / "passages")["author"].to_pylist()
    shutil.rmtree(authors / "author01")
    assert (
        cli("screen", questioned, "--authors", index).rows()
        == cli("screen", questioned, "--authors", authors).rows()
    )
    assert routed("index", "--remove", "nobody", "-o", index).refused("nobody")


def test_a_failed_or_concurrent_update_leaves_it_whole(cli, tmp_path, authors, questioned):
    index = cli("index", authors).folder
    before = cli("screen", questioned, "--authors", index).rows()
    assert cli("index", questioned, "-o", index).refused("sub-folder")
    assert cli("index", authors, "--method", "lng", "-o", index).refused("fusion")
    with pytest.raises(InterruptedError), staged(index, True, []):
        assert cli("index", authors, "-o", index).refused("Another lngspark run")
        raise InterruptedError
    assert cli("screen", questioned, "--authors", index).rows() == before


@pytest.mark.parametrize("command", ["index", "train"])
@pytest.mark.parametrize("harm", ["cut", "flipped", "lost", "newer", "no run.json"])
def test_damage_and_newer_formats_are_named(cli, authors, questioned, command, harm):
    folder = cli(command, authors, "--method", "lng").folder
    path = max((p for p in folder.rglob("*") if p.is_file()), key=lambda p: p.stat().st_size)
    data, run = path.read_bytes(), folder / "run.json"
    if harm == "newer":
        run.write_text(json.dumps(json.loads(run.read_text()) | {"format": 99}))
    elif harm in ("lost", "no run.json"):
        (path if harm == "lost" else run).unlink()
    else:
        middle = len(data) // 2
        path.write_bytes(
            data[:middle]
            + (b"" if harm == "cut" else bytes([data[middle] ^ 1]) + data[middle + 1 :])
        )
    options = (
        ("--authors", folder) if command == "index" else ("--authors", authors, "--model", folder)
    )
    assert cli("screen", questioned, *options).refused("newer" if harm == "newer" else "damaged")
