"""COCO's instances and panoptic JSON, and LVIS, which says itself what is absent."""

from collections import defaultdict
from typing import Any

from search_or_label.errors import StudyError
from search_or_label.formats.records import Review


def read_instances(content: dict[str, Any]) -> list[Review]:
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
