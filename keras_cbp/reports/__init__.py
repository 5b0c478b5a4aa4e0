"""Scores, figures, the report and a sweep's tables."""
