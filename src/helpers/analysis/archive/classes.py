"""The only classes that a model file may name, each with its import path.

A class may move freely. Its name in the file changes only with the format's version.
"""

CLASSES = {
    # The model, its threshold, and what reasons compare a row with.
    "model": "helpers.analysis.fitting.model:Model",
    "threshold": "helpers.detectors.core.threshold:Threshold",
    "usual numbers": "helpers.analysis.fitting.reasons:UsualNumbers",
    "usual categories": "helpers.analysis.fitting.reasons:UsualCategories",
    # The columns' roles and the label.
    "column": "helpers.analysis.columns.column:Column",
    "labelling": "helpers.analysis.columns.labels:Labelling",
    # The transformers in front of the detector, and what incidents are found by.
    "text features": "helpers.features.text:TextFeatures",
    "text model": "helpers.features.text:TextModel",
    "sum of surprises": "helpers.analysis.fitting.text:SumOfSurprises",
    "burst aware": "helpers.analysis.fitting.bursts:BurstAware",
    "past": "helpers.analysis.fitting.model:Past",
    "evidence": "helpers.analysis.columns.evidence:Evidence",
    "parties": "helpers.analysis.columns.parties:Parties",
    # What all detectors share, and the BETH study's seven.
    "schema": "helpers.detectors.core.schema:Schema",
    "encoding": "helpers.detectors.core.encoding:Encoding",
    "number encoding": "helpers.detectors.core.encoding:NumberEncoding",
    "category encoding": "helpers.detectors.core.codes:CommonCategories",
    "range check": "helpers.detectors.core.range_check:RangeCheck",
    "number range": "helpers.detectors.core.range_check:NumberRange",
    "known categories": "helpers.detectors.core.range_check:KnownCategories",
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
    # The ensemble.
    "ensemble": "helpers.detectors.ensemble.detector:EnsembleDetector",
    "grid": "helpers.detectors.ensemble.space:Grid",
    "reference rows": "helpers.detectors.ensemble.references:ReferenceRows",
    "neighbours": "helpers.detectors.ensemble.neighbours:Neighbours",
    "nearest": "helpers.detectors.ensemble.distances:Nearest",
    "local ratio": "helpers.detectors.ensemble.distances:LocalRatio",
    "plain": "helpers.detectors.ensemble.distances:Plain",
    "whitened": "helpers.detectors.ensemble.distances:Whitened",
    "extreme": "helpers.detectors.ensemble.columns:Extreme",
    "tails": "helpers.detectors.ensemble.columns:Tails",
    "rare value": "helpers.detectors.ensemble.columns:RareValue",
    "rare categories": "helpers.detectors.ensemble.columns:RareCategories",
    # F-CBCT, its variant, and its clustering alone.
    "cuckoo": "helpers.detectors.fcbct.cuckoo:CuckooDetector",
    "fcbct": "helpers.detectors.fcbct.classifier:FCBCT",
    "fcbct-plus": "helpers.detectors.fcbct.plus:FCBCTPlus",
    "unit space": "helpers.detectors.fcbct.unit_space:UnitSpace",
    "fuzzy clusters": "helpers.fuzzy.clusters:FuzzyClusters",
    "ellipsoid": "helpers.detectors.fcbct.ellipsoids:Ellipsoid",
    # IFRSCAD.
    "ifrscad": "helpers.detectors.ifrscad.classifier:IFRSCAD",
    "relation": "helpers.detectors.ifrscad.relation:Relation",
    "approximations": "helpers.fuzzy.rough:Approximations",
    "number scale": "helpers.detectors.ifrscad.levels:NumberScale",
    # The rule book.
    "rule book": "helpers.detectors.rulebook.classifier:RuleBook",
    "rule": "helpers.detectors.rulebook.export:Rule",
    "range": "helpers.detectors.rules.conditions:Range",
    "choice": "helpers.detectors.rules.conditions:Choice",
    "rule grades": "helpers.detectors.rulebook.grades:Grades",
    "rule grid": "helpers.detectors.rulebook.grid:Grid",
    "number grid": "helpers.detectors.core.codes:Intervals",
    # What only format version 2 holds.
    "second ensemble": "helpers.analysis.archive.version_2.ensemble:SecondEnsemble",
    # What only format version 1 holds.
    "first model": "helpers.analysis.archive.version_1.model:FirstModel",
    "first column": "helpers.analysis.archive.version_1.model:FirstColumn",
    "first ensemble": "helpers.analysis.archive.version_1.ensemble:FirstEnsemble",
    "first rule book": "helpers.analysis.archive.version_1.rule_book:FirstRuleBook",
}
