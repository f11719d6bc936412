import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from helpers.detectors.base import CHUNK_BYTES, in_chunks
from helpers.detectors.core import distinct
from helpers.detectors.core.distinct import distinct_rows
from helpers.detectors.core.encoding import MAX_CATEGORIES, Encoding
from helpers.detectors.core.schema import UNSEEN, Schema
from helpers.detectors.core.threshold import threshold_for_share
from helpers.detectors.core.trees import Tree, as_tree_input


@pytest.mark.parametrize(("columns", "levels"), [(3, 4), (70, 2), (12, 1000)])
def test_distinct_rows_agree_with_numpy(columns, levels):
    rng = np.random.default_rng(columns)
    values = rng.integers(levels, size=(200, columns))[rng.integers(200, size=900)].astype(float)
    rows, counts, inverse = distinct_rows(values)
    np.testing.assert_array_equal(rows[inverse], values)
    assert sorted(counts) == sorted(np.unique(values, axis=0, return_counts=True)[1])


def test_empty_cells_are_equal():
    assert distinct_rows(np.array([[np.nan, 1], [np.nan, 1], [0, 1]])).counts.tolist() == [2, 1]


@pytest.mark.parametrize(
    ("scaling", "scaler"), [("standard", StandardScaler), ("minmax", MinMaxScaler)]
)
def test_weighted_encoding_equals_scikit_learn_on_expanded_rows(scaling, scaler):
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.normal(size=(30, 2)), np.full(30, 7.0)])
    counts = rng.integers(1, 9, 30)
    encoding = Encoding.fit(Schema.of(pd.DataFrame(rows)), rows, scaling, counts)
    expected = scaler().fit(rows.repeat(counts, axis=0)).transform(rows + 1)
    np.testing.assert_allclose(encoding.transform(rows + 1), expected)


def test_empty_cells_take_the_median_and_infinite_ones_lie_outside():
    values = np.array([[0.0], [1.0], [10.0], [np.nan], [np.inf], [-np.inf]])
    encoding = Encoding.fit(Schema.of(pd.DataFrame(values)), values, "minmax")
    assert encoding.transform(values).ravel().tolist() == [0, 0.1, 1, 0.1, 2, -1]


def test_a_column_of_ids_has_a_bounded_encoding():
    frame = pd.DataFrame({"id": [f"user{n}" for n in range(1000)]})
    schema = Schema.of(frame)
    points = Encoding.fit(schema, schema.values(frame), "standard").transform(schema.values(frame))
    assert points.shape[1] == MAX_CATEGORIES + 1
    assert (points.sum(axis=1) == 1).all()


def test_categories_keep_their_code_however_they_are_typed():
    schema = Schema.of(pd.DataFrame({"port": pd.Categorical([80, 443])}))
    codes = schema.values(pd.DataFrame({"port": [80.0, np.nan, 22.0, 443.0]}))
    assert codes.ravel().tolist() == [1, UNSEEN, UNSEEN, 0]


def test_text_in_a_numeric_column_is_named():
    schema = Schema.of(pd.DataFrame({"bytes": [1, 2]}))
    with pytest.raises(ValueError, match=r"'bytes' held numbers.*oops"):
        schema.values(pd.DataFrame({"bytes": ["1", "oops"]}))


@pytest.mark.parametrize("seed", range(20))
def test_threshold_is_the_nearest_cut_between_distinct_scores(seed):
    rng = np.random.default_rng(seed)
    scores, share = np.r_[0, 5, rng.integers(6, size=40)].astype(float), rng.uniform(0.001, 0.5)
    threshold = threshold_for_share(scores, share)
    assert threshold not in scores
    best = min(abs((scores > level).mean() - share) for level in np.unique(scores)[:-1])
    assert abs((scores > threshold).mean() - share) == pytest.approx(best)


def test_equal_scores_flag_nothing():
    assert threshold_for_share(np.full(50, 3.0), 0.1) > 3


def test_copied_tree_predicts_as_scikit_learn():
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(300, 4)), rng.integers(3, size=300)
    fitted = DecisionTreeClassifier(min_samples_leaf=5).fit(points[:200], labels[:200])
    copied = Tree.of(fitted).predict(as_tree_input(points))
    np.testing.assert_allclose(copied, fitted.predict_proba(points))


def test_a_tree_with_a_loop_is_refused():
    with pytest.raises(ValueError, match="do not form a tree"):
        Tree(*(np.zeros(1, dtype=np.int64),) * 3, np.zeros(1), np.zeros(1))


def test_rows_whose_hashes_collide_are_still_told_apart(monkeypatch):
    hashes = distinct._hashes
    monkeypatch.setattr(
        distinct, "_hashes", lambda rows, seed: hashes(rows, seed) * np.uint64(seed)
    )
    assert distinct_rows(np.array([[0.0], [1.0], [-0.0]])).inverse.tolist() == [0, 1, 0]


def test_a_tree_answers_alike_for_few_rows_and_for_many():
    rng = np.random.default_rng(0)
    points = as_tree_input(rng.normal(size=(3000, 4)))
    tree = Tree.of(DecisionTreeClassifier().fit(points[:200], rng.integers(3, size=200)))
    np.testing.assert_array_equal(tree.predict(points)[:500], tree.predict(points[:500]))


def test_chunks_of_wide_rows_hold_fewer_of_them():
    sizes = in_chunks(lambda rows: np.array([rows.nbytes]), np.zeros((3000, 1000)))
    assert sizes.sum() == 3000 * 8000
    assert sizes.max() <= CHUNK_BYTES
