"""The plan: a study's inputs as a run's jobs read them, and digests that say when a job is due.

Snakemake runs a job again when one of its input files changes. So each setting, each shard's
listing and each digest is a small file, which is rewritten only when its content changes. Making a
plan decodes no photo and touches no result, and all of it is checked before any is written.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from search_or_label.cache import code_digest, digest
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
from search_or_label.formats.media import decoders_digest, kind_of
from search_or_label.labels.completeness import newly_readable_notice
from search_or_label.labels.records import Record, by_people_only
from search_or_label.layout import Layout, examples_shard, web_shard
from search_or_label.library.inventory import Inventory, web_listing
from search_or_label.library.moves import follow_files
from search_or_label.library.shards import Listing, is_decoded, read_digests
from search_or_label.settings.concepts import name_key
from search_or_label.settings.effort import TimingSettings
from search_or_label.settings.study import StudyConfig, SyntheticCollection
from search_or_label.settings.web import FlickrCollection
from search_or_label.study.folder import judged_photos, read_record
from search_or_label.study.inputs import Inputs, write_record_to_plan
from search_or_label.study.outline import Origin, Outline, rival_config
from search_or_label.study.snapshot import timings_for, unused_labels_notice
from search_or_label.study.user_files import UserFiles, remember_names
from search_or_label.terminal import shown
from search_or_label.workflow.downloads import download_orders, fetch_collection
from search_or_label.workflow.spaces import (
    Plans,
    plan_space,
    plan_tiling,
    precision_notices,
    regions_notice,
    without_regions,
)

_STEPS_RERUN_ON_UPGRADE = (
    "download",
    "catalogue",
    "tags",
    "gain",
    "simulate",
    "budget",
    "report",
)
"""Downloads and features cost too much for that. They go by version numbers, raised by hand."""
_SHARE_THAT_IS_ALL = 0.99
"""The page cannot show unreadable files, and the plan does not know yet which those are."""

Said = Mapping[str, tuple[pd.DataFrame, pd.DataFrame]]


@dataclass(frozen=True)
class Plan:
    """What a run is to bring about.

    Attributes:
        files: What it was made from.
        contents: Of each small plan file, as JSON.
        relocated: The listings that change only in where their files lie, or in those files' times.
        warnings: About this run alone, where the outline's notices hold until an input changes.
    """

    layout: Layout
    outline: Outline
    files: UserFiles
    record: Record
    contents: dict[Path, object]
    relocated: set[Path]
    warnings: list[str]

    def write(self) -> Outline:
        """Bring the plan on disk up to date."""
        layout = self.layout
        self.files.inputs.write_to_plan(layout)
        remember_names(layout, self.files.concepts)
        write_record_to_plan(layout, self.record)
        layout.outdated.unlink(missing_ok=True)
        for path, content in self.contents.items():
            if path in self.relocated:
                write_json_unnoticed(path, content)
            else:
                write_json_if_changed(path, content)
        return self.outline

    def preview(self, scratch: Path) -> dict[Path, Path]:
        """Write the files that would change into `scratch` instead. Return what stands for what."""
        stand_ins = {}
        for path, content in self.contents.items():
            if not (path in self.relocated or holds_json(path, content)):
                stand_ins[path] = scratch / path.relative_to(self.layout.plan)
                write_json(stand_ins[path], content)
        return stand_ins

    def check_names(self) -> list[str]:
        """Return new warnings that the labels file's names have passed to other pictures.

        That takes decoding, so it waits until the jobs begin. They overwrite what it compares with.
        """
        notices = [
            text for text in self.files.renaming_notices() if text not in self.outline.notices
        ]
        if notices and self.files.misnamed:
            origin = replace(Origin.read(self.layout), misnamed=self.files.misnamed[:1])
            write_json(self.layout.origin, vars(origin))
        if notices:
            outline = self.outline.model_copy(update={"notices": self.outline.notices + notices})
            write_json(self.layout.summary, outline.model_dump(mode="json"))
        return notices


def make_plan(
    layout: Layout,
    config: StudyConfig,
    configs: Sequence[Path] = (),
    *,
    dry_run: bool = False,
) -> Plan:
    """Plan a study, whose settings came from the files `configs`."""
    spaces = {space.name: plan_space(layout, space, config.device) for space in config.spaces}
    contents: dict[Path, object] = {layout.space_plan(name): plan for name, plan in spaces.items()}
    if isinstance(config.photos, SyntheticCollection):
        draw_study(layout.demo)
    files = UserFiles(layout, config, needs_concepts=False, is_for_a_plan=True)
    record = read_record(layout)
    if isinstance(config.photos, FlickrCollection):
        fetch_collection(layout, config.photos, files.concepts, dry_run=dry_run)

    unconverted = files.inventory.renew_colours(decoding.is_converted)
    origin, said = _origin(files, configs), _said_of_each(files.inputs, record)
    outline = _outline(files, record, origin, said, spaces)
    listings = _listings(files)
    contents |= {layout.listing(shard): listing.to_json() for shard, listing in listings.items()}
    if config.web and config.web.downloads:
        contents |= download_orders(layout, config.web, files.concepts)
    settings = outline.config.model_dump(mode="json")
    contents |= {layout.setting(name): value for name, value in settings.items()}
    digests = _digests(files.inputs, record, said)
    contents |= {layout.digest(name): value for name, value in digests.items()}
    for space, tiling in outline.tilings.items():
        contents[layout.tiling(space, tiling.key)] = tiling.model_dump(mode="json")
    if files.notes:
        contents[layout.keywords] = files.notes.cache
    scans = (files.inventory.scan, *files.web_scans.values())
    contents |= {
        layout.decoder: {"version": decoding.VERSION},
        layout.left_out: dict(sorted(item for scan in scans for item in scan.skipped.items())),
        layout.pairs: files.inventory.pairs,
        layout.origin: vars(origin),
        layout.collection: outline.shards,
        layout.summary: outline.model_dump(mode="json"),
        # It comes last, as it says that the listings above have been written.
        layout.unconverted: unconverted,
    }
    relocated = {
        layout.listing(shard)
        for shard, listing in listings.items()
        if _is_relocated(files.inventory, shard, listing)
    }
    warnings = [*_warnings(files, configs), *precision_notices(spaces)]
    for name in without_regions(layout, config.spaces, spaces):
        warnings.append(regions_notice(name))
        contents[layout.told_of_regions(name)] = True
    return Plan(layout, outline, files, record, contents, relocated, warnings)


def _said_of_each(inputs: Inputs, record: Record) -> Said:
    """By key, for each concept that has any: its rows of the labels file, and people's answers."""
    keys = {name: concept.key for concept in inputs.concepts for name in concept.label_keys}
    answers, listed = record.answers[record.answers["purpose"] != "machine"], inputs.listed.table
    key_of = {name: keys.get(name_key(name)) for name in answers["name"].unique()}
    in_file = dict(iter(listed.groupby("concept")))
    in_store = dict(iter(answers.groupby(answers["name"].map(key_of))))
    return {
        str(key): (in_file.get(key, listed[:0]), in_store.get(key, answers[:0]))
        for key in {*in_file, *in_store}
    }


