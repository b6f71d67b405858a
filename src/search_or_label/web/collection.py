"""A test collection as Kennedy et al. made theirs: the Flickr photos tagged with each concept."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from search_or_label.errors import StudyError
from search_or_label.files import read_json, write_json, written_whole
from search_or_label.formats.tables import write_csv
from search_or_label.settings.concepts import Concept
from search_or_label.settings.web import FlickrCollection
from search_or_label.web.gather import fetch, open_client
from search_or_label.web.manifest import CREDIT_COLUMNS
from search_or_label.web.outages import unfinished_runs
from search_or_label.web.sources.base import Wanted
from search_or_label.web.sources.flickr import FlickrByTag, as_flickr_tag

PHOTOS, TAGS, _FULFILLED = "photos", "tags.csv", "order.json"


def is_up_to_date(settings: FlickrCollection, concepts: Sequence[Concept], folder: Path) -> bool:
    """Whether `folder` holds this very collection, with no links that are due another try."""
    if not all((folder / name).exists() for name in (PHOTOS, TAGS, _FULFILLED)):
        return False
    return read_json(folder / _FULFILLED) == _order(settings, concepts, folder)


def fetch_collection(settings: FlickrCollection, concepts: Sequence[Concept], folder: Path) -> None:
    """Fill `folder` with photos/, tags.csv and credits.csv, resuming earlier work.

    A photo's id is its Flickr id, so labels made for it stay true of a collection fetched later.
    """
    order = _order(settings, concepts, folder)
    with open_client(settings, folder) as client:
        flickr = FlickrByTag(settings, settings.base_url, client, folder)
        wanted = (Wanted(_tags_for(concept), settings.per_concept) for concept in concepts)
        searches = map(flickr.find, wanted)
        # A photo that has several of the tags is found several times, and perhaps at several sizes.
        by_page = {hit.landing_page: hit for search in searches for hit in search.hits}
        hits = [by_page[page] for page in sorted(by_page)]
        manifest = fetch(hits, client, settings.licences, folder)

    photos = manifest.assign(
        id=manifest["landing_page"].astype("str").str.extract(r"/([0-9]{1,20})$", expand=False),
        tags=[hit.tags for hit in hits],
    )
    photos = photos[(photos["file"] != "") & photos["id"].notna()].drop_duplicates("id")
    if photos.empty:
        raise StudyError(
            f"No photo could be fetched from Flickr, which listed {len(hits)} with the concepts' "
            f"tags. Check the concepts' names and `tags`; {folder / 'manifest.csv'} says what "
            "became of each photo."
        )
    # Flickr serves these sizes as JPEG, and readers go by a file's content in any case.
    photos = photos.assign(image=photos["id"] + ".jpg")
    for image, file in zip(photos["image"], photos["file"], strict=True):
        _place(folder / file, folder / PHOTOS / image)
    _drop_others(folder / PHOTOS, set(photos["image"]))
    write_csv(folder / "credits.csv", photos[["image", *CREDIT_COLUMNS]])
    write_csv(folder / TAGS, _tag_table(photos, concepts))
    write_json(folder / _FULFILLED, order)


def _order(settings: FlickrCollection, concepts: Sequence[Concept], folder: Path) -> object:
    return {
        "tags": [sorted(concept.tag_keys) for concept in concepts],
        "settings": settings.deciding_settings(),
        "unfinished_runs": unfinished_runs(folder),
    }


def _tags_for(concept: Concept) -> list[str]:
    return list(dict.fromkeys(map(as_flickr_tag, (concept.name, *concept.tags))))


def _tag_table(photos: pd.DataFrame, concepts: Sequence[Concept]) -> pd.DataFrame:
    """The owners' tags. Flickr drops a tag's spaces, which are put back in the concepts' tags."""
    spelled = {as_flickr_tag(tag): tag for concept in concepts for tag in sorted(concept.tag_keys)}
    rows = [
        (image, spelled.get(tag, tag))
        for image, tags in zip(photos["image"], photos["tags"], strict=True)
        for tag in tags.split()
    ]
    return pd.DataFrame(rows, columns=["image", "tag"])


def _place(stored: Path, photo: Path) -> None:
    if not photo.exists():
        with written_whole(photo) as partial:
            try:
                os.link(stored, partial)
            except OSError:  # a file system without hard links
                shutil.copy2(stored, partial)


def _drop_others(photos: Path, wanted: set[str]) -> None:
    """Take out the photos of concepts that the study no longer has; the store keeps their bytes."""
    for photo in photos.glob("[0-9]*.jpg"):
        if photo.name not in wanted:
            photo.unlink()
