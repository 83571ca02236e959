import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jetloom.errors import JetloomError
from jetloom.ragged import Ragged
from jetloom.study.expressions import parse
from jetloom.table import Table

TRACKS = Ragged.from_counts(
    np.array([2, 0, 1]), {"pt": np.array([4.0, 6.0, 9.0]), "hits": np.array([100, 100, 3], np.int8)}
)
JETS = Table(3, {"pt": np.array([20.0, 30.0, 90.0]), "label": np.array([5, 0, 4])}, {"track": TRACKS})

# Each strategy gives the text of an expression, and its value for each jet from plain Python.
NUMBERS = st.recursive(
    st.sampled_from([(name, JETS[name].tolist()) for name in ("pt", "label")] + [("2.5", [2.5] * 3), ("4", [4] * 3)]),
    lambda inner: st.one_of(
        st.builds(lambda a: (f"abs(-{a[0]})", [abs(x) for x in a[1]]), inner),
        st.builds(
            lambda a, b: (f"({a[0]} - {b[0]} * 2)", [x - y * 2 for x, y in zip(a[1], b[1], strict=True)]), inner, inner
        ),
        st.builds(lambda a, b: (f"minimum({a[0]}, {b[0]})", list(map(min, a[1], b[1]))), inner, inner),
    ),
    max_leaves=5,
)


@given(NUMBERS, NUMBERS, NUMBERS)
def test_matches_python(a, b, c):
    expected = [x < y <= z or x not in (4, 5) and not z != y for x, y, z in zip(a[1], b[1], c[1], strict=True)]  # noqa: RUF021, SIM202
    text = f"{a[0]} < {b[0]} <= {c[0]} or {a[0]} not in (4, 5) and not {c[0]} != {b[0]}"
    assert parse(text).holds(JETS).tolist() == expected
    assert parse(a[0])(JETS).tolist() == a[1]


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("track_pt / pt", "track", [0.2, 0.3, 0.1]),
        ("track_hits + track_hits", "track", [200, 200, 6]),
        ("track_pt / sum(track_pt)", "track", [0.4, 0.6, 1]),
        ("count(track_pt > 5)", None, [1, 0, 1]),
        ("max(track_pt) - min(track_pt) + mean(track_pt)", None, [7, 0, 9]),
        ("(pt > 25) & ~(label == 4)", None, [0, 1, 0]),
        ("9 ** 9 ** 9 > pt", None, [1, 1, 1]),
    ],
)
def test_values(text, kind, expected):
    assert parse(text)(JETS, kind).astype(float) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("open('x')", "not allowed"),
        ("pt.real", "not allowed"),
        ("[x for x in pt]", "not allowed"),
        ("pt ^ 2", r"\*\*"),
        ("pt > 20 & eta < 2", "`and`"),
        ("pt > 20 && eta < 2", "join with and"),
        ("label = 5", "=="),
        ("sqr(pt)", "sqrt"),
        ("max(pt, 3)", "maximum"),
        ("track_pt * part_pt", "cannot be combined"),
        ("-" * 500 + "pt", "nests"),
        ("pt + " * 1000 + "1", "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(text, message):
    with pytest.raises(JetloomError, match=message):
        parse(text)
