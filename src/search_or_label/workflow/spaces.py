"""What a study's feature spaces have settled on. Hours of embedding must not go stale by chance."""

from pathlib import Path

from search_or_label.features.spaces import fingerprint
from search_or_label.features.weights import reading_of
from search_or_label.files import read_json
from search_or_label.layout import Layout
from search_or_label.settings.inputs import Space
from search_or_label.settings.study import StudyConfig


def plan_space(layout: Layout, space: Space) -> dict[str, object]:
    """What `auto` has chosen stays once there are features, whatever the machine or the release."""
    plan, stored, asked = fingerprint(space, layout.root), *_stored(layout, space.name)
    if space.model and space.precision == "auto" and layout.features.glob(space.name, "*"):
        is_same = (asked.get("model"), asked.get("size")) == (space.model, space.size)
        if is_same and stored.get("version") == plan["version"]:
            return plan | {name: stored[name] for name in ("precision", "size")}
    return plan


def expire_misread_features(layout: Layout, config: StudyConfig) -> None:
    """Earlier releases noted no `reading` of a model, and were wrong where it is unusual."""
    for path in (layout.weights(space.name) for space in config.spaces):
        if path.exists() and "reading" not in (weights := read_json(path)):
            folder = layout.root / Path(weights["folder"])
            if folder.is_dir() and reading_of(folder):
                path.unlink()


def _stored(layout: Layout, space: str) -> tuple[dict[str, object], dict[str, object]]:
    """The last plan of a space, and the settings that it came from."""
    plan, settings = layout.space_plan(space), layout.setting("spaces")
    if not (plan.exists() and settings.exists()):
        return {}, {}
    return read_json(plan), next((s for s in read_json(settings) if s["name"] == space), {})
