"""All detectors, and their peers, on the same data."""
