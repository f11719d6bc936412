title: F-CBCT
subject: fuzzy cuckoo clustering
tables: [1, 2, 3, 4]
figures: [1, 2, 3, 4]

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
