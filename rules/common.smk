# How jobs run: their command, environment and resources.

import math
import os
import re
import sys

from snakemake_interface_executor_plugins.settings import DeploymentMethod

ENVIRONMENT = "../envs/search-or-label.yaml"
DEEP_ENVIRONMENT = "../envs/deep.yaml"
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method

# Variables name the interpreter and its path, because a changed command would rerun every job.
if USES_CONDA:
    os.environ.update(STEP_PYTHON="python", STEP_PATH=str(layout.PACKAGE_LINK.parent))
else:
    os.environ.update(STEP_PYTHON=sys.executable, STEP_PATH=os.getenv("PYTHONPATH", ""))


wildcard_constraints:
    concept="[a-z0-9_]+",
    shard="[a-z0-9_-]+",
    space="[A-Za-z0-9_-]+",


def step(name, arguments=""):
    """The command that runs a module of search_or_label.steps."""
    python = 'PYTHONPATH="$STEP_PATH" "$STEP_PYTHON" -P'
    return f"{python} -m search_or_label.steps {name} {{log:q}} {arguments}"


def drop_default_rate_limit():
    """Keep only a limit stricter than Snakemake's own 100 jobs a second, which no run reaches.

    Under a limit, each job that ends makes the scheduler wake once more every second for the rest
    of the run, so that a few hundred jobs cost it a whole core. No option turns the limit off.
    """
    limit = workflow.scheduler.job_rate_limiter
    if limit and limit.max_jobs / limit.timespan >= 100:
        workflow.scheduler.job_rate_limiter = None


def scaled(base, per_million_photos=0):
    """Megabytes or minutes that grow with the collection, and double with each retry."""
    need = base + per_million_photos * study.photos / 10**6
    return lambda wildcards, attempt: math.ceil(need * 2 ** (attempt - 1))


def spaces_where(condition):
    """A wildcard constraint that matches the spaces which meet a condition, and no other."""
    names = [re.escape(space.name) for space in study.config.spaces if condition(space)]
    return "|".join(names) or "(?!)"


def per_shard(base, per_thousand_photos):
    """As `scaled`, for a job on one shard. A shard of web images has up to a thousand."""
    return scaled(base + per_thousand_photos * max(study.config.shard_size, 1000) / 1000)
