import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from search_or_label import hdf5
from search_or_label.errors import StudyError
from search_or_label.features.shards import ShardedFeatures, read_features, write_features
from search_or_label.features.working_copies import read_pixels, write_working_copies
from search_or_label.files import write_text, written_whole
from search_or_label.formats import feature_table as precomputed
from tests.features.pictures import textured


def test_shards_read_as_one_matrix(tmp_path):
    rng = np.random.default_rng(0)
    whole = rng.random((30, 4), dtype=np.float32)
    shards, rows = rng.integers(3, size=30), np.empty(30, dtype=int)
    paths = [tmp_path / f"{shard}.h5" for shard in range(3)]
    for shard, path in enumerate(paths):
        members = rng.permutation(np.flatnonzero(shards == shard))
        rows[members] = np.arange(len(members))
        write_features(path, [str(member) for member in members], whole[members])
    features = ShardedFeatures(paths, shards, rows)
    for wanted in ([], [7], [29, 0, 3, 3], range(30)):
        wanted = np.array(wanted, dtype=int)
        np.testing.assert_array_equal(features[wanted], whole[wanted])


def test_a_truncated_shard_is_named(tmp_path):
    path = tmp_path / "shard.h5"
    write_features(path, ["a"], np.ones((1, 5000)))
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(StudyError, match=r"shard\.h5 is damaged"):
        read_features(path)


def test_a_shard_from_a_later_release_is_refused(tmp_path):
    path = tmp_path / "shard.h5"
    write_features(path, ["a"], np.ones((1, 2)))
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] += 1
    with pytest.raises(StudyError, match="newer"):
        read_features(path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "result.txt"
    write_text(path, "whole")

    def write_half():
        with written_whole(path) as partial:
            partial.write_text("ha")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["whole"]


def test_working_copies_are_small_and_record_what_failed(tmp_path):
    Image.fromarray(textured(0, 600, 900)).save(tmp_path / "good.png")
    (tmp_path / "bad.jpg").write_text("not a picture")
    shard = tmp_path / "shard.h5"
    write_working_copies(shard, [(name, tmp_path / name) for name in ("bad.jpg", "good.png")])
    assert [pixels.shape for pixels in read_pixels(shard)] == [(171, 256, 3)]
    stored = hdf5.read_arrays(shard)
    assert (stored["images"].tolist(), stored["skipped"].tolist()) == (["good.png"], ["bad.jpg"])


def test_precomputed_rows_are_found_across_row_groups(tmp_path):
    path, vectors = tmp_path / "features.parquet", np.arange(60.0).reshape(20, 3)
    pq.write_table(pa.table({"Image": range(20), "Features": list(vectors)}), path, 6)
    assert precomputed.read_ids(path) == [str(number) for number in range(20)]
    np.testing.assert_array_equal(precomputed.read_vectors(path, [19, 0, 7]), vectors[[19, 0, 7]])


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"image": ["a"], "vector": [[1.0]]}, "needs the columns image, features"),
        ({"image": ["a"], "features": ["1 2"]}, "list of numbers"),
        ({"image": ["a", "a"], "features": [[1.0], [2.0]]}, "'a' has more than one row"),
        ({"image": ["a", "b"], "features": [[1.0], [2.0, 3.0]]}, "row 2: every row needs as many"),
        ({"image": ["a", "b"], "features": [[1.0], [np.nan]]}, "row 2: a feature is missing"),
    ],
)
def test_a_bad_features_file_is_explained(tmp_path, columns, cause):
    path = tmp_path / "features.parquet"
    pq.write_table(pa.table(columns), path)
    with pytest.raises(StudyError, match=cause):
        precomputed.read_vectors(path, range(len(precomputed.read_ids(path))))
