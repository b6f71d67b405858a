"""How a job gets from its command line to its step."""
