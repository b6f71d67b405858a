"""From the inputs to a plan. All of it is checked and made before any of it is written."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from search_or_label.demo.study import draw_study
from search_or_label.features import decoding
from search_or_label.files import (
    holds_json,
    read_json,
    stamp_of,
    write_json,
    write_json_if_changed,
    write_json_unnoticed,
)
from search_or_label.formats.media import kind_of
from search_or_label.labels.completeness import newly_readable_notice
from search_or_label.labels.settling import HumanLabels
from search_or_label.layout import Layout, examples_shard, web_shard
from search_or_label.library.inventory import Library, web_listing
from search_or_label.library.shards import (
    copy_shards,
    merge_small_shards,
    remove_retired,
)
from search_or_label.project.currency import STEPS_RERUN_ON_UPGRADE, code_digest, source_digests
from search_or_label.settings.study import StudyConfig, SyntheticCollection
from search_or_label.settings.web import FlickrCollection
from search_or_label.study.inputs import Inputs
from search_or_label.terminal import shown
from search_or_label.workflow.downloads import download_orders, fetch_collection
from search_or_label.workflow.listings import revise_listings
from search_or_label.workflow.plan import Listing, Origin, Summary, rival_config
from search_or_label.workflow.spaces import expire_misread_features, plan_space

_SHARE_THAT_IS_ALL = 0.99
"""The page cannot show unreadable files, and the plan does not know yet which those are."""


@dataclass(frozen=True)
class Plan:
    layout: Layout
    summary: Summary
    shards: dict[str, Listing]
    files: dict[Path, object]
    """The content of every other plan file."""
    warnings: list[str]
    """About this run alone, where the summary's notices hold until an input changes."""
    library: Library
    relocated: set[Path]
    """The listings that change only in where their files lie, or in those files' times."""

    def write(self) -> Summary:
        """Bring the plan on disk up to date."""
        layout, summary = self.layout, self.summary
        earlier = self.library.earlier
        has_grown = bool(self.shards.keys() - earlier.keys())
        expire_misread_features(layout, summary.config)
        if self._carried:
            remove_retired(layout, keep=set(earlier))
        for path, content in self.files.items():
            if path in self.relocated:
                write_json_unnoticed(path, content)
            else:
                write_json_if_changed(path, content)
        for shard, heir in self._carried.items():
            wanted, unchanged = set(self.shards[heir].images), self.library.unchanged
            ids = {i: unchanged[i] for i in earlier[shard].images if unchanged.get(i) in wanted}
            copy_shards(layout, [shard], heir, ids, summary.config)
        # A merge makes every model stale, so it waits until new photos have done that anyway.
        if has_grown:
            merged = merge_small_shards(layout, self.shards, summary.config)
            summary = summary.model_copy(update={"shards": merged})
        for path, content in self._outline(summary).items():
            write_json_if_changed(path, content)
        return summary

    def preview(self, scratch: Path) -> dict[Path, Path]:
        """Write the files that would change into `scratch` instead. Return what stands for what."""
        stand_ins = {}
        for path, content in (self.files | self._outline(self.summary)).items():
            if not (path in self.relocated or holds_json(path, content)):
                stand_ins[path] = scratch / path.relative_to(self.layout.plan)
                write_json(stand_ins[path], content)
        return stand_ins

    @property
    def previewed(self) -> Summary:
        """A run that only looks copies no shard, so those that have heirs stand in for them."""
        forebears = {heir: shard for shard, heir in self._carried.items()}
        shards = [forebears.get(name, name) for name in self.summary.shards]
        return self.summary.model_copy(update={"shards": shards})

    @property
    def _carried(self) -> dict[str, str]:
        return {shard: heir for shard, heir in self.library.carried.items() if heir in self.shards}

    def _outline(self, summary: Summary) -> dict[Path, object]:
        layout = self.layout
        return {
            layout.collection: summary.shards,
            layout.summary: summary.model_dump(mode="json"),
        }


