"""All that the user has given a study, as it is now. Reading it writes nothing."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from search_or_label.errors import StudyError
from search_or_label.files import read_json, stamp_of
from search_or_label.labels.completeness import covered_photos, doubts
from search_or_label.labels.labels_file import (
    concepts_in,
    follow_relations,
    labels_by_concept,
    leaves_silence_open,
    match_labels,
    read_label_table,
)
from search_or_label.labels.pace import fit_pace, regular
from search_or_label.labels.records import AuditRecord, MachineVotes, Votes
from search_or_label.labels.settling import (
    HumanLabels,
    Settled,
    contradiction_notice,
    read_votes,
    settle_together,
)
from search_or_label.labels.store import LabelStore
from search_or_label.labels.timing import Timings
from search_or_label.layout import Layout
from search_or_label.library import rough_tags as tags
from search_or_label.library.examples import Examples, find_examples
from search_or_label.library.finder import PhotoFinder
from search_or_label.library.inventory import Library, scan_web_folder, web_subfolders
from search_or_label.library.matching import PhotoMatcher
from search_or_label.library.notes import Notes
from search_or_label.library.scanning import Scan
from search_or_label.settings.concepts import BACKGROUND, Concept, name_key
from search_or_label.settings.effort import TimingSettings
from search_or_label.settings.inputs import TagSources
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import StudyConfig
from search_or_label.settings.web import FlickrCollection
from search_or_label.study.pixels import PixelHashes
from search_or_label.web.collection import TAGS as FLICKR_TAGS
from search_or_label.workflow.plan import Origin

FEWEST_TIMED_TASKS = 20

_MOST_NAMED = 5
_NAMES_CHECKED = 200
"""A renumbering shows in any sample of the photos that it has changed."""


@dataclass(frozen=True)
class ListedLabels:
    """What the labels file says."""

    by_concept: dict[str, HumanLabels] = field(default_factory=dict)
    covered: set[str] = field(default_factory=set)
    """The photos that `labels_complete` is about."""
    notices: list[str] = field(default_factory=list)
    looked_at: set[str] = field(default_factory=set)
    """The photos that it names at all, if it is said to be complete."""


class Inputs:
    """Each part is read when it is first needed, and raises `StudyError` if it is bad."""

    def __init__(self, layout: Layout, config: StudyConfig, *, needs_concepts: bool = True) -> None:
        self.layout, self.config, self._needs_concepts = layout, config, needs_concepts
        self.labels_file = config.labels and layout.root / config.labels
        self.label_table = None
        if self.labels_file:
            self.label_table = read_label_table(self.labels_file, config.concepts)
        self.notes: Notes | None = None
        """Set once `rough_tags` has read the photos' keywords."""

    @cached_property
    def concepts(self) -> list[Concept]:
        """Sorted, so that their order in the config changes no result."""
        concepts, web = list(self.config.concepts), self.config.web
        if not concepts:
            names = concepts_in(self.label_table) if self.label_table is not None else []
            if not names and web and web.folder:
                names = web_subfolders(self.layout.root / web.folder)
            distinct = {name_key(name): name for name in names}
            concepts = [Concept(name=name) for key, name in distinct.items() if key != BACKGROUND]
        if not concepts and self._needs_concepts:
            raise StudyError(
                "The study has no concepts. List them, as in `concepts: [dog, beach]`."
            )
        return sorted(concepts, key=lambda concept: concept.key)

    @cached_property
    def relations(self) -> Relations:
        return Relations.of(self.config, self.concepts)

    @cached_property
    def library(self) -> Library:
        return Library(self.layout, self.config)

    @cached_property
    def matcher(self) -> PhotoMatcher:
        return PhotoMatcher(self.library.images, self.library.folder)

    @cached_property
    def hashes(self) -> PixelHashes:
        return PixelHashes(self.layout, self.library)

    @cached_property
    def web_scans(self) -> dict[str, Scan]:
        web, root = self.config.web, self.layout.root
        return scan_web_folder(root, web.folder, self.concepts) if web and web.folder else {}

    @cached_property
    def examples(self) -> dict[str, Examples]:
        root, folder = self.layout.root, self.library.folder
        return {c.key: find_examples(c, self.matcher, root, folder) for c in self.concepts}

    @cached_property
    def listed(self) -> ListedLabels:
        return self.read_listed(self.matcher)

    def read_listed(self, matcher: PhotoMatcher) -> ListedLabels:
        file, table, claim = self.labels_file, self.label_table, self.config.labels_complete
        if file is None or table is None:
            return ListedLabels()
        rows, notices = match_labels(table, file, self.concepts, matcher)
        if claim:
            lost = " If those photos were renamed, `labels_complete` now counts them as absent."
            notices = [notice + lost * ("match no photo" in notice) for notice in notices]
        rows = follow_relations(rows, file, self.concepts, self.relations, complete=bool(claim))
        labels = labels_by_concept(rows, complete=bool(claim))
        is_said = "labels_complete" in self.config.model_fields_set
        if not is_said and leaves_silence_open(table, self.concepts, self.relations):
            raise StudyError(
                f"{file}: lists only positives, so it is unclear what an unlisted photo means. "
                "If you looked at every photo, set `labels_complete: true` (or name the folders "
                "that you looked at), and unlisted photos count as absent. If not, set "
                "`labels_complete: false`, and they count as not judged."
            )
        covered = covered_photos(claim, matcher, self.library.folder, self.layout.root)
        # A label for a concept outside the study still shows that somebody looked at the photo.
        mentions = table["image"].unique() if covered else ()
        looked_at = {image for mention in mentions for image in matcher.candidates(mention)}
        notices += doubts(covered & self.matcher.ids, looked_at, self.library.batches)
        return ListedLabels(labels, covered, notices, looked_at)

    @cached_property
    def votes(self) -> dict[str, Votes]:
        """The label store's standing judgements: by concept key, and by name for any other."""
        if not self.layout.label_store.exists():
            return {}
        with LabelStore(self.layout.label_store) as store:
            votes = {
                concept.key: read_votes(store, self.concepts, self.relations, n)
                for n, concept in enumerate(self.concepts)
            }
            listed = {key for concept in self.concepts for key in concept.label_keys}
            others = {name_key(name): name for name in store.concept_names()}
            votes |= {name: store.votes({key}) for key, name in others.items() if key not in listed}
        return {name: found for name, found in votes.items() if found.images}

    @cached_property
    def machine_votes(self) -> dict[str, MachineVotes]:
        if not self.layout.label_store.exists():
            return {concept.key: MachineVotes() for concept in self.concepts}
        with LabelStore(self.layout.label_store) as store:
            return {
                concept.key: store.machine_votes(concept.label_keys) for concept in self.concepts
            }

    @cached_property
    def audits(self) -> list[AuditRecord]:
        if not self.layout.label_store.exists():
            return []
        with LabelStore(self.layout.label_store) as store:
            return store.audits()

    @cached_property
    def timed(self) -> dict[str, Any]:
        """The labelling page's `tasks` with their times, and their `finds`."""
        if not self.layout.label_store.exists():
            return {"tasks": {}, "finds": []}
        with LabelStore(self.layout.label_store) as store:
            return {"tasks": store.timed_tasks(), "finds": store.finds()}

    @cached_property
    def timed_config(self) -> StudyConfig:
        """Measured timings stand in for the paper's, unless the user has set their own."""
        config, tasks = self.config, regular(self.timed["tasks"].values())
        if "timings" in config.model_fields_set or len(tasks) < FEWEST_TIMED_TASKS:
            return config
        # Rounded, so that a few more tasks seldom make the simulations run again.
        fit = {name: float(f"{t:.2g}") for name, t in asdict(fit_pace(tasks, Timings())).items()}
        return config.model_copy(update={"timings": TimingSettings(**fit)})

    def family(self, concept: int) -> dict[str, Any]:
        """The keys of the concepts that a concept's labels depend on, and their relations."""
        family = self.relations.family(concept)
        among = self.relations.among(family)
        return {
            "keys": [self.concepts[number].key for number in family],
            "relations": asdict(among),
        }

    def settle(
        self, finder: PhotoFinder, listed: ListedLabels | None = None
    ) -> tuple[list[Settled], list[str]]:
        """Return every concept's labels for these photos, and a notice of any contradictions."""
        covered = finder.mask((listed or self.listed).covered)
        alone = [self.human_labels(c.key, listed).settle(finder, covered) for c in self.concepts]
        settled, clashing = settle_together(alone, self.relations)
        names = [self.concepts[number].name for number in self.relations.members]
        return settled, contradiction_notice(clashing, names, list(finder.places))

    def human_labels(self, concept: str, listed: ListedLabels | None = None) -> HumanLabels:
        in_file = (listed or self.listed).by_concept.get(concept, HumanLabels())
        return replace(in_file, votes=self.votes.get(concept, Votes()))

    @cached_property
    def misnamed(self) -> list[str]:
        """Names in the labels file that other pictures have taken since it was saved."""
        if self.labels_file is None:
            return []
        origin, photos = Origin.read(self.layout), self.library.scan.photos
        reused = self._changed and self.hashes.reused_names(self._changed, _NAMES_CHECKED)
        if origin.labels_stamp == stamp_of(self.labels_file):
            return reused or origin.misnamed
        # A rename keeps a file's time of modification, but sets that of its last change.
        saved, root = self.labels_file.stat().st_mtime_ns, self.layout.root
        return [i for i in reused if (root / photos[i].path).stat().st_ctime_ns > saved]

    @cached_property
    def _changed(self) -> list[str]:
        """The photos of the labels file whose files are not those of the last run."""
        unchanged, before = self.library.unchanged, self.library.files_before
        named = {i for own in self.listed.by_concept.values() for i in own.present + own.absent}
        return [image for image in named if image in before and unchanged.get(image) != image]

    def label_notices(self, listed: ListedLabels | None = None) -> list[str]:
        """What the user should know about their photos and labels."""
        notices = [*self.library.notices(), *(listed or self.listed).notices]
        notices += [notice for own in self.examples.values() for notice in own.notices]
        if self.misnamed:
            notices.append(self.explain_misnamed())
        elif self._changed and (replaced := self.hashes.replaced(self._changed, _NAMES_CHECKED)):
            notices.append(
                f"{self.labels_file}: photos such as '{min(replaced)}' have other pixels than at "
                "the last run. The file goes by names, so if they were renumbered rather than "
                "edited, check that it has the new ones."
            )
        keys = {concept.key for concept in self.concepts}
        if unused := [name for name in self.votes if name not in keys]:
            more = f" and {len(unused) - _MOST_NAMED} more" if len(unused) > _MOST_NAMED else ""
            notices.append(
                f"{self.layout.label_store} has labels for concepts that the study does not list: "
                f"{', '.join(unused[:_MOST_NAMED])}{more}. To use them, add each to `concepts`, "
                "or to a concept's `former_names`."
            )
        return notices

    def explain_misnamed(self) -> str:
        return (
            f"{self.labels_file}: names such as '{self.misnamed[0]}' have passed to other "
            "pictures since it was saved, so its labels land on the wrong photos. Give the photos "
            "their old names back, or put the new ones in the file. Then save it."
        )

    @cached_property
    def rough_tags(self) -> tuple[tags.Tagged, list[str]]:
        """The photos that any source tags with each concept, and notices."""
        sources, concepts = TagSources.model_validate(self.config.tags or {}), self.concepts
        file = sources.file and self.layout.root / sources.file
        if isinstance(self.config.photos, FlickrCollection):
            file = file or self.layout.flickr_collection / FLICKR_TAGS
        tagged, notices = tags.read_tagged(file, concepts, self.matcher) if file else ({}, [])
        found = {}
        if sources.folders:
            found["folders"] = tags.tagged_by_folders(self.matcher.ids, concepts)
        if sources.keywords:
            self.notes = Notes(self.layout, self.library.scan)
            found["keywords"] = self.notes.tagged(concepts)
        notices += [
            f"`tags.{source}` is set, but the photos' {source} name none of the concepts."
            for source, images in found.items()
            if not any(images.values())
        ]
        return tags.merged([tagged, *found.values(), self._tags_out_of_reach()]), notices

    def _tags_out_of_reach(self) -> tags.Tagged:
        """Their sidecars are away with them."""
        away = self.library.out_of_reach
        files = {c.key: self.layout.concept_tags(c.key) for c in self.concepts if away}
        return {key: away.intersection(read_json(f)) for key, f in files.items() if f.exists()}
