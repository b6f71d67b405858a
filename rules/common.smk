# What the rules share: the command that runs a step, and the lists of files that vary.

import math
import os
import re
import sys

from snakemake_interface_executor_plugins.settings import DeploymentMethod

from search_or_label.study.concepts import BACKGROUND

ENVIRONMENT = "../envs/search-or-label.yaml"
DEEP_ENVIRONMENT = "../envs/deep.yaml"
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method

# The interpreter is named by a variable because a changed command would rerun every job.
if USES_CONDA:
    os.environ["STEP_PYTHON"] = "python"
    os.environ["PYTHONPATH"] = str(Path(layout.__file__).parents[2])
else:
    os.environ["STEP_PYTHON"] = sys.executable


wildcard_constraints:
    concept="[a-z0-9_]+",
    shard="[a-z0-9_-]+",
    space="[A-Za-z0-9_-]+",


def step(arguments=""):
    """The command that calls the module in search_or_label.steps named after the rule."""
    return f'"$STEP_PYTHON" -m search_or_label.steps {{rule}} {{log:q}} {arguments}'


def scaled(base, per_million_photos=0):
    """Megabytes or minutes that grow with the collection, and double with each retry."""
    need = base + per_million_photos * study.photos / 10**6
    return lambda wildcards, attempt: math.ceil(need * 2 ** (attempt - 1))


def settings(*names):
    return [layout.setting(name) for name in names]


def per_concept(pattern):
    return expand(pattern, concept=study.concept_keys)


def spaces_where(condition):
    """A wildcard constraint that matches the spaces which meet a condition, and no other."""
    names = [re.escape(space.name) for space in study.config.spaces if condition(space)]
    return "|".join(names) or "(?!)"


def per_shard(base, per_thousand_photos):
    """As `scaled`, for a job on one shard. A shard of web images has up to a thousand."""
    return scaled(base + per_thousand_photos * max(study.config.shard_size, 1000) / 1000)


def shard_listing(shard):
    concept = shard.removeprefix(layout.WEB_SHARD_PREFIX)
    if concept != shard and study.config.web.downloads:
        return layout.downloaded_listing(concept)
    return layout.listing(shard)


def working_copies(shards):
    """Nothing, for a collection that is known only by its features."""
    return expand(layout.working_copies(), shard=shards) if study.config.photos else []


def screened_web(concepts):
    return expand(layout.screened(), concept=concepts) if study.config.web else []


def evidence_files(concept="{concept}"):
    """What `Catalogue.evidence` reads."""
    return [
        layout.CATALOGUE,
        layout.COVERED,
        layout.concept_labels(concept),
        layout.concept_tags(concept),
    ]


def view_files(concept, space):
    """What `read_view` reads."""
    files = [layout.CATALOGUE, layout.HAS_WEB, layout.space_plan(space), *settings("seed")]
    files += [layout.features(space, shard) for shard in study.shards]
    if study.covers_web(space):
        for key in (concept, BACKGROUND):
            shard = layout.web_shard(key)
            files += [layout.screened(key), layout.features(space, shard)]
    if study.space(space).embeds_text:
        files.append(layout.name_vector(space, concept))
    return files


def space_scores(concept="{concept}"):
    """What `read_space_scores` reads."""
    files = [layout.space_scores(concept, space) for space in study.space_names]
    return files + settings("spaces")
