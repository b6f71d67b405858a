"""`count`: print how many photos match a query, with an interval."""

import argparse

from search_or_label.formats.tables import write_table
from search_or_label.study.counting import USUAL_WIDTH, Counting
from search_or_label.study.exporting import protect_the_study
from search_or_label.study.folder import StudyFolder
from search_or_label.terminal import command_line, shown, text_table, warn


def execute(arguments: argparse.Namespace) -> None:
    folder = StudyFolder(arguments.config)
    snapshot, reading = folder.read()
    counting = Counting.of(snapshot, " ".join(arguments.query))
    table = counting.table(arguments.by)
    if arguments.out:
        protect_the_study(folder, arguments.out)
        write_table(arguments.out, table)
        print(f"Wrote the counts to {shown(arguments.out)}.")
    else:
        print(text_table(table.astype(object).fillna("not checked")), end="\n\n")
    print(f"In all: {counting.finding}" if arguments.by else counting.finding)
    if outlook := counting.outlook(USUAL_WIDTH):
        print(outlook)
        if counting.tally.is_open.any():
            label = command_line("label", arguments.config, options=counting.options)
            print(f"`{label}` asks for the answers.")
    warn(reading.pending)
