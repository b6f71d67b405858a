"""`import`: add a table's or another tool's labels to the study, or write them as a table."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from search_or_label.arrays import ABSENT, NOT_JUDGED, PRESENT
from search_or_label.errors import StudyError
from search_or_label.formats.label_studio import Controls
from search_or_label.formats.reading import Hints, is_plain_table, read_export
from search_or_label.formats.records import Review, original_name, tally
from search_or_label.formats.tables import write_csv
from search_or_label.labels.labels_file import near_misses
from search_or_label.labels.plain_table import read_answers
from search_or_label.labels.records import Judgement
from search_or_label.labels.store import LabelStore
from search_or_label.layout import Layout
from search_or_label.library.library import Photo
from search_or_label.library.matching import match_photos
from search_or_label.settings.concepts import name_key
from search_or_label.settings.loading import read_config
from search_or_label.settings.relations import Relations
from search_or_label.study.folder import upgrade_audits
from search_or_label.study.user_files import UserFiles, remember_names
from search_or_label.terminal import command_line, shown, text_table, warn

_STATES = {PRESENT: "present", ABSENT: "absent", NOT_JUDGED: "tied or unsure"}
_MOST_NAMED = 5


def execute(arguments: argparse.Namespace) -> None:
    (_to_table if arguments.out else _to_store)(arguments)


def _to_table(arguments: argparse.Namespace) -> None:
    if arguments.out.exists():
        raise StudyError(
            f"{arguments.out}: is there already, and may hold labels. Name a new file."
        )
    if arguments.machine:
        raise StudyError(
            "A table written with --out counts as people's labels. Leave out --out or --machine."
        )
    if is_plain_table(arguments.export):
        raise StudyError(
            f"{arguments.export}: is a table already. Leave out --out to add it to the study."
        )
    tool, reviews = _read(arguments, Controls(arguments.controls))
    named = [
        replace(review, image=review.uploaded_as or original_name(review.image))
        for review in reviews
    ]
    table = _tally(named, str, arguments)
    present = table["state"].map({PRESENT: "1", ABSENT: "0", NOT_JUDGED: "unsure"})
    write_csv(arguments.out, table[["image", "concept"]].assign(present=present))
    _report(table, tool, shown(arguments.out))


def _to_store(arguments: argparse.Namespace) -> None:
    files = UserFiles(Layout(arguments.config.parent), read_config(arguments.config))
    path = arguments.export
    if is_plain_table(path):
        source, relations = path.name, Relations() if arguments.machine else files.relations
        table, notices = read_answers(
            path,
            files.concepts,
            relations,
            files.matcher,
            arguments.annotator or path.stem,
            arguments.unmarked,
        )
    else:
        source, table, notices = _read_for_study(arguments, files)
    images = sorted(set(table["image"]))
    if reused := files.hashes.reused_names(images):
        raise StudyError(
            f"{path}: {_some(reused)} named other pictures at the last run, so it is "
            "unclear which are meant. If the export has today's names, do `search-or-label run` "
            "first. If it has the old ones, give the photos those back first."
        )
    hashes, answers = files.hashes.of(images), defaultdict(list)
    for annotator, image, concept, state, probability in table.itertuples(index=False):
        stated = None if pd.isna(probability) else probability
        answers[annotator].append(Judgement(Photo(image, hashes[image]), concept, state, stated))
    with LabelStore(files.layout.label_store) as store:
        upgrade_audits(files.layout, store)
        by = next(iter(answers)) if len(answers) == 1 else source
        store.add(answers, machine=arguments.machine, by=by)
    remember_names(files.layout, files.concepts)
    _report(table, source, shown(files.layout.label_store))
    print(f"{'Machines' if arguments.machine else 'Annotators'}: {_some(list(answers))}.")
    if table["probability"].notna().any() and not arguments.machine:
        notices.append(
            "A person's probability counts as present above a half, and absent below. If a program "
            "gave these, import them again with `--machine`."
        )
    warn(notices)
    # The models learn from the labels without a run, once one has described the photos.
    step = "export" if files.layout.catalogue.exists() else "run"
    print(f"Next: {command_line(step, arguments.config)}")


def _read_for_study(
    arguments: argparse.Namespace, files: UserFiles
) -> tuple[str, pd.DataFrame, list[str]]:
    """Return the tool, its labels as `read_answers` gives those of a table, and notices."""
    name_of = {key: concept.name for concept in files.concepts for key in concept.label_keys}
    controls = Controls(arguments.controls, lambda name: name_key(name) in name_of)
    tool, reviews = _read(arguments, controls)
    ids = match_photos({r.image for r in reviews}, files.matcher)
    if earlier_names := {r.uploaded_as for r in reviews if r.uploaded_as}:
        uploads = match_photos(earlier_names, files.matcher)
        ids = {r.image: uploads[r.uploaded_as] for r in reviews if r.uploaded_as in uploads} | ids
    if not ids:
        raise StudyError(
            f"{arguments.export}: none of its photos is in the study. It has names such as "
            f"'{reviews[0].image}', while the study has '{files.inventory.images[0]}'."
        )
    matched = [
        replace(review, image=ids[review.image]) for review in reviews if review.image in ids
    ]
    table = _tally(matched, cache(lambda name: name_of.get(name_key(name))), arguments)
    marked = sorted({name for review in reviews for name in review.present | review.absent})
    others = [name for name in marked if name_key(name) not in name_of]
    if table.empty:
        raise StudyError(
            f"{arguments.export}: has no label for the study's concepts, but for {_some(others)}. "
            "Add these to `concepts`, or to a concept's `former_names`."
        )
    notices = [f"Left out, as the study does not list them: {_some(others)}."] if others else []
    if strays := sorted({review.image for review in reviews} - ids.keys()):
        notices.append(
            f"{len(strays):,} of the export's photos match none or several: {_some(strays)}."
        )
    table.insert(0, "annotator", arguments.annotator or tool)
    notices += near_misses(others, files.concepts, arguments.export)
    return tool, table.assign(probability=np.nan), notices


def _read(arguments: argparse.Namespace, controls: Controls) -> tuple[str, list[Review]]:
    tool, reviews = read_export(arguments.export, Hints(arguments.classes, controls))
    if not any(review.present or review.absent for review in reviews):
        raise StudyError(
            f"{arguments.export}: is from {tool}, but has no label that a person gave."
        )
    unused = {name for review in reviews for name in review.offered}.difference(
        *(review.present | review.absent for review in reviews)
    )
    # The other formats list what their annotators were offered. COCO's list is often a stock one.
    if tool == "COCO" and unused and arguments.unmarked is None:
        cure = "If they were looked for, add `--unmarked absent`."
        warn([f"No photo is marked with {_some(sorted(unused))}, so those stay not judged. {cure}"])
        reviews = [replace(review, offered=review.offered - unused) for review in reviews]
    return tool, reviews


def _tally(
    reviews: list[Review], rename: Callable[[str], str | None], arguments: argparse.Namespace
) -> pd.DataFrame:
    exhaustive = None if arguments.unmarked is None else arguments.unmarked == "absent"
    blank = Counter(r.exhaustive for r in reviews if r.offered and not (r.present or r.absent))
    outcomes = {
        False: "stay not judged. If somebody looked at them, add `--unmarked absent`",
        True: "count as showing nothing. If nobody looked at them, add `--unmarked not-judged`",
    }
    if exhaustive is None:
        warn([f"{n:,} photos have no mark, and {outcomes[kind]}." for kind, n in blank.items()])
    return tally(reviews, rename, exhaustive=exhaustive)


def _report(table: pd.DataFrame, tool: str, destination: str) -> None:
    counts = pd.crosstab(table["concept"], table["state"].map(_STATES)).rename_axis(columns=None)
    print(text_table(counts[[s for s in _STATES.values() if s in counts]].reset_index()))
    print(
        f"\nRead the labels of {table['image'].nunique():,} photos from {tool} into {destination}."
    )


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(f"'{name}'" for name in names[:_MOST_NAMED]) + more
