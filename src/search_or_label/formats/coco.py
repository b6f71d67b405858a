"""COCO's JSON. Panoptic files are read too, and LVIS, which says itself what is absent."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.files import write_text
from search_or_label.formats.records import Review

ROUGH_BOXES = (
    "The boxes are rough: each is the part of the photo that speaks most for its tag, or the box "
    "that a person gave. It marks one place, and not the outline or the number of the things. "
    "Pixels count from the top left of the upright photo."
)

_OURS = {"contributor": "search-or-label", "description": ROUGH_BOXES}
_START_OF_OURS = b'{"info": {"contributor": "search-or-label"'


def write_instances(
    path: Path, sizes: Mapping[str, tuple[int, int]], concepts: Sequence[str], tags: pd.DataFrame
) -> None:
    """`sizes` goes by a photo's path, and `tags` has `path, concept, score, source` and a box."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if file.read(len(_START_OF_OURS)) != _START_OF_OURS:
                raise StudyError(
                    f"{path}: is there already, and `export` did not write it. "
                    "Choose another --out."
                )
    images = {
        name: {"id": number, "file_name": name, "width": width, "height": height}
        for number, (name, (width, height)) in enumerate(sizes.items(), 1)
    }
    categories = {name: {"id": number, "name": name} for number, name in enumerate(concepts, 1)}
    annotations = []
    for number, tag in enumerate(tags.to_dict("records"), 1):
        shares = zip((tag[side] for side in "xywh"), sizes[tag["path"]] * 2, strict=True)
        box = [round(share * pixels, 1) for share, pixels in shares]
        annotations.append(
            {
                "id": number,
                "image_id": images[tag["path"]]["id"],
                "category_id": categories[tag["concept"]]["id"],
                "bbox": box,
                "area": round(box[2] * box[3], 1),
                "segmentation": [],
                "iscrowd": 0,
                "source": tag["source"],
                **({} if pd.isna(tag["score"]) else {"score": round(tag["score"], 4)}),
            }
        )
    content: dict[str, Any] = {"info": _OURS, "licenses": [], "images": list(images.values())}
    content |= {"categories": list(categories.values()), "annotations": annotations}
    write_text(path, json.dumps(content))


def read_instances(content: dict[str, Any]) -> list[Review]:
    if content.get("info") == _OURS:
        raise StudyError(
            "It is an export of search-or-label, whose tags are mostly a model's and not labels. "
            "Import what a labelling tool has saved of it, or `export --format labels`."
        )
    if not content.get("categories") or "annotations" not in content:
        raise StudyError("It has no categories or no annotations. Captions are tags, not labels.")
    names = {str(category["id"]): str(category["name"]) for category in content["categories"]}
    present = defaultdict(set)
    for annotation in content["annotations"]:
        for thing in annotation.get("segments_info", [annotation]):
            present[str(annotation["image_id"])].add(names[str(thing["category_id"])])
    # CVAT exports every frame of a task, whether or not anybody has opened it.
    is_from_cvat = any("attributes" in annotation for annotation in content["annotations"])
    offered = set(names.values())
    reviews = []
    for image in content["images"]:
        shown, is_lvis = present[str(image["id"])], "neg_category_ids" in image
        absent = {names[str(category)] for category in image.get("neg_category_ids", ())}
        was_seen = bool(shown) or not is_from_cvat
        name = image.get("file_name") or image["coco_url"]
        uploaded_as = str((image.get("extra") or {}).get("name", ""))
        reviews.append(Review(name, shown, absent, offered, was_seen and not is_lvis, uploaded_as))
    return reviews
