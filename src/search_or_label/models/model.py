"""The model of all concepts: a basis that they share, and a column of weights for each.

The page, the export, the workflow and the simulations all get their scores here. A column is made
of parts, each of which is cached under the digest of what it learns from. So a new label trains
only the part of one concept that learns from labels.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from search_or_label.arrays import Floats, Ints
from search_or_label.cache import Cache, code_digest, digest
from search_or_label.features.regions import RegionRows
from search_or_label.library.frames import Frames
from search_or_label.models.concept_model import ConceptModel
from search_or_label.models.cross_fitting import WHOLE
from search_or_label.models.evidence import Evidence, Scores
from search_or_label.models.expectation import Expectation, expect
from search_or_label.models.fitted import FITTED
from search_or_label.models.from_names import (
    RIVALS,
    Names,
    Rivals,
    train_zero_shot,
)
from search_or_label.models.learners import Learner
from search_or_label.models.names_in_regions import NamesInRegions, match_regions
from search_or_label.models.parts import (
    HANDPICKED,
    INFORMED,
    SHARED,
    has_examples,
    kernel_arrays,
    needs_shared_kernel,
    summary_of_pictures,
)
from search_or_label.models.pointing import Pointer
from search_or_label.models.spaces import FeatureSpace


@dataclass(frozen=True)
class Parts:
    """Trained parts as named arrays, and the digest of what they learnt from."""

    arrays: Scores
    digest: str

    def __or__(self, other: "Parts") -> "Parts":
        return Parts(self.arrays | other.arrays, self.digest + other.digest)


@dataclass(frozen=True)
class Column:
    """One concept's fitted model, and what it makes of the collection.

    Attributes:
        parts: For each space, what was trained in it.
        evidence: What it learnt from, by frame.
        digest: Of all that it was made from.
        regions: For each space, those that it has.
    """

    model: ConceptModel
    parts: Sequence[Scores]
    evidence: Evidence
    frames: Frames
    digest: str
    regions: Sequence[RegionRows | None]

    @cached_property
    def by_frame(self) -> Scores:
        """Each of `MODELS` that it has, and `best`. No label sways its own photo's score."""
        return self.model.score_collection(self.parts, self.evidence)

    @cached_property
    def scores(self) -> Scores:
        """The same by photo, and NaN for one that has no features."""
        return {name: self.frames.highest(scores) for name, scores in self.by_frame.items()}

    @cached_property
    def best(self) -> Floats:
        """(photos,) The score that tags are cut from. Without any model, it is NaN throughout."""
        if "best" in self.by_frame:
            return self.frames.highest(self.by_frame["best"])
        return np.broadcast_to(np.float32(np.nan), self.frames.photo_count)

    @cached_property
    def unmoved(self) -> Floats | None:
        """(photos,) `best` before handpicked photos moved it, unless those are most of it."""
        if HANDPICKED not in self.model.shares:
            return None
        moves = self.model.handpicked_moves(self.parts, self.evidence)
        before = self.by_frame["best"] - moves
        return self.frames.highest(before) if before.std() > moves.std() else None

    @cached_property
    def best_frames(self) -> Ints:
        """(photos,) The frame that gives each photo its score."""
        if "best" in self.by_frame:
            return self.frames.best(self._by_frame_elsewhere)
        return self.frames.first

    @cached_property
    def pointer(self) -> Pointer | None:
        """That of the space with the finest regions, if `best` goes by any."""
        pointers = [
            Pointer(regions, directions, self.evidence, self.by_frame["best"])
            for space, regions in enumerate(self.regions)
            if regions
            and (directions := self.model.region_directions(self.parts, space)) is not None
        ]
        return max(pointers, key=lambda own: int(own.regions.counts.sum()), default=None)

    @cached_property
    def best_elsewhere(self) -> Floats:
        """(photos,) `best`, but where a crop was denied, what the rest of the photo scores."""
        if self.evidence.boxes.present.all() or self.pointer is None:
            return self.best
        return self.frames.highest(self._by_frame_elsewhere)

    @cached_property
    def _by_frame_elsewhere(self) -> Floats:
        if self.evidence.boxes.present.all() or self.pointer is None:
            return self.by_frame["best"]
        scores, (frames, shortfalls) = self.by_frame["best"].copy(), self.pointer.shortfalls
        scores[frames] -= shortfalls
        return scores

    @cached_property
    def expectation(self) -> Expectation | None:
        return expect(self.parts, self.by_frame, self.evidence)

    @property
    def goes_by_its_name(self) -> bool:
        """Whether the name, and not the examples, says how common the concept seems."""
        return "zero_shot" in self.by_frame and not has_examples(self.parts)

    @cached_property
    def for_new_photos(self) -> ConceptModel:
        return self.model.on_one_scale(self.parts, self.evidence)

    def untagged_scores(self) -> Floats | None:
        """(photos,) What photos would score without rough tags and machines, if those count."""
        if not self.model.lacks_evidence_of_new_photos(self.evidence):
            return None
        return self.frames.highest(self.model.score_untagged(self.parts, self.evidence))


