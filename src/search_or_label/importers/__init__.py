"""Reading the labels that other tools export: one module a format."""
