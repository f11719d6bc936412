"""Step 2: choose a method, fit it to the sample, and have it set its threshold."""
