"""Saving, loading, predicting and exporting."""
