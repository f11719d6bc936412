"""One folder for each study: all that serves it alone."""
