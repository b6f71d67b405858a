"""CVAT for images 1.1. A frame with no mark may never have been seen, so it is not judged."""

from xml.etree.ElementTree import Element

from search_or_label.errors import StudyError
from search_or_label.formats.records import Review, kept_apart


def read_annotations(root: Element) -> list[Review]:
    if root.find("track") is not None:
        raise StudyError("It is in CVAT's video format. Export it as 'CVAT for images'.")
    # The points of a skeleton are labels too, with the skeleton as their parent.
    labels = [
        label for label in root.iterfind("meta//labels/label") if not label.findtext("parent")
    ]
    marks = {
        image: {
            mark.attrib["label"]
            for mark in image.iterfind("*[@label]")
            if mark.get("source") != "auto"
        }
        for image in root.iterfind("image")
    }
    offered = {label.findtext("name", "").strip() for label in labels}.union(*marks.values())
    # A project's tasks and subsets each number their frames from the start.
    names = [image.attrib["name"] for image in marks]
    names = kept_apart(names, [[image.get("subset", "")] for image in marks])
    names = kept_apart(names, [[f"task {image.get('task_id')}"] for image in marks])
    return [
        Review(
            name,
            present,
            # What only a detector has marked was neither confirmed nor denied.
            offered=offered - {mark.get("label", "") for mark in image},
            exhaustive=bool(present),
        )
        for name, (image, present) in zip(names, marks.items(), strict=True)
    ]
