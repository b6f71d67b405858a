"""`init`: start a study, and say how long its first run should take."""

import argparse
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from search_or_label.commands.forecast import CLASSIC, Forecast
from search_or_label.errors import StudyError
from search_or_label.features.spaces import fingerprint, has_deep_extra
from search_or_label.features.weights import is_cached
from search_or_label.files import write_text
from search_or_label.formats.media import kind_of
from search_or_label.labels.labels_file import leaves_silence_open
from search_or_label.layout import Layout
from search_or_label.library.notes import Notes
from search_or_label.library.rough_tags import parents_in, tagged_by_folders
from search_or_label.settings.concepts import split_at_commas
from search_or_label.settings.inputs import DEFAULT_MODELS, SIGLIP_2, Space
from search_or_label.settings.loading import load_config
from search_or_label.settings.study import StudyConfig
from search_or_label.study.outline import rival_config
from search_or_label.study.user_files import UserFiles
from search_or_label.study.vocabulary import GENERAL
from search_or_label.terminal import command_line, counted, roughly, shown, typed_path, warn

_SERVICES = ("commons", "openverse", "flickr")
_WEB_IMAGES = 200
"""A concept's share of downloading and embedding in the first run."""
_FILES_SAMPLED = 200
_MOST_SECONDS_FOR_SIGLIP = 4 * 3600

_COMMENTS = {
    "photos": "Searched recursively, and written to only by `export --merge` or `--out`.",
    "exclude": "Folders and files to leave out.",
    "videos": "Whether clips are tagged too. Each costs as much as a dozen photos, at most.",
    "vocabulary": "A Lightroom keyword list, a plain list or a table; or the built-in general.",
    "concepts": "In full: {name: dog, description: not toys, query: pet dog, tags: [puppy]}",
    "web": "Where example images come from. Delete this to call no service.",
    "tags": "Rough tags: a table of image,tag or image,caption; folder names; photos' keywords.",
    "labels": "Labels that you have already: image,concept,present.",
    "labels_complete": "true if a photo that `labels` does not list for a concept lacks it.",
    "spaces": "siglip can tag by a name alone; dinov2 is faster; [color, texture, edge] is weak.",
    "budget_hours": "The hours that you can spend on labelling.",
}
_UNSET = {
    "exclude": '["scans/**", "*_thumb.jpg"]',
    "vocabulary": "keywords.txt",
    "web": "{source: commons, contact: you@example.org}",
    "tags": "{file: tags.csv, folders: true, keywords: true}",
    "labels": "labels.csv",
}


def execute(arguments: argparse.Namespace) -> None:
    name = shown(arguments.config)
    if arguments.config.exists():
        raise StudyError(
            f"{name}: is there already. Edit it, or start the new study in another folder."
        )
    settings: dict[str, Any] = {
        "vocabulary": _vocabulary(arguments),
        "concepts": split_at_commas(",".join(arguments.concepts)),
        "web": _web(arguments),
        "tags": arguments.tags and _from_study(arguments.tags, arguments.config),
        "labels": arguments.labels and _from_study(arguments.labels, arguments.config),
    }
    is_named = settings["concepts"] or settings["vocabulary"]
    if not (is_named or arguments.labels or (settings["web"] or {}).get("folder")):
        start_study(arguments, {"tags": settings["tags"], "web": settings["web"]})
        print(f"Next: {command_line('suggest', arguments.config)}")
        return
    config = start_study(arguments, settings)
    step = command_line("run", arguments.config)
    if config.web and "commons" in config.web.source and not config.web.contact:
        first = f"put your e-mail address in {name} as `contact`, for Wikimedia Commons; then"
        step = f"{first}\n      {step}"
    print(f"Next: {step}")


