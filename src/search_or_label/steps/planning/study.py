"""From a config to a plan. Every input is checked before the first plan file is written."""

from pathlib import Path

import pandas as pd

from search_or_label.demo.study import draw_study
from search_or_label.errors import StudyError
from search_or_label.features import decoding
from search_or_label.files import write_json_if_changed
from search_or_label.steps.planning import collection, web_folder
from search_or_label.steps.planning.downloads import fetch_collection, plan_downloads
from search_or_label.steps.planning.evidence import gather_evidence
from search_or_label.steps.planning.release import release_digest
from search_or_label.steps.planning.spaces import fingerprint
from search_or_label.steps.planning.tags import gather_tags, write_tags
from search_or_label.steps.planning.timings import with_measured_timings, write_timed_tasks
from search_or_label.study import layout
from search_or_label.study.concepts import BACKGROUND, Concept, name_key
from search_or_label.study.config.inputs import TagSources
from search_or_label.study.config.study import StudyConfig, SyntheticCollection
from search_or_label.study.config.web import FlickrCollection
from search_or_label.study.download_layout import FLICKR_COLLECTION
from search_or_label.study.labels import concepts_in, read_label_table
from search_or_label.study.matching import PhotoMatcher
from search_or_label.study.photos import raw_files_notice
from search_or_label.study.plan import Summary, write_settings
from search_or_label.web.collection import PHOTOS


def plan_study(config: StudyConfig, *, dry_run: bool = False) -> Summary:
    """Bring the plan in the current folder up to date with the config and the files it names."""
    config = with_measured_timings(config)
    fingerprints = {space.name: fingerprint(space) for space in config.spaces}
    if isinstance(config.photos, SyntheticCollection):
        draw_study(layout.DEMO)
    label_table = read_label_table(config.labels, config.concepts) if config.labels else None
    concepts = study_concepts(config, label_table)
    tag_sources = TagSources.model_validate(config.tags or {})
    if isinstance(config.photos, FlickrCollection):
        _, flickr_tags = fetch_collection(config.photos, concepts, dry_run=dry_run)
        tag_sources = tag_sources.model_copy(update={"file": tag_sources.file or flickr_tags})
    folder = photos_folder(config)
    images, scan = collection.find_photos(config, folder)
    shards = collection.plan_shards(images, config)
    evidence = gather_evidence(config, concepts, shards, folder, label_table)
    tagged, tag_notices = gather_tags(tag_sources, concepts, PhotoMatcher(images, folder), scan)
    web = config.web
    web_scans = web_folder.scan_web_folder(web.folder, concepts) if web and web.folder else {}
    if web and web.downloads:
        plan_downloads(web, concepts)

    write_settings(config)
    write_json_if_changed(layout.RELEASE, release_digest())
    write_json_if_changed(layout.DECODER, {"version": decoding.VERSION})
    write_json_if_changed(layout.HAS_WEB, web is not None)
    for name, content in fingerprints.items():
        write_json_if_changed(layout.space_plan(name), content)
    shard_names = collection.write_shards(shards, scan, config)
    web_folder.write_web_shards(web_scans)
    left_out = [item for found in (scan, *web_scans.values()) for item in found.skipped.items()]
    write_json_if_changed(layout.LEFT_OUT, dict(sorted(left_out)))
    write_json_if_changed(layout.CONCEPTS, [concept.name for concept in concepts])
    evidence.write(concepts)
    write_tags(tagged, concepts)
    write_timed_tasks()
    summary = Summary(
        config=config,
        concepts=concepts,
        photos=len(images),
        shards=shard_names,
        complete=evidence.complete_concepts(len(images)),
        notices=[*raw_files_notice(scan), *evidence.notices, *tag_notices],
    )
    summary.write()
    return summary


def study_concepts(config: StudyConfig, label_table: pd.DataFrame | None) -> list[Concept]:
    """The study's concepts, sorted, so that their order in the config changes no result."""
    concepts = list(config.concepts)
    if not concepts:
        names = concepts_in(label_table) if label_table is not None else []
        if not names and config.web and config.web.folder:
            names = [folder.name for folder in web_folder.subfolders(config.web.folder)]
        distinct = {name_key(name): name for name in names}
        concepts = [Concept(name=name) for key, name in distinct.items() if key != BACKGROUND]
    if not concepts:
        raise StudyError("The study has no concepts. List them, as in `concepts: [dog, beach]`.")
    return sorted(concepts, key=lambda concept: concept.key)


def photos_folder(config: StudyConfig) -> Path | None:
    """Where the collection lies, unless it is known only by its features."""
    if isinstance(config.photos, SyntheticCollection):
        return layout.DEMO / "photos"
    if isinstance(config.photos, FlickrCollection):
        return FLICKR_COLLECTION / PHOTOS
    return config.photos
