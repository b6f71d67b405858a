"""What the photos hold, with no concept named: subjects of the built-in vocabulary, and groups.

A sample of the photos is tagged as a study of that vocabulary would tag it.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler, normalize

from search_or_label.arrays import PRESENT, Arrays, Bools, Floats, Ints
from search_or_label.cache import Cache, code_digest, digest
from search_or_label.features.names import concept_vectors, share_vectors
from search_or_label.features.spaces import CLASSIC_SPACES
from search_or_label.labels.labels import COLUMNS, Labels
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.frames import Frames
from search_or_label.library.groups import first_of_equal, one_a_stack
from search_or_label.models.evidence import Evidence
from search_or_label.models.from_names import LONE_FINDS_UP_TO, Names, read_name
from search_or_label.models.learners import LEARNERS
from search_or_label.models.model import Model
from search_or_label.models.spaces import FeatureSpace
from search_or_label.quality.kinship import Kinship
from search_or_label.quality.tags import Tags
from search_or_label.sampling import sample
from search_or_label.settings.concepts import Concept, name_key
from search_or_label.settings.relations import Relations
from search_or_label.study.collection import Collection
from search_or_label.study.snapshot import Snapshot
from search_or_label.study.vocabulary import general_concepts

NEEDS_TEXT = (
    "Suggestions need a model that reads text. Add `siglip` to `spaces`, with the `deep` extra "
    "installed, and run the study."
)

_SAMPLED_TILES, _FEWEST_SAMPLED = 5000, 1000
_PHOTOS_SHOWN = 8
_ALIKE, _OVERLAP_IF_ALIKE, _OVERLAP = 0.6, 0.4, 0.7
_CLEAR_SUBJECT = 9.0
_SMALLEST_GROUP, _SHARE_OF_A_GROUP, _MOST_GROUPS, _DIMENSIONS = 5, 0.005, 12, 32


class Subject(NamedTuple):
    """`photos` is an estimate for the whole collection, and `images` are the clearest few."""

    name: str
    photos: int
    images: list[str]
    path: Sequence[str]


class Group(NamedTuple):
    """Similar photos that no term fits. `images` are the most typical few."""

    photos: int
    images: list[str]


class Suggestions(NamedTuple):
    """Both lists have the commonest first."""

    subjects: list[Subject]
    groups: list[Group]

    def new_to(self, snapshot: Snapshot) -> "Suggestions":
        """Without what the study has as a concept, and the groups that somebody has named."""
        known = {key for concept in snapshot.concepts for key in concept.tag_keys}
        said, places = snapshot.labels.table, snapshot.library.finder.places
        named = set(said["photo"][said["state"] == PRESENT].tolist())
        return Suggestions(
            [s for s in self.subjects if name_key(s.name) not in known],
            [g for g in self.groups if named.isdisjoint(map(places.get, g.images))],
        )


def survey_digest(collection: Collection) -> str:
    """Of all that `survey` goes by. No concept or label is part of it."""
    spaces = [space.digest for space in collection.spaces]
    terms = [concept.settings for concept in general_concepts()]
    return digest([collection.library.digest, spaces, terms, code_digest("study.suggestions")])


def survey(collection: Collection) -> Suggestions:
    """The first on a machine takes as long as embedding the vocabulary does."""

    def look() -> Arrays:
        return {"json": np.array([json.dumps(_survey(collection))], dtype=object)}

    stored = collection.cache.stored("suggestions", survey_digest(collection), look)
    subjects, groups = json.loads(stored["json"][0])
    return Suggestions(list(map(Subject._make, subjects)), list(map(Group._make, groups)))


def _survey(collection: Collection) -> Suggestions:
    library, spaces = collection.library, collection.spaces
    reader = next((space for space in spaces if space.names), None)
    regions = reader and reader.regions()
    size = max(round(_SAMPLED_TILES / (regions.counts.mean() if regions else 1)), _FEWEST_SAMPLED)
    # Bursts are sampled in full, as in the study that keeps a subject: what a name tags depends on
    # all the photos beside it.
    photos = np.sort(sample(library.described, library.keys, size))
    stacks = first_of_equal(library.finder.stacks[photos])
    stands_for = library.described.sum() / max(len(photos), 1)

    def shown(rows: Ints) -> tuple[int, list[str]]:
        clearest = one_a_stack(rows, stacks)[:_PHOTOS_SHOWN]
        return round(stands_for * len(rows)), library.images[photos[clearest]].tolist()

    frames, subjects = library.frames.first[photos], []
    # A burst alone is no group.
    firsts = one_a_stack(np.arange(len(photos)), stacks)
    groups = [
        np.concatenate([np.flatnonzero(stacks == stack) for stack in stacks[firsts[rows]]])
        for rows in _groups(_points(spaces, frames[firsts]))
    ]
    if reader and len(photos):
        tags, names = _tagged_by_general(collection, reader, frames)
        finds = _distinct_finds(tags, names, stacks)
        subjects = [Subject(term.name, *shown(rows), term.path) for term, rows in finds]
        best_matches = (reader.features[frames] @ names.directions.T).max(axis=1)
        found = [rows for _, rows in finds]
        groups = [rows for rows in groups if not _has_a_name(rows, found, best_matches)]
    return Suggestions(
        sorted(subjects, key=lambda subject: -subject.photos),
        sorted((Group(*shown(rows)) for rows in groups), reverse=True)[:_MOST_GROUPS],
    )


def _tagged_by_general(
    collection: Collection, reader: FeatureSpace, frames: Ints
) -> tuple[Tags, Names]:
    layout, terms, cache = collection.layout, general_concepts(), Cache()
    vectors, everyday = concept_vectors(layout, reader.name, terms, collection.config.device)
    share_vectors(layout, reader.name, terms)
    unrelated = collection.config.model_copy(update={"one_of": (), "at_most_one_of": ()})
    relations = Relations.of(unrelated, terms)
    names = Names(vectors, everyday, frozenset(range(len(terms))), relations.parents)
    keys, regions = reader.keys[frames], (stored := reader.regions()) and stored[frames]
    space = replace(
        FeatureSpace(reader.name, reader.features[frames], keys, "", cache),
        names=lambda: names,
        regions=lambda: regions,
    )
    # Each term is tagged as it would be if it alone were kept: by its own name, without its kinds.
    kinship, sighted = Kinship(relations), np.flatnonzero(space.sighted).tolist()
    offered = frozenset(sighted).union(*map(kinship.above, sighted))
    space = replace(space, names=lambda: replace(names, kept=offered))
    blank, term_keys = Evidence.blank(keys), [term.key for term in terms]
    model = Model(
        LEARNERS["tuned"], [space], Frames.of_whole_photos(keys), term_keys, lambda _: blank, cache
    )
    finder = PhotoFinder(map(str, frames))
    labels = Labels(pd.DataFrame(columns=COLUMNS), finder, len(terms))
    unsighted = frozenset(range(len(terms))) - offered
    return Tags(terms, labels, model, keys, cache=cache, unsighted=lambda: unsighted), names


def _distinct_finds(tags: Tags, names: Names, stacks: Ints) -> list[tuple[Concept, Ints]]:
    """Each term that is found, with its photos, unless a commoner one says much the same."""
    tags.model.fit(tags.awake)
    fewest = 1 if len(tags.keys) <= LONE_FINDS_UP_TO else 2
    # A burst shows its subject once.
    counts = {term: len(np.unique(stacks[tags[term].tagged])) for term in tags.awake}
    order = sorted(counts, key=lambda term: (-counts[term], -_top_match(tags, term)))
    is_offered = np.zeros(len(tags), dtype=bool)
    for term in (term for term in order if counts[term] >= fewest):
        offered = (tags[other].tagged for other in np.flatnonzero(is_offered).tolist())
        pairs = zip(offered, names.likeness(term, is_offered), strict=True)
        is_offered[term] = not any(_is_repeat(tags[term].tagged, *pair) for pair in pairs)
    return [(tags.concepts[term], tags[term].view("finds")) for term in order if is_offered[term]]


def _top_match(tags: Tags, term: int) -> float:
    reading = read_name(tags.model[term].parts)
    return reading.top if reading else 0.0


def _is_repeat(found: Bools, commoner: Bools, likeness: float) -> bool:
    """Whether a like word has many of the same photos, or any word has nearly the same ones."""
    shared = np.count_nonzero(found & commoner)
    overlap = shared / np.count_nonzero(found | commoner)
    if likeness >= _ALIKE:
        return bool(overlap >= _OVERLAP_IF_ALIKE)
    return bool(shared > 1 and overlap >= _OVERLAP)


def _has_a_name(group: Ints, finds: Sequence[Ints], best_matches: Floats) -> bool:
    """Whether most of its photos have a clear subject, or half share one that is not on all."""
    particular = (rows for rows in finds if len(rows) < len(best_matches) / 2)
    is_covered = any(np.isin(group, rows).mean() >= 0.5 for rows in particular)
    return is_covered or bool(np.median(best_matches[group]) >= _CLEAR_SUBJECT)


def _points(spaces: Sequence[FeatureSpace], frames: Ints) -> Floats:
    """Beside a pretrained model, the classic spaces would only add noise."""
    chosen = [space for space in spaces if space.name not in CLASSIC_SPACES] or spaces
    if len(frames) <= 2 * _SMALLEST_GROUP:
        return np.zeros((0, 1))
    parts = [normalize(StandardScaler().fit_transform(space.features[frames])) for space in chosen]
    points = np.hstack(parts)
    return normalize(PCA(min(_DIMENSIONS, *points.shape), random_state=0).fit_transform(points))


def _groups(points: Floats) -> list[Ints]:
    """The rows of each dense cluster, the nearest to its centre first."""
    if not len(points):
        return []
    smallest = max(round(_SHARE_OF_A_GROUP * len(points)), _SMALLEST_GROUP)
    clustering = HDBSCAN(smallest, min_samples=_SMALLEST_GROUP, copy=True)
    clusters = clustering.fit_predict(points)
    members = (np.flatnonzero(clusters == cluster) for cluster in range(clusters.max() + 1))
    return [rows[np.argsort(-points[rows] @ points[rows].mean(axis=0))] for rows in members]
