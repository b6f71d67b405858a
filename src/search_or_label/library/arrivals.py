"""When each picture came into the study: at the first run that catalogued it."""

import time

import numpy as np
import pandas as pd

from search_or_label import hdf5
from search_or_label.arrays import Arrays, Floats
from search_or_label.layout import Layout


def arrival_times(layout: Layout, catalogue: Arrays) -> Floats:
    """(photos,) In seconds of `time.time`. A file's own times do not tell: copying changes them."""
    if layout.arrivals.exists():
        return _read_arrivals(layout).reindex(_known_by(catalogue)).fillna(time.time()).to_numpy()
    # An earlier release kept no such record, but its shards are as old as their photos or younger.
    made = layout.working_copies if "hashes" in catalogue else layout.listing
    times = [made(name).stat().st_mtime for name in catalogue["shard_names"]]
    added = pd.Series(np.array(times)[catalogue["shards"]], _known_by(catalogue))
    return added.groupby(level=0).transform("min").to_numpy()


def note_arrivals(layout: Layout, catalogue: Arrays) -> None:
    """Keep when each picture was first catalogued, even if it has left, as it may come back."""
    arrivals = pd.concat(
        [_read_arrivals(layout), pd.Series(catalogue["added"], _known_by(catalogue))]
    )
    arrivals = arrivals.groupby(level=0).min()
    pictures = arrivals.index.to_numpy(object)
    hdf5.write_arrays(layout.arrivals, {"pictures": pictures, "times": arrivals.to_numpy(float)})


def _known_by(catalogue: Arrays) -> "pd.Index[str]":
    return pd.Index(catalogue.get("hashes", catalogue["images"]), dtype="str")


def _read_arrivals(layout: Layout) -> "pd.Series[float]":
    if not layout.arrivals.exists():
        return pd.Series(np.zeros(0), pd.Index([], dtype="str"))
    stored = hdf5.read_arrays(layout.arrivals)
    return pd.Series(stored["times"], pd.Index(stored["pictures"], dtype="str"))
