"""The ensemble of format version 1: the mean surprise of five scores."""

import numpy as np

from helpers.analysis.archive.version_1 import Retired
from helpers.arrays import FloatArray
from helpers.detectors.base import OutlierDetector
from helpers.detectors.classic.iforest import isolation_scores
from helpers.detectors.core.trees import Tree

_Arrays = dict[str, FloatArray]


class FirstEnsemble(Retired, OutlierDetector):
    """An isolation forest, the sum and the largest of the columns' tails, and two distances."""

    _saved = ("trees_", "tails_", "prototypes_", "calibrations_", "n_far_out_")
    trees_: tuple[Tree, ...]
    tails_: tuple[_Arrays, ...]
    prototypes_: tuple[_Arrays, ...]
    calibrations_: tuple[_Arrays, ...]

    def _score_points(self, points: FloatArray) -> FloatArray:
        ends = np.cumsum([column.size for column in self.encoding_.columns])
        columns = zip(self.tails_, np.hsplit(points, ends[:-1]), strict=True)
        tails = np.array([_tail_surprise(tail, column) for tail, column in columns])
        worst = tails.max(axis=0)
        members = [isolation_scores(self.trees_, points), tails.sum(axis=0), worst]
        members += [_distance(prototypes, points) for prototypes in self.prototypes_]
        surprise = np.mean([*map(_calibrated, self.calibrations_, members)], axis=0)
        return surprise + (worst - self.calibrations_[2]["levels"][-1]).clip(0)


def _tail_surprise(tail: _Arrays, coordinates: FloatArray) -> FloatArray:
    if "surprises" in tail:  # A category's indicators.
        return coordinates @ tail["surprises"]
    column, levels, below = coordinates[:, 0], tail["levels"], tail["share_below"]
    position = np.searchsorted(levels, column)
    slots = 2 * position + (levels[np.minimum(position, len(levels) - 1)] == column)
    shares = np.minimum(below[1:], 1 - below[:-1]) + tail["floor"]
    beyond = np.maximum(levels[0] - column, column - levels[-1]).clip(0)
    return -np.log(shares)[slots] + np.log1p(beyond / (np.ptp(levels) or tail["floor"]))


def _distance(prototypes: _Arrays, points: FloatArray) -> FloatArray:
    scaled = (points - prototypes["centre"]) / prototypes["scale"]
    nearest = np.full((len(points), prototypes["draws"].shape[1]), np.inf)
    for draw in prototypes["draws"]:
        np.minimum(nearest, scaled @ (-2 * draw.T) + (draw**2).sum(axis=1), out=nearest)
    nearest += np.einsum("ij,ij->i", scaled, scaled)[:, None]
    return np.sqrt(nearest.clip(0) + 1e-4).mean(axis=1)


def _calibrated(calibration: _Arrays, scores: FloatArray) -> FloatArray:
    levels = calibration["levels"]
    excess = (scores - levels[-1]).clip(0) / (np.ptp(levels) or 1.0)
    return np.interp(scores, levels, calibration["surprises"]) + np.log1p(excess)
