# search-or-label: train classifiers from free sources, and say what is worth labelling by hand.
# Without --configfile this runs the synthetic demo in workflow_config.yaml.

from pathlib import Path

from snakemake.utils import min_version

from search_or_label.workflow.engine import Invocation
from search_or_label.workflow.lifecycle import Run
from search_or_label.layout import Layout

min_version("9.27")

layout = Layout()
this_run = Run(layout, Invocation(workflow), Path(workflow.basedir) / "workflow_config.yaml")
study = this_run.study


include: "rules/common.smk"
include: "rules/inputs.smk"
include: "rules/download.smk"
include: "rules/features.smk"
include: "rules/models.smk"
include: "rules/gain.smk"
include: "rules/simulate.smk"
include: "rules/budget.smk"
include: "rules/report.smk"


rule first_features:
    input:
        expand(layout.features(), space=study.space_names, shard=study.shards[:1]),


rule features:
    input:
        layout.catalogue,
        working_copies(study.shards),
        expand(layout.features(), space=study.space_names, shard=study.shards),
        tile_files(),


rule all:
    default_target: True
    input:
        # Labelling and export read these too, so one that goes missing must be made again.
        rules.features.input,
        (
            [layout.report, rules.measure_models.output, rules.assess_tags.output]
            if study.concepts
            else []
        ),


onstart:
    this_run.begin()


onsuccess:
    this_run.finish()
