"""study.yaml: its model, loading and editing."""
