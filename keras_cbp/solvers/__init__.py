"""Adaptation on frozen features, in NumPy: all images at once, and no training steps."""
