"""Whether the tags are right on anybody's photos, however the person works.

Each case takes six collections through the product's own interface, with a simulated person.
By default a field is measured with constants that were fitted without it.

Usage: python -m benchmarks.panel [--cases names pages ...] [--fields steel ...] [--shipped]
"""

import argparse
import json
import shutil
import warnings
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from benchmarks.annotator import answer_pages
from benchmarks.coco_study import data_folder
from benchmarks.fields import (
    ABSENT,
    FIELDS,
    HELD_OUT,
    MEANINGLESS,
    ON_EVERY_PHOTO,
    SECONDS_A_CONCEPT,
    TILED,
    f1,
    in_each_field,
    use_constants,
)
from benchmarks.people import click_errors, label_concept, plain_after_random_photos, plain_tags
from search_or_label.cache import Cache
from search_or_label.commands.main import main as command
from search_or_label.library.boxes import Box, common_areas
from search_or_label.models.model_file import SavedModel
from search_or_label.ranking import average_precision
from search_or_label.study.folder import StudyFolder

_TIMES_AS_COMMON = 10


def names(field):
    """No labels, with names that are in no photo, mean nothing, or fit every photo."""
    field.begin()
    (tagged, stated), truth = field.outcome(), field.truth
    row = {
        "MAP": average_precisions(field.study.scores(), truth).mean(),
        "F1": f1(tagged, truth).mean(),
        "error of the unshown figures": errors(tagged, stated, truth)["error"],
    }
    added = {"absent": ABSENT, "meaningless": MEANINGLESS, "fitting": ON_EVERY_PHOTO[field.name]}
    field.begin([*truth, *chain(*added.values())])
    tagged, _ = field.outcome()
    for kind, extra in added.items():
        row[f"% tagged by {kind} names"] = 100 * tagged[extra].mean().mean()
    return row


def one_subject(field):
    """All the names, on the photos of the commonest concept alone, as from one outing."""
    subject = field.truth.sum().idxmax()
    part = field.part(field.truth.index[field.truth[subject]], "one")
    part.begin()
    part.run()
    tagged = part.outcome()[0]
    return {
        "% tagged by the subject's name": 100 * tagged[subject].mean(),
        "% wrongly tagged by another": 100 * (tagged & ~part.truth).mean().mean(),
    }


def pages(field, flipped=0):
    """A person who answers the policy's pages until the time is up."""
    plain = plain_after_random_photos(field.vectors, field.truth, flipped)
    field.begin()
    with field.serve() as client:
        seconds = answer_pages(client, flipped)
    tagged, stated = field.outcome()
    return {
        "F1": f1(tagged, field.truth).mean(),
        "F1, baseline": f1(plain, field.truth).mean(),
        "seconds a concept": seconds / len(stated),
        "share checked": (stated["basis"] != "guess").mean(),
        **errors(tagged, stated, field.truth),
        **(lost_to_crops(field, tagged) if field.boxes else {}),
    }


def lost_to_crops(field, tagged):
    """Of the true pairs: those whose crop missed the thing, and those of them that have no tag."""
    snapshot = StudyFolder(field.folder / "study.yaml").snapshot()
    denied = pd.DataFrame(False, field.truth.index, field.truth.columns)
    for concept, labels in zip(snapshot.concepts, snapshot.labels, strict=True):
        denied.loc[snapshot.library.images[labels.denied_in_part], concept.name] = True
    missed, true_pairs = denied & field.truth, field.truth.sum().sum()
    return {
        "% of true pairs denied in a crop": 100 * missed.sum().sum() / true_pairs,
        "% so lost": 100 * (missed & ~tagged).sum().sum() / true_pairs,
    }


