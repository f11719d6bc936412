"""Step 3: score each batch of rows, into Parquet parts or a stream's alerts."""
