title: IFRSCAD
subject: intuitionistic fuzzy-rough rules
tables: [1, 2, 3]
figures: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]

account:
  The claim: >-
    Rules from intuitionistic fuzzy-rough sets are right for about 97% of KDD'99's connections, and
    about 92% of Kitsune's packets. They are said to beat five other classifiers, a decision tree most
    of all.
  What we did: >-
    We built the method in two ways: on whole rows, as its definitions are written, and attribute by
    attribute, which is our repair. The paper gives no way to make numbers fuzzy, no rule for a new row
    and no split, so those are ours. We varied them one at a time on KDD'99, beside scikit-learn's
    decision tree.
  What would change our mind: >-
    The authors' code would show which relation they used, and how they made numbers fuzzy. Their
    tree's settings might explain its reported rate. All of Kitsune would test the other half of the
    abstract.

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
