"""How much work a run's jobs are before any is timed. The forecast and the clock share it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from search_or_label.features.keyframes import MOST_KEYFRAMES
from search_or_label.features.pace import measured_pace, usual_pace
from search_or_label.features.tiling import Tiling
from search_or_label.files import read_json
from search_or_label.formats.media import kind_of
from search_or_label.layout import Layout
from search_or_label.library.scanning import PhotoFile
from search_or_label.library.shards import Listing
from search_or_label.study.outline import Outline


class Cost(NamedTuple):
    """Seconds of one core of the machine in docs/benchmarks.md."""

    job: float
    photo: float = 0
    cell: float = 0
    """For each photo and concept."""
    is_alone: bool = False
    """Whether the other cores wait for it."""
    concept: float = 0


_COSTS = {
    "prepare": Cost(0.15, 0.0016),
    "extract_features": Cost(0.15, 0.0015),
    "fetch_weights": Cost(2, is_alone=True),
    "embed_names": Cost(4, concept=0.1),
    "screen_web": Cost(0.1),
    "fit_basis": Cost(1.2, 6e-5, is_alone=True),
    "build_catalogue": Cost(0.4, 2e-5),
    "train_free_models": Cost(0.3, 3e-5),
    "train_models": Cost(0.3, 3e-5),
    "compute_predictors": Cost(0.3, 2e-5),
    "measure_models": Cost(0.4, 0, 2e-6),
    "assess_tags": Cost(0.3, 0, 3e-6, is_alone=True),
    "recommend": Cost(0.4, is_alone=True),
    "write_report": Cost(2.0, 0, 5e-6, is_alone=True),
}
_ANY_OTHER = Cost(0.2)
_SECONDS_A_BYTE, _MOST_BYTES_DECODED = 6e-9, 10**7
_DOWNLOADS_A_SECOND = 8

EMBEDDING, TILING, DOWNLOADING = "embed_photos", "embed_tiles", "download"


class Work(NamedTuple):
    """A job's expected seconds. Jobs of one `stage` are late or early by the same factor."""

    stage: str
    seconds: float
    is_alone: bool = False

    @property
    def has_its_own_pace(self) -> bool:
        """All other work goes by the speed of the machine."""
        return self.stage.startswith((EMBEDDING, TILING, DOWNLOADING))


@dataclass(frozen=True)
class Workload:
    """The size of a study, with the seconds of one core a photo in each pretrained space."""

    photos: int
    concepts: int
    paces: Mapping[str, float]
    tilings: Mapping[str, Tiling] = field(default_factory=dict)

    def on_collection(self, rule: str) -> Work:
        cost = _COSTS.get(rule, _ANY_OTHER)
        seconds = (
            cost.job
            + cost.concept * self.concepts
            + self.photos * (cost.photo + cost.cell * self.concepts)
        )
        return Work(rule, seconds, cost.is_alone)

    def on_files(self, rule: str, files: Iterable[PhotoFile], space: str = "") -> Work:
        cost, files = _COSTS.get(rule, _ANY_OTHER), list(files)
        frames = sum(MOST_KEYFRAMES if kind_of(file.path) == "video" else 1 for file in files)
        if rule in (EMBEDDING, TILING):
            passes = frames * (self.tilings[space].passes() if rule == TILING else 1)
            return Work(f"{rule} {space}", cost.job + passes * self.paces[space])
        if rule == DOWNLOADING:
            return Work(rule, cost.job + frames / _DOWNLOADS_A_SECOND, is_alone=True)
        seconds = cost.job + frames * cost.photo
        if rule == "prepare":
            seconds += _SECONDS_A_BYTE * sum(min(file.size, _MOST_BYTES_DECODED) for file in files)
        return Work(rule, seconds)


def web_files(count: int) -> list[PhotoFile]:
    """Stand-ins for web images that are still to be fetched."""
    return [PhotoFile("", "50000:0")] * count


def weigh_jobs(
    layout: Layout, study: Outline, jobs: Mapping[int, tuple[str, Mapping[str, str]]]
) -> dict[int, Work]:
    """`jobs` has the rule and the wildcards of each job that a run is about to do."""
    plans = {s.name: read_json(layout.space_plan(s.name)) for s in study.config.spaces if s.model}
    device = study.config.device
    paces = {name: measured_pace(p, device) or usual_pace(p, device) for name, p in plans.items()}
    workload = Workload(study.photos, len(study.concepts), paces, study.tilings)
    work = {}
    for job, (rule, wildcards) in jobs.items():
        if "shard" in wildcards or rule == DOWNLOADING:
            files = _files(layout, study, wildcards.get("shard"))
            work[job] = workload.on_files(rule, files, wildcards.get("space", ""))
        else:
            work[job] = workload.on_collection(rule)
    return work


def _files(layout: Layout, study: Outline, shard: str | None) -> list[PhotoFile]:
    if shard and (path := layout.listing(shard)).exists():
        listing = Listing.read(path)
        # Copying what is inherited takes next to no time.
        return [] if listing.inherited else list(listing.files.values())
    return web_files(study.config.web.max_results if study.config.web else 0)
