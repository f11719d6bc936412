import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers.detectors.core.schema import Schema
from helpers.detectors.ifrscad.classifier import IFRSCAD
from helpers.detectors.ifrscad.levels import encode, encode_distinct, fit_scales
from helpers.detectors.ifrscad.plain import plain_fit, plain_relation
from helpers.fuzzy.intuitionistic import correlation, term_degrees


def traffic(size=300, seed=0):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "bytes": np.rint(generator.lognormal(5, 2, size)),
            "rate": generator.random(size).round(2),
            "load": generator.normal(0, 1, size),
            "service": generator.choice(["web", "mail", "dns"], size),
            "constant": 7,
        }
    )
    scan = (frame["service"] == "dns") & (frame["load"] > 0)
    return frame, np.where(frame["rate"] > 0.8, "flood", np.where(scan, "scan", "fine"))


def covers(model, rows):
    """Return whether each row (down) lies in each granule (across)."""
    codes = encode(model.scales_, model.schema_.values(pd.DataFrame(rows)))
    covered = np.empty((len(codes), len(model.centres_)), dtype=bool)
    for chosen, bits in model.relation_.granules(codes, model.centres_):
        members = np.unpackbits(bits.view(np.uint8), axis=1, bitorder="little")
        covered[chosen] = members[:, : len(model.centres_)]
    return covered