def regions(field):
    """What regions add: from names, with half of the photos labelled, and with all, out of fold."""
    row, rng, cells = {}, np.random.default_rng(0), field.truth.stack().astype(int)
    is_labelled = pd.Series(rng.random(len(field.truth)) < 0.5, field.truth.index)
    for state, images in (
        ("names", []),
        ("half", is_labelled.index[is_labelled]),
        ("all", is_labelled.index),
    ):
        table = cells[cells.index.isin(images, level=0)].rename("present")
        table.rename_axis(["image", "concept"]).to_csv(field.folder / "truth.csv")
        field.begin(**({"labels": "truth.csv"} if len(images) else {}))
        snapshot = StudyFolder(field.folder / "study.yaml").snapshot()
        truth = field.truth[~is_labelled] if state == "half" else field.truth
        row[f"MAP, {state}"] = average_precisions(field.study.scores(), truth).mean()
        row[f"MAP, {state}, whole photos"] = average_precisions(
            without_regions(snapshot), truth
        ).mean()
        if field.name == "coco" and state == "all":
            complete = pd.read_csv(data_folder("coco") / "labels.csv")["concept"].unique()
            row["MAP, all, 15 concepts"] = average_precisions(
                field.study.scores(), truth[complete]
            ).mean()
        if field.boxes and state != "all":
            row[f"best region on the thing, {state}"] = share_on_the_thing(field, truth)
        if state == "names":
            row["share of the concepts that seem small"] = np.mean(
                [c.pointer.smallness >= 0.3 for c in snapshot.model.fit()]
            )
    return row


def without_regions(snapshot):
    """The scores of the same model, from the same vectors of the whole photos."""
    collection = copy(snapshot.collection)
    collection.cache = Cache()
    collection.spaces = [
        replace(space, regions=lambda: None, cache=collection.cache) for space in collection.spaces
    ]
    columns = zip(
        snapshot.concepts, replace(snapshot, collection=collection).model.fit(), strict=True
    )
    return pd.DataFrame(
        {concept.name: column.best for concept, column in columns}, snapshot.library.images
    )


def share_on_the_thing(field, truth):
    """Of the tags that are true, those whose best region overlaps one of the things."""
    study, overlaps = field.study, []
    for concept, shown in truth.items():
        found = study.regions(concept).set_index("image").loc[shown.index[shown]]
        for image, box in found.loc[found["tagged"], list("xywh")].iterrows():
            overlaps.append(common_areas(field.boxes[image, concept], box.to_numpy()).any())
    return np.mean(overlaps)


def boxes(field):
    """Three examples of a small thing, with a box around it or without, and with no useful name."""
    if not field.boxes:
        return {}
    chosen = three_examples(field)
    boxed = {
        concept: [image + Box.of(field.boxes[image, concept][0]).fragment for image in images]
        for concept, images in chosen.items()
    }
    row = {}
    for way, given in (("plain", chosen), ("boxed", boxed)):
        for name, called in (("right", list(chosen)), ("meaningless", MEANINGLESS)):
            row[f"F1, {way}, {name} name"] = f1_from_examples(field, called, given)
    return row


def corrections(field):
    """A person who clicks only errors, and a client that sends what was seen or does not."""
    in_the_page = {"in_order": True, "sends_seen": True}
    ways = {
        "any": {"in_order": False, "sends_seen": False},
        "the first": {"in_order": True, "sends_seen": False},
        "in the page": in_the_page,
        "one in the page": in_the_page | {"most": 1},
    }
    row = {}
    for way, how in ways.items():
        leads = leads_of_corrections(field, **how)
        row |= {f"mean lead, {way}": leads.mean(), f"least lead, {way}": leads.min()}
        row[f"share over 0.05 behind, {way}"] = (leads < -0.05).mean()
    return row


def leads_of_corrections(field, **way):
    """Each concept's F1, less that of putting the same photos right and no others."""
    concepts = field.some_concepts(15)
    field.begin()
    plain, truth = field.outcome()[0][concepts], field.truth[concepts]
    with field.serve() as client:
        for concept, shown in truth.items():
            clicked = click_errors(client, concept, shown, **way)
            plain.loc[clicked, concept] = shown[clicked]
    return f1(field.outcome()[0][concepts], truth) - f1(plain, truth)