def make_plan(
    layout: Layout,
    config: StudyConfig,
    configs: Sequence[Path] = (),
    *,
    dry_run: bool = False,
    needs_concepts: bool = True,
) -> Plan:
    """Plan a study, whose settings came from the files `configs`."""
    files: dict[Path, object] = {
        layout.space_plan(space.name): plan_space(layout, space) for space in config.spaces
    }
    if isinstance(config.photos, SyntheticCollection):
        draw_study(layout.demo)
    inputs = Inputs(layout, config, needs_concepts=needs_concepts)
    if isinstance(config.photos, FlickrCollection):
        fetch_collection(layout, config.photos, inputs.concepts, dry_run=dry_run)
    library, concepts, config = inputs.library, inputs.concepts, inputs.timed_config
    pictures = {key: own.pictures for key, own in inputs.examples.items() if own.pictures.photos}
    summary = Summary(
        config=config,
        concepts=concepts,
        photos=len(library.images),
        shards=list(library.shards),
        complete=[c.key for c in concepts if _is_complete(inputs.human_labels(c.key), inputs)],
        with_example_pictures=list(pictures),
        notices=[*inputs.label_notices(), *inputs.rough_tags[1]],
    )
    if config.learner == "paper" and any(votes.images for votes in inputs.machine_votes.values()):
        summary.notices.append("`learner: paper` makes no use of machines' answers.")
    shards = library.listings()
    web = {web_shard(key): web_listing(scan) for key, scan in inputs.web_scans.items()}
    web |= {examples_shard(key): web_listing(own) for key, own in pictures.items()}
    revised = revise_listings(layout, library, shards | web)
    files |= {layout.listing(name): own.to_json() for name, own in revised.listings.items()}
    unseen = _newly_readable(inputs, revised.retried)
    summary.notices.extend(newly_readable_notice(unseen))
    if config.web and config.web.downloads:
        files |= download_orders(layout, config.web, concepts)
    # Each setting has its own file, so that a change reruns only the rules that list it.
    files |= {layout.setting(k): value for k, value in config.model_dump(mode="json").items()}
    files |= {layout.code(module): code_digest(module) for module in STEPS_RERUN_ON_UPGRADE}
    scans = (library.scan, *inputs.web_scans.values())
    files |= _concept_files(inputs) | {
        layout.decoder: {"version": decoding.VERSION},
        layout.has_web: config.web is not None,
        layout.left_out: dict(sorted(item for scan in scans for item in scan.skipped.items())),
        layout.timed_tasks: inputs.timed,
        layout.audits: [[*record[:3], record.tags.hex(), record.at] for record in inputs.audits],
        layout.origin: vars(_origin(inputs, configs, unseen)),
    }
    if inputs.notes:
        files[layout.keywords] = inputs.notes.cache
    return Plan(
        layout,
        summary,
        shards,
        files,
        _warnings(layout, library, configs),
        library,
        revised.relocated,
    )


def _concept_files(inputs: Inputs) -> dict[Path, object]:
    layout, (tagged, _) = inputs.layout, inputs.rough_tags
    files: dict[Path, object] = {
        layout.concepts: [concept.name for concept in inputs.concepts],
        layout.relations: asdict(inputs.relations),
        layout.covered: sorted(inputs.listed.covered),
    }
    sources = source_digests(inputs)
    for number, concept in enumerate(inputs.concepts):
        files[layout.concept_family(concept.key)] = inputs.family(number)
        files[layout.concept_machines(concept.key)] = vars(inputs.machine_votes[concept.key])
        files[layout.concept_examples(concept.key)] = inputs.examples[concept.key].to_json()
        files[layout.concept_name(concept.key)] = concept.name
        files[layout.concept_labels(concept.key)] = inputs.human_labels(concept.key).to_json()
        files[layout.concept_tags(concept.key)] = sorted(tagged.get(concept.key, ()))
        files[layout.concept_sources(concept.key)] = sources[concept.key]
    return files


def _newly_readable(inputs: Inputs, retried: set[str]) -> list[str]:
    """The photos that count as absent by `labels_complete`, though its labels never saw them.

    They are those that an earlier run left out, until the labels file is saved again, and those of
    a kind, such as camera raw, of which that file names none.
    """
    layout, listed, labels = inputs.layout, inputs.listed, inputs.labels_file
    if not (labels and listed.covered):
        return []
    left_out = read_json(layout.left_out) if layout.left_out.exists() else {}
    unseen, origin = {*retried, *left_out}, Origin.read(layout)
    if origin.labels_stamp == stamp_of(labels):
        unseen.update(origin.newly_readable)
    kinds = {None, "picture", *map(kind_of, listed.looked_at)}
    unseen.update(image for image in listed.covered if kind_of(image) not in kinds)
    return sorted(unseen & (listed.covered - listed.looked_at))


def _is_complete(labels: HumanLabels, inputs: Inputs) -> bool:
    images, votes = inputs.matcher.ids, labels.votes
    answered = {*labels.present, *labels.absent, *labels.unsure}
    if labels.complete or len(answered) == len(images):
        return True
    # One id for each picture, so that a photo which was judged under two names counts once.
    pictures = zip(votes.images, votes.pixels, strict=True)
    latest = {pixels or image: image for image, pixels in pictures}
    answered |= {*latest.values(), *images.intersection(votes.images)}
    return bool(latest) and len(answered) >= _SHARE_THAT_IS_ALL * len(images)


def _origin(inputs: Inputs, configs: Sequence[Path], unseen: list[str]) -> Origin:
    root, labels = inputs.layout.root.resolve(), inputs.labels_file
    names = [shown(config.resolve(), root) for config in configs]
    return Origin(names, stamp_of(labels) if labels else None, inputs.misnamed[:1], unseen)


def _warnings(layout: Layout, library: Library, configs: Sequence[Path]) -> list[str]:
    warnings = []
    if rival := rival_config(layout, configs):
        warnings.append(
            f"The results here were made from another config, {rival}, and this run replaces them. "
            "The two also share their labels and downloads. Give each study a folder of its own."
        )
    if library.gone:
        warnings.append(
            f"{len(library.gone):,} photos of the last run are gone, such as "
            f"'{library.gone[0]}'. Their stored labels are kept, and count again if they return."
        )
    return warnings