def start_study(arguments: argparse.Namespace, given: dict[str, Any]) -> StudyConfig:
    """Write the `config` for the `photos` and `spaces` of the arguments, with further settings."""
    name, root = shown(arguments.config), arguments.config.parent
    root.mkdir(parents=True, exist_ok=True)
    spaces = arguments.spaces or (["siglip"] if has_deep_extra() else CLASSIC)
    settings: dict[str, Any] = {
        "photos": _from_study(arguments.photos, arguments.config),
        "spaces": split_at_commas(",".join(spaces)),
        "budget_hours": StudyConfig.model_fields["budget_hours"].default,
    } | {setting: value for setting, value in given.items() if value is not None}
    config = load_config(settings | {"videos": True}, "init")
    for space in config.spaces:
        fingerprint(space, root)
    files = UserFiles(Layout(root), config, needs_concepts="concepts" in given)
    if any(kind_of(image) == "video" for image in files.inventory.images):
        settings["videos"] = True
    concepts, inventory, table = files.concepts, files.inventory, files.label_table
    notices = [*inventory.notices(), *files.rough_tags[1]]
    if table is not None and leaves_silence_open(table, concepts, files.relations):
        settings["labels_complete"] = None
        notices.append(f"The labels are all positives. Set `labels_complete` in {name}.")
    sample = set(inventory.images[:: max(1, len(inventory.images) // _FILES_SAMPLED)])
    notes = Notes(files.layout, inventory.scan, sample)
    at_hand = {
        "folders": tagged_by_folders(inventory.images, concepts),
        "keywords": notes.tagged(concepts),
    }
    if found := {source: True for source, tagged in at_hand.items() if any(tagged.values())}:
        settings["tags"] = ({"file": settings["tags"]} if "tags" in settings else {}) | found
    # The terms stay in their file, which also says what is below what.
    own = [concept for concept in concepts if not concept.path]
    names = settings.get("concepts") or [concept.name for concept in own]
    parents = parents_in(notes.keywords, own)
    settings["concepts"] = [{"name": n, "parent": parents[n]} if n in parents else n for n in names]
    forecast, choice = Forecast(files), list[str]()
    has_examples = any(name in settings for name in ("web", "tags", "labels"))
    chosen = settings["spaces"]
    if chosen == ["siglip"] and not arguments.spaces:
        # Few of a long list's terms have examples.
        best, choice = _best_space(forecast, has_examples=has_examples and not config.vocabulary)
        chosen, settings["spaces"] = [Space.model_validate(best).name], [best]
    write_text(arguments.config, _as_yaml(settings))

    listed = ", ".join(names) or "no concept yet"
    if config.vocabulary:
        terms = f"{counted(len(concepts) - len(own), 'term')} of {config.vocabulary}"
        listed = f"{terms}, with {listed}" if names else terms
        if not any(Space.model_validate(space).embeds_text for space in settings["spaces"]):
            notices.append(
                f"`spaces: [{', '.join(chosen)}]` cannot read names, so a term tags no photo until "
                "it has examples, rough tags or labels. `spaces: [siglip]` can, with the `deep` "
                "extra."
            )
    print(f"Wrote {name}: {len(inventory.images):,} photos, and {listed}.")
    if found:
        print(f"The photos' {' and '.join(found)} name some concepts, and serve as rough tags.")
    if parents:
        kinds = ", ".join(f"{child} below {parent}" for child, parent in parents.items())
        print(f"Your keywords have {kinds}, which is set as `parent`.")
    print(*_durations(chosen, forecast), *choice, sep="\n", flush=True)
    if rival := rival_config(files.layout, [arguments.config]):
        notices.append(
            f"This folder has the study {rival} too, whose results a run would overwrite. "
            "Give each study a folder of its own."
        )
    warn(notices)
    return config


def _vocabulary(arguments: argparse.Namespace) -> str | None:
    if arguments.vocabulary is None:
        return None
    if arguments.vocabulary.lower() == GENERAL:
        return GENERAL
    file = _from_study(typed_path(arguments.vocabulary), arguments.config)
    return f"./{file}" if file.lower() == GENERAL else file


def _web(arguments: argparse.Namespace) -> dict[str, Any] | None:
    usual = (
        "none"
        if arguments.vocabulary or not (arguments.concepts or arguments.labels)
        else "commons"
    )
    source, contact = (arguments.web or usual).lower(), arguments.contact
    if source == "none":
        return None
    if source not in _SERVICES:
        folder = typed_path(arguments.web)
        if not folder.is_dir():
            raise StudyError(
                f"--web: '{arguments.web}' is no folder, nor {', '.join(_SERVICES)} or none."
            )
        return {"source": "folder", "folder": _from_study(folder, arguments.config)}
    if source == "commons" and not contact and sys.stdin.isatty():
        with suppress(EOFError):
            contact = input(
                "Your e-mail address, which Wikimedia Commons asks of callers: "
            ).strip()
    return {"source": source, "contact": contact or None, "max_results": _WEB_IMAGES}


def _from_study(path: Path, config: Path) -> str:
    """Relative for what lies in the study's folder, so that the folder can be moved."""
    return shown(path, config.parent.resolve())


def _as_yaml(settings: dict[str, Any]) -> str:
    blocks = []
    for name, comment in _COMMENTS.items():
        if name in settings:
            is_flat = name == "spaces"
            text = yaml.safe_dump(
                {name: settings[name]},
                allow_unicode=True,
                sort_keys=False,
                default_flow_style=None if is_flat else False,
                width=1000,
            )
            blocks.append(f"# {comment}\n{re.sub(r': null$', ':', text, flags=re.MULTILINE)}")
        elif name in _UNSET:
            blocks.append(f"# {comment}\n# {name}: {_UNSET[name]}\n")
    return "\n".join(blocks)


def _best_space(forecast: Forecast, *, has_examples: bool) -> tuple[object, list[str]]:
    """Return its setting, and what to say of it. Only siglip can do without examples."""
    best = f"`spaces: [{{name: siglip, model: {SIGLIP_2}}}]`"
    if has_examples and (seconds := forecast.seconds(["siglip"])) > _MOST_SECONDS_FOR_SIGLIP:
        return "dinov2", [f"  With {best}, {roughly(seconds)} (more accurate, and reads text)."]
    if is_cached(DEFAULT_MODELS["siglip"]) and not is_cached(SIGLIP_2):
        return "siglip", [f"  {best} is as fast and more accurate, but fetches 1.5 GB."]
    return {"name": "siglip", "model": SIGLIP_2}, []


def _durations(spaces: list[str], forecast: Forecast) -> list[str]:
    chosen = [name.lower() for name in spaces]
    seconds = forecast.seconds(chosen)
    lines = [f"The first run should take {roughly(seconds)} on this machine."]
    if any(name in DEFAULT_MODELS for name in chosen):
        lines[0] += " It also fetches the model, once."
        choices = {
            "dinov2": "needs web images, tags or labels",
            ", ".join(CLASSIC): "far less accurate",
        }
        for names, cost in choices.items():
            if (other := forecast.seconds(split_at_commas(names))) < seconds - 60:
                lines.append(f"  With `spaces: [{names}]`, {roughly(other)} ({cost}).")
    elif not has_deep_extra():
        lines.append(
            "With the `deep` extra and `spaces: [siglip]`, it is slower and far more accurate."
        )
    return lines
