"""What all detectors share, and the BETH study's seven."""

CLASSES = {
    "schema": "helpers.detectors.core.schema:Schema",
    "encoding": "helpers.detectors.core.encoding:Encoding",
    "number encoding": "helpers.detectors.core.encoding:NumberEncoding",
    "category encoding": "helpers.detectors.core.encoding:CategoryEncoding",
    "guard": "helpers.detectors.core.guard:Guard",
    "fence": "helpers.detectors.core.guard:Fence",
    "roster": "helpers.detectors.core.guard:Roster",
    "tree": "helpers.detectors.core.trees:Tree",
    "kmeans": "helpers.detectors.classic.kmeans:KMeansDetector",
    "gmm": "helpers.detectors.classic.mixture:MixtureDetector",
    "spectral": "helpers.detectors.classic.spectral:SpectralDetector",
    "ward": "helpers.detectors.classic.ward:WardDetector",
    "dbscan": "helpers.detectors.classic.dbscan:DBSCANDetector",
    "iforest": "helpers.detectors.classic.iforest:IsolationForestDetector",
    "vae-dose": "helpers.detectors.classic.vae_dose:VAEDoSEDetector",
    "autoencoder": "helpers.detectors.classic.vae:Autoencoder",
    "kernel density": "helpers.detectors.classic.kde:KernelDensity",
}

MIGRATIONS = {1: {"autoencoder": lambda record: record.fields.update(log_variance_limit=20.0)}}
