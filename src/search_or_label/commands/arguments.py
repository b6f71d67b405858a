"""The subcommands and their arguments. This is all that `--help` imports, so it stays light."""

import argparse
import re
from contextlib import suppress
from pathlib import Path

from search_or_label.formats import EXPORT_NAMES
from search_or_label.terminal import typed_path

RUN_ARGUMENTS = "[-h] [--config FILE] [SNAKEMAKE ARGUMENT ...]"

_LAST_PORT = 65535


def build_parser() -> argparse.ArgumentParser:
    """The `module` of what it parses names the subcommand's module in this package."""
    parser = argparse.ArgumentParser(
        prog="search-or-label",
        description="Tag a large photo collection for the fewest hours of human work.",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for define in (_open, _init, _suggest, _run, _label, _find, _count, _import_, _export, _tag):
        module, about = define.__name__[1:], define.__doc__
        # An abbreviation would stop working once a later release adds a similar flag.
        command = commands.add_parser(
            module.rstrip("_"), help=about, description=about, allow_abbrev=False
        )
        define(command)
        command.set_defaults(module=module)
        if define is not _tag:
            command.add_argument(
                "--config",
                type=Path,
                default="study.yaml",
                metavar="FILE",
                help="the study's settings, in the study's folder (default: %(default)s)",
            )
    return parser


def _open(parser: argparse.ArgumentParser) -> None:
    """Open the workbench, to see, search, label and export. Without a study it starts one."""
    parser.add_argument(
        "photos",
        nargs="?",
        type=typed_path,
        metavar="PHOTOS",
        help="for a new study: the folder of photos, which is only read",
    )
    _spaces(parser)
    _label(parser)


def _init(parser: argparse.ArgumentParser) -> None:
    """Start a study: write its settings, and say how long the first run should take."""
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
        "--vocabulary",
        metavar="FILE",
        help="a Lightroom keyword list, a plain list or a table; or general, which is built in",
    )
    parser.add_argument(
        "--web",
        metavar="SOURCE",
        help="where example images come from: commons, openverse, flickr, a folder with a "
        "subfolder for each concept, or none (default: commons, but none with --vocabulary)",
    )
    parser.add_argument(
        "--contact", metavar="EMAIL", help="your address, which Wikimedia Commons asks of callers"
    )
    for table, columns in (("tags", "tag or image,caption"), ("labels", "concept,present")):
        parser.add_argument(
            f"--{table}", type=typed_path, metavar="FILE", help=f"a table of image,{columns}"
        )
    _spaces(parser)


def _spaces(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--spaces",
        nargs="+",
        metavar="SPACE",
        help="default: siglip (dinov2 for a huge library); without `deep`, color texture edge",
    )


def _suggest(parser: argparse.ArgumentParser) -> None:
    """Print the subjects that the photos show, the commonest first. It needs no concept."""
    parser.add_argument("--limit", type=_positive, metavar="N", help="default: all")


def _run(parser: argparse.ArgumentParser) -> None:
    """Bring the results up to date. Further arguments, such as -n, go to Snakemake."""
    parser.usage = f"%(prog)s {RUN_ARGUMENTS}"


def _label(parser: argparse.ArgumentParser) -> None:
    """Open the labelling page."""
    parser.add_argument(
        "--goal",
        choices=["model", "complete", "audit", "count"],
        help="spend budget_hours on better tags, check every label, or judge the random sample "
        "that a promise or a count needs (default: an unfinished audit, else model)",
    )
    parser.add_argument(
        "--method",
        help="how --goal complete proceeds: hybrid (the default), tag, browse or hybrid_paper",
    )
    _promise(parser, "what --goal audit is to prove (default: 0.95, unless --recall is given)")
    parser.add_argument(
        "--concept",
        action="append",
        metavar="NAME",
        help="what --goal count counts: a concept, or a query over several. "
        "Given more than once, the photos that show any of them",
    )
    parser.add_argument(
        "--within",
        type=_share,
        metavar="SHARE",
        help="--goal count ends once the interval is this near to the count (default: 0.1)",
    )
    parser.add_argument("--port", type=_port, metavar="P", help="default: 8765, or any free port")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on; 0.0.0.0 lets in other devices that have the link",
    )
    parser.add_argument(
        "--public-url",
        type=_public_url,
        metavar="URL",
        help="the address at which a reverse proxy serves the page, with any path",
    )
    parser.add_argument("--token", type=_token, metavar="T", help="default: a new random one")
    parser.add_argument("--no-browser", action="store_true", help="only print the link")


def _find(parser: argparse.ArgumentParser) -> None:
    """Print the ids of the photos that a query selects, or that best match a text or a photo."""
    parser.add_argument("text", nargs="*", metavar="TEXT", help="needs the space siglip")
    parser.add_argument("--like", metavar="PHOTO", help="a photo's id, or any picture file")
    _where(parser)
    parser.add_argument(
        "--limit", type=int, metavar="N", help="default: 50, but all for --where alone"
    )


