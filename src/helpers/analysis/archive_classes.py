"""The only classes that a model file may name.

The names, and each class's fields, are part of the file format. A class may move, but a name
never changes, and a new field needs a default.
"""

CLASSES = {
    "model": "helpers.analysis.fitting.model:Model",
    "threshold": "helpers.analysis.fitting.model:Threshold",
    "column": "helpers.analysis.columns.roles:Column",
    "labelling": "helpers.analysis.columns.labels:Labelling",
    "usual numbers": "helpers.analysis.results.reasons:UsualNumbers",
    "usual categories": "helpers.analysis.results.reasons:UsualCategories",
    "kmeans": "helpers.detectors.classic.kmeans:KMeansDetector",
    "gmm": "helpers.detectors.classic.mixture:MixtureDetector",
    "spectral": "helpers.detectors.classic.spectral:SpectralDetector",
    "ward": "helpers.detectors.classic.ward:WardDetector",
    "dbscan": "helpers.detectors.classic.dbscan:DBSCANDetector",
    "iforest": "helpers.detectors.classic.iforest:IsolationForestDetector",
    "vae-dose": "helpers.detectors.classic.vae_dose:VAEDoSEDetector",
    "cuckoo": "helpers.detectors.fcbct.cuckoo:CuckooDetector",
    "fcbct": "helpers.detectors.fcbct.classifier:FCBCT",
    "ensemble": "helpers.detectors.ensemble.detector:EnsembleDetector",
    "fcbct-plus": "helpers.detectors.fcbct.plus:FCBCTPlus",
    "rule book": "helpers.detectors.rulebook.classifier:RuleBook",
    "schema": "helpers.detectors.core.schema:Schema",
    "encoding": "helpers.detectors.core.encoding:Encoding",
    "number encoding": "helpers.detectors.core.encoding:NumberEncoding",
    "category encoding": "helpers.detectors.core.encoding:CategoryEncoding",
    "tree": "helpers.detectors.core.trees:Tree",
    "autoencoder": "helpers.detectors.classic.vae:Autoencoder",
    "kernel density": "helpers.detectors.classic.kde:KernelDensity",
    "unit space": "helpers.detectors.fcbct.unit_space:UnitSpace",
    "fuzzy clusters": "helpers.fuzzy.clusters:FuzzyClusters",
    "ellipsoid": "helpers.detectors.fcbct.ellipsoids:Ellipsoid",
    "prototypes": "helpers.detectors.ensemble.prototypes:Prototypes",
    "number tail": "helpers.detectors.ensemble.tails:NumberTail",
    "category tail": "helpers.detectors.ensemble.tails:CategoryTail",
    "score tail": "helpers.detectors.ensemble.tails:ScoreTail",
    "number scale": "helpers.detectors.ifrscad.levels:NumberScale",
    "category scale": "helpers.detectors.ifrscad.levels:CategoryScale",
    "boxes": "helpers.detectors.rulebook.covering:Boxes",
    "alpha trial": "helpers.detectors.rulebook.alpha_search:Trial",
}
