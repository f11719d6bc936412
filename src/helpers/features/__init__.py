"""Transformers that stand in front of a detector: profiles of behaviour, and text as numbers."""