def _count(parser: argparse.ArgumentParser) -> None:
    """Say how many photos match a query, with a 95 percent interval."""
    parser.add_argument("query", nargs="+", metavar="QUERY", help="such as: deer and date:2024")
    parser.add_argument(
        "--by", choices=["folder", "year", "month"], type=str.lower, help="a row for each"
    )
    parser.add_argument(
        "--out", type=typed_path, metavar="TABLE", help="a CSV or Parquet file (default: print it)"
    )


def _where(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--where",
        metavar="QUERY",
        help="only these photos, as in: 'dog and not beach and date:2021-06..2023'",
    )


def _import_(parser: argparse.ArgumentParser) -> None:
    """Add labels from a table, Label Studio, CVAT, COCO, Pascal VOC or Open Images."""
    parser.add_argument(
        "export",
        type=typed_path,
        metavar="EXPORT",
        help="a table, or the tool's file, folder or ZIP archive",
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
        "--controls",
        nargs="+",
        action="extend",
        metavar="COLUMN",
        help="in Label Studio's JSON-MIN or CSV: the columns that hold answers, and not task data",
    )
    parser.add_argument(
        "--annotator",
        metavar="NAME",
        help="whose labels these are, in place of their earlier ones (default: the tool or file)",
    )
    parser.add_argument(
        "--machine",
        action="store_true",
        help="they are a program's answers: evidence for the models, and never a person's label",
    )
    parser.add_argument(
        "--out",
        type=typed_path,
        metavar="FILE",
        help="write a new CSV table of image,concept,present instead, which needs no study",
    )


def _export(parser: argparse.ArgumentParser) -> None:
    """Write the final tags, the human labels or the models, in a form to take away."""
    parser.add_argument(
        "--format",
        choices=EXPORT_NAMES,
        type=str.lower,
        help="default: by the extension of --out, else csv",
    )
    parser.add_argument(
        "--out",
        type=typed_path,
        metavar="PATH",
        help="a file, or a folder for XMP or copies (default: in exports/)",
    )
    _where(parser)
    _promise(parser, "the share of the model's tags that should be right (default: best F1)")
    parser.add_argument(
        "--threshold",
        type=_threshold,
        action="append",
        default=[],
        metavar="CONCEPT=SCORE",
        help="a threshold of your own; can be repeated",
    )
    parser.add_argument(
        "--changed",
        action="store_true",
        help="only the photos whose tags differ from the last export in this format, "
        "by default in a file of their own",
    )
    in_place = parser.add_mutually_exclusive_group()
    in_place.add_argument(
        "--merge",
        action="store_true",
        help="add the tags to the XMP sidecars beside the photos, and keep all else in them",
    )
    in_place.add_argument(
        "--unmerge", action="store_true", help="take every tag of ours out of those sidecars again"
    )


def _tag(parser: argparse.ArgumentParser) -> None:
    """Tag any photos with a model file. It needs no study."""
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a photo, or a folder of them"
    )
    parser.add_argument(
        "--model",
        type=typed_path,
        required=True,
        metavar="FILE",
        help="from `export --format model`",
    )
    parser.add_argument(
        "--out",
        type=typed_path,
        metavar="TABLE",
        help="a CSV or Parquet file (default: print the CSV)",
    )
    parser.add_argument(
        "--device",
        choices=["auto", "cpu", "cuda", "mps"],
        default="auto",
        type=str.lower,
        help="what runs a pretrained model (default: a GPU if there is one)",
    )
    parser.add_argument("--videos", action="store_true", help="tag the clips in folders too")


def _promise(parser: argparse.ArgumentParser, about_precision: str) -> None:
    parser.add_argument("--precision", type=float, metavar="P", help=about_precision)
    parser.add_argument(
        "--recall",
        type=float,
        metavar="R",
        help="promise that the tags have at least this share of the photos that deserve them",
    )
    parser.add_argument(
        "--confidence",
        type=float,
        metavar="C",
        help="such as 0.95: makes the precision or recall a promise, which an audit must back",
    )
    parser.add_argument(
        "--each-concept",
        action="store_true",
        help="promise it of every concept at once, and not only of all tags together",
    )


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 < (share := float(text.rstrip("%")) / (100 if text.endswith("%") else 1)) < 1:
            return share
    raise argparse.ArgumentTypeError("must lie between 0 and 1, as in 0.1")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > _LAST_PORT:
        raise argparse.ArgumentTypeError(f"must be a number from 0 to {_LAST_PORT}")
    return int(text)


def _public_url(text: str) -> str:
    if not re.fullmatch(r"(?i)https?://([\w.-]+|\[[\da-f:]+])(:\d{1,5})?(/[^\s?#]*)?", text):
        raise argparse.ArgumentTypeError("must be like https://photos.example.org/tagging")
    return text.rstrip("/")


def _token(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text):
        raise argparse.ArgumentTypeError("must be ASCII letters, digits or signs, with no spaces")
    return text


def _threshold(text: str) -> tuple[str, float]:
    concept, _, score = text.rpartition("=")
    try:
        if concept:
            return concept, float(score)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not like dog=0.5")
