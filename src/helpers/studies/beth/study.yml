title: BETH
subject: seven unsupervised detectors
tables: [1, 2, 3, 4, s1, s2, s3, s4, s5]
figures: [1, 2, 3, 4, 5, 6]

# The choices that the verdicts are about. null leaves one to the data or to the detector.
settings:
  paper_seed: 42
  without: []
  n_clusters: 2
  sample_rows: 30000
  gamma: null
  eps: null
  min_samples: 5
  hidden_size: 64
  latent_size: 2
  vae_steps: null
  bandwidth: null
  alert_share: null
  mcnemar_share: null
  percentile: 99.0
  max_clusters: 10
  identifiers: [threadId, eventId]
