"""Whether results are current: digests of the code and of the inputs that they were made from."""

import hashlib
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from search_or_label.errors import StudyError
from search_or_label.files import digest
from search_or_label.library.inventory import web_listing
from search_or_label.settings.concepts import BACKGROUND
from search_or_label.study.inputs import Inputs

STEPS_RERUN_ON_UPGRADE = (
    "download",
    "catalogue",
    "models",
    "answers",
    "quality",
    "gain",
    "simulate",
    "budget",
    "report",
)

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*from search_or_label([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def code_digest(module: str) -> str:
    """Hash a module of `steps` with all that it imports from here, and their packages' data.

    So an upgrade reruns the rules whose code it changes, and no others. Downloads and features
    cost too much for that: their rules go by version numbers, which are raised by hand.
    """
    found, pending = set(), [_PACKAGE / f"workflow/steps/{module}.py"]
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += _imported_by(path)
    for package in {path.parent for path in found} - {_PACKAGE}:
        found.update(*map(package.glob, ("*.json", "templates/*")))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(found))).hexdigest()


def source_digests(inputs: Inputs) -> dict[str, dict[str, str]]:
    """For each concept, a digest of each kind of thing that its model learns from."""
    digests: dict[str, dict[str, str]] = {concept.key: {} for concept in inputs.concepts}
    for kind, read in SOURCES_OF_A_MODEL.items():
        for key, content in read(inputs).items():
            digests[key][kind] = digest(content)
    return digests


def outdated_notices(inputs: Inputs, learnt_from: Mapping[str, Mapping[str, str]]) -> list[str]:
    """Say which concepts' models are behind, given the `source_digests` that they were made of."""
    notices = []
    for kind, read in SOURCES_OF_A_MODEL.items():
        try:
            now = read(inputs)
        except StudyError as error:
            notices.append(f"The models may be out of date, as the {kind} cannot be read: {error}")
            continue
        if names := [
            concept.name
            for concept in inputs.concepts
            if learnt_from[concept.key].get(kind) not in (None, digest(now[concept.key]))
        ]:
            notices.append(
                f"The models have not learnt from the latest {kind} (`search-or-label run`): "
                f"{', '.join(names)}."
            )
    return notices


def _labels(inputs: Inputs) -> dict[str, object]:
    covered = digest(sorted(inputs.listed.covered))
    labels = {
        concept.key: inputs.human_labels(concept.key).for_learning() for concept in inputs.concepts
    }
    own = {key: [each.to_json(), each.complete and covered] for key, each in labels.items()}
    related = {
        key: digest(own[key]) for key in (inputs.concepts[n].key for n in inputs.relations.members)
    }
    families = {inputs.concepts[n].key: inputs.family(n) for n in inputs.relations.members}
    return {**own} | {key: [f, *map(related.get, f["keys"])] for key, f in families.items()}


def _machines(inputs: Inputs) -> dict[str, object]:
    return {key: vars(votes) for key, votes in inputs.machine_votes.items()}


def _rough_tags(inputs: Inputs) -> dict[str, object]:
    tagged, _ = inputs.rough_tags
    return {concept.key: sorted(tagged.get(concept.key, ())) for concept in inputs.concepts}


def _web_images(inputs: Inputs) -> dict[str, object]:
    web = inputs.config.web
    folders = {key: digest(web_listing(scan).to_json()) for key, scan in inputs.web_scans.items()}
    fetching = web and web.downloads and web.deciding_settings()
    return {
        c.key: [fetching, web and web.searches and c.query, *map(folders.get, (c.key, BACKGROUND))]
        for c in inputs.concepts
    }


def _examples(inputs: Inputs) -> dict[str, object]:
    return {key: own.to_json() for key, own in inputs.examples.items()}


def _settings(inputs: Inputs) -> dict[str, object]:
    deciding = inputs.config.model_dump(mode="json", include={"spaces", "learner", "seed"})
    return {concept.key: deciding for concept in inputs.concepts}


SOURCES_OF_A_MODEL = {
    "labels": _labels,
    "machines' answers": _machines,
    "rough tags": _rough_tags,
    "web images": _web_images,
    "examples": _examples,
    "settings": _settings,
}


@cache
def _imported_by(path: Path) -> list[Path]:
    paths = []
    for package, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        origin = _PACKAGE.joinpath(*package.split("."))
        modules = [origin, *(origin / name for name in re.findall(r"\w+", names))]
        paths += [file for module in modules if (file := module.with_suffix(".py")).is_file()]
    return paths
