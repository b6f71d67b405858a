"""Reading what the user has given a study, as it is now.

It writes nothing but the label store's memory of the concepts' names.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from search_or_label.arrays import NOT_JUDGED
from search_or_label.cache import digest
from search_or_label.errors import StudyError
from search_or_label.features.twins import are_one_shot
from search_or_label.files import read_json, stamp_of
from search_or_label.labels.completeness import covered_photos, doubts
from search_or_label.labels.labels_file import (
    concepts_in,
    follow_relations,
    leaves_silence_open,
    match_labels,
    one_row_a_label,
    read_label_table,
)
from search_or_label.labels.placing import ListedLabels
from search_or_label.labels.store import LabelStore
from search_or_label.labels.store_file import StoreError
from search_or_label.layout import Layout
from search_or_label.library.examples import Examples, examples_among, find_examples
from search_or_label.library.inventory import (
    Inventory,
    scan_web_folder,
    web_listing,
    web_subfolders,
)
from search_or_label.library.matching import PhotoMatcher
from search_or_label.library.notes import Notes
from search_or_label.library.rough_tags import Tagged, merged, read_tagged, tagged_by_folders
from search_or_label.library.scanning import Scan
from search_or_label.library.sharding import plan_shards
from search_or_label.library.shards import Listing
from search_or_label.settings.concepts import BACKGROUND, Concept, name_key
from search_or_label.settings.inputs import TagSources
from search_or_label.settings.relations import Relations
from search_or_label.settings.study import StudyConfig
from search_or_label.settings.web import FlickrCollection
from search_or_label.study.inputs import Inputs
from search_or_label.study.outline import Origin
from search_or_label.study.pixels import PixelHashes
from search_or_label.study.vocabulary import named_concepts, namesake_notices, vocabulary_file
from search_or_label.web.collection import TAGS as FLICKR_TAGS

NO_CONCEPTS = (
    "The study has no concepts. List them, as in `concepts: [dog, beach]`. "
    "`search-or-label suggest` says what the photos hold."
)

_OUT_OF_DATE = "The models may be out of date, as the {} cannot be read: {}"
_NAMES_CHECKED = 200
"""A renumbering shows in any sample of the photos that it has changed."""


class UserFiles:
    """A study's photos and tables. Each is read when first needed, and raises `StudyError` if bad.

    Attributes:
        origin: Of the last plan.
        notes: Set once the photos' keywords have been read.
    """

    def __init__(
        self,
        layout: Layout,
        config: StudyConfig,
        *,
        needs_concepts: bool = True,
        is_for_a_plan: bool = False,
    ) -> None:
        self.layout, self.config = layout, config
        self._needs_concepts, self._is_for_a_plan = needs_concepts, is_for_a_plan
        self.origin = Origin.read(layout)
        self.notes: Notes | None = None
        self.labels_file = config.labels and layout.root / config.labels
        self._named_concepts = named_concepts(layout, config)
        self.label_table = None
        if self.labels_file:
            self.label_table = read_label_table(self.labels_file, self._named_concepts)

    @cached_property
    def inputs(self) -> Inputs:
        """Reading them decodes no photo.

        Where a free source cannot be read, the last plan stands in for it, and a notice says so.
        """
        notices = [*self.inventory.notices(), *self._listed[1], *namesake_notices(self.concepts)]
        try:
            with_pictures = [key for key, found in self.examples.items() if found.pictures.photos]
            to_fetch = self._to_fetch()
            notices += [notice for found in self.examples.values() for notice in found.notices]
        except StudyError as error:
            planned = self._planned_instead(error)
            with_pictures, to_fetch = planned.with_example_pictures, planned.to_fetch
            notices.append(_OUT_OF_DATE.format("examples or the web images", error))
        try:
            tagged, tag_notices = self.rough_tags
            rough_tags = {key: sorted(images) for key, images in sorted(tagged.items()) if images}
            notices += tag_notices
        except StudyError as error:
            rough_tags = self._planned_instead(error).rough_tags
            notices.append(_OUT_OF_DATE.format("rough tags", error))
        return Inputs(
            self.config,
            self.concepts,
            self._listed[0],
            rough_tags,
            self.example_photos,
            with_pictures,
            to_fetch,
            self.inventory.strangers,
            notices,
        )

    def _planned_instead(self, error: StudyError) -> Inputs:
        if self._is_for_a_plan or not self.layout.planned_inputs.exists():
            raise error
        return Inputs.planned(self.layout)

    @cached_property
    def concepts(self) -> list[Concept]:
        concepts, web = list(self._named_concepts), self.config.web
        if not concepts:
            names = concepts_in(self.label_table) if self.label_table is not None else []
            if not names and web and web.folder:
                names = web_subfolders(self.layout.root / web.folder)
            distinct = {name_key(name): name for name in names}
            concepts = [Concept(name=name) for key, name in distinct.items() if key != BACKGROUND]
            concepts = named_concepts(
                self.layout, self.config.model_copy(update={"concepts": concepts})
            )
        if not concepts and self._needs_concepts:
            raise StudyError(NO_CONCEPTS)
        concepts.sort(key=lambda concept: concept.key)
        # A dry run's plan leaves no trace.
        if not self._is_for_a_plan:
            remember_names(self.layout, concepts)
        return concepts

    @cached_property
    def relations(self) -> Relations:
        return Relations.of(self.config, self.concepts)

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.layout, self.config, are_one_shot)

    @cached_property
    def shards(self) -> dict[str, Listing]:
        return plan_shards(self.inventory)

    @cached_property
    def matcher(self) -> PhotoMatcher:
        return PhotoMatcher(self.inventory.images, self.inventory.folder, self.inventory.strangers)

    @cached_property
    def hashes(self) -> PixelHashes:
        return PixelHashes(self.inventory)

    @cached_property
    def web_scans(self) -> dict[str, Scan]:
        web, root = self.config.web, self.layout.root
        return scan_web_folder(root, web.folder, self.concepts) if web and web.folder else {}

    @cached_property
    def example_photos(self) -> dict[str, list[str]]:
        """The ids of the collection's photos among each concept's examples, if it has any."""
        found = {c.key: examples_among(c, self.matcher) for c in self.concepts}
        return {key: images for key, images in found.items() if images}

    @cached_property
    def examples(self) -> dict[str, Examples]:
        root, folder = self.layout.root, self.inventory.folder
        return {c.key: find_examples(c, self.matcher, root, folder) for c in self.concepts}

    @cached_property
    def looked_at(self) -> set[str]:
        """The photos that the labels file names at all, for a concept of the study or another."""
        mentions = () if self.label_table is None else self.label_table["image"].unique()
        return {image for mention in mentions for image in self.matcher.candidates(mention)}

    @cached_property
    def _listed(self) -> tuple[ListedLabels, list[str]]:
        return self.read_listed(self.matcher)

    def read_listed(self, matcher: PhotoMatcher) -> tuple[ListedLabels, list[str]]:
        """Return what the labels file says of the matcher's photos, and notices."""
        file, table, claim = self.labels_file, self.label_table, self.config.labels_complete
        if file is None or table is None:
            return ListedLabels.none(), []
        rows, notices = match_labels(table, file, self.concepts, matcher)
        if claim:
            lost = " If those photos were renamed, `labels_complete` now counts them as absent."
            notices = [text + lost if "match no photo" in text else text for text in notices]
        rows = follow_relations(rows, file, self.concepts, self.relations, complete=bool(claim))
        is_said = "labels_complete" in self.config.model_fields_set
        if not is_said and leaves_silence_open(table, self.concepts, self.relations):
            raise StudyError(
                f"{file}: lists only positives, so it is unclear what an unlisted photo means. "
                "If you looked at every photo, set `labels_complete: true` (or name the folders "
                "that you looked at), and unlisted photos count as absent. If not, set "
                "`labels_complete: false`, and they count as not judged."
            )
        covered = covered_photos(claim, matcher, self.inventory.folder, self.layout.root)
        if covered:
            batches = {
                name: shard.images for name, shard in self.shards.items() if not shard.edited
            }
            notices += doubts(covered & self.matcher.ids, self.looked_at, batches)
        return ListedLabels(one_row_a_label(rows), sorted(covered)), notices

    @cached_property
    def misnamed(self) -> list[str]:
        """Names in the labels file that other pictures have taken since it was saved.

        Finding out decodes some of the photos that have changed since the last run.
        """
        if self.labels_file is None:
            return []
        reused = self._changed and self.hashes.reused_names(self._changed, _NAMES_CHECKED)
        if self.origin.labels_stamp == stamp_of(self.labels_file):
            return reused or self.origin.misnamed
        # A rename keeps a file's time of modification, but sets that of its last change.
        saved, photos = self.labels_file.stat().st_mtime_ns, self.inventory.scan.photos
        return [i for i in reused if (self.layout.root / photos[i].path).stat().st_ctime_ns > saved]

    def refuse_misnamed(self) -> None:
        if self.misnamed:
            raise StudyError(self.explain_misnamed(self.misnamed[0]))

    def renaming_notices(self) -> list[str]:
        """Warn if the labels file's names may no longer mean the same pictures."""
        if self.misnamed:
            return [self.explain_misnamed(self.misnamed[0])]
        if self._changed and (replaced := self.hashes.replaced(self._changed, _NAMES_CHECKED)):
            return [
                f"{self.labels_file}: photos such as '{min(replaced)}' have other pixels than at "
                "the last run. The file goes by names, so if they were renumbered rather than "
                "edited, check that it has the new ones."
            ]
        return []

    def explain_misnamed(self, image: str) -> str:
        return (
            f"{self.labels_file}: names such as '{image}' have passed to other pictures since it "
            "was saved, so its labels land on the wrong photos. Give the photos their old names "
            "back, or put the new ones in the file. Then save it."
        )

    @cached_property
    def _changed(self) -> list[str]:
        """The photos of the labels file whose files are not those of the last run."""
        unchanged, before = self.inventory.unchanged, self.inventory.files_before
        table = self._listed[0].table
        named = table["image"][table["state"] != NOT_JUDGED].unique()
        return [image for image in named if image in before and unchanged.get(image) != image]

    @cached_property
    def rough_tags(self) -> tuple[Tagged, list[str]]:
        """The photos that any source tags with each concept, and notices."""
        sources, concepts = TagSources.model_validate(self.config.tags or {}), self.concepts
        file = sources.file and self.layout.root / sources.file
        if isinstance(self.config.photos, FlickrCollection):
            file = file or self.layout.flickr_collection / FLICKR_TAGS
        tagged, notices = read_tagged(file, concepts, self.matcher) if file else ({}, [])
        found = {}
        if sources.folders:
            found["folders"] = tagged_by_folders(self.matcher.ids, concepts)
        if sources.keywords:
            self.notes = Notes(self.layout, self.inventory.scan)
            found["keywords"] = self.notes.tagged(concepts)
        notices += [
            f"`tags.{source}` is set, but the photos' {source} name none of the concepts."
            for source, images in found.items()
            if not any(images.values())
        ]
        return merged([tagged, *found.values(), self._tags_out_of_reach()]), notices

    def _tags_out_of_reach(self) -> Tagged:
        """Their sidecars are away with them, so they keep the tags of the last plan."""
        away, planned = self.inventory.out_of_reach, self.layout.planned_inputs
        tagged = read_json(planned)["rough_tags"] if away and planned.exists() else {}
        return {c.key: away.intersection(tagged.get(c.key, ())) for c in self.concepts}

    def _to_fetch(self) -> dict[str, str]:
        web, digests = self.config.web, {}
        folders = {key: digest(web_listing(scan)) for key, scan in self.web_scans.items()}
        for concept in self.concepts:
            wanted: list[object] = [*sorted(self.examples[concept.key].pictures.photos.items())]
            if web:
                wanted.append(web.deciding_settings() if web.downloads else None)
                wanted.append(concept.query if web.searches else None)
                wanted += map(folders.get, (concept.key, BACKGROUND))
            if wanted:
                digests[concept.key] = digest(wanted)
        return digests


def remember_names(layout: Layout, concepts: Sequence[Concept]) -> None:
    """A study that cannot be written to can still be read."""
    if layout.label_store.exists():
        with suppress(StoreError), LabelStore(layout.label_store) as store:
            store.identities.note_listed(concepts)


def named_files(layout: Layout, config: StudyConfig) -> list[Path]:
    """The tables and lists that the settings name."""
    files = [section.file for section in (config.tags, config.web, *config.spaces) if section]
    files.append(vocabulary_file(config))
    if not isinstance(config.labels_complete, bool):
        files += map(Path, config.labels_complete)
    return [layout.root / file for file in (config.labels, *files) if file]
