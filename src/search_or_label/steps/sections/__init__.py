"""One module a section of the report. Its `section` returns None if it has nothing to say."""
