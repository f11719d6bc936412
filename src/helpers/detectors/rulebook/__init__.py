"""A short list of readable rules."""
