"""What the Snakefile and its jobs do."""
