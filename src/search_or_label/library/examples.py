"""A concept's `examples`: photos of the collection, and pictures from elsewhere."""

from dataclasses import dataclass, field
from pathlib import Path

from search_or_label.library.boxes import HOW_TO_NAME_A_PART, may_name_a_part, split_fragment
from search_or_label.library.matching import PhotoMatcher
from search_or_label.library.scanning import Scan, scan_folder
from search_or_label.settings.concepts import Concept


@dataclass(frozen=True)
class Examples:
    """A concept's examples from outside the collection."""

    pictures: Scan = field(default_factory=Scan)
    notices: list[str] = field(default_factory=list)


def examples_among(concept: Concept, matcher: PhotoMatcher) -> list[str]:
    """The ids of those that are photos of the collection, each with any `Box.fragment` of it."""
    matches = [
        (matcher.candidates(name), box) for name, box in map(split_fragment, concept.examples)
    ]
    return [ids[0] + (box.fragment if box else "") for ids, box in matches if len(ids) == 1]


def find_examples(
    concept: Concept, matcher: PhotoMatcher, root: Path, photos: Path | None
) -> Examples:
    """A folder is looked for in the study's folder `root`, and then among the `photos`."""
    found, lost = Examples(), []
    for example in concept.examples:
        places = [Path(example), *([photos.absolute() / example] if photos else [])]
        if len(matcher.candidates(split_fragment(example)[0])) == 1:
            continue
        if photos and (folder := next((p for p in places if (root / p).is_dir()), None)):
            files = scan_folder(folder, root=root).photos
            found.pictures.photos.update(
                {f"{example}/{name}": file for name, file in files.items()}
            )
            if not files:
                lost.append(example)
        else:
            lost.append(example)
    if lost:
        found.notices.append(
            f"Left out of the `examples` of '{concept.name}', as they name neither one photo of "
            f"the collection nor a folder of pictures: {', '.join(lost):.300}."
            + (f" {HOW_TO_NAME_A_PART}" if any(map(may_name_a_part, lost)) else "")
        )
    return found