def _outline(
    files: UserFiles, record: Record, origin: Origin, said: Said, spaces: Plans
) -> Outline:
    inputs, config, keys = files.inputs, files.config, [c.key for c in files.concepts]
    notices = [*inputs.notices, *unused_labels_notice(files.layout, files.concepts, record)]
    notices += [
        *map(files.explain_misnamed, origin.misnamed),
        *newly_readable_notice(origin.newly_readable),
    ]
    if config.learner == "paper" and (record.answers["purpose"] == "machine").any():
        notices.append("`learner: paper` makes no use of machines' answers.")
    with_sources = {*inputs.rough_tags, *inputs.examples, *inputs.with_example_pictures}
    listed = (keys[number] for number in sorted(inputs.from_a_long_list))
    timings = TimingSettings(**asdict(timings_for(config, record)))
    return Outline(
        config=config.model_copy(update={"timings": timings}),
        concepts=files.concepts,
        photos=len(files.inventory.images),
        shards=list(files.shards),
        complete=[key for key in keys if key in said and _is_complete(files, *said[key])],
        with_example_pictures=inputs.with_example_pictures,
        with_free_models=[key for key in keys if config.web or key in with_sources],
        with_labels=[
            key
            for number, key in enumerate(keys)
            if any(keys[related] in said for related in inputs.relations.family(number))
        ],
        only_listed=[
            key for key in listed if not (config.web or key in with_sources or key in said)
        ],
        tilings={
            space.name: tiling
            for space in config.spaces
            if (tiling := plan_tiling(files.layout, space, spaces[space.name], files.concepts))
        },
        notices=notices,
    )


def _is_complete(files: UserFiles, listed: pd.DataFrame, answers: pd.DataFrame) -> bool:
    """Whether `labels_complete` is about a concept, or nearly every photo is judged for it."""
    images = files.matcher.ids
    if (len(listed) and files.config.labels_complete) or len(listed) == len(images):
        return True
    answers = by_people_only(answers)
    # One id for each picture, so that a photo which was judged under two names counts once.
    latest = {pixels or image: image for image, pixels in judged_photos(answers)}
    answered = {*listed["image"], *latest.values(), *images.intersection(answers["image"])}
    return bool(latest) and len(answered) >= _SHARE_THAT_IS_ALL * len(images)


