"""What regions cost.

Usage: python -m benchmarks.regions {embedding,waits,shortlist} [--photos N]

embedding  the share of a pass of SigLIP 2 that goes into its regions, and their bytes
waits      a search and a correction among synthetic photos, without regions and with them
shortlist  what is lost on coco when only the likeliest photos' regions are read
"""

import argparse
import resource
import shutil
import time
from dataclasses import replace
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.coco_study import WORK, data_folder
from benchmarks.fields import Field
from search_or_label.cache import Cache
from search_or_label.features.regions import CELLS, Regions, pack
from search_or_label.features.runtimes import open_embedder
from search_or_label.features.shards import ShardedRegions, TileFiles, write_features
from search_or_label.features.weights import model_folder
from search_or_label.labels.labels import Labels
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.library import Library
from search_or_label.models import from_regions
from search_or_label.models.evidence import Evidence
from search_or_label.models.learners import LEARNERS
from search_or_label.models.model import Model
from search_or_label.models.spaces import FeatureSpace
from search_or_label.quality.tags import Tags
from search_or_label.ranking import average_precision, highest
from search_or_label.sampling import keys_of
from search_or_label.settings.concepts import Concept
from search_or_label.settings.inputs import SIGLIP_2
from search_or_label.study import search
from search_or_label.study.folder import StudyFolder

DIMENSIONS, SHARD_SIZE, ANSWERS, REPEATS = 768, 1000, 100, 7


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def embedding(photos=16):
    import torch

    from search_or_label.features.decoding import decode
    from search_or_label.features.embedding import pool_regions

    pictures = list(map(decode, sorted((data_folder("coco") / "photos").iterdir())[:photos]))
    embedder = open_embedder(model_folder(SIGLIP_2), "float32", None)
    (vectors,) = embedder.each_embedding(pictures[:1])
    in_all = seconds(lambda: list(map(pack, embedder.each_embedding(pictures)))) / photos
    head, tokens = embedder._model.vision_model.head, torch.randn(4, 196, DIMENSIONS)
    with torch.inference_mode():
        pooling = median(seconds(pool_regions, head, tokens) for _ in range(REPEATS)) / len(tokens)
    extra = pooling + seconds(pack, vectors)
    print(f"{in_all / (in_all - extra):.3f} times as long, and {pack(vectors).nbytes:,} bytes more")


def synthetic_regions(library):
    """Noise, of which every shard has the same."""
    rng, folder = np.random.default_rng(0), WORK / "regions"
    vectors = rng.standard_normal((SHARD_SIZE, 1 + len(CELLS), DIMENSIONS), np.float32) / 28
    shard = Regions.of(list(map(pack, vectors)))
    paths = [folder / f"{name}.h5" for name in library.shard_names]
    write_features(paths[0], ["id"] * SHARD_SIZE, None, shard)
    for path in paths[1:]:
        shutil.copy(paths[0], path)
    return ShardedRegions([TileFiles.find(paths, library)])


def waits(photos=100_000):
    rng, images = np.random.default_rng(0), np.char.mod("%07d", np.arange(photos)).astype(object)
    shards, rows = np.divmod(np.arange(photos), SHARD_SIZE)
    catalogue = {"images": images, "keys": keys_of(images, 0), "shards": shards, "rows": rows}
    library = Library.from_catalogue(catalogue | {"shard_names": images[: shards[-1] + 1]})
    regions = synthetic_regions(library)
    features = rng.standard_normal((photos, DIMENSIONS), np.float32)
    embedder = open_embedder(model_folder(SIGLIP_2), "float32", None)

    def by_text(index):
        highest(index.scores(embedder.embed_names(["a red bus at night"])[0], 50), 50)

    for name, own in {"without regions": None, "with regions": regions}.items():
        index = search.Index(features, own, standardises=False)
        report(f"A search, {name}", [seconds(by_text, index) for _ in range(REPEATS)])
    # The basis has as many dimensions whatever the features have, and is quicker to fit to few.
    space = FeatureSpace("space", features[:, :64], library.keys, "synthetic")
    finder = PhotoFinder(images)
    asked = np.argsort(-features[:, 0] - rng.normal(0, 2, photos))[: ANSWERS + REPEATS]

    def correct(space, shown, count):
        table = pd.DataFrame({"photo": asked[:count], "state": shown[asked[:count]]})
        labels = Labels(
            table.assign(concept=0, annotator="ann", purpose="model", probability=np.nan), finder, 1
        )
        evidence = replace(Evidence.blank(library.keys), labels=labels[0].states)
        model = Model(LEARNERS["tuned"], [space], library.frames, ["it"], lambda _: evidence)
        Tags([Concept(name="it")], labels, model, library.keys)[0].view("finds")

    # Where whole photos cannot rank the finds, every region has to be read.
    visible, hidden = features[:, 0] > 2.3, rng.random(photos) < 0.3
    for name, own, shown in [
        ("without regions", None, visible),
        ("with regions", regions, visible),
        ("of a concept that whole photos do not show", regions, hidden),
    ]:
        own_space = replace(space, regions=lambda own=own: own)
        times = [seconds(correct, own_space, shown, ANSWERS + more) for more in range(REPEATS)]
        report(f"A correction, {name}", times)
    shutil.rmtree(WORK / "regions")


def report(what, times):
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{what}: median {median(times[1:]):.3f} s; peak memory so far {peak:,.0f} MB", flush=True
    )


def shortlist(photos=2000):
    """Reading 4% and 2% of the photos is what happens among 100,000 and a million."""
    field = Field.open("coco", photos)
    field.begin()
    snapshot = StudyFolder(field.folder / "study.yaml").snapshot()
    names, (space,) = [concept.name for concept in snapshot.concepts], snapshot.model.spaces
    truth, is_judged = field.truth[names].to_numpy().T, np.arange(photos) % 10 == 0
    evidence = [
        replace(Evidence.blank(space.keys), labels=np.where(is_judged, shown, -1).astype(np.int8))
        for shown in truth
    ]
    exact = None
    for share in (1, 0.04, 0.02):
        from_regions.FEWEST_LOOKED_INTO = round(share * photos)
        model = Model(
            LEARNERS["tuned"],
            [space],
            snapshot.library.frames,
            names,
            evidence.__getitem__,
            Cache(),
        )
        pairs = zip(truth, model.fit(), strict=True)
        mean = np.mean(
            [average_precision(shown[~is_judged], own.best[~is_judged]) for shown, own in pairs]
        )
        found = [set(snapshot.collection.search.by_text(name, 10).table["image"]) for name in names]
        exact = exact or found
        kept = np.mean([len(own & best) / 10 for own, best in zip(found, exact, strict=True)])
        print(
            f"{share:.0%}: MAP {mean:.3f} with a tenth labelled; {kept:.0%} of a search's best ten"
        )


if __name__ == "__main__":
    cases = {case.__name__: case for case in (embedding, waits, shortlist)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("case", choices=cases)
    parser.add_argument("--photos", type=int)
    chosen = parser.parse_args()
    cases[chosen.case](*([chosen.photos] if chosen.photos else []))
