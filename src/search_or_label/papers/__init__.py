"""The two papers' methods and experiments."""
