"""Who or what behaves oddly in a log, from profiles of its actors and conversations."""
