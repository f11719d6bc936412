import numpy as np
import pyarrow as pa
import pytest

from helpers.data.tables.numbers import PLAIN, Notation, parse_number, parse_numbers

NOTATIONS = {".": PLAIN, ",": Notation("thousands", "decimal"), "unknown": Notation()}


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1'234.5", ".", 1234.5),
        ("0.5", ",", 0.5),
        ("0,125", "unknown", 0.125),
        ("1,5E-3", ",", 0.0015),
        ("(3)", ".", -3),
        ("3-", ".", -3),
        ("１２", ".", 12),
        ("-$4.50", ".", -4.5),
        ("45 %", ".", 45),
        ("-Infinity", ".", -np.inf),
        ("192.168.100.200", ",", None),
        ("10.0.0.1", ".", None),
        ("2024-01-02", ".", None),
        ("1_000", ".", None),
        ("e5", ".", None),
        (".", ".", None),
    ],
)
def test_one_cell(text, mark, number):
    assert parse_number(text, NOTATIONS[mark]) == number


@pytest.mark.parametrize("mark", [".", ","])
def test_a_column_parses_as_its_cells_do_alone(mark):
    rng = np.random.default_rng(0)
    pieces = ["1", "23", "456", "0", ".", ",", "-", "e", " ", "nan", "inf", "+"]
    texts = ["".join(rng.choice(pieces, rng.integers(0, 5))) for _ in range(1500)]
    together = parse_numbers(pa.array(texts), NOTATIONS[mark])
    expected = [parse_number(text, NOTATIONS[mark]) for text in texts]
    np.testing.assert_array_equal(together.values, np.array(expected, dtype=float))
    assert together.stray.tolist() == [number is None for number in expected]
    alone = [parse_numbers(pa.array([text]), NOTATIONS[mark]).values[0] for text in texts]
    np.testing.assert_array_equal(alone, together.values)
