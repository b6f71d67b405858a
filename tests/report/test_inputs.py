from types import SimpleNamespace

import pandas as pd

from search_or_label.formats.tables import write_csv
from search_or_label.layout import Layout
from search_or_label.report import inputs

layout = Layout()

WEB = [113, 68059, 18515, 163159, 67370, 2620, 7521, 31956, 26683, 20806, 625, 48768, 70188, 412]
WEB += [140775]
FLICKR = [6, 8268, 1711, 1572, 9597, 252, 1057, 2085, 5232, 2260, 267, 6631, 14136, 89, 4852]


def test_the_report_adds_up_the_papers_table_1(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    concepts = pd.DataFrame({"concept": list("abcdefghijklmno")})
    blank = dict.fromkeys(["web_images", "judged", "positives", "tag_precision"], 0)
    write_csv(
        layout.facts, concepts.assign(tagged=FLICKR, labelled=False, notes="", models="", **blank)
    )
    write_csv(layout.predictors, concepts.assign(web_hits=WEB))
    write_csv(layout.evaluation, pd.DataFrame(columns=["concept", "model", "ap"]))
    write_csv(layout.skipped, pd.DataFrame(columns=["image", "reason"]))
    totals = inputs.section(layout, SimpleNamespace(notices=[])).body.partition("In all")[2]
    assert ">667,570<" in totals
    assert ">58,015<" in totals
