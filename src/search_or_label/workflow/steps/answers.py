"""From everybody's answers and the scores to who errs, and where."""

from dataclasses import asdict

from search_or_label.files import read_json, write_json
from search_or_label.formats.tables import write_csv
from search_or_label.labels.annotators import anybody_errs, estimate_rates
from search_or_label.labels.settling import contradiction_notice
from search_or_label.layout import Layout
from search_or_label.project.annotators import tabulate_annotators, tabulate_suspects
from search_or_label.project.catalogue import Catalogue
from search_or_label.project.results import read_scores
from search_or_label.quality.review import error_advice, find_doubts
from search_or_label.quality.weighing import weigh
from search_or_label.settings.relations import Relations
from search_or_label.workflow.facts import measure_concept
from search_or_label.workflow.plan import read_concepts


def weigh_answers(layout: Layout) -> None:
    """Estimate each annotator's error rates, and list the labels that are most in doubt."""
    catalogue, concepts = Catalogue.read(layout), read_concepts(layout)
    keys, names = [c.key for c in concepts], [c.name for c in concepts]
    images = catalogue.images.tolist()
    relations = Relations(**read_json(layout.relations))
    settled, clashing = catalogue.settle_together(keys, relations)
    scores = [read_scores(layout, key).get("best") for key in keys]
    answers = [own.answers for own in settled]
    rates = estimate_rates(list(zip(answers, scores, strict=True)), catalogue.keys)
    beliefs = weigh(settled, scores, relations, rates)
    machines = map(catalogue.machines, keys)
    write_csv(layout.annotators, tabulate_annotators(settled, scores, beliefs, rates, machines))
    doubts = find_doubts(settled, scores, relations, rates)
    write_csv(layout.suspects, tabulate_suspects(images, names, settled, doubts))

    notices = contradiction_notice(clashing, [names[n] for n in relations.members], images)
    notices += error_advice(settled, beliefs, read_json(layout.setting("answers")))
    measured = {
        key: measure_concept(catalogue, key, read_scores(layout, key), belief.weights)
        for key, own, belief in zip(keys, settled, beliefs, strict=True)
        if anybody_errs(own.answers, rates) and not own.answered.all()
    }
    by_name = {name: asdict(own) for name, own in rates.items()}
    write_json(layout.weighed, {"rates": by_name, "notices": notices, "measured": measured})
