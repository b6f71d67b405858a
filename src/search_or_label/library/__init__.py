"""Finding the photos, and telling which is which."""
