"""From a user's training rows to a model with a threshold."""
