import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from jetloom.physics import hashing
from jetloom.ragged import Ragged

ROWS = st.lists(st.lists(st.floats(width=32, allow_nan=False), max_size=6), max_size=6)


def ragged(rows):
    return Ragged.from_counts(
        np.array([len(row) for row in rows], int), {"x": np.array([x for r in rows for x in r], "f4")}
    )


def lists(items):
    return [items["x"][a:b].tolist() for a, b in zip(items.offsets, items.offsets[1:], strict=False)]


@given(ROWS)
def test_operations_match_those_on_lists(rows):
    items = ragged(rows)
    assert lists(items.descending(items["x"])) == [sorted(row, reverse=True) for row in rows]
    assert lists(items.keep(items["x"] > 0)) == [[x for x in row if x > 0] for row in rows]
    assert lists(items.take_rows(np.arange(len(rows))[::-1])) == rows[::-1]
    assert lists(Ragged.merge([items, items])) == [row + row for row in rows]


@given(ROWS)
def test_row_hashes_ignore_order(rows):
    forward, backward = ragged(rows), ragged([row[::-1] for row in rows])
    assert (
        hashing.row_hashes(forward, hashing.mix(forward["x"]))
        == hashing.row_hashes(backward, hashing.mix(backward["x"]))
    ).all()


def test_keyed_draws_are_normal_and_independent():
    key = np.arange(20_000)
    first, second = hashing.normal(key, 0), hashing.normal(key, 1)
    assert stats.kstest(first, "norm").pvalue > 0.01
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.03


def test_descending_where_rows_and_places_do_not_fit_one_word():
    values = np.random.default_rng(0).integers(-50, 50, 70_000).astype("f4")
    items = Ragged.from_counts(np.append(np.zeros(40_000, int), [69_998, 2]), {"x": values})
    assert lists(items.descending(values))[-2:] == [sorted(part, reverse=True) for part in (values[:-2], values[-2:])]
