"""Start a study: write its settings, and say how long the first run should take."""

import argparse

from search_or_label.terminal import typed_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "photos", type=typed_path, metavar="PHOTOS", help="the folder of photos, which is only read"
    )
    parser.add_argument(
        "--concepts",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help='what to tag, such as: dog beach "stop sign"',
    )
    parser.add_argument(
        "--web",
        default="commons",
        metavar="SOURCE",
        help="where example images come from: commons (the default), openverse, flickr, "
        "a folder with a subfolder for each concept, or none",
    )
    parser.add_argument(
        "--contact", metavar="EMAIL", help="your address, which Wikimedia Commons asks of callers"
    )
    for table, columns in (("tags", "tag or image,caption"), ("labels", "concept,present")):
        parser.add_argument(
            f"--{table}", type=typed_path, metavar="FILE", help=f"a table of image,{columns}"
        )
    parser.add_argument(
        "--spaces",
        nargs="+",
        metavar="SPACE",
        help="default: siglip with the `deep` extra, else color texture edge",
    )


def run(arguments: argparse.Namespace) -> None:
    from search_or_label.commands import starting

    starting.start_study(arguments)
