"""Writing the tags, the labels or the model, with the records that go with them."""

from dataclasses import replace

import pandas as pd

from search_or_label.files import write_text
from search_or_label.formats import EXPORT_NAMES
from search_or_label.formats.tables import refuse_to_harm, write_table
from search_or_label.quality.tags import Tags
from search_or_label.settings.loading import read_config
from search_or_label.settings.study import ExportSettings
from search_or_label.study.folder import Reading, StudyFolder, read_record
from search_or_label.study.model_export import model_for_new_photos
from search_or_label.study.places import with_places
from search_or_label.study.snapshot import Snapshot, unused_labels_notice
from search_or_label.study.statement import is_about, render_statement
from search_or_label.study.tag_files import Exported, Order, write_tags
from search_or_label.study.tag_tables import (
    cut_warnings,
    promised,
    tabulate_labels,
    tabulate_tags,
    tabulate_thresholds,
)
from search_or_label.study.user_files import UserFiles, named_files


def export(folder: StudyFolder, settings: ExportSettings, order: Order) -> Exported:
    """Write what the study's photos, settings and answers give now."""
    layout, kind, out = folder.layout, order.kind, order.out
    config = read_config(folder.file)
    refuse_to_harm(out, [folder.file, layout.label_store, *named_files(layout, config)])
    if kind == "labels":
        labels, warnings = tabulate_labels(UserFiles(layout, config), read_record(layout))
        write_table(out, labels)
        return Exported(f"{len(labels):,} labels", warnings)

    snapshot, reading = folder.read()
    if kind == "model":
        model, tags, thresholds = model_for_new_photos(snapshot, settings)
        model.save(out)
        written = Exported(f"the models of {len(model.by_concept):,} concepts", [])
    else:
        tags = promised(snapshot.tags.with_settings(settings))
        thresholds = tabulate_thresholds(tags)
        assert reading.files
        table = tabulate_tags(snapshot, tags)
        if kind == "coco":
            table = with_places(snapshot, table)
        written = write_tags(order, table, snapshot.library, reading.files)

    # Sidecars and a metadata file go among the photos, where a stray table is not wanted.
    is_beside = kind in {"csv", "parquet", "label-studio", "coco"}
    place = out if is_beside else layout.exports / EXPORT_NAMES[kind]
    record = place.with_name(f"{place.stem}.thresholds.csv")
    statement = place.with_name(f"{place.stem}.statement.html")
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
    warnings += [*cut_warnings(tags, thresholds), *tags.notices, *reading.pending]
    if reading.unreadable:
        warnings.append(
            f"{reading.unreadable:,} photos have no score, as they cannot be read. "
            f"{collection.layout.skipped} says why."
        )
    return warnings
