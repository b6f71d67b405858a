"""The error that users see."""


class StudyError(Exception):
    """A problem that the user can cure. It is shown as its message alone, with no traceback."""
