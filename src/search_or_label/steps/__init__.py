"""One thin entry point a rule: read files, call the science, write files."""