class Model:
    """A column is fitted when it is first needed. Safe to share between threads.

    Args:
        concepts: A name for each that is safe in a path. Methods take their numbers.
        evidence: Gives what is known of a concept, by photo.
        cache: Keeps what was trained for the next model, whose evidence is mostly the same.
    """

    def __init__(
        self,
        learner: Learner,
        spaces: Sequence[FeatureSpace],
        frames: Frames,
        concepts: Sequence[str],
        evidence: Callable[[int], Evidence],
        cache: Cache | None = None,
    ) -> None:
        self.learner, self.spaces, self.frames = learner, spaces, frames
        self._concepts, self._evidence_of, self._cache = concepts, evidence, cache or Cache()
        self._columns: dict[int, Column] = {}

    def __len__(self) -> int:
        return len(self._concepts)

    def __getitem__(self, concept: int) -> Column:
        return self._columns.get(concept) or self.fit([concept])[0]

    def fit(self, concepts: Sequence[int] | None = None) -> list[Column]:
        """Return the columns of these concepts, or of all. Only what has changed is trained."""
        concepts = range(len(self)) if concepts is None else concepts
        unfitted = [concept for concept in concepts if concept not in self._columns]
        named = [self._zero_shot(space, unfitted) for space in self.spaces]
        for concept in unfitted:
            self._columns[concept] = self._column(concept, [parts[concept] for parts in named])
        return [self._columns[concept] for concept in concepts]

    def compared(self, concept: int) -> Column:
        """A column that also has the model of the labels alone. Its `best` is the same."""
        column = self[concept]
        if not column.evidence.has_labels:
            return column
        parts = [self.train(concept, space).arrays for space in self.spaces]
        return replace(column, model=self.learner.fuse(parts, column.evidence), parts=parts)

    def train_free(self, concept: int, space: FeatureSpace) -> Scores:
        """The parts in one space that learn from web images, examples and rough tags."""
        return self._free(concept, space, self._evidence(concept)).arrays

    def train(self, concept: int, space: FeatureSpace) -> Parts:
        """All of a concept's parts in one space, those for the papers' tables included."""
        evidence, named = self._evidence(concept), self._zero_shot(space, [concept])[concept]
        trained = self._parts(concept, space, evidence, named)
        train = partial(self.learner.train_compared, space, evidence, trained.arrays)
        return trained | self._stored(concept, space, "compared", trained.digest, train)

    def coordinates(self, concept: int, photos: Ints) -> Floats:
        """Place photos in all the spaces at once, each as large as its share in the column."""
        column = self[concept]
        shares = np.full(len(self.spaces), 1 / len(self.spaces))
        if INFORMED in column.model.shares:
            shares = column.model.shares[INFORMED][WHOLE]
        pairs = zip(self.spaces, np.sqrt(shares).tolist(), strict=True)
        frames = column.best_frames[photos]
        return np.hstack([space.mapped[frames] * scale for space, scale in pairs])

    def detached(self, concept: int) -> ConceptModel:
        """A column that scores new photos by itself. Concepts share a kernel and their rivals."""
        model, parameters = self[concept].for_new_photos, []
        for space, arrays in zip(self.spaces, model.parameters, strict=True):
            shared: Scores = {}
            if needs_shared_kernel(arrays):
                shared |= kernel_arrays(SHARED, space.mapped.basis.kernel)
            if space.names and "zero_shot.rival_from" in arrays:
                shared[RIVALS] = space.rivals
            parameters.append(arrays | shared)
        return replace(model, parameters=parameters)

    def _evidence(self, concept: int) -> Evidence:
        return self._evidence_of(concept).by_frame(self.frames)

    def _column(self, concept: int, named: Sequence[Parts]) -> Column:
        evidence = self._evidence(concept)
        trained = [
            self._parts(concept, space, evidence, name)
            for space, name in zip(self.spaces, named, strict=True)
        ]
        inputs = digest(
            [[parts.digest for parts in trained], evidence.machines, self.frames.digest]
        )

        def fuse() -> Column:
            parts, regions = [own.arrays for own in trained], [s.regions() for s in self.spaces]
            fused = self.learner.fuse(parts, evidence)
            return Column(fused, parts, evidence, self.frames, inputs, regions)

        return self._cache.get(f"columns/{self._concepts[concept]}", inputs, fuse)

    def _parts(self, concept: int, space: FeatureSpace, evidence: Evidence, named: Parts) -> Parts:
        free = named | self._free(concept, space, evidence)
        if not evidence.has_labels:
            return free
        train = partial(self.learner.train_labelled, space, evidence, free.arrays)
        inputs = [
            free.digest,
            evidence.labels,
            evidence.handpicked,
            evidence.boxes,
            evidence.owners,
        ]
        return free | self._stored(concept, space, "labelled", inputs, train)

    def _free(self, concept: int, space: FeatureSpace, evidence: Evidence) -> Parts:
        pictures = space.pictures_of(concept)
        if not (pictures or evidence.tagged.any()):
            return Parts({}, self.learner.name)

        def train() -> Scores:
            trained = self.learner.train_free(space, concept, evidence)
            return trained | (summary_of_pictures(space.view(concept)) if pictures else {})

        inputs = [pictures and pictures.digest, evidence.tagged]
        return self._stored(concept, space, "free", inputs, train)

    def _stored(
        self,
        concept: int,
        space: FeatureSpace,
        stage: str,
        inputs: object,
        train: Callable[[], Scores],
    ) -> Parts:
        identity = digest([inputs, space.digest, self.learner.name, code_digest("models.model")])
        name = f"models/{self._concepts[concept]}/{space.name}.{stage}"
        return Parts(self._cache.stored(name, identity, train), identity)

    def _zero_shot(self, space: FeatureSpace, concepts: Sequence[int]) -> dict[int, Parts]:
        """The part that each name gives. Those not cached share one pass over the features."""
        if not (concepts and space.names):
            return dict.fromkeys(concepts, Parts({}, ""))
        names = space.names()
        rivals, content = self._rivals(space, names)
        in_regions, of_regions = self._rivals_in_regions(space, names, concepts)
        slots = {concept: f"names/{self._concepts[concept]}/{space.name}" for concept in concepts}
        of_the_list = digest([names.digest, space.sighted])
        common = digest([space.digest, content, of_regions])
        inputs = {
            c: digest(
                [common, names.directions[c], rivals.outshine(c), c in names.listed and of_the_list]
            )
            for c in concepts
        }
        cached = {c: self._cache.peek(slots[c], inputs[c]) for c in concepts}
        if missing := [concept for concept, scores in cached.items() if scores is None]:
            if in_regions:
                matched = self._match_regions(space, names, in_regions.regions, missing)
                in_regions = replace(in_regions, matched=matched)
            trained = train_zero_shot(
                space.features, space.keys, names, missing, rivals, space.sighted, in_regions
            )
            for concept, scores in zip(missing, trained, strict=True):
                cached[concept] = self._cache.get(slots[concept], inputs[concept], scores.copy)
        return {concept: Parts(cached[concept], inputs[concept]) for concept in concepts}

    def _rivals(self, space: FeatureSpace, names: Names) -> tuple[Rivals, str]:
        """Them, and the digest of their matches, which a name that wins no photo leaves alone."""
        code = code_digest("models.from_names")
        inputs = digest([space.digest, names.digest, space.sighted, code])

        def find() -> Scores:
            rivals = Rivals.of(space.features, names, space.sighted)
            return rivals._asdict() | {"content": np.array([digest(rivals.clearest)], dtype=object)}

        found = self._cache.stored(f"rivals/{space.name}", inputs, find)
        return Rivals(*(found[field] for field in Rivals._fields)), found["content"][0]

    def _rivals_in_regions(
        self, space: FeatureSpace, names: Names, wanted: Sequence[int]
    ) -> tuple[NamesInRegions | None, str]:
        """The `wanted` names share their pass over the regions."""
        if names.everyday is None or (regions := space.regions()) is None:
            return None, ""

        def find() -> tuple[NamesInRegions, str]:
            sighted = np.flatnonzero(space.sighted).tolist()
            matched = self._match_regions(space, names, regions, sorted({*sighted, *wanted}))
            found = NamesInRegions.of(regions, {name: matched[name] for name in sighted})
            return found, digest(found.clearest)

        inputs = digest([_regions_digest(space), names.digest, space.sighted])
        return self._cache.get(f"rivals/{space.name}.regions", inputs, find)

    def _match_regions(
        self, space: FeatureSpace, names: Names, regions: RegionRows, concepts: Sequence[int]
    ) -> dict[int, Scores]:
        """The regions are read only for the names that are new."""
        directions, common = names.directions[list(concepts)], _regions_digest(space)
        keys = [*self._concepts, *names.bystanders]
        wanted = [
            (f"models/{keys[concept]}/{space.name}.name", digest([common, direction]))
            for concept, direction in zip(concepts, directions, strict=True)
        ]
        matched = self._cache.stored_together(
            wanted, lambda missing: match_regions(regions, directions[missing])
        )
        return dict(zip(concepts, matched, strict=True))


def _regions_digest(space: FeatureSpace) -> str:
    return digest([space.digest, FITTED.names.rival_from, code_digest("models.names_in_regions")])
