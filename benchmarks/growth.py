"""How IFRSCAD's fit grows with up to ten copies of KDD'99 10%, and what its cap costs."""

import numpy as np
from ifrscad import granules, grown
from measure import Result, isolated, main, median_of_runs

from helpers.data import load_kdd99
from helpers.detectors.ifrscad.classifier import IFRSCAD
from helpers.evaluation.metrics import flag_metrics
from helpers.evaluation.splits import distinct_holdout

COPIES = (1, 2, 5, 10)


def cost_of_the_cap() -> str:
    """Rate IFRSCAD on held-out rows with the default cap and with none, on ten times the rows."""
    split = distinct_holdout(load_kdd99())
    (features, labels), (test, truth) = split.training_rows(), split.test_rows()
    features, labels, notes = grown(features, 10), np.tile(labels, 10), []
    for model in IFRSCAD(guard=False), IFRSCAD(max_granules=None, guard=False):
        rates = flag_metrics(truth[::4], model.fit(features, labels).is_anomaly(test[::4]))
        notes.append(f"{rates['balanced_accuracy']:.4f} with {len(model.centres_):,} granules")
    return f"holdout balanced accuracy, training split × 10: {notes[0]}, {notes[1]} (no cap)"


def run() -> list[Result]:
    """Time each run in its own process. The peer is our own fit at × 1."""
    growth = {copies: median_of_runs(granules, copies) for copies in COPIES}
    (fit, _), _ = growth[1]
    cost = isolated(cost_of_the_cap)[0]
    return [
        Result(
            f"ifrscad_fit_x{copies}",
            seconds,
            fit,
            peak,
            f"{count:,} granules, {seconds / fit:.1f} times the fit at × 1"
            + (f"; {cost}" if copies == COPIES[-1] else ""),
        )
        for copies, ((seconds, count), peak) in growth.items()
    ]


if __name__ == "__main__":
    main(run)
