"""`open`: serve the workbench, with the workflow running behind it."""

import argparse
from pathlib import Path

from search_or_label.commands.init import start_study
from search_or_label.commands.label import aim_of, serve
from search_or_label.errors import StudyError
from search_or_label.settings.loading import read_config
from search_or_label.settings.study import ExportSettings
from search_or_label.terminal import shown, warn


def execute(arguments: argparse.Namespace) -> None:
    file, photos = arguments.config, arguments.photos
    aim_of(arguments, ExportSettings())
    if not file.exists():
        if photos is None:
            raise StudyError(
                f"{shown(file)}: there is no such study. To start one here, name your photos: "
                "`search-or-label open ~/Pictures`."
            )
        start_study(arguments, {})
    else:
        config = read_config(file)
        folder = file.parent / config.photos if isinstance(config.photos, Path) else None
        if photos and (folder is None or photos.resolve() != folder.resolve()):
            raise StudyError(
                f"{shown(file)} is a study of other photos. Leave out {shown(photos)} to open it, "
                "or start the new study in another folder."
            )
        if arguments.spaces:
            warn([f"--spaces is for a new study. This one keeps those in {shown(file)}."])
    serve(arguments, start="home")
