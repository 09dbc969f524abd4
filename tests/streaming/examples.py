"""Accumulators in every state. Release 0.1.0 saved the files in `version_1/` from these.

Those files must never be written again: they stand for users' old files, pickles and checkpoints.
"""

import numpy as np

import rocsweep as rs
from tests.streaming.reports import fed

STEPS = np.arange(60)
Y, P = np.where(STEPS % 3 == 0, "fraud", "ok"), (STEPS * 37 % 64 + 20 * (STEPS % 3 == 0)) / 128
MATRIX = np.stack([P, P[::-1], np.roll(P, 7)], axis=1)
SHARES = (MATRIX + 0.1) / (MATRIX + 0.1).sum(axis=1, keepdims=True)
FRAUD, WEIGHTS, HOLED = (Y == "fraud").astype(int), 0.5 + STEPS % 7 / 4, np.where(STEPS == 5, np.nan, P)

# By name: what makes the accumulator, the size of its batches, and its rows.
EXAMPLES = {
    "confusion": (rs.ConfusionCounter, 9, Y, np.where(P > 0.4, "fraud", "unsure"), STEPS / 4),
    "confusion_labels": (lambda: rs.ConfusionCounter([2, 0, 1]), 9, STEPS % 3, MATRIX.argmax(axis=1)),
    "thresholds": (lambda: rs.ThresholdCounter([0.25, 0.5, np.inf], pos_label="fraud"), 9, Y, P),
    "thresholds_weighted": (lambda: rs.ThresholdCounter([0.4, 0.2], higher_is_positive=False), 9, FRAUD, P, WEIGHTS),
    "empty": (rs.ScoreAccumulator, 9, FRAUD[:0], P[:0]),
    "exact": (lambda: rs.ScoreAccumulator(pos_label={"fraud"}, threshold=0.3), 9, Y, P.astype(np.float32)),
    "exact_weighted": (lambda: rs.ScoreAccumulator(missing="drop"), 9, FRAUD, HOLED, WEIGHTS, 1 + STEPS % 2),
    "coarsened": (lambda: rs.ScoreAccumulator(400, pos_label="fraud"), 60, Y, P),
    "coarsened_weighted": (lambda: rs.ScoreAccumulator(400, threshold=0.3), 60, FRAUD, P, WEIGHTS),
    "two_columns": (lambda: rs.ScoreAccumulator(score_type="logit"), 9, FRAUD, MATRIX[:, :2]),
    "multiclass": (rs.ScoreAccumulator, 9, STEPS % 3, MATRIX),
    "probabilities": (rs.ScoreAccumulator, 9, STEPS % 3, SHARES, WEIGHTS),
    "probabilities_coarsened": (lambda: rs.ScoreAccumulator(2200), 60, STEPS % 3, SHARES),
    "logits": (lambda: rs.ScoreAccumulator(score_type="logit"), 9, STEPS % 3, 4 * MATRIX),
    "unnamed_columns": (rs.ScoreAccumulator, 9, STEPS % 2, MATRIX),
    "unnamed_probabilities": (rs.ScoreAccumulator, 9, STEPS % 2, SHARES, WEIGHTS),
}

# By name: the options of a torchmetrics `Metrics`, and its predictions and targets.
CHECKPOINTS = {
    "scores": ({"metrics": ["roc_auc", "brier", "f1"]}, P, FRAUD),
    "classes": ({"metrics": ["roc_auc", "log_loss", "accuracy"]}, SHARES, STEPS % 3),
    "labels": ({"metrics": ["accuracy", "mcc"], "score_type": "label"}, MATRIX.argmax(axis=1), STEPS % 3),
    "thresholds": ({"metrics": ["recall"], "thresholds": [0.25, 0.5]}, P, FRAUD),
}


def example(name):
    make, *feed = EXAMPLES[name]
    return fed(make(), *feed)
