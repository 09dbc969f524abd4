"""Comparisons of two models on the same rows, and of two samples."""

from functools import partial

import numpy as np
from scipy.special import ndtr

import rocsweep as rs
from bench.coverage.cells import Cell
from bench.coverage.study import DEFAULT, Study, interval, rejections

_RESAMPLES = 200


def figures(results):
    """The difference, its two ends, its standard error and the p-value, each by sample."""
    return np.hstack([np.reshape([r.difference, r.low, r.high, r.std_error, r.p_value], (5, -1)) for r in results])


def as_wald(found):
    value, _, _, error, _ = found
    with np.errstate(all="ignore"):
        return value, value - 1.96 * error, value + 1.96 * error, error, 2 * ndtr(-abs(value) / error)


def findings(quantity, by_method, truth):
    """`by_method` has the figures where the two are equal, and where they differ by `truth`."""
    for method, (equal, different) in by_method.items():
        yield interval(f"{quantity}, difference", method, *different[:3], truth)
        yield rejections(f"{quantity}, test", method, equal[4], different[4])


def _paired(metrics, cell, samples, rng, *, other):
    """The other model is as good as the first, and then differs as `other` says."""
    second = cell.other_model(**other(cell))
    drawn = cell.draw(samples, rng, others=[cell.model, second])
    shared = {"threshold": cell.model.threshold, "by": drawn.by, "n_resamples": _RESAMPLES, "rng": rng, **drawn.options}
    for metric in metrics:
        a, b = (
            rs.evaluate(y, scores, metric, threshold=cell.model.threshold, sample_weight=weights)[metric].value
            for y, scores, weights in (cell.model.population(), second.population())
        )
        found = [figures([rs.compare(drawn.y, drawn.scores[0], s, metric, **shared)]) for s in drawn.scores[1:]]
        yield from findings(metric, {DEFAULT: found, "Wald": [*map(as_wald, found)]}, a - b)


def _worse(cell):
    """By about two and a half standard errors."""
    error = np.sqrt(cell.auc * (1 - cell.auc) / (cell.rows * cell.rate * (1 - cell.rate)) / 2)
    return {"auc": round(cell.auc - 1.6 * error, 3)}


def _overconfident(cell):
    return {"confidence": 1.6 * cell.confidence}


def _estimate(sample, metric, threshold):
    options = {"threshold": threshold, "confidence_level": 0.95, **sample.options}
    report = rs.evaluate(sample.y, sample.scores[0], metric, by=sample.by, **options)[metric]
    return [report.map(lambda array, i=i: array[i]) for i in range(len(report.value))]


def _independent(cell, samples, rng):
    """Against a sample of 2,000 rows, from the same population and then from a worse one."""
    large = Cell(2000, cell.rate, cell.auc, cell.shape)
    worse, threshold = Cell(2000, cell.rate, round(cell.auc - 0.09, 2), cell.shape), cell.model.threshold
    drawn = [one.draw(samples, rng) for one in (cell, large, worse)]
    for metric in ("roc_auc", "sensitivity"):
        a, *others = (_estimate(sample, metric, threshold) for sample in drawn)
        by_method = {
            name: [figures(map(partial(rs.compare_independent, method=method), a, b)) for b in others]
            for name, method in ((DEFAULT, "auto"), ("Welch", "welch"))
        }
        first, second = (
            rs.evaluate(y, scores, metric, threshold=threshold, sample_weight=weights)[metric].value
            for y, scores, weights in (cell.model.population(), worse.model.population())
        )
        yield from findings(metric, by_method, first - second)


_SMOOTH = ["roc_auc", "average_precision", "accuracy", "sensitivity", "f1", "brier", "log_loss"]
_RESAMPLED = [
    "ks",
    "eer",
    rs.metric("sensitivity_at_specificity", specificity=0.9),
    rs.metric("partial_auc", fpr=(0, 0.2)),
]
_CALIBRATION = ["ece", "miscalibration", "calibration_slope"]

STUDIES = [
    Study(
        "paired",
        "`compare`, for the metrics with an analytic variance",
        partial(_paired, _SMOOTH, other=_worse),
        [
            Cell(60, 0.4, 0.9, "logistic"),
            Cell(200, 0.1, 0.8, "mixture"),
            Cell(300, 0.3, 0.95, "gumbel"),
            Cell(1000, 0.3, 0.8, "ten ratings"),
            Cell(400, 0.3, 0.85, "t(4)", "lognormal(1) weights"),
            Cell(200, 0.3, 0.85, "logistic", "clusters of 5"),
        ],
        1000,
    ),
    Study(
        "paired-resampled",
        "`compare`, for metrics of the whole curve",
        partial(_paired, _RESAMPLED, other=_worse),
        [Cell(200, 0.3, 0.9, "gumbel"), Cell(1000, 0.3, 0.8, "logistic")],
        300,
    ),
    Study(
        "paired-calibration",
        "`compare`, against a model that is too confident",
        partial(_paired, _CALIBRATION, other=_overconfident),
        [Cell(300, 0.4, 0.85, "logistic", confidence=1.3), Cell(1000, 0.3, 0.8, "narrow positives")],
        300,
    ),
    Study(
        "independent",
        "`compare_independent`, of a small sample and a large one",
        _independent,
        [Cell(40, 0.4, 0.9, "logistic"), Cell(150, 0.1, 0.85, "gumbel"), Cell(400, 0.3, 0.8, "mixture")],
        1000,
    ),
]
