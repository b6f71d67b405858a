"""Large studies of distinct, labelled, 500 px photos, each a mosaic of four from the coco study."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache

import cv2
import numpy as np
import pandas as pd

from benchmarks.coco_study import WORK, data_folder
from search_or_label.settings.concepts import name_key

SETTINGS = {
    "photos": "photos",
    "web": {"source": "folder", "folder": "web"},
    "tags": "tags.csv",
    "labels": "labels.csv",
    "labels_complete": True,
}
_TILE = (250, 188)


def study(photos, web_images):
    """Return the folder of a study of this size, which is written once and then kept."""
    folder = WORK / f"mosaics-{photos}-{web_images}"
    if not (folder / "labels.csv").exists():
        _write_study(folder, photos, web_images)
    return folder


def _write_study(folder, photos, web_images):
    """A mosaic has the labels and the tags of its tiles."""
    coco, rng = data_folder("coco"), np.random.default_rng(0)
    originals = sorted((coco / "photos").iterdir())
    tiles = rng.choice(originals, (photos, 4))
    mosaics = {folder / f"photos/{number:07}.jpg": four for number, four in enumerate(tiles)}
    parts = pd.DataFrame(
        [(path.name, tile.name) for path, four in mosaics.items() for tile in four],
        columns=["mosaic", "image"],
    )
    for source in sorted((coco / "web").iterdir()):
        for rank, four in enumerate(rng.choice(sorted(source.iterdir()), (web_images, 4))):
            mosaics[folder / "web" / source.name / f"{rank}.jpg"] = four
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(_write_mosaic, mosaics.items(), chunksize=2000))

    concepts = [source.name for source in (coco / "web").iterdir()]
    for table, column in (("tags.csv", "tag"), ("labels.csv", "concept")):
        rows = pd.read_csv(coco / table, keep_default_na=False)
        rows[column] = rows[column].map(name_key)
        rows = parts.merge(rows[rows[column].isin(concepts)])[["mosaic", column]].drop_duplicates()
        rows.rename(columns={"mosaic": "image"}).to_csv(folder / table, index=False)


def _write_mosaic(item):
    path, (a, b, c, d) = item[0], map(_tile, item[1])
    path.parent.mkdir(parents=True, exist_ok=True)
    mosaic = np.vstack([np.hstack([a, b]), np.hstack([c, d])])
    cv2.imwrite(str(path), mosaic, [cv2.IMWRITE_JPEG_QUALITY, 85])


@cache
def _tile(path):
    return cv2.resize(cv2.imread(str(path)), _TILE)
