"""Add labels from Label Studio, CVAT, COCO, Pascal VOC or Open Images to the study."""

import argparse

from search_or_label.terminal import typed_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "export", type=typed_path, metavar="EXPORT", help="the tool's file, folder or ZIP archive"
    )
    parser.add_argument(
        "--unmarked",
        choices=["absent", "not-judged"],
        help="what it means that a listed photo lacks a concept (default: as the format has it)",
    )
    parser.add_argument(
        "--classes", type=typed_path, metavar="FILE", help="Open Images' class descriptions"
    )
    parser.add_argument(
        "--annotator",
        metavar="NAME",
        help="whose labels these are, in place of their earlier ones (default: the tool)",
    )
    parser.add_argument(
        "--out",
        type=typed_path,
        metavar="FILE",
        help="write a new CSV table of image,concept,present instead, which needs no study",
    )


def run(arguments: argparse.Namespace) -> None:
    from search_or_label.commands import importing

    (importing.to_table if arguments.out else importing.to_store)(arguments)
