"""One training loop for every game in which groups of variables take turns."""