def examples(field):
    """A person who gives three examples, under the right name, a meaningless one, or none."""
    vectors, chosen = field.vectors, three_examples(field)
    plain = {
        concept: plain_tags(vectors, vectors.index.get_indexer(images), np.ones(3, dtype=bool))
        for concept, images in chosen.items()
    }
    # The same vectors, brought as a file, are a space that reads no names.
    nameless = replace(field, folder=field.folder.with_name(f"{field.folder.name}-nameless"))
    nameless.folder.mkdir(exist_ok=True)
    table = pd.DataFrame({"image": vectors.index, "features": list(vectors.to_numpy())})
    table.to_parquet(nameless.folder / "vectors.parquet")
    given = {"photos": None, "spaces": [{"name": "given", "file": "vectors.parquet"}]}
    nameless.begin(**given)
    nameless.run()
    return {
        "F1, right name": f1_from_examples(field, list(chosen)),
        "F1, meaningless name": f1_from_examples(field, MEANINGLESS),
        "F1, no name": f1_from_examples(nameless, MEANINGLESS, **given),
        "F1, baseline": f1(pd.DataFrame(plain, vectors.index), field.truth[list(chosen)]).mean(),
    }


def three_examples(field):
    rng, concepts = np.random.default_rng(0), field.some_concepts(len(MEANINGLESS), 6)
    positives = {concept: field.truth.index[field.truth[concept]] for concept in concepts}
    return {name: rng.permutation(images)[:3].tolist() for name, images in positives.items()}


def f1_from_examples(field, called, chosen=None, **settings):
    chosen = chosen or three_examples(field)
    meant = dict(zip(called, chosen, strict=False))
    field.begin([{"name": name, "examples": chosen[meant[name]]} for name in meant], **settings)
    return f1(field.outcome()[0].rename(columns=meant), field.truth[list(chosen)]).mean()


def later_batch(field):
    """Photos are added in which some concepts are ten times as common, and others far rarer."""
    shares = field.truth.mean()
    rare = [name for name in field.some_concepts(len(shares), 14) if shares[name] < 0.06]
    # Together they must fit into one batch.
    rare = list(shares[rare].index[shares[rare].cumsum() < 0.17])
    if not rare:
        return {}
    truth, rng = field.truth[rare], np.random.default_rng(0)
    is_new = truth.any(axis=1) & (rng.random(len(truth)) < 0.6)
    size = int(is_new.sum() / (_TIMES_AS_COMMON * truth[~is_new].any(axis=1).mean()))
    is_new[rng.permutation(truth.index[~truth.any(axis=1)])[: max(size - is_new.sum(), 0)]] = True
    old, row = field.part(truth.index[~is_new], "old"), {}
    old.begin()
    old.run()
    for state in ("no labels", "labels"):
        field.begin()
        if state == "labels":
            with old.serve() as client:
                for concept in rare:
                    label_concept(client, concept, SECONDS_A_CONCEPT)
            shutil.copy(old.folder / "labels.sqlite", field.folder)
        by_tag = tag_by_model_file(old, field, truth.index[is_new])
        # Nobody has judged a new photo, so the old ones too must go by their held-out scores.
        with warnings.catch_warnings(action="ignore"):
            by_model = old.study.scores().ge(old.study.thresholds()["threshold"])
        outcomes = {"old": by_model, "run": field.outcome()[0][is_new], "tag": by_tag}
        for way, tagged in outcomes.items():
            shown = truth.loc[tagged.index]
            row[f"recall, {way}, {state}"] = ((tagged[rare] & shown).sum() / shown.sum()).mean()
    others = field.truth.columns.difference(rare)
    wrong = outcomes["run"][others] & ~field.truth[is_new][others]
    return row | {"% of the batch wrongly tagged by another concept": 100 * wrong.mean().mean()}


def gains(field):
    """Whether `f1_gain` foretells what a concept's next step adds, after its first page."""
    concepts = field.some_concepts(12)
    field.begin()
    with field.serve() as client:
        for concept in concepts:
            label_concept(client, concept, 1)
        before, stated = field.outcome()
        stated = stated.loc[concepts].query("next_step == 'label'")
        for concept, minutes in stated["minutes"].items():
            label_concept(client, concept, 60 * minutes)
    came = f1(field.outcome()[0], field.truth) - f1(before, field.truth)
    now = 2 / (1 / stated["precision"].fillna(0) + 1 / stated["recall"].fillna(0))
    return foretold(stated["f1_gain"], 1 - now, came[stated.index])


