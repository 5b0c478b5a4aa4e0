"""From a recipe to a run folder, and everything that is done with one."""
