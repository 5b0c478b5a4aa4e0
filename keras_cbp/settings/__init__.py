"""Every setting, with its default and its bounds. Nothing here imports Keras."""
