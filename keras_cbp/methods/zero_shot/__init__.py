"""Classifiers that know some classes by their attributes alone."""
