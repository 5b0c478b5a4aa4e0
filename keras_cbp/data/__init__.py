"""Finding, labelling, decoding and pairing images. Knows nothing of models."""
