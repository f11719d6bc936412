"""Step 1: decide, once, how each column is written, its role, and its part in incidents."""
