"""Compare methods on a reader's own tables, with the readers of `detect` and the book's trials."""
