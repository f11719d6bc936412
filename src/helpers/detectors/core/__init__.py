"""What the families share: schema, encoding, distinct rows, thresholds and trees."""
