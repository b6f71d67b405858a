"""How right and how quick the tags of a long list are.

Usage: python -m benchmarks.keyword_lists {absent,sample,suggest,scale} [--photos N]

absent   each field's own names among 300 that are in none of its photos
sample   200 random exported keywords of the archive's list, as sheets for somebody to judge
suggest  which of coco's concepts are among the first 100 suggestions
scale    2,000 terms on photos that are embedded, from saving the list to the page's counts
"""

import argparse
import shutil
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks.checkouts import CURRENT
from benchmarks.coco_study import SIGLIP, WORK, data_folder
from benchmarks.engine import QUALITIES, correct_one_tag, forget_answers, peak_megabytes
from benchmarks.fields import FIELDS, TILED, Field, f1
from search_or_label import hdf5, run
from search_or_label.features.decoding import to_jpeg
from search_or_label.features.shards import write_features
from search_or_label.layout import Layout
from search_or_label.settings.concepts import name_key
from search_or_label.study.folder import StudyFolder
from search_or_label.study.outline import Outline
from search_or_label.study.vocabulary import GENERAL_FILE, general_concepts

ABSENT = Path(__file__).with_name("absent_names.txt").read_text().replace("\n", " ").strip()
ABSENT = ABSENT.split(", ")
SAMPLED, ON_A_SHEET, TERMS = 200, 40, 2000


def absent(_):
    rows = {}
    for name in [*FIELDS, TILED]:
        field = Field.open(name)
        field.begin()
        alone, truth = field.outcome()[0], field.truth
        field.begin([*truth, *ABSENT])
        among = field.outcome()[0]
        rows[name] = {
            "F1 alone": f1(alone, truth).mean(),
            "F1 among them": f1(among[truth.columns], truth).mean(),
            "% of the tags by absent names": 100 * among[ABSENT].sum().sum() / among.sum().sum(),
        }
    print(pd.DataFrame(rows).round(3).to_string())


def sample(_):
    keywords = data_folder("vocabularies") / "archive-keywords.txt"
    for name in ("fields/monuments/photos", "full-size"):
        photos, folder = data_folder(name), WORK / f"keywords-{name.split('/')[-1]}"
        folder.mkdir(parents=True, exist_ok=True)
        settings = {"photos": str(photos), "vocabulary": str(keywords), "spaces": SIGLIP}
        (folder / "study.yaml").write_text(yaml.safe_dump(settings))
        with warnings.catch_warnings(action="ignore"):
            tags = run(folder / "study.yaml").tags()
        drawn = tags.sample(min(SAMPLED, len(tags)), random_state=0).reset_index(drop=True)
        drawn.to_csv(folder / "sample.csv")
        for start in range(0, len(drawn), ON_A_SHEET):
            sheet(drawn[start : start + ON_A_SHEET], photos).save(folder / f"sheet-{start}.jpg")
        print(f"{len(tags):,} tags on {tags['image'].nunique()} photos. The sheets are in {folder}")


def sheet(tags, photos, side=240, across=8):
    picture = Image.new("RGB", (side * across, side * -(-len(tags) // across)), "white")
    for place, tag in enumerate(tags.itertuples()):
        x, y = side * (place % across), side * (place // across)
        with Image.open(photos / tag.image) as photo:
            picture.paste(ImageOps.contain(photo, (side - 4, side - 26)), (x, y + 24))
        caption, font = f"{tag.Index} {tag.concept}", ImageFont.load_default(18)
        ImageDraw.Draw(picture).text((x, y), caption, "black", font)
    return picture


def suggest(_):
    field = Field.open("coco")
    field.begin([])
    first = set(map(name_key, field.study.suggest()["name"][:100]))
    offered = {key for term in general_concepts() if term.key in first for key in term.tag_keys}
    wanted = set(pd.read_csv(data_folder("coco") / "labels.csv")["concept"])
    print(f"{len(wanted & offered)} of {len(wanted)}; not {', '.join(sorted(wanted - offered))}")


def scale(options):
    """Twice: when no term has been embedded, and when only what they give has been forgotten."""
    folder = embedded_study(options.photos)
    layout, settings = Layout(folder), yaml.safe_load((folder / "study.yaml").read_text())
    if not options.keep_names:
        layout.name_vectors("siglip").unlink(missing_ok=True)
    (folder / "terms.txt").write_text(two_thousand_terms())
    (folder / "study.yaml").write_text(yaml.safe_dump(settings | {"vocabulary": "terms.txt"}))
    for state in ("new terms", "embedded terms")[options.keep_names :]:
        forget_answers(folder)
        for name in ("models", "rivals"):
            shutil.rmtree(layout.cache / name, ignore_errors=True)
        start = time.perf_counter()
        with CURRENT.label(folder, set()) as (process, client):
            terms, tree = len(client.read("study")["concepts"]), time.perf_counter() - start
            found = sum(row["tagged"] > 0 for row in client.read("quality")["concepts"])
            print(
                f"{terms:,} {state}, {found} found: the tree in {tree:.0f} s, its counts in "
                f"{time.perf_counter() - start:.0f} s, within {peak_megabytes(process):,.0f} MB"
            )
            for _ in range(2):
                start, (seconds, _) = time.perf_counter(), correct_one_tag(client, "dog")
                client.read("quality")
                in_all = time.perf_counter() - start
                print(f"  a correction: {seconds:.1f} s, and with all counts {in_all:.1f} s")


def two_thousand_terms():
    lines = [GENERAL_FILE.read_text().rstrip(), "[Further]"]
    taken = {key for term in general_concepts() for key in term.tag_keys}
    words = [*ABSENT, *(f"{q} {term.name}" for term in general_concepts()[::40] for q in QUALITIES)]
    further = [word for word in words if name_key(word) not in taken]
    return "\n".join([*lines, *(f"\t{w}" for w in further[: TERMS - len(general_concepts())])])


def embedded_study(photos):
    """Tiny synthetic files, each with the features of one of coco's photos, slightly changed."""
    folder, rng = WORK / f"keywords-{photos}", np.random.default_rng(0)
    if (layout := Layout(folder)).finished.exists():
        return folder
    for number in range(photos):
        path = folder / f"photos/{number // 1000}/{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(to_jpeg(rng.integers(0, 256, (8, 8, 3), dtype=np.uint8)))
    (folder / "study.yaml").write_text(yaml.safe_dump({"photos": "photos", "spaces": SIGLIP}))
    CURRENT.command(folder, "run", "results/catalogue.h5", "results/weights/siglip.json")
    (space,) = StudyFolder(Field.open("coco").folder / "study.yaml").snapshot().collection.spaces
    everything = np.arange(len(space.keys))
    features, regions = space.features[everything], space.regions()[everything]
    for shard in Outline.read(layout).shards:
        images = hdf5.read_arrays(layout.working_copies(shard), "images")["images"]
        rows = rng.choice(everything, len(images))
        changes = rng.normal(0, 0.003, features[rows].shape).astype(np.float32)
        (own := regions[rows]).tiles["vector"] += changes
        write_features(layout.features("siglip", shard), images, features[rows] + changes, own)
    layout.finished.touch()
    return folder


if __name__ == "__main__":
    cases = {case.__name__: case for case in (absent, sample, suggest, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("--photos", type=int, default=100_000)
    parser.add_argument("--keep-names", action="store_true", help="skip the round with new terms")
    chosen = parser.parse_args()
    cases[chosen.case](chosen)
