"""Writing the tags, the labels or the model, with the records that go with them."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from search_or_label.arrays import Bools
from search_or_label.errors import StudyError
from search_or_label.files import write_text
from search_or_label.formats import export_name
from search_or_label.formats.tables import refuse_to_harm, write_table
from search_or_label.quality.tags import Tags
from search_or_label.settings.loading import read_config
from search_or_label.settings.study import ExportSettings
from search_or_label.study.exported import note_export_time
from search_or_label.study.folder import Reading, StudyFolder, read_record
from search_or_label.study.model_export import model_for_new_photos
from search_or_label.study.orders import Exported, Order
from search_or_label.study.places import with_places
from search_or_label.study.selection import asks_since_the_last_export, select, selected
from search_or_label.study.snapshot import Snapshot, unused_labels_notice
from search_or_label.study.statement import is_about, render_statement
from search_or_label.study.tag_files import write_tags
from search_or_label.study.tag_tables import (
    cut_warnings,
    promised,
    tabulate_labels,
    tabulate_tags,
    tabulate_thresholds,
)
from search_or_label.study.user_files import UserFiles, named_files
from search_or_label.terminal import percent

_NOTABLE_LOSS = 0.1
"""Of precision."""


def export(folder: StudyFolder, settings: ExportSettings, order: Order) -> Exported:
    """Write what the study's photos, settings and answers give now."""
    layout, kind, out, began = folder.layout, order.kind, order.out, time.time()
    _refuse_what_has_no_parts(order, settings)
    protect_the_study(folder, out)
    if kind == "labels":
        files = UserFiles(layout, read_config(folder.file))
        labels, warnings = tabulate_labels(files, read_record(layout))
        if order.subset:
            snapshot = folder.read()[0]
            chosen = _chosen(order, snapshot, snapshot.tags.with_settings(settings))
            labels = labels[labels["image"].isin(snapshot.library.images[chosen])]
        write_table(out, labels)
        return Exported(f"{len(labels):,} labels", warnings)

    snapshot, reading = folder.read()
    if kind == "model":
        model, tags, thresholds = model_for_new_photos(snapshot, settings)
        model.save(out)
        written = Exported(f"the models of {len(model.by_concept):,} concepts", [])
    else:
        tags = promised(snapshot.tags.with_settings(settings))
        chosen = _chosen(order, snapshot, tags)
        thresholds = tabulate_thresholds(tags)
        assert reading.files
        table = tabulate_tags(snapshot, tags)
        if kind == "coco":
            table = with_places(snapshot, table)
        written = write_tags(order, table, chosen, snapshot.library, reading.files)
        # Handing somebody a few photos must not hide the new ones from `added:last-export`.
        if not order.subset or asks_since_the_last_export(order.subset.where or ""):
            note_export_time(layout, began)

    # Sidecars and a metadata file go among the photos, where a stray table is not wanted.
    is_beside = kind in {"csv", "parquet", "label-studio", "coco"}
    whole = out if is_beside else layout.exports / export_name(kind)
    place = out if is_beside else whole.with_name(export_name(kind, selection=bool(order.subset)))
    record = place.with_name(f"{place.stem}.thresholds.csv")
    statement = whole.with_name(f"{whole.stem}.statement.html")
    write_table(record, thresholds)
    beside = {"thresholds are": record, **written.beside}
    if tags.delivery:
        write_text(statement, render_statement(layout.name, tags, tags.delivery, out))
        beside["statement of the promise is"] = statement
    elif statement.exists() and is_about(statement, out):
        # It would be taken for a promise about the tags that have replaced its own.
        statement.unlink()
        written.warnings.append(f"These tags carry no promise, so {statement.name} is deleted.")
    warnings = [*export_warnings(snapshot, reading, tags, thresholds), *written.warnings]
    return replace(written, warnings=warnings, beside=beside, tags=tags, thresholds=thresholds)


def protect_the_study(folder: StudyFolder, out: Path) -> None:
    """Refuse to write over its settings, its labels, or a table that it reads."""
    named = named_files(folder.layout, read_config(folder.file))
    refuse_to_harm(out, [folder.file, folder.layout.label_store, *named])


def export_warnings(
    snapshot: Snapshot, reading: Reading, tags: Tags, thresholds: pd.DataFrame
) -> list[str]:
    """All that whoever takes these tags away should know."""
    collection = snapshot.collection
    warnings = [
        *collection.inputs.notices,
        *(reading.files.renaming_notices() if reading.files else ()),
    ]
    warnings += unused_labels_notice(collection.layout, collection.concepts, snapshot.record)
    warnings += [*cut_warnings(tags, thresholds), *_price_of_recall(tags), *tags.notices]
    warnings += reading.pending
    if reading.unreadable:
        warnings.append(
            f"{reading.unreadable:,} photos have no score, as they cannot be read. "
            f"{collection.layout.skipped} says why."
        )
    return warnings


def _price_of_recall(tags: Tags) -> list[str]:
    """A recall alone may be proved by delivering many wrong tags."""
    if not tags.delivery or tags.delivery.promise.precision:
        return []
    promised, usual = (own.overview.all.precision.value for own in (tags, tags.usual))
    if not promised < usual - _NOTABLE_LOSS:
        return []
    return [
        f"To keep that recall, only about {percent(promised)} of these tags are right, against "
        f"{percent(usual)} without the promise. For better ones, label more and audit again, or "
        "promise a precision too."
    ]


def _refuse_what_has_no_parts(order: Order, settings: ExportSettings) -> None:
    if order.changed and order.kind in {"labels", "model"}:
        raise StudyError(f"--format {order.kind} has no tags, so it cannot go with --changed.")
    if order.changed and settings.promise:
        raise StudyError("A promise is about all tags, so it cannot go with --changed.")
    if order.subset and order.kind == "model":
        raise StudyError("A model is for any photos, so it cannot be limited to a selection.")
    if order.subset and settings.promise and order.kind != "labels":
        raise StudyError(
            "A promise is about all tags, and does not hold for a selection. Export all photos, "
            "or state no confidence, neither here nor under `export` in the settings."
        )


def _chosen(order: Order, snapshot: Snapshot, tags: Tags) -> Bools:
    """(photos,) A query goes by the tags that are exported, which may not be the usual ones."""
    subset, library = order.subset, snapshot.library
    if subset is None:
        return np.ones(len(library), dtype=bool)
    if subset.where is None:
        chosen = selected(snapshot, subset.images, None, subset.but)
    else:
        chosen = select(snapshot, subset.where, tags) & ~library.finder.mask(subset.but)
        if order.for_download:
            # The page has shown and counted no others.
            chosen &= library.described
    if not chosen.any():
        cause = f"No photo matches `{subset.where}`" if subset.where else "No photo is selected"
        raise StudyError(f"{cause}, so nothing was exported.")
    return chosen
