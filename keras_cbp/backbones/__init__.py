"""Feature extractors: loading them, and rewriting them for speed or for deployment."""
