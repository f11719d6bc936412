"""The F-CBCT paper: fuzzy cuckoo clustering in front of a decision tree."""
