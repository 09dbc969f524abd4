"""Accumulators. Each interval of an exact one stands beside the one that the same rows get in memory."""

from dataclasses import dataclass

import numpy as np

import rocsweep as rs
from bench.coverage.cells import Cell, ClassesCell
from bench.coverage.standards import RESAMPLES, estimates
from bench.coverage.studies import classes
from bench.coverage.study import DEFAULT, Study, interval

_METRICS = [rs.metric(name) for name in ("roc_auc", "average_precision", "precision", "mcc", "brier", "log_loss")]
_CURVE_METRICS = [
    rs.metric("ks"),
    rs.metric("sensitivity_at_specificity", specificity=0.9),
    rs.metric("recall_at_precision", precision=0.7),
    rs.metric("lift", fraction=0.1),
]


@dataclass(frozen=True)
class CoarsenedCell(Cell):
    max_bytes: int = 1 << 12

    def __str__(self):
        return f"{super().__str__()}; {self.max_bytes >> 10} KiB"


CELLS = [
    Cell(200, 0.2, 0.85, "gumbel"),
    Cell(400, 0.3, 0.85, "logistic", "lognormal(1) weights"),
    ClassesCell(500, 10, 3, "gumbel"),
    CoarsenedCell(2000, 0.2, 0.85, "gumbel"),
    CoarsenedCell(5000, 0.1, 0.9, "logistic", max_bytes=1 << 15),
]


def run(cell, samples, rng):
    if isinstance(cell, CoarsenedCell):
        return _coarsened(cell, max(samples * 3 // 10, 2), rng)  # each sample takes three bootstraps
    return _exact(cell, samples, rng)


def _coarsened(cell, samples, rng):
    drawn, truth, reports = cell.draw(samples, rng), cell.model.truth(_CURVE_METRICS, cell.rows), []
    for one in drawn.each():
        stream = _streamed(one, cell.max_bytes)
        assert not stream.exact
        reports.append(stream.evaluate(_CURVE_METRICS, confidence_level=0.95, n_resamples=RESAMPLES, rng=rng))
    return [_finding(metric, reports, truth) for metric in truth]


def _streamed(one, max_bytes=None):
    stream = rs.ScoreAccumulator(max_bytes)
    for batch in (slice(0, None, 2), slice(1, None, 2)):
        stream.update(one.y[batch], one.scores[0][batch], **{name: x[batch] for name, x in one.options.items()})
    return stream


def _finding(metric, reports, truth):
    figures = np.array([[report[metric].value, report[metric].low, report[metric].high] for report in reports])
    return interval(metric, DEFAULT, *figures.T, truth[metric])


def _exact(cell, samples, rng):
    drawn, binary = cell.draw(samples, rng), isinstance(cell, Cell)
    truth = cell.model.truth(_METRICS, cell.rows) if binary else classes.truth_of(cell, rng, _METRICS)
    options, reports = {"threshold": cell.model.threshold} if binary else {}, []
    for one in drawn.each():
        reports.append(_streamed(one).evaluate(list(truth), confidence_level=0.95, **options))
    for metric, in_memory in estimates(drawn, list(truth), **options).items():
        yield _finding(metric, reports, truth)
        yield interval(metric, "in memory", *in_memory[:3], truth[metric])


STUDIES = [Study("streams", "accumulators, beside the same rows in memory", run, CELLS, 1000)]
