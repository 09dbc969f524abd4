"""AUC with its interval, average precision and confusion counts: on real data, then on ten million rows."""

import time

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import rocsweep as rs


def show(title, y_true, y_score):
    start = time.perf_counter()
    auc = rs.bootstrap(y_true, y_score, "roc_auc", n_resamples=1000, rng=0)
    report = rs.evaluate(y_true, y_score, ["average_precision", "tp", "fp", "fn", "tn"])
    print(f"\n{title}\n{'=' * len(title)}")
    print(f"AUC                {auc.value:.4f}, 95% interval {auc.low:.4f} to {auc.high:.4f} ({auc.method})")
    print(f"Average precision  {report['average_precision'].value:.4f}\n")
    print(report.confusion)
    print(f"\nThat took {time.perf_counter() - start:.2f} s, with 1,000 bootstrap replicates.")


def main(rows=10_000_000):
    print("The first run compiles some kernels, which takes a few seconds.")
    cancer = load_breast_cancer()
    malignant, texture_and_smoothness = cancer.target == 0, cancer.data[:, [1, 4]] * [1, 100]
    risks = cross_val_predict(LogisticRegression(), texture_and_smoothness, malignant, method="predict_proba")
    show("Wisconsin breast cancer data: 569 biopsies, scored on two features", malignant, risks[:, 1])

    rng = np.random.default_rng(0)
    risks = 1 / (1 + np.exp(1.1 - 1.5 * rng.normal(size=rows)))
    show(f"{rows:,} simulated predictions", rng.random(rows) < risks, risks)


if __name__ == "__main__":
    main()
