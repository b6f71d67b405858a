"""What became of the links: found, kept and dropped, and why."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from search_or_label.formats.tables import read_csv
from search_or_label.layout import Layout
from search_or_label.report.page import Section, render_section
from search_or_label.settings.concepts import BACKGROUND
from search_or_label.settings.web import FlickrCollection
from search_or_label.study.outline import Outline
from search_or_label.web.gather import BACKGROUND_QUERIES
from search_or_label.web.manifest import MANIFEST_NAME, read_manifest
from search_or_label.web.outcomes import PASSING, Outcome


@dataclass(frozen=True)
class Account:
    """The number of links with each outcome, for a concept or the like."""

    name: str
    query: str
    outcomes: Counter[str]

    @property
    def found(self) -> int:
        return self.outcomes.total()

    @property
    def kept(self) -> int:
        return self.outcomes[Outcome.KEPT]

    @property
    def dropped(self) -> list[tuple[str, int]]:
        return [(why, links) for why, links in self.outcomes.most_common() if why != Outcome.KEPT]


def section(layout: Layout, study: Outline) -> Section | None:
    web = study.config.web
    rows = _concept_accounts(layout, study) if web and web.downloads else []
    collection = (
        _flickr_account(layout) if isinstance(study.config.photos, FlickrCollection) else None
    )
    if not (rows or collection):
        return None
    total = sum((row.outcomes for row in rows), Counter[str]())
    return render_section(
        "downloads",
        "What was downloaded",
        rows=rows,
        collection=collection,
        sources=web.fetched_sources if web else (),
        searched=web and web.searches,
        found=total.total(),
        kept=total[Outcome.KEPT],
        private=total[Outcome.PRIVATE],
        passing=sum(total[outcome] for outcome in PASSING),
    )


def _concept_accounts(layout: Layout, study: Outline) -> list[Account]:
    outcomes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for concept, outcome, links in read_csv(layout.download_outcomes).itertuples(index=False):
        outcomes[concept][outcome] = links
    broad = f"{len(BACKGROUND_QUERIES)} broad queries"
    return [
        *(Account(each.name, each.query, outcomes[each.name]) for each in study.concepts),
        Account("(background)", broad, outcomes[BACKGROUND]),
    ]


def _flickr_account(layout: Layout) -> Account:
    manifest = read_manifest(layout.flickr_collection / MANIFEST_NAME)
    return Account("Flickr", "", Counter(manifest["outcome"]))
