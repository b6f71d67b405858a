"""`suggest`: print what the photos hold."""

import argparse
import sys

from search_or_label.commands import run
from search_or_label.errors import StudyError
from search_or_label.layout import Layout
from search_or_label.settings.loading import read_config
from search_or_label.study.study import Study
from search_or_label.study.suggestions import NEEDS_TEXT
from search_or_label.terminal import command_line, printing_warnings, shown, text_table


def execute(arguments: argparse.Namespace) -> None:
    if not any(space.embeds_text for space in read_config(arguments.config).spaces):
        raise StudyError(NEEDS_TEXT)
    if not Layout(arguments.config.parent).finished.exists():
        run.execute(argparse.Namespace(config=arguments.config, further=["features"]))
    print("Looking through the photos. The first time can take minutes.", file=sys.stderr)
    with printing_warnings():
        subjects = Study(arguments.config).suggest()[: arguments.limit]
    if subjects.empty:
        print("No further everyday subject was found.", file=sys.stderr)
        return
    print(text_table(subjects[["name", "count"]].assign(example=subjects["images"].str[0])))
    print(
        "\nThe counts are estimates, and nothing is checked yet. Keep the subjects that you want "
        f"tagged under Suggestions, in `{command_line('open', arguments.config)}`. Or set "
        f"`vocabulary: general` in {shown(arguments.config)}, to look for every everyday subject.",
        file=sys.stderr,
    )
