"""Tag a large photo collection for the fewest hours of human work."""
