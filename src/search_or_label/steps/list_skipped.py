"""List every file of the user's that was not used, with the reason."""

import pandas as pd

from search_or_label import hdf5
from search_or_label.files import read_json
from search_or_label.steps.inputs import KEPT
from search_or_label.study import layout
from search_or_label.study.concepts import BACKGROUND
from search_or_label.study.plan import read_concepts, read_setting
from search_or_label.study.tables import write_csv


def run() -> None:
    skipped = read_json(layout.LEFT_OUT)
    shards = read_json(layout.COLLECTION) if read_setting("photos") else []
    if read_json(layout.HAS_WEB):
        for key in [BACKGROUND, *(concept.key for concept in read_concepts())]:
            shards.append(layout.web_shard(key))
            screened = hdf5.read_arrays(layout.screened(key))
            outcomes = zip(screened["images"], screened["outcomes"], strict=True)
            skipped |= {image: outcome for image, outcome in outcomes if outcome != KEPT}
    for shard in shards:
        failures = hdf5.read_arrays(layout.working_copies(shard), "skipped", "reasons")
        skipped |= zip(failures["skipped"], failures["reasons"], strict=True)
    write_csv(layout.SKIPPED, pd.DataFrame(sorted(skipped.items()), columns=["image", "reason"]))
