"""Real logs: rows against profiles, in the analyst's unit."""
