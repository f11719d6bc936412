"""The estimators that users get. Each has `anomaly_score` and `is_anomaly`."""

from helpers.detectors.classic.dbscan import DBSCANDetector
from helpers.detectors.classic.iforest import IsolationForestDetector
from helpers.detectors.classic.kmeans import KMeansDetector
from helpers.detectors.classic.mixture import MixtureDetector
from helpers.detectors.classic.spectral import SpectralDetector
from helpers.detectors.classic.vae_dose import VAEDoSEDetector
from helpers.detectors.classic.ward import WardDetector
from helpers.detectors.ensemble.detector import EnsembleDetector
from helpers.detectors.fcbct.classifier import FCBCT
from helpers.detectors.fcbct.cuckoo import CuckooDetector
from helpers.detectors.fcbct.plus import FCBCTPlus
from helpers.detectors.ifrscad.classifier import IFRSCAD
from helpers.detectors.registry import DETECTORS, VARIANTS, make_detector
from helpers.detectors.rulebook.classifier import RuleBook

__all__ = [
    "DETECTORS",
    "FCBCT",
    "IFRSCAD",
    "VARIANTS",
    "CuckooDetector",
    "DBSCANDetector",
    "EnsembleDetector",
    "FCBCTPlus",
    "IsolationForestDetector",
    "KMeansDetector",
    "MixtureDetector",
    "RuleBook",
    "SpectralDetector",
    "VAEDoSEDetector",
    "WardDetector",
    "make_detector",
]
