"""What a run tells. A module with a `section` makes one part of the report, or None."""
