"""The labelling page: which image it asks for, where the answers go, and its server."""
