import numpy as np
import pandas as pd
import pytest

from helpers.studies.ifrscad.rivals.rough_reduct import ANY, RoughReductClassifier


def table(seed, noise=0.0):
    rng = np.random.default_rng(seed)
    numbers = rng.integers(0, 3, (400, 6))
    labels = ((numbers[:, 1] == numbers[:, 4]) | (numbers[:, 2] == 0)) ^ (rng.random(400) < noise)
    frame = pd.DataFrame(numbers).astype(str)
    return frame.assign(copy=frame[2]).rename(columns=str), labels.astype(int)


def class_shares(frame, labels, positions):
    return pd.Series(labels).groupby([frame.iloc[:, at] for at in positions]).transform("mean")


def test_reduct_is_the_attributes_that_define_the_class():
    assert sorted(RoughReductClassifier().fit(*table(0)).reduct_) == [1, 2, 4]


@pytest.mark.parametrize("seed", range(3))
def test_reduct_of_an_inconsistent_table_loses_nothing_and_has_nothing_to_spare(seed):
    frame, labels = table(seed, noise=0.1)
    reduct = set(RoughReductClassifier().fit(frame, labels).reduct_)
    whole = class_shares(frame, labels, range(7))
    assert np.allclose(class_shares(frame, labels, reduct), whole)
    for attribute in reduct:
        assert not np.allclose(class_shares(frame, labels, reduct - {attribute}), whole)


def test_rules_are_certain_and_minimal_and_cover_every_training_row():
    frame, labels = table(1)
    model = RoughReductClassifier().fit(frame, labels)
    levels = frame.astype(int).to_numpy()[:, model.reduct_] + 1
    covered = np.zeros(len(frame), dtype=bool)
    for rule in model.rules_:
        met = (levels == rule) | (rule == ANY)
        covered |= met.all(axis=1)
        assert len(set(labels[met.all(axis=1)])) == 1
        for condition in np.flatnonzero(rule != ANY):
            assert len(set(labels[np.delete(met, condition, axis=1).all(axis=1)])) == 2
    assert covered.all()
    assert model.predict(frame).tolist() == labels.tolist()
