"""What a study's feature spaces have settled on. Hours of embedding must not go stale by chance."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from search_or_label.features.runtimes import runnable
from search_or_label.features.spaces import fingerprint
from search_or_label.features.weights import reading_of
from search_or_label.files import read_json
from search_or_label.layout import Layout
from search_or_label.settings.inputs import Device, Space


def plan_space(layout: Layout, space: Space, device: Device) -> dict[str, object]:
    """What `auto` has chosen stays once there are features, whatever the machine or the release."""
    plan, stored, asked = fingerprint(space, layout.root, device), *_stored(layout, space.name)
    if space.model and (stored.get("was_misread") or _was_misread(layout, space.name)):
        # Any change of the plan has the photos embedded again.
        plan["was_misread"] = True
    if space.model and space.precision == "auto" and layout.features.glob(space.name, "*"):
        is_same = (asked.get("model"), asked.get("size")) == (space.model, space.size)
        if is_same and stored.get("version") == plan["version"]:
            return plan | {name: stored[name] for name in ("precision", "size")}
    return plan


def precision_notices(plans: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """`plans` has that of each space, by its name."""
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
