import unicodedata

import numpy as np
import pyarrow as pa
import pytest

from helpers.data.tables.arrays import empty_or_among, first_bytes, holds_any, trimmed, with_nulls

PIECES = ["", "a", "-", "(empty)", "7", " ", "\t", "\0", "\xa0", "à", "e\u0301", "日"]


@pytest.mark.parametrize("seed", range(3))
def test_work_on_the_bytes_of_a_slice_agrees_with_python(seed):
    rng = np.random.default_rng(seed)
    for _ in range(300):
        pieces = [PIECES[n] for n in rng.choice(len(PIECES), 3)]
        texts = [pieces[a] + pieces[b] for a, b in rng.integers(3, size=(12, 2))]
        start, end = sorted(rng.integers(13, size=2))
        cells, texts = pa.array(texts, pa.string())[start:end], texts[start:end]
        assert trimmed(cells).to_pylist() == [
            unicodedata.normalize("NFC", text.strip(" \t\0\xa0")) for text in texts
        ]
        assert first_bytes(cells).tolist() == [(text.encode() or b"\0")[0] for text in texts]
        assert holds_any(cells, b"a7") == any("a" in text or "7" in text for text in texts)
        gaps = empty_or_among(cells, ["-", "(empty)"])
        assert with_nulls(cells, gaps).to_pylist() == [
            None if text in ("", "-", "(empty)") else text for text in texts
        ]
