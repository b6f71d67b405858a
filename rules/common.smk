# How jobs run: their command, environment and resources.

import math
import os
import re
import sys

ENVIRONMENT = "../envs/search-or-label.yaml"
DEEP_ENVIRONMENT = "../envs/deep.yaml"

# Variables name the interpreter and its path, because a changed command would rerun every job.
if this_run.invocation.uses_conda:
    os.environ.update(STEP_PYTHON="python", STEP_PATH=str(layout.package_link.parent))
else:
    os.environ.update(STEP_PYTHON=sys.executable, STEP_PATH=os.getenv("PYTHONPATH", ""))


wildcard_constraints:
    concept="[a-z0-9_]+",
    shard="[a-z0-9_-]+",
    space="[A-Za-z0-9_-]+",
    tiling="[a-f0-9]+",


def step(name, arguments=""):
    """The command that runs a function of search_or_label.workflow.steps."""
    python = 'PYTHONPATH="$STEP_PATH" "$STEP_PYTHON" -P'
    return f"{python} -m search_or_label.steps {name} {{log:q}} {arguments}"


def scaled(base, per_million_photos=0):
    """Megabytes or minutes that grow with the collection, and double with each retry."""
    need = base + per_million_photos * study.photos / 10**6
    return lambda wildcards, attempt: math.ceil(need * 2 ** (attempt - 1))


def memory_of_all_concepts():
    """For a job that holds every concept's scores, and an answer a photo for the complete ones."""
    return scaled(1000, 2000 + 50 * len(study.concepts) + 80 * len(study.complete))


def spaces_where(condition):
    """A wildcard constraint that matches the spaces which meet a condition, and no other."""
    names = [re.escape(space.name) for space in study.config.spaces if condition(space)]
    return "|".join(names) or "(?!)"


def per_shard(base, per_thousand_photos):
    """As `scaled`, for a job on one shard. A shard of web images has up to a thousand."""
    return scaled(base + per_thousand_photos * max(study.config.shard_size, 1000) / 1000)
