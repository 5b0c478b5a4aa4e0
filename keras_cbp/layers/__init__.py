"""Layers and pieces of networks that several methods share."""
