import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from search_or_label.report.closing import quality_table
from search_or_label.report.page import MOST_CONCEPTS_DRAWN
from search_or_label.report.shortlist import Shortlist, by_gain
from tests.workbench.studies import Study


def quality_of(counts):
    names = [f"term {number}" for number in range(len(counts))]
    unchecked = {"basis": "guess", "next_step": "done", "f1_gain": 0.0}
    return pd.DataFrame({"concept": names, "tagged": counts, **unchecked})


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(1, 90).flatmap(lambda n: st.lists(st.integers(0, 3), min_size=n, max_size=n)))
def test_every_concept_is_in_one_part_and_the_commonest_are_shown(counts):
    listed = Shortlist.of(quality_of(counts), most=30)
    parts = (listed.shown, listed.other_found, listed.not_found)
    assert sorted(number for part in parts for number in part.index) == list(range(len(counts)))
    assert len(listed.shown) <= 30
    assert not (listed.other_found["tagged"] > listed.shown["tagged"].min()).any()
    assert not listed.not_found["tagged"].any()


def test_the_terminal_has_one_line_for_all_that_were_not_found():
    lines = quality_table(quality_of([0] * 1960 + list(range(1, 41)))).splitlines()
    assert lines[2].startswith("term 1999")
    assert lines[32:] == [
        "and 10 more concepts, with 55 tags.",
        "Not found: term 0, term 1, term 2, term 3 and 1,956 more.",
    ]
    assert quality_table(quality_of([0] * 50)).startswith("Not found: term 0,")
    assert "not found" in quality_table(quality_of([0, 5]))


def test_a_long_lists_gains_count_by_the_tags_that_they_are_about():
    quality = quality_of([2, 500] + [0] * 40).assign(f1_gain=[0.3, 0.1] + [0] * 40, missed=1.0)
    assert list(by_gain(quality).index[:2]) == [1, 0]
    assert list(by_gain(quality[:2]).index) == [0, 1]


def test_the_report_of_a_long_list_is_about_what_was_found(tmp_path):
    study = Study.draw(tmp_path, photos=60)
    study.configure(concepts=[*(f"term {n}" for n in range(300)), "sun"], tags="tags.csv")
    study.run()
    report = study.layout.report.read_text()
    assert "300 concepts not found" in report
    assert report.count('class="gallery"') == 1
    assert "<h3>sun " in report
    assert report.count("<th>term ") <= MOST_CONCEPTS_DRAWN
