"""One study on disk: its paths, its plan, its results, and whether they are current."""
