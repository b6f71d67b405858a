"""A careless simulated annotator, a machine and related concepts, from `import` to `export`."""

import numpy as np
import pandas as pd
import pytest
import yaml

import search_or_label
from search_or_label.commands.main import main
from tests.workflow.studies import Study

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PHOTOS = 900
CONCEPTS = ["animal", "cat", "dog"]


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    study, rng = Study(tmp_path_factory.mktemp("answered")), np.random.default_rng(0)
    kinds, images = (
        rng.integers(4, size=PHOTOS),
        pd.Index(map("{:03}.jpg".format, range(PHOTOS)), name="image"),
    )
    features = 3 * np.eye(4)[kinds] + rng.standard_normal((PHOTOS, 4)) * 0.7
    pd.DataFrame({"image": images, "features": list(features)}).to_parquet(study / "own.parquet")
    truth = pd.DataFrame({"animal": kinds < 2, "cat": kinds == 0, "dog": kinds == 1}, images)
    settings = {
        "concepts": ["animal", *({"name": name, "parent": "animal"} for name in ("cat", "dog"))],
        "at_most_one_of": [["cat", "dog"]],
        "spaces": [{"name": "own", "file": "own.parquet"}],
    }
    (study / "study.yaml").write_text(yaml.safe_dump(settings))
    said = truth ^ (rng.random(truth.shape) < 0.1)
    for n, concept in enumerate(CONCEPTS):
        said[[concept]][250 * n : 250 * (n + 1)].to_csv(study / "=ann.csv")
        main(["import", str(study / "=ann.csv"), "--config", str(study / "study.yaml")])
    (truth ^ (rng.random(truth.shape) < 0.3)).to_csv(study / "robot.csv")
    main(["import", str(study / "robot.csv"), "--machine", "--config", str(study / "study.yaml")])
    return study, truth, said, study.attempt().stdout


def as_matrix(tags, truth):
    return pd.crosstab(tags["image"], tags["concept"]).reindex(truth.index, fill_value=0) > 0


def test_the_run_says_who_errs_and_where(answered):
    study, truth, _, said = answered
    assert "`answers: weigh` would put" in said
    table = study.table("annotators.csv").set_index("annotator")
    assert table["kind"].tolist() == ["machine", "person"]
    assert table["answers"].tolist() == [2700, 750]
    assert table.index[1] == "'=ann"
    assert table[["miss_rate", "false_rate"]].to_numpy() == pytest.approx(
        np.array([[0.3] * 2, [0.1] * 2]), abs=0.05
    )
    worst = study.table("suspects.csv").head(40)
    wrong = [truth.at[row.image, row.concept] != row.present for row in worst.itertuples()]
    assert np.mean(wrong) > 0.9
    assert "How far to trust the answers" in (study / "results/report.html").read_text()


def test_weighing_beats_letting_answers_stand_and_both_state_the_truth(answered, tmp_path):
    study, truth, said, _ = answered
    study, errors = study.copy(tmp_path / "study"), {}
    for answers in ("stand", "weigh"):
        study.configure(answers=answers)
        opened = search_or_label.Study(study / "study.yaml")
        tags = opened.tags()
        tagged = as_matrix(tags, truth)
        assert not (tagged["cat"] & tagged["dog"]).any()
        assert tagged["animal"][tagged["cat"] | tagged["dog"]].all()
        assert tags.query("source == 'person'")["image"].max() < "750"
        precision = (tagged & truth).sum() / tagged.sum()
        assert opened.thresholds()["precision"].mean() == pytest.approx(precision.mean(), abs=0.05)
        assert tagged["animal"][:250].equals(said["animal"][:250]) == (answers == "stand")
        errors[answers] = (tagged != truth).to_numpy().sum()
    assert errors["weigh"] < errors["stand"] / 2
