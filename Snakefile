# search-or-label: train classifiers from free sources, and say what is worth labelling by hand.
# Without --configfile this runs the synthetic demo in workflow_config.yaml.

from pathlib import Path

from snakemake.utils import min_version, update_config

from search_or_label.steps import lifecycle
from search_or_label.launching import server
from search_or_label.study import layout
from search_or_label.study.plan import Summary

min_version("9.27")

if workflow.is_main_process:
    lifecycle.start(
        workflow.overwrite_configfiles,
        overrides=workflow.config_settings.config,
        demo_config=Path(workflow.basedir) / "workflow_config.yaml",
        merge=update_config,
        dry_run=workflow.output_settings.dryrun,
    )

study = Summary.read()


include: "rules/common.smk"
include: "rules/inputs.smk"
include: "rules/download.smk"
include: "rules/features.smk"
include: "rules/models.smk"
include: "rules/gain.smk"
include: "rules/simulate.smk"
include: "rules/budget.smk"
include: "rules/report.smk"


rule features:
    input:
        working_copies(study.shards),
        expand(layout.features(), space=study.space_names, shard=study.shards),


rule all:
    default_target: True
    input:
        layout.REPORT,
        # Labelling and export read these too, so one that goes missing must be made again.
        rules.features.input,
        expand(layout.space_scores(), concept=study.concept_keys, space=study.space_names),


onstart:
    drop_default_rate_limit()
    if USES_CONDA:
        lifecycle.link_package()
    elif workflow.local_exec:
        server.start()


onsuccess:
    lifecycle.finish(study)
    if rules.write_report.rule in {job.rule for job in workflow.dag.jobs}:
        lifecycle.conclude(workflow.overwrite_configfiles, Path(workflow.rundir))
