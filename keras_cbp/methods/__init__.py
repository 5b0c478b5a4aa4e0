"""One file per method. Each declares its heads and its phases; the engine does the rest."""
