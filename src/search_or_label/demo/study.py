"""Writing the synthetic study: photos, complete labels, noisy tags and noisy web results."""

from pathlib import Path

import numpy as np

from search_or_label.demo.motifs import SUBJECTS
from search_or_label.demo.scenes import Look, Motif, draw_scene
from search_or_label.files import write_text, written_whole
from search_or_label.settings.concepts import BACKGROUND

_PREVALENCE = 0.14
_TAG_RECALL, _FALSE_TAG_RATE = 0.65, 0.04
_WEB_PRECISION = 0.8


def draw_study(folder: Path, photos: int = 900, web_images: int = 60) -> None:
    """Draw the same study every time. Leave it alone if it is already there."""
    # The labels are written last, so they show that the rest is whole.
    if (folder / "labels.csv").exists():
        return
    rng = np.random.default_rng(0)
    labels, tags = ["image,concept"], ["image,tag"]
    for number in range(photos):
        image, shown = f"{number:04}.jpg", _some_subjects(rng)
        _save(folder / "photos" / image, _as_in_photos(shown, rng), rng)
        labels += [f"{image},{name}" for name in shown]
        tags += [
            f"{image},{name}"
            for name in SUBJECTS
            if rng.random() < (_TAG_RECALL if name in shown else _FALSE_TAG_RATE)
        ]
    for rank in range(web_images):
        for name, subject in SUBJECTS.items():
            things = _as_in_photos([other for other in _some_subjects(rng) if other != name], rng)
            if rng.random() < _WEB_PRECISION:
                things.append((subject.motif, subject.on_the_web))
            _save(folder / f"web/{name}/{rank:03}.jpg", things, rng)
        things = _as_in_photos(_some_subjects(rng), rng)
        _save(folder / f"web/{BACKGROUND}/{rank:03}.jpg", things, rng)
    write_text(folder / "tags.csv", "\n".join(tags) + "\n")
    write_text(folder / "labels.csv", "\n".join(labels) + "\n")


def _some_subjects(rng: np.random.Generator) -> list[str]:
    return [name for name in SUBJECTS if rng.random() < _PREVALENCE]


def _as_in_photos(names: list[str], rng: np.random.Generator) -> list[tuple[Motif, Look]]:
    things = []
    for name in names:
        looks = SUBJECTS[name].in_photos
        things.append((SUBJECTS[name].motif, looks[rng.integers(len(looks))]))
    return things


def _save(path: Path, things: list[tuple[Motif, Look]], rng: np.random.Generator) -> None:
    with written_whole(path) as partial:
        draw_scene(things, rng).save(partial, "JPEG", quality=85)
