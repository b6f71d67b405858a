"""How good the tags are: the chance of presence, thresholds, estimates and doubtful labels."""
