"""Kennedy et al. 2006: whether labelling a concept by hand is worth it."""
