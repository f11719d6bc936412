"""The seven detectors of the BETH study."""
