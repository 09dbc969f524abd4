"""Accumulators. Each interval stands beside the one that the same rows get in memory."""

import numpy as np

import rocsweep as rs
from bench.coverage.cells import Cell, ClassesCell
from bench.coverage.standards import estimates
from bench.coverage.studies import classes
from bench.coverage.study import DEFAULT, Study, interval

_METRICS = [rs.metric(name) for name in ("roc_auc", "average_precision", "precision", "mcc", "brier", "log_loss")]
CELLS = [
    Cell(200, 0.2, 0.85, "gumbel"),
    Cell(400, 0.3, 0.85, "logistic", "lognormal(1) weights"),
    ClassesCell(500, 10, 3, "gumbel"),
]


def run(cell, samples, rng):
    drawn, binary = cell.draw(samples, rng), isinstance(cell, Cell)
    truth = cell.model.truth(_METRICS, cell.rows) if binary else classes.truth_of(cell, rng, _METRICS)
    options, reports = {"threshold": cell.model.threshold} if binary else {}, []
    for one in drawn.each():
        stream = rs.ScoreAccumulator()
        for batch in (slice(0, None, 2), slice(1, None, 2)):
            stream.update(one.y[batch], one.scores[0][batch], **{name: x[batch] for name, x in one.options.items()})
        reports.append(stream.evaluate(list(truth), confidence_level=0.95, **options))
    for metric, in_memory in estimates(drawn, list(truth), **options).items():
        figures = np.array([[report[metric].value, report[metric].low, report[metric].high] for report in reports])
        yield interval(metric, DEFAULT, *figures.T, truth[metric])
        yield interval(metric, "in memory", *in_memory[:3], truth[metric])


STUDIES = [Study("streams", "accumulators, beside the same rows in memory", run, CELLS, 1000)]
