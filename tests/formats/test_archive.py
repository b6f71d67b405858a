import io
import os
import tracemalloc
import zipfile

from search_or_label.formats.archive import zipped
from search_or_label.formats.copies import Copy


def test_an_archive_is_never_whole_in_memory(tmp_path):
    clip, size = tmp_path / "clip.mp4", 40_000_000
    with clip.open("wb") as file:
        file.truncate(size)
    tracemalloc.start()
    sent = sum(map(len, zipped([Copy("clip.mp4", clip)])))
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sent > size > 5 * most


def test_any_name_and_any_date_can_be_unpacked(tmp_path):
    (old := tmp_path / "old.jpg").write_bytes(b"pixels")
    os.utime(old, (0, 0))
    names = ["犬/a.jpg", os.fsdecode(b"caf\xe9.jpg"), "..\\b.jpg"]
    archive = zipfile.ZipFile(io.BytesIO(b"".join(zipped(Copy(name, old) for name in names))))
    assert archive.namelist() == ["犬/a.jpg", "caf%xe9.jpg", "..%b.jpg"]
    assert {archive.read(name) for name in archive.namelist()} == {b"pixels"}
