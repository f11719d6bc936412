title: F-CBCT
subject: fuzzy cuckoo clustering
tables: [1, 2, 3, 4]
figures: [1, 2, 3, 4]

account:
  The claim: >-
    Fuzzy clusters from a cuckoo search, fed to a decision tree, are about 98% accurate on each of
    seven data sets. They are said to beat ten other methods on all of them.
  What we did: >-
    We built the method from the paper's equations and settings, and cross-validated it on the same
    seven sets, beside its rivals. The paper does not say which classes are anomalous, how wide a
    cluster is, or how its tree is grown. So we varied those choices, and others, one at a time.
  What would change our mind: >-
    The authors' code, or their lists of anomalous classes, would settle each verdict that depends on
    the reading. So would a protocol that reaches their figures on rows that the model never saw. Small
    gains from the method's parts could show on more data sets than these.

# The choices that the verdicts are about.
settings:
  n_clusters: 5
  n_nests: 25
  discovery_rate: 0.25
  step_size: 0.1
  max_iter: 100
  membership: psigmf
  fuzzifier: 2.0
  fitness: both
  silhouette_weight: 0.5
  min_samples_leaf: 5
  max_correlation: 0.98
  sample_size: 1000
  n_folds: 5
  anomalous_classes: []
  datasets: [Zoo, Diabetes, Iris, Vehicle, Wine, Glass]
  ranges:
    n_clusters: [2, 5, 10]
    n_nests: [10, 25, 50]
    discovery_rate: [0.1, 0.25, 0.5]
    step_size: [0.01, 0.1, 1.0]
    max_iter: [50, 100, 200]
    membership: [trimf, trapmf, gaussmf, gbellmf, psigmf]
    fuzzifier: [1.5, 2.0, 3.0]
    fitness: [mse, silhouette, both]
  thresholds: [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]
