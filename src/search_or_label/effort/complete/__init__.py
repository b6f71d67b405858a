"""The job of Yan et al.: having a person settle every label in the least time."""
