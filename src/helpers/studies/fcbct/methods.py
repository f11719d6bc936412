"""The data sets and the methods of the F-CBCT study."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from helpers.data import UCI_SETS, load_nsl_kdd, load_uci
from helpers.data.dataset import Dataset
from helpers.detectors.fcbct.classifier import FCBCT
from helpers.detectors.registry import make_detector
from helpers.evaluation.entrants import named_extras
from helpers.search.cuckoo import cuckoo_evaluations
from helpers.studies.fcbct.rivals.centroids import CSO, FCOAC, PSO, SADA, TVCPSO, KMeansClassifier
from helpers.studies.fcbct.rivals.kmeans_tree import KMeansTree
from helpers.studies.fcbct.rivals.ssad import SSAD

STUDY_SETS = ("Zoo", "Diabetes", "Iris", "Vehicle", "Wine", "Glass", "NSL-KDD")

STANDARD_COMPARATORS = ("kmeans", "tree", "pso", "cso-mse", "cso-si", "cso-both")
RECONSTRUCTIONS = ("tvcpso", "fcoac", "sada", "ssad")

_FOREST_BOOTSTRAP = 20_000


class BoundedForest(RandomForestClassifier):
    """A random forest whose trees each draw at most 20,000 rows."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """Fit as scikit-learn does, with smaller bootstraps on a large table."""
        self.max_samples = min(len(X), _FOREST_BOOTSTRAP)
        return super().fit(X, y, sample_weight)


def load_study_sets(
    names: Iterable[str] = STUDY_SETS, nsl_kdd_rows: int = 0, anomalous_classes: Iterable[str] = ()
) -> dict[str, Dataset]:
    """Load data sets by their printed names.

    NSL-KDD is KDDTrain+, whole if `nsl_kdd_rows` is 0. Entries of `anomalous_classes`, such as
    ``"Vehicle:bus"``, replace the book's choice for the small sets that they name.
    """
    datasets = {}
    for name in names:
        if name.lower() in UCI_SETS:
            datasets[name.capitalize()] = load_uci(name.lower())
        elif name.upper() == "NSL-KDD":
            datasets["NSL-KDD"] = at_most(load_nsl_kdd("train"), nsl_kdd_rows)
        else:
            raise ValueError(f"Unknown data set {name!r}. Choose from {', '.join(STUDY_SETS)}.")
    chosen: dict[str, list[str]] = {}
    for entry in anomalous_classes:
        name, _, label = entry.capitalize().partition(":")
        if name not in datasets or label not in set(datasets[name].classes):
            raise ValueError(f"{entry!r} is not a class of a small set, such as 'Vehicle:bus'.")
        chosen.setdefault(name, []).append(label)
    for name, labels in chosen.items():
        data = datasets[name]
        if data.classes.isin(labels).all():
            raise ValueError(f"anomalous_classes leaves {name} without a normal class.")
        datasets[name] = replace(data, labels=data.classes.isin(labels).astype("int64"))
    return datasets


def at_most(data: Dataset, rows: int) -> Dataset:
    """Return an excerpt, on which no claim is tested, or the whole data set if `rows` is 0."""
    sample = data.sample(rows)
    if sample is data or data.status != "official":
        return sample
    # No command would help: the reader already has the file.
    return replace(sample, source=replace(sample.source, status="excerpt", command=""))


def plain_tree() -> Any:
    """Return scikit-learn's default decision tree, on every column."""
    return make_detector(DecisionTreeClassifier(random_state=0))


def random_forest(n_trees: int = 100) -> Any:
    """Return a random forest on every column, to show what the data allows."""
    return make_detector(BoundedForest(n_trees, random_state=0))


def extra_models(detectors: Iterable[Any]) -> dict[str, Any]:
    """Name and make a reader's own detectors."""
    return named_extras(detectors, ("fcbct", "forest", *STANDARD_COMPARATORS, *RECONSTRUCTIONS))


def comparison_models(fcbct: FCBCT) -> dict[str, Any]:
    """Return `fcbct`, and the paper's ten comparators with its K and its budget."""
    shell: dict[str, Any] = {
        "n_clusters": fcbct.n_clusters,
        "max_correlation": fcbct.max_correlation,
    }
    search: dict[str, Any] = shell | {
        "population": fcbct.n_nests,
        "evaluations": cuckoo_evaluations(fcbct.n_nests, fcbct.discovery_rate, fcbct.max_iter),
        "sample_size": fcbct.sample_size,
    }
    cuckoo: dict[str, Any] = search | {
        "discovery_rate": fcbct.discovery_rate,
        "step_size": fcbct.step_size,
        "silhouette_weight": fcbct.silhouette_weight,
    }
    return {
        "fcbct": fcbct,
        "kmeans": KMeansClassifier(**shell),
        "tree": plain_tree(),
        "pso": PSO(**search),
        "cso-mse": CSO(fitness="mse", **cuckoo),
        "cso-si": CSO(fitness="silhouette", **cuckoo),
        "cso-both": CSO(fitness="both", **cuckoo),
        "tvcpso": TVCPSO(**search),
        "fcoac": FCOAC(**search),
        "sada": SADA(**search),
        "ssad": SSAD(),
    }


def ablation_models(fcbct: FCBCT) -> dict[str, Any]:
    """Return the steps between k-means and `fcbct`, and the silhouette on its own."""
    settings = fcbct.get_params()
    shared = {name: settings[name] for name in KMeansTree().get_params()}
    return {
        "distances": KMeansTree(**shared).set_params(membership=None),
        "memberships": KMeansTree(**shared),
        "mse": FCBCT(**settings | {"fitness": "mse"}),
        "silhouette": FCBCT(**settings | {"fitness": "silhouette"}),
    }
