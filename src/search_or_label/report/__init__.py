"""The report: its figures, its sections and its page."""
