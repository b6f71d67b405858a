"""Writing the tags, the labels or the models, with the records that go with them."""

from dataclasses import replace
from pathlib import Path

from search_or_label.files import write_text
from search_or_label.formats import EXPORT_NAMES
from search_or_label.formats.tables import write_csv, write_table
from search_or_label.layout import Layout
from search_or_label.models.model_file import write_models
from search_or_label.project.tagging import tabulate_labels, tag_collection
from search_or_label.project.take_away import models_to_take_away
from search_or_label.settings.study import ExportSettings, StudyConfig
from search_or_label.study.inputs import Inputs
from search_or_label.study.statement import render_statement
from search_or_label.study.tag_files import Exported, Order, write_tags


def export(inputs: Inputs, settings: ExportSettings, order: Order) -> Exported:
    kind, out = order.kind, order.out
    if kind == "labels":
        labels, warnings = tabulate_labels(inputs)
        write_table(out, labels)
        return Exported(f"{len(labels):,} labels", warnings)
    if kind == "model":
        models, tagging = models_to_take_away(inputs, settings)
        write_models(out, models)
        written = Exported(f"the models of {len(models.by_concept):,} concepts", [])
    else:
        tagging = tag_collection(inputs, settings)
        written = write_tags(order, tagging, inputs)
    # Sidecars and a metadata file go among the photos, where a stray table is not wanted.
    is_beside = kind in {"csv", "parquet", "label-studio"}
    place = out if is_beside else inputs.layout.exports / EXPORT_NAMES[kind]
    record, statement = (
        place.with_name(f"{place.stem}.{end}") for end in ("thresholds.csv", "statement.html")
    )
    write_csv(record, tagging.thresholds)
    beside = {"thresholds are": record, **written.beside}
    if delivery := tagging.assessment.delivery:
        write_text(statement, render_statement(inputs.layout, tagging, delivery, out))
        beside["statement of the promise is"] = statement
    else:
        # It would be taken for a promise about the tags that have replaced its own.
        statement.unlink(missing_ok=True)
    warnings = [*tagging.warnings, *written.warnings]
    return replace(written, warnings=warnings, tagging=tagging, beside=beside)


def own_files(layout: Layout, config: StudyConfig, config_file: Path) -> list[Path]:
    files = [section.file for section in (config.tags, config.web, *config.spaces) if section]
    if not isinstance(config.labels_complete, bool):
        files += map(Path, config.labels_complete)
    named = [layout.root / file for file in (config.labels, *files) if file]
    return [config_file, layout.label_store, *named]