def _digests(inputs: Inputs, record: Record, said: Said) -> dict[str, str]:
    """Of each part of the inputs that some rule depends on, by the name under which it asks."""
    concepts, relations, covered = inputs.concepts, inputs.relations, digest(inputs.listed.covered)
    digests = {
        f"code/{step}": code_digest(f"workflow.steps.{step}") for step in _STEPS_RERUN_ON_UPGRADE
    }
    of_labels = {
        key: digest([tables, covered, inputs.examples.get(key)]) for key, tables in said.items()
    }
    for number, concept in enumerate(concepts):
        key, family = concept.key, relations.family(number)
        sources = [inputs.rough_tags.get(key), inputs.examples.get(key)]
        if inputs.config.web or any(sources) or key in inputs.with_example_pictures:
            digests[f"free/{key}"] = digest(sources)
        labels = [of_labels.get(concepts[related].key) for related in family]
        if any(labels):
            digests[f"labels/{key}"] = digest([labels, relations.among(family)])
    meanings = [(c.name, c.spoken_name, c.synonyms, c.path, c.expected_frequency) for c in concepts]
    return digests | {
        # The rules that fill the cache are due exactly when the cache would drop their results.
        "code/models": code_digest("models.model"),
        "decoders": decoders_digest(),
        "to_fetch": digest(inputs.to_fetch),
        "concepts": digest([meanings, inputs.from_a_long_list, relations]),
        "evidence": inputs.evidence_digest(record),
    }


def _listings(files: UserFiles) -> dict[str, Listing]:
    """Those of the collection's shards, and of the user's folders of web images and examples."""
    web = {web_shard(key): web_listing(scan) for key, scan in files.web_scans.items()}
    examples = {
        examples_shard(key): web_listing(files.examples[key].pictures)
        for key in files.inputs.with_example_pictures
    }
    return files.shards | web | examples


def _is_relocated(inventory: Inventory, shard: str, listing: Listing) -> bool:
    """Whether a decoded shard's listing changes, although its files have the same content."""
    layout, unchanged = inventory.layout, inventory.unchanged
    if not is_decoded(layout, shard) or holds_json(layout.listing(shard), listing.to_json()):
        return False
    earlier = inventory.earlier.get(shard) or Listing.read(layout.listing(shard))
    if shard not in inventory.earlier:
        digests = partial(read_digests, layout, [shard])
        unchanged = follow_files(earlier.files, listing.files, layout.root, digests)
    return [unchanged.get(image) for image in earlier.images] == earlier.images == listing.images


def _origin(files: UserFiles, configs: Sequence[Path]) -> Origin:
    """What the last plan noted of the labels file holds until that is saved again."""
    names = [shown(config.resolve(), files.layout.root.resolve()) for config in configs]
    stamp = files.labels_file and stamp_of(files.labels_file)
    earlier = files.origin if files.origin.labels_stamp == stamp else Origin()
    return Origin(
        names, stamp or None, earlier.misnamed, _newly_readable(files, earlier.newly_readable)
    )


def _newly_readable(files: UserFiles, earlier: Iterable[str]) -> list[str]:
    """The photos that count as absent by `labels_complete`, though its labels never saw them.

    They are those that an earlier run left out, and those of a kind, such as camera raw, of which
    the labels file names none.
    """
    layout, covered = files.layout, files.inputs.listed.covered
    if not covered:
        return []
    left_out = read_json(layout.left_out) if layout.left_out.exists() else {}
    unseen = {*earlier, *files.inventory.retried, *left_out}
    kinds = {None, "picture", *map(kind_of, files.looked_at)}
    unseen.update(image for image in covered if kind_of(image) not in kinds)
    return sorted(unseen.intersection(covered) - files.looked_at)


def _warnings(files: UserFiles, configs: Sequence[Path]) -> list[str]:
    warnings = []
    if rival := rival_config(files.layout, configs):
        warnings.append(
            f"The results here were made from another config, {rival}, and this run replaces them. "
            "The two also share their labels and downloads. Give each study a folder of its own."
        )
    warnings += _renaming_warnings(files)
    if gone := files.inventory.gone:
        warnings.append(
            f"{len(gone):,} photos of the last run are gone, such as '{gone[0]}'. Their stored "
            "labels are kept, and count again if they return."
        )
    return warnings


def _renaming_warnings(files: UserFiles) -> list[str]:
    """A name that is changed by hand may be a mended slip, or a title that describes nothing."""
    if not (files.layout.summary.exists() and any(c.former_names for c in files.concepts)):
        return []
    before = {name_key(concept.name): concept for concept in Outline.read(files.layout).concepts}
    is_read = files.config.web or any(space.embeds_text for space in files.config.spaces)
    return [
        f"'{earlier.name}' is now '{concept.name}', and its model looks for that. To keep what it "
        f"looked for, give it `looks_for: {earlier.spoken_name}`."
        for concept in files.concepts
        if is_read and not concept.looks_for and name_key(concept.name) not in before
        for earlier in filter(None, map(before.get, sorted(concept.label_keys)))
    ]
