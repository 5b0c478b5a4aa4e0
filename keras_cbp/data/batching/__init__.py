"""Batches for training: pairs of domains, sampling and random views."""
