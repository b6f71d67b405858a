"""Write the final tags, or the human labels, in a form that other tools read."""

import argparse
from pathlib import Path

from search_or_label.terminal import typed_path

_DEFAULT_NAMES = {
    "csv": "tags.csv",
    "parquet": "tags.parquet",
    "xmp": "xmp",
    "xmp-lightroom": "xmp-lightroom",
    "imagefolder": "metadata.jsonl",
    "label-studio": "tasks.json",
    "labels": "labels.csv",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=_DEFAULT_NAMES,
        type=str.lower,
        help="default: by the extension of --out, else csv",
    )
    parser.add_argument(
        "--out",
        type=typed_path,
        metavar="PATH",
        help="a file, or a folder for XMP (default: in exports/)",
    )
    parser.add_argument(
        "--precision",
        type=float,
        metavar="P",
        help="the share of a model's tags that should be right, such as 0.9 (default: the best F1)",
    )
    parser.add_argument(
        "--threshold",
        type=_threshold,
        action="append",
        default=[],
        metavar="CONCEPT=SCORE",
        help="a threshold of your own; can be repeated",
    )


def run(arguments: argparse.Namespace) -> None:
    from search_or_label.commands import exporting

    by_extension = {Path(name).suffix: kind for kind, name in reversed(_DEFAULT_NAMES.items())}
    suffix = arguments.out.suffix.lower() if arguments.out else ""
    kind = arguments.format or (by_extension.get(suffix, "csv") if suffix else "csv")
    exporting.export(arguments, kind, _DEFAULT_NAMES[kind])


def _threshold(text: str) -> tuple[str, float]:
    concept, _, score = text.rpartition("=")
    try:
        if concept:
            return concept, float(score)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not like dog=0.5")
