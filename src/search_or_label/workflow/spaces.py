"""What a study's feature spaces have settled on. Hours of embedding must not go stale by chance."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from search_or_label.cache import digest
from search_or_label.features import regions
from search_or_label.features.runtimes import runnable
from search_or_label.features.spaces import fingerprint
from search_or_label.features.weights import reading_of
from search_or_label.files import read_json
from search_or_label.layout import Layout
from search_or_label.settings.concepts import Concept
from search_or_label.settings.inputs import Device, Space
from search_or_label.study.outline import PlannedTiling

Plans = Mapping[str, Mapping[str, Any]]
"""That of each space, by its name."""


def plan_space(layout: Layout, space: Space, device: Device) -> dict[str, object]:
    """What `auto` has chosen stays once there are features, whatever the machine or the release."""
    plan, stored, asked = fingerprint(space, layout.root, device), *_stored(layout, space.name)
    if space.model and (stored.get("was_misread") or _was_misread(layout, space.name)):
        # Any change of the plan has the photos embedded again.
        plan["was_misread"] = True
    if not (space.model and layout.features.glob(space.name, "*")):
        return plan
    is_same = (asked.get("model"), asked.get("size")) == (space.model, space.size)
    if space.precision == "auto" and is_same and stored.get("version") == plan["version"]:
        plan |= {name: stored[name] for name in ("precision", "size")}
    as_before = {name: value for name, value in plan.items() if name != "regions"}
    if space.regions is None and as_before == stored:
        return stored
    # The order of a plan's entries must not look like a change.
    return stored if plan == stored else plan


def plan_tiling(
    layout: Layout, space: Space, plan: Mapping[str, object], concepts: Sequence[Concept]
) -> PlannedTiling | None:
    """Left open, the names for a closer look stay once there are tiles, whatever is added since."""
    if not space.tiles:
        return None
    model, names = digest([plan, regions.VERSION]), space.closer_look
    if names is None and space.embeds_text:
        for begun in PlannedTiling.begun(layout, space.name, model):
            if begun.tiles == space.tiles:
                return begun
        names = tuple(concept.spoken_name for concept in concepts)
    return PlannedTiling(
        tiles=space.tiles, closer_look=tuple(sorted(set(names or ()))), model=model
    )


def without_regions(layout: Layout, spaces: Sequence[Space], plans: Plans) -> list[str]:
    """The spaces that keep features from before regions, and whose user has not been told so."""
    return [
        space.name
        for space in spaces
        if space.model and space.regions is None and "regions" not in plans[space.name]
        if not layout.told_of_regions(space.name).exists()
    ]


def regions_notice(space: str) -> str:
    return (
        f"The space '{space}' keeps its features, which have no regions. Regions find smaller "
        "things, and show where they are. To get them, give that space `regions: true`, as in "
        f"`{{name: {space}, regions: true}}`. That embeds the photos again, and keeps all labels."
    )


def precision_notices(plans: Plans) -> list[str]:
    return [
        f"The space '{name}' is in {precision}, which needs OpenVINO. Without it, its features are "
        f"kept, and new photos are embedded in {runnable(precision)}, which agrees closely."
        for name, plan in plans.items()
        if (precision := plan.get("precision")) and runnable(precision) != precision
    ]


def _was_misread(layout: Layout, space: str) -> bool:
    """The first release noted no `reading` of a model, and was wrong where that is unusual."""
    path = layout.weights(space)
    if not path.exists() or "reading" in (weights := read_json(path)):
        return False
    folder = layout.root / Path(weights["folder"])
    return folder.is_dir() and bool(reading_of(folder))


def _stored(layout: Layout, space: str) -> tuple[dict[str, object], dict[str, object]]:
    """The last plan of a space, and the settings that it came from."""
    plan, settings = layout.space_plan(space), layout.setting("spaces")
    if not (plan.exists() and settings.exists()):
        return {}, {}
    return read_json(plan), next((s for s in read_json(settings) if s["name"] == space), {})
