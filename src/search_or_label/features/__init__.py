"""From a picture file to feature vectors."""
