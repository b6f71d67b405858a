"""The study's inputs as they are now, for commands that must not wait for a run."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from search_or_label.arrays import NOT_JUDGED, Labels
from search_or_label.features.decoding import UnreadablePhotoError, decode
from search_or_label.features.working_copies import pixel_hash
from search_or_label.steps.inputs import Catalogue
from search_or_label.steps.planning.collection import find_photos
from search_or_label.steps.planning.evidence import gather_evidence
from search_or_label.steps.planning.study import photos_folder, study_concepts
from search_or_label.study import layout
from search_or_label.study.config.study import StudyConfig
from search_or_label.study.labels import read_label_table


class CurrentInputs:
    """Reads from the current folder, and writes nothing."""

    def __init__(self, config: StudyConfig) -> None:
        self._config = config
        self._table = read_label_table(config.labels, config.concepts) if config.labels else None
        self.concepts = study_concepts(config, self._table)
        self.folder = photos_folder(config)
        self.images, self._scan = find_photos(config, self.folder)

    def hashes(self, images: Sequence[str], *, decode_new: bool = True) -> list[str]:
        """The hash of each photo's pixels, or "" if there is none. A run has made most of them."""
        catalogue, known = Catalogue.read() if layout.CATALOGUE.exists() else None, {}
        if catalogue is not None and catalogue.hashes is not None:
            known = dict(zip(catalogue.images, catalogue.hashes, strict=True))
        if decode_new and self._scan.photos:
            new = [image for image in images if image not in known]
            with ThreadPoolExecutor() as pool:
                known.update(zip(new, pool.map(self._decoded_hash, new), strict=True))
        return [known.get(image, "") for image in images]

    def _decoded_hash(self, image: str) -> str:
        try:
            return pixel_hash(decode(Path(self._scan.photos[image].path)))
        except UnreadablePhotoError:
            return ""

    def path_on_disk(self, image: str) -> str:
        """The path below the photos folder, which differs from the id in how accents are stored."""
        file = self._scan.photos.get(image)
        return (
            Path(file.path).relative_to(self.folder).as_posix() if file and self.folder else image
        )

    def labels(self, images: list[str]) -> dict[str, Labels]:
        """Every concept's labels for these photos, by its key, from the file and the store."""
        evidence = gather_evidence(
            self._config, self.concepts, {"": self.images}, self.folder, self._table
        )
        judged = {image for votes in evidence.votes.values() for image in votes.images}
        # A judged photo that is not where it was may be among those that no run has seen.
        hashes = self.hashes(images, decode_new=not judged.issubset(self.images))
        found = evidence.current_labels(images, hashes)
        blank = np.full(len(images), NOT_JUDGED, dtype=np.int8)
        return {concept.key: found.get(concept.key, blank) for concept in self.concepts}

    def label_table(self) -> pd.DataFrame:
        """Return `image`, `concept` and `present` (1 or 0) for all that is judged."""
        labels, images = self.labels(self.images), np.array(self.images, dtype=object)
        parts = [
            pd.DataFrame(
                {"image": images, "concept": concept.name, "present": labels[concept.key]}
            )[labels[concept.key] != NOT_JUDGED]
            for concept in self.concepts
        ]
        return pd.concat(parts).sort_values(["image", "concept"], ignore_index=True)
