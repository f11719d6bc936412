"""Fuzzy cuckoo clustering: alone, as F-CBCT and as F-CBCT+."""
