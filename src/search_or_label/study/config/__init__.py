"""The typed model of a study's settings."""
