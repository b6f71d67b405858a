"""Features that the user brings in a Parquet file, with the columns `image` and `features`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from search_or_label.arrays import Floats
from search_or_label.errors import StudyError

_COLUMNS = ("image", "features")
_BATCH_ROWS = 8192


def read_ids(path: Path) -> list[str]:
    """Return the ids in the file's order, after checking all that its schema can tell."""
    file, (image, features) = _open(path)
    kind = file.schema_arrow.field(features).type
    element = getattr(kind, "value_type", pa.null())
    if not (pa.types.is_floating(element) or pa.types.is_integer(element) or element == pa.bool_()):
        raise StudyError(f"{path}: 'features' must hold a list of numbers a row, not {kind}.")
    ids = file.read([image])[image].cast(pa.string())
    if not len(ids) or ids.null_count:
        raise StudyError(f"{path}: needs at least one row, and an 'image' on every row.")
    counts = ids.value_counts()
    if len(counts) < len(ids):
        repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))[0]
        raise StudyError(f"{path}: '{repeated}' has more than one row. Keep one.")
    return ids.to_pylist()


def read_vectors(path: Path, rows: Sequence[int]) -> Floats:
    """Return the vectors at these row numbers, reading only the row groups that hold them."""
    file, (_, features) = _open(path)
    wanted = np.asarray(rows, dtype=np.int64)
    first = next(file.iter_batches(1, columns=[features]))[0][0]
    vectors = np.empty((len(wanted), len(first.as_py() or ())), dtype=np.float32)
    for start, batch in _batches(file, features, rows):
        inside = (start <= wanted) & (wanted < start + len(batch))
        chosen = batch.take(wanted[inside] - start)
        lengths = pc.list_value_length(chosen).fill_null(0).to_numpy()
        odd = wanted[inside][(lengths != vectors.shape[1]) | (lengths == 0)]
        if len(odd):
            raise StudyError(f"{path}, row {odd[0] + 1}: every row needs as many features.")
        flat = chosen.flatten().to_numpy(zero_copy_only=False)
        vectors[inside] = flat.reshape(len(chosen), vectors.shape[1])
    odd = wanted[~np.isfinite(vectors).all(axis=1)]
    if len(odd):
        raise StudyError(f"{path}, row {odd[0] + 1}: a feature is missing or infinite.")
    return vectors


def _batches(
    file: pq.ParquetFile, column: str, rows: Sequence[int]
) -> Iterator[tuple[int, pa.Array]]:
    group_start = 0
    for group in range(file.num_row_groups):
        start, group_start = group_start, group_start + file.metadata.row_group(group).num_rows
        last = max((row for row in rows if start <= row < group_start), default=-1)
        batches = file.iter_batches(_BATCH_ROWS, [group], [column])
        while start <= last:
            batch = next(batches)[0]
            yield start, batch
            start += len(batch)


def _open(path: Path) -> tuple[pq.ParquetFile, list[str]]:
    if not path.is_file():
        raise StudyError(f"{path}: there is no such file.")
    try:
        file = pq.ParquetFile(path, buffer_size=2**20)
    except (pa.ArrowException, OSError) as error:
        raise StudyError(f"{path}: cannot be read as Parquet ({error}).") from error
    found = {name.strip().casefold(): name for name in file.schema_arrow.names}
    if not set(_COLUMNS) <= set(found):
        raise StudyError(f"{path}: needs the columns image, features, but has: {', '.join(found)}")
    return file, [found[name] for name in _COLUMNS]
