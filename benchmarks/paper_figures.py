"""Kennedy et al.'s experiment on the coco study, from nothing to the report.

Usage: python -m benchmarks.paper_figures
"""

import shutil

import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.coco_study import WORK, coco_settings, data_folder, run_study
from search_or_label.settings.concepts import name_key


def recomputed_precisions(results):
    labels = pd.read_csv(data_folder("coco") / "labels.csv")
    for path in sorted((results / "scores").iterdir()):
        scores = pd.read_parquet(path)
        concept = scores["concept"][0]
        positives = labels["image"][labels["concept"].map(name_key) == name_key(concept)]
        for model in scores.columns[2:]:
            ap = average_precision_score(scores["image"].isin(positives), scores[model])
            yield {"concept": concept, "model": model, "recomputed": ap}


def main():
    settings, folder = coco_settings(learner="paper", free_models=["search"]), WORK / "paper"
    shutil.rmtree(folder, ignore_errors=True)
    print(f"From nothing to the report: {run_study(folder, settings)}\n")

    results = folder / "results"
    evaluation = pd.read_csv(results / "evaluation.csv")
    evaluation = evaluation.merge(pd.DataFrame(recomputed_precisions(results)), how="outer")
    print(evaluation.groupby("model")["ap"].mean().rename("MAP").round(3).to_frame())
    difference = (evaluation["ap"] - evaluation["recomputed"]).abs().max(skipna=False)
    print(f"Largest difference from the AP recomputed from scores/: {difference:.1e}\n")

    for method, rows in pd.read_csv(results / "gain/loo.csv").groupby("method"):
        error = ((rows["actual"] - rows["predicted"]) ** 2).mean() ** 0.5
        agreement = rows["actual"].corr(rows["predicted"], method="spearman")
        print(f"{method:14} RMSE {error:.3f}  Spearman {agreement:.2f}")


if __name__ == "__main__":
    main()
