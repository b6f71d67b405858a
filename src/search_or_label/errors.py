"""The error that users see."""

RUN_FIRST = "Do `search-or-label run` first, or let it finish."


class StudyError(Exception):
    """A problem that the user can cure. It is shown as its message alone, with no traceback."""


class BadRequestError(StudyError):
    """What was asked for makes no sense as it stands."""


class UnknownError(StudyError):
    """No task, photo or concept goes by that name."""


class ConflictError(StudyError):
    """Something has changed since, or is not ready yet."""