@parametrize_with_checks([IFRSCAD(), IFRSCAD(0.95, reading="row")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("reading", ["attribute", "row"])
@pytest.mark.parametrize("alpha", [0.3, 0.34, 0.4, 0.8, 0.95, 1])
def test_without_rounding_the_granules_are_the_plain_algorithms(alpha, reading):
    frame, labels = traffic()
    frame.loc[::17, "load"] = np.nan
    repeats = np.random.default_rng(1).integers(len(frame), size=500)
    frame, labels = frame.iloc[repeats], labels[repeats]
    model = IFRSCAD(alpha, reading=reading, levels=None).fit(frame, labels)
    cells = zip(model.scales_, model.schema_.values(frame).T, strict=True)
    codes = np.column_stack([scale.codes(column) for scale, column in cells])
    own = (codes[:, None] == model.centres_).all(axis=2).argmax(axis=1)
    assert (covers(model, frame)[:, own] == plain_relation(frame, alpha, reading=reading)).all()
    plain = plain_fit(frame, labels, alpha, reading=reading)
    for name in ("counts", "least", "greatest"):
        np.testing.assert_allclose(getattr(model.approximations_, name)[own], getattr(plain, name))


@pytest.mark.parametrize("together", [200, 5])  # Many rows are weighed side by side.
def test_the_vote_is_the_plain_weighted_vote(together):
    generator = np.random.default_rng(0)
    rows, new = generator.integers(33, size=(150, 3)), generator.integers(33, size=(200, 3))
    model = IFRSCAD(0.6).fit(rows, rows[:, 0] + generator.normal(0, 3, 150) > 16)
    degrees = [term_degrees(part.T / 32, 0.5) for part in (new, model.centres_ - 1)]
    match = np.min([correlation(*pair) for pair in zip(*degrees, strict=True)], axis=0)
    certain = (match >= 0.6) & model.approximations_.lower.any(axis=1)
    voters = np.where(certain.any(axis=1, keepdims=True), certain, match >= 0.6)
    votes = (voters * (match - 0.6)) @ model.approximations_.membership
    assert 0 < certain.any(axis=1).mean() < 1
    shares = np.vstack([model.predict_proba(part) for part in np.split(new, len(new) // together)])
    np.testing.assert_allclose(shares, votes / votes.sum(axis=1, keepdims=True))


def test_an_uncovered_row_scores_by_its_gap_to_the_nearest_normal_rule():
    generator = np.random.default_rng(0)
    rows, new = generator.integers(33, size=(200, 4)), generator.integers(33, size=(100, 4))
    model = IFRSCAD(0.99).fit(rows, np.zeros(200))
    degrees = term_degrees(np.arange(33) / 32, 0.5)
    related = correlation(degrees, degrees) >= 0.99
    gap = np.array([[abs(np.flatnonzero(r) - level).min() for r in related] for level in range(33)])
    least = gap[new[:, None], rows].sum(axis=2).min(axis=1) / 32
    np.testing.assert_allclose(model.anomaly_score(new), np.where(least > 0, 0.5 + least, 0))


def test_rules_have_valid_varying_degrees_and_count_their_rows():
    frame, labels = traffic()
    model = IFRSCAD(0.7, normal_label="fine").fit(frame, labels)
    rules, covered = model.rules(), covers(model, frame)
    assert set(rules["kind"]) == {"certain", "possible", "boundary"}
    assert (rules["membership"] + rules["non_membership"]).between(0, 1 + 1e-12).all()
    assert rules.groupby("kind")["membership"].nunique().min() > 5
    counted = [(labels[covered[:, g]] == c).sum() for g, c in rules[["granule", "class"]].values]
    assert rules["support"].tolist() == counted
    best = model.rules("certain", "fine", top=3)
    assert best["share"].tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="kind must be"):
        model.rules("sure")


def test_printed_intervals_are_the_ones_that_decide():
    frame, labels = traffic()
    model = IFRSCAD(0.6, normal_label="fine").fit(frame, labels)
    new = traffic(seed=1)[0]
    covered = covers(model, new)
    for granule in range(0, len(model.centres_), 40):
        *numbers, service, constant = model.conditions(granule)["condition"]
        query = " and ".join(numbers).replace("≤", "<=")
        holds = new.eval(query) & (new["service"] == service.removeprefix("service = "))
        assert constant == "constant = 7"
        assert holds.tolist() == covered[:, granule].tolist()


def test_explanations_name_the_predicted_class_or_the_failed_condition():
    frame, labels = traffic()
    model = IFRSCAD(0.7, normal_label="fine").fit(frame, labels)
    for text, label in zip(model.explain(frame), model.predict(frame), strict=True):
        assert f"for class {label} " in text
    odd = frame[labels == "fine"].head(1).assign(service="telnet")
    assert "service is telnet, which no training row had" in model.explain(odd)[0]
    assert model.predict(odd)[0] != "fine"


@pytest.mark.parametrize("reading", ["attribute", "row"])
@pytest.mark.parametrize("column", ["bytes", "load", "constant"])
def test_far_values_are_anomalies_in_order_of_distance(column, reading):
    frame, _ = traffic()
    model = IFRSCAD(reading=reading).fit(frame, np.zeros(len(frame)))
    far = frame.iloc[[frame[column].argmax()] * 4].assign(**{column: [1e7, 1e9, 1e200, np.inf]})
    assert not model.is_anomaly(frame).any()
    assert model.is_anomaly(far).all()
    assert model.predict(far).tolist() == [0] * 4
    scores = model.anomaly_score(far)
    assert np.isfinite(scores).all()
    assert (np.diff(scores) > 0).all()


def test_a_column_of_text_ids_leaves_new_rows_covered():
    frame, labels = traffic(900)
    frame["id"] = [f"id-{n}" for n in range(900)]
    model = IFRSCAD(normal_label="fine").fit(frame[:600], labels[:600])
    assert covers(model, frame[600:]).any(axis=1).mean() > 0.95


def test_a_far_value_is_far_whatever_the_order_of_the_training_rows():
    rows = pd.DataFrame({"bytes": np.arange(1000, 1500), "service": "web"})
    far = pd.DataFrame({"bytes": [9000], "service": "web"})
    assert not covers(IFRSCAD().fit(rows, np.zeros(500)), far).any()


def test_a_row_that_only_the_guard_flags_says_which_cell_is_glaring():
    frame, labels = traffic()
    model = IFRSCAD(normal_label="fine").fit(frame, labels)
    row = frame[(labels == "fine") & (frame["service"] == "web") & (frame["rate"] < 0.2)].head(1)
    assert model.is_anomaly(row.assign(load=np.nan)).all()
    assert model.explain(row.assign(load=np.nan))[0].startswith("Unlike the training rows in load.")


@pytest.mark.parametrize("alpha", [0.35, 0.4, 0.7])
def test_the_winner_without_weighing_is_the_winner_with_it(alpha):
    frame, labels = traffic(600)
    labels = np.where(np.random.default_rng(0).random(600) < 0.1, "scan", labels)
    model = IFRSCAD(alpha, normal_label="fine", guard=False).fit(frame, labels)
    new = traffic(600, seed=1)[0]
    winners = model.classes_[model.predict_proba(new).argmax(axis=1)]
    assert model.predict(new).tolist() == winners.tolist()
    assert model.is_anomaly(new).tolist() == (winners != "fine").tolist()


@pytest.mark.parametrize("scaling", ["auto", "linear", "quantile"])
def test_codes_are_those_of_a_sorted_search_and_merge_exactly(scaling):
    values = np.random.default_rng(0).lognormal(0, 2, (400, 30)).round(1)
    scales = fit_scales(Schema.of(pd.DataFrame(values)), values.T, 33, scaling=scaling)
    values[:4, 0] = np.nan, np.inf, -np.inf, scales[0].edges[5]
    values = np.repeat(values, 2, axis=0)
    expected = np.column_stack(
        [np.searchsorted(s.edges, v, side="right") for s, v in zip(scales, values.T, strict=True)]
    )
    expected[:2, 0] = scales[0].size - 1
    rows, inverse = encode_distinct(scales, values.T)
    assert len(rows) == 400
    assert (rows[inverse] == expected).all()


def test_quantile_scaling_spreads_a_skewed_column_evenly():
    column = np.random.default_rng(0).exponential(100, (2000, 1))
    scale = IFRSCAD(scaling="quantile").fit(column, np.zeros(2000)).scales_[0]
    ranks = column[:, 0].argsort().argsort() / 2000
    np.testing.assert_allclose(scale.positions[scale.codes(column[:, 0])], ranks, atol=0.03)


def test_more_terms_make_smaller_granules_and_print_their_own_words():
    rows, words = np.arange(33)[:, None], ("none", "few", "some", "many", "all")
    three, five = (IFRSCAD(0.8, terms=t).fit(rows, np.zeros(33)) for t in (words[::2], words))
    assert covers(five, rows).sum() < covers(three, rows).sum()
    assert [five.conditions(granule)["term"][0] for granule in range(0, 33, 8)] == list(words)
    with pytest.raises(ValueError, match="at least two"):
        IFRSCAD(terms=["any"]).fit(rows, np.zeros(33))


def test_past_the_cap_a_sample_stands_for_all_rows():
    frame, labels = traffic(4000)
    frame = pd.concat([frame, frame.iloc[[0] * 1000]])
    labels = np.concatenate([labels[:-3], ["rare"] * 3, [labels[0]] * 1000])
    model = IFRSCAD(0.01, max_granules=900).fit(frame[["bytes", "rate", "load"]], labels)
    assert 850 <= len(model.centres_) <= 900  # A row kept in two classes is one centre.
    counted = model.approximations_.counts[0]  # At this α every granule holds every row.
    np.testing.assert_allclose(counted, np.unique(labels, return_counts=True)[1], rtol=0.2)


@pytest.mark.parametrize("alpha", [0.3, 0.4, 0.8])
def test_a_row_scores_the_same_alone(alpha):
    frame, labels = traffic()
    model = IFRSCAD(alpha, normal_label="fine").fit(frame, labels)
    new = traffic(900, seed=2)[0]
    alone = [model.anomaly_score(new.iloc[[row]])[0] for row in range(0, len(new), 45)]
    assert alone == model.anomaly_score(new)[::45].tolist()


def test_threads_change_nothing():
    frame, labels = traffic()
    one, three = (IFRSCAD(normal_label="fine", n_jobs=n).fit(frame, labels) for n in (None, 3))
    new = traffic(seed=1)[0]
    assert three.rules().equals(one.rules())
    assert three.anomaly_score(new).tolist() == one.anomaly_score(new).tolist()
    assert three.explain(new.head(2)) == one.explain(new.head(2))


def test_identical_rows_and_empty_columns():
    frame = pd.DataFrame({"a": [1.0] * 50, "b": np.nan, "c": "x", "d": np.inf})
    model = IFRSCAD().fit(frame, np.zeros(50))
    assert not model.is_anomaly(frame).any()
    assert model.is_anomaly(frame.assign(a=2)).all()
