"""The main job: a labelled source and an unlabelled target, to a classifier and its evidence."""
