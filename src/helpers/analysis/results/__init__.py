"""Step 4: query the scored rows for alerts and incidents, and report them."""
