"""Labels from answers that are written out as rows."""

import numpy as np
import pandas as pd

from search_or_label.labels.labels import COLUMNS, Labels
from search_or_label.library.finder import PhotoFinder


def labels_of(rows, photos, concepts=1, hashes=None, bursts=None, **options):
    """`rows` are (concept, photo, state, annotator, purpose) and any box, oldest first."""
    cells = [[*row[:5], np.nan, *(row[5] if row[5:] else [None] * 5)] for row in rows]
    table = pd.DataFrame(cells, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[5:], float))
    return Labels(table, PhotoFinder(map(str, range(photos)), hashes, bursts), concepts, **options)
