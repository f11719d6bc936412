import numpy as np
import pandas as pd

from helpers.detectors import make_detector
from helpers.detectors.core.folds import Folds


def test_copies_of_a_rare_row_are_held_out_together_and_a_common_row_never():
    values = np.r_[np.repeat(np.arange(50), 3), np.full(100, 50), np.arange(51, 56)]
    rows, labels = pd.DataFrame({"x": values.astype(float)}), (values > 50).astype(int)
    whole = make_detector("rulebook", alpha=0).fit(rows, labels)
    scored = {scorer: values[at] for scorer, at in Folds(whole, rows, labels).scorers(rows)}

    assert scored.pop(whole).tolist() == [50] * 100
    assert sorted(x for held in scored.values() for x in set(held)) == [*range(50), *range(51, 56)]
    assert [(held > 50).sum() for held in scored.values()] == [1] * 5
    # Each fold lacks its own rows, and a fifth of the common row's copies.
    for scorer, held in scored.items():
        assert scorer.counts_.sum() == len(rows) - len(held) - 20
