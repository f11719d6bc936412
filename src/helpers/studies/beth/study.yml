title: BETH
subject: seven unsupervised detectors
tables: [1, 2, 3, 4, s1, s2, s3, s4, s5]
figures: [1, 2, 3, 4, 5, 6]

account:
  The claim: >-
    Simple clustering, fitted without labels, finds suspicious and malicious system calls almost
    perfectly. It is said to beat the original benchmark's Isolation Forest and autoencoder.
  What we did: >-
    We fitted the seven detectors to the benchmark's training hosts, and scored its other two splits.
    We lack the paper's table of settings, so every model also ran under other likely ones. Then we
    tried other hosts for training, and left out the attack's busiest process.
  What would change our mind: >-
    The authors' settings would settle each verdict that depends on the reading. A second attacked
    host would show whether any result carries beyond this one attack.

# The choices that the verdicts are about. null leaves one to the data or to the detector.
settings:
  paper_seed: 42
  without: []
  n_clusters: 2
  sample_rows: 30000
  gamma: null
  eps: 0.5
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
