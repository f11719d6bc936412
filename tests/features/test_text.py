import string
import uuid
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from helpers.features.text import TextFeatures, reads_as_text
from helpers.features.trigrams import Trigrams, trigram_costs

SYLLABLES = ["ka", "lo", "min", "ter", "son", "ra", "net", "shop", "news", "el", "city", "pro"]


def names(count, seed=0):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(SYLLABLES, rng.integers(2, 6))) + ".com" for _ in range(count)]


def tokens(count, length, alphabet=string.ascii_lowercase, seed=0):
    rng = np.random.default_rng(seed)
    return ["".join(rng.choice(list(alphabet), length)) for _ in range(count)]


def frame(texts):
    return pd.DataFrame({"q": texts})


def test_bits_equal_a_plain_count():
    training, text = ["abc", "abd", "xbc", ""], "abcd"
    seen = Counter(g for t in training for g in {f"^^{t}"[n : n + 3] for n in range(len(t))})
    expected = 0
    for n in range(len(text)):
        gram, chance = f"^^{text}"[n : n + 3], 1 / 64
        for start in (2, 1, 0):
            hits = sum(count for g, count in seen.items() if g[start:] == gram[start:])
            tries = sum(count for g, count in seen.items() if g[start:2] == gram[start:2])
            chance = (hits + 30 * chance) / (tries + 30)
        expected -= np.log2(chance)
    costs = trigram_costs(Trigrams(pa.array(training)).count(np.ones(4, dtype=bool)))
    bits = Trigrams(pa.array(["", text, ""])).bits(costs, np.zeros(3, dtype=bool))
    assert bits == pytest.approx([0, expected, 0])


def test_lengths_digits_and_punctuation_by_hand():
    texts = frame(["a1-b2.c", "", None, "größe 7", "x" * 1000])
    measured = TextFeatures(one_sided=False).fit_transform(texts)
    assert measured["q length"].tolist() == [7, 0, 0, 7, 1000]
    assert measured["q digits"].tolist() == [2, 0, 0, 1, 0]
    assert measured["q punctuation"].tolist() == [2, 0, 0, 1, 0]


def test_random_names_of_the_usual_length_are_surprising_among_the_training_rows():
    texts = names(1000) + [f"{token}.com" for token in tokens(50, 10)]
    surprise = TextFeatures().fit_transform(frame(texts))["q surprise"]
    assert roc_auc_score(np.arange(1050) >= 1000, surprise) > 0.99


def test_new_rows_are_no_more_surprising_than_training_rows():
    training, new = (frame([f"/item/{t}" for t in tokens(500, 12, seed=s)]) for s in (0, 1))
    text = TextFeatures().fit(training)
    surprise = [text.transform(rows)["q surprise"] for rows in (training, new)]
    assert roc_auc_score(np.arange(1000) >= 500, pd.concat(surprise)) < 0.6


def test_a_row_is_measured_alike_in_any_order_company_or_dtype():
    texts = frame(names(5000))
    text = TextFeatures().fit(texts)
    whole = text.transform(texts)
    shuffled = texts.sample(frac=1, random_state=0).astype("category")
    pd.testing.assert_frame_equal(clone(text).fit_transform(shuffled).sort_index(), whole)
    pd.testing.assert_frame_equal(text.transform(texts[4500:4501]), whole[4500:4501])
    assert text.transform(texts[:0]).shape == (0, whole.shape[1])


def test_a_column_of_empty_cells_can_be_learnt():
    measured = TextFeatures().fit(frame(["", ""])).transform(frame(["", "something"]))
    assert np.isfinite(measured).all(axis=None)


def test_an_unknown_measure_is_refused():
    with pytest.raises(ValueError, match="measures must be"):
        TextFeatures(["colour"]).fit(frame(["a"]))


@pytest.mark.parametrize(
    "values",
    [
        [str(uuid.UUID(token)) for token in tokens(200, 32, "0123456789abcdef")],
        tokens(100, 17, string.ascii_letters + string.digits) + tokens(100, 18),
        tokens(100, 16, "0123456789ABCDEF") + tokens(100, 64, "0123456789abcdef"),
        tokens(200, 12),
        [f"ORD-{n}" for n in range(900, 1100)],
        [f"10.0.{n}.1" for n in range(200)],
        [f"10.0.{n}.1" for n in range(50)] + [f"fe80::{n:x}:1" for n in range(200)],
        [f"[1401591{n}, 94656{n}]" for n in range(200)],
        ["", ""],
    ],
)
def test_identifiers_are_not_text(values):
    assert not reads_as_text(pd.Series(values))


@pytest.mark.parametrize(
    "values",
    [
        names(200),
        [f"/orders/{n}" for n in range(200)],
        [f"cat /etc/{name}" for name in names(200)],
        [name.removesuffix(".com") for name in names(200)],
        [f"文件 {n}" for n in range(200)],
    ],
)
def test_names_paths_and_commands_are_text(values):
    assert reads_as_text(pd.Series(values))
