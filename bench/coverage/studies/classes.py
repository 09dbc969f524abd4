"""Averages over several classes, in memory and from a stream."""

import numpy as np

import rocsweep as rs
from bench.coverage.cells import ClassesCell
from bench.coverage.standards import beside_wald, estimates
from bench.coverage.study import Study

_NAMES = ("roc_auc", "average_precision", "accuracy", "balanced_accuracy", "precision", "f1", "kappa", "mcc")
METRICS = [rs.metric(name) for name in (*_NAMES, "brier", "log_loss")] + [rs.metric("top_k_accuracy", k=2)]
CELLS = [
    ClassesCell(90, 3, 2.5, "gumbel"),
    ClassesCell(1000, 4, 3, "logistic", rarest=0.01),
    ClassesCell(500, 10, 3, "gumbel"),
    ClassesCell(1000, 100, 5, "logistic"),
    ClassesCell(120, 3, 2, "laplace"),
    ClassesCell(600, 60, 4, "laplace"),
]


def truth_of(cell, rng, metrics=METRICS):
    """From samples so large that their error is a twentieth or less of the interval's width."""
    parts = (cell.draw(1, rng, rows=100 * cell.rows) for _ in range(4))
    reports = [rs.evaluate(part.y, part.scores[0], metrics) for part in parts]
    return {metric: np.mean([report[metric].value for report in reports]) for metric in metrics}


def in_memory(cell, samples, rng):
    return beside_wald(estimates(cell.draw(samples, rng), METRICS), truth_of(cell, rng))


STUDIES = [Study("classes", "several classes, macro averages", in_memory, CELLS, 1000)]
