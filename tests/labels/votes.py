"""Labels from answers that are written out as rows."""

import numpy as np
import pandas as pd

from search_or_label.labels.labels import COLUMNS, Labels
from search_or_label.library.finder import PhotoFinder


def labels_of(rows, photos, concepts=1, hashes=None, **options):
    """`rows` are (concept, photo, state, annotator, purpose), oldest first."""
    table = pd.DataFrame(rows, columns=COLUMNS[:-1]).assign(probability=np.nan)
    return Labels(table, PhotoFinder(map(str, range(photos)), hashes), concepts, **options)
