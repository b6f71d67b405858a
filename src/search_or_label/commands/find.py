"""`find`: print the photos that a query selects, that match a text, or that look like another."""

import argparse
import sys

from search_or_label.errors import StudyError
from search_or_label.study.study import Study
from search_or_label.terminal import printing_warnings

_USUAL_LIMIT = 50


def execute(arguments: argparse.Namespace) -> None:
    text, like, where = " ".join(arguments.text) or None, arguments.like, arguments.where
    is_ranked, limit = text is not None or like is not None, arguments.limit
    if (text is not None and like is not None) or (where is None and not is_ranked):
        raise StudyError("Give either a text to search for, or --like PHOTO, or --where QUERY.")
    if limit is not None and limit < 1:
        raise StudyError("The limit must be at least 1.")
    study = Study(arguments.config)
    with printing_warnings():
        if is_ranked:
            found = study.search(text, like=like, where=where or "", limit=limit or _USUAL_LIMIT)
            images = found["image"].tolist()
        else:
            images = study.select(where)[:limit]
    if not images:
        print("No photo matches.", file=sys.stderr)
    for image in images:
        print(image)
