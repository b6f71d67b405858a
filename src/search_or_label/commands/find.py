"""`find`: print the photos that match a text, or look like another."""

import argparse

from search_or_label.errors import StudyError
from search_or_label.study.study import Study


def execute(arguments: argparse.Namespace) -> None:
    text = " ".join(arguments.text) or None
    if (text is None) == (arguments.like is None):
        raise StudyError("Give either a text to search for, or --like PHOTO.")
    found = Study(arguments.config).search(
        text, like=arguments.like, limit=50 if arguments.limit is None else arguments.limit
    )
    print(*found["image"], sep="\n")