def verdicts(field):
    """Whether the verdict foretells the AP that complete labels add to the name."""
    field.begin()
    field.run()
    stated = field.study.recommendations().set_index("concept")
    free, quality = average_precisions(field.study.scores(), field.truth), field.outcome()[1]
    cells = field.truth.stack()
    cells[cells].index.to_frame(name=["image", "concept"]).to_csv(
        field.folder / "truth.csv", index=False
    )
    field.begin(labels="truth.csv", labels_complete=True)
    came = average_precisions(field.study.scores(), field.truth) - free
    row = foretold(stated["best_gain"], 1 - quality["precision"].fillna(0), came)
    held = came[stated.index].between(stated["best_gain_low"], stated["best_gain_high"])
    probed = stated["decision"] == "probe"
    return row | {"intervals that hold": held.mean(), "share to probe": probed.mean()}


def foretold(stated, trivial, came):
    """The trivial rule expects the more gain the worse the tags are said to be."""
    table = pd.DataFrame({"stated": stated, "trivial": trivial, "came": came})
    return {"mean stated": stated.mean(), "mean that came": came.mean(), "concepts": table}


def errors(tagged, stated, truth):
    """How far the stated precision and recall are off, and how often their intervals hold."""
    hits, off, held = (tagged & truth).sum(), [], []
    for figure, true in (("precision", hits / tagged.sum()), ("recall", hits / truth.sum())):
        rows = stated.assign(true=true).dropna(subset=["true", figure])
        off += list((rows[figure] - rows["true"]).abs())
        held += list(rows["true"].round(4).between(rows[f"{figure}_low"], rows[f"{figure}_high"]))
    return {"error": np.mean(off), "intervals that hold": np.mean(held)}


def average_precisions(scores, truth):
    scores = scores.loc[truth.index]
    return truth.apply(lambda shown: average_precision(shown.values, scores[shown.name].values))


def tag_by_model_file(field, source, images):
    """What `tag` makes of another study's photos, less the embedding, which is done already."""
    file = field.folder / "model.zip"
    config = str(field.folder / "study.yaml")
    command(["export", "--config", config, "--format", "model", "--out", str(file)])
    model = SavedModel.load(file)
    collection = StudyFolder(source.folder / "study.yaml").snapshot().collection
    (space,), frames = collection.spaces, np.array(list(map(collection.photo_named, images)))
    scores = pd.DataFrame(
        model.decision_function([space.features[frames]], [space.regions()[frames]]), images
    )
    scores.columns = list(model.by_concept)
    return scores >= pd.Series(model.thresholds).reindex(scores.columns)


CASES = {
    "names": names,
    "regions": regions,
    "boxes": boxes,
    "subject": one_subject,
    "pages": pages,
    "errs": partial(pages, flipped=0.1),
    "corrections": corrections,
    "examples": examples,
    "later": later_batch,
    "gains": gains,
    "verdicts": verdicts,
}


def measure(field, cases, is_held_out):
    if is_held_out:
        use_constants(json.loads(HELD_OUT.read_text())[field.name])
    return {case: CASES[case](field) for case in cases}


def report(case, rows):
    concepts = {name: row.pop("concepts") for name, row in rows.items() if "concepts" in row}
    table = pd.DataFrame(rows, dtype=float)
    table["mean but coco"] = table.drop(columns=["coco", TILED], errors="ignore").mean(axis=1)
    print(f"\n{case}\n{table.round(3).to_string()}")
    if concepts:
        spearman = pd.concat(concepts).corr(method="spearman")["came"]
        print("Spearman: {stated:.2f}, and by the trivial rule {trivial:.2f}".format(**spearman))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--fields", nargs="+", choices=[*FIELDS, TILED], default=FIELDS)
    parser.add_argument("--shipped", action="store_true", help="use the product's own constants")
    options = parser.parse_args()
    work = partial(measure, cases=options.cases, is_held_out=not options.shipped)
    results = in_each_field(work, options.fields)
    for case in options.cases:
        report(case, {name: result[case] for name, result in results.items()})


if __name__ == "__main__":
    main()
