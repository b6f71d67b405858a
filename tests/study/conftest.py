import shutil
import zlib
from pathlib import Path

import pandas as pd
import pytest

from search_or_label.commands.main import main
from tests.workflow.studies import Study


@pytest.fixture(scope="session")
def with_a_drive(tmp_path_factory):
    """A finished study with labels in the store. Half of its photos lie behind a link."""
    study = Study.draw(
        tmp_path_factory.mktemp("drive"),
        labels=None,
        labels_complete=None,
        spaces=["color"],
        shard_size=100,
    )
    (study / "drive").mkdir()
    for number in range(80, 160):
        shutil.move(study / f"photos/{number:04}.jpg", study / "drive")
    (study / "photos/far").symlink_to("../drive")
    truth = pd.read_csv(study / "labels.csv").query("concept == 'sun'")["image"]
    flags = (f"{n:04} {1 if f'{n:04}.jpg' in set(truth) else -1}" for n in range(0, 160, 2))
    (study / "sun_val.txt").write_text("\n".join(flags))
    main(["import", str(study / "sun_val.txt"), "--config", str(study / "study.yaml")])
    study.run()
    return study


@pytest.fixture
def study(with_a_drive, tmp_path, monkeypatch):
    """A copy of it, in the current folder."""
    copy = with_a_drive.copy(tmp_path / "study")
    monkeypatch.chdir(copy.folder)
    return copy


@pytest.fixture
def exported(command):
    """Exports, and returns the table by picture, whatever the files are called now."""

    def export(*options):
        export.said = command("export", "--out", "out.csv", *options)
        table = pd.read_csv("out.csv")
        files = (Path("photos", image) for image in table["image"])
        pictures = [zlib.crc32(f.read_bytes()) if f.exists() else f.name for f in files]
        return set(zip(pictures, table["concept"], table.iloc[:, -1], strict=True))

    return export
