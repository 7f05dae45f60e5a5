"""Sharing in pieces and blocks."""

import weakref

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lngspark.execution.blocks import in_blocks, to_the_driver
from lngspark.execution.local import LocalEngine


@given(st.lists(st.integers(0, 12)), st.integers(1, 10), st.integers(1, 30))
def test_every_item_is_shared_once_within_the_limits(sizes, largest, budget):
    engine = LocalEngine()
    engine.largest_share = largest
    blocks = [[own.value for own in block] for block in in_blocks(sizes, int, list, engine, budget)]
    pieces = [piece for block in blocks for piece in block]
    assert [size for piece in pieces for size in piece] == sizes
    assert all(len(piece) == 1 or sum(piece) <= min(largest, budget) for piece in pieces)
    assert all(len(block) == 1 or sum(map(sum, block)) <= budget for block in blocks)


def test_the_driver_holds_a_piece_and_not_a_block(spark_session, monkeypatch):
    monkeypatch.setattr(spark_session.engine, "largest_share", 3000)
    made, alive = [], []

    def items():
        for number in range(20):
            alive.append(sum(own() is not None for own in made))
            made.append(weakref.ref(item := np.full(1000, number, np.uint8)))
            yield item

    (block,) = in_blocks(items(), len, list, spark_session.engine, 10**6)
    assert max(alive) <= 4
    tasks = spark_session.engine.spread([0])
    found = tasks.flat_map(lambda _: [int(own[0]) for piece in block for own in piece.value])
    assert found.collect("") == list(range(20))


def test_many_items_reach_the_driver_in_turns(spark_session):
    engine = spark_session.engine
    items = engine.spread([range(7), range(0), range(7, 9)]).flat_map(iter)
    assert sorted(to_the_driver(items, 150 * 2**20, engine, "")) == list(range(9))
