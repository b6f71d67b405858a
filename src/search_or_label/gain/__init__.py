"""Whether labelling a concept by hand is worth it."""
