"""What the user brings: settings, concepts, photos, labels and tags."""
