"""The BETH paper: seven unsupervised detectors on kernel events."""
