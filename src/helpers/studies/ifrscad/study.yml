title: IFRSCAD
subject: intuitionistic fuzzy-rough rules
tables: [1, 2, 3]
figures: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]

# The choices that the verdicts are about. null leaves one to the profile.
settings:
  alpha: 0.4
  reading: attribute
  hesitancy: 0.5
  levels: 33
  train_share: 0.7
  kitsune_split: random
  max_intervals: 32
  prototypes: 256
  rbf_steps: null
  plain_rows: null
