"""The default interval and the standard ones, on the same samples."""

import numpy as np
from scipy.special import expit, logit, ndtri

import rocsweep as rs
from bench.coverage.study import DEFAULT, interval

Z = ndtri(0.975)
RESAMPLES = 400
_MAX_ROWS = 2_000_000  # scores in one call

_PARAMETERS = {
    "partial_auc": {"fpr": (0, 0.2)},
    "sensitivity_at_specificity": {"specificity": 0.9},
    "specificity_at_sensitivity": {"sensitivity": 0.9},
    "tpr_at_fpr": {"fpr": 0.05},
    "precision_at_recall": {"recall": 0.8},
    "recall_at_precision": {"precision": 0.6},
    "precision_at_k": {"k": 20},
    "recall_at_k": {"k": 20},
    "top_k_accuracy": {"k": 2},
    "min_dcf": {"p_target": 0.1},
    "lift": {"fraction": 0.1},
    "fbeta": {"beta": 2},
    "cost": {"fp": 1, "fn": 5},
}
# These describe a sample and no population: its first positive, its pairs (see the AUC), or a test of it.
_WITHOUT_TRUTH = ("reciprocal_rank", "mann_whitney_u", "spiegelhalter_z")
SMOOTH_ERRORS = ("ici", "e50", "e90", "emax")  # they have a study of their own
_NOT_BINARY = ("top_k_accuracy", "classwise_ece")


def catalogue(*kinds):
    """Every metric of two classes of these kinds."""
    names = [
        one.name
        for one in rs.list_metrics()
        if one.kind in kinds and one.name not in _WITHOUT_TRUTH + _NOT_BINARY + SMOOTH_ERRORS
    ]
    return [rs.metric(name, **_PARAMETERS.get(name, {})) for name in names]


def estimates(samples, metrics, **options):
    """By metric, the value, the two ends and the standard error, each an array by sample."""
    count = samples.by[-1] + 1
    step, parts = max(count * _MAX_ROWS // samples.scores[0].size, 1), []
    for some in (samples.part(start, start + step) for start in range(0, count, step)):
        shared = {"by": some.by, "confidence_level": 0.95, "n_resamples": RESAMPLES, **some.options, **options}
        report = rs.evaluate(some.y, some.scores[0], metrics, **shared)
        parts.append([[report[m].value, report[m].low, report[m].high, report[m].std_error] for m in metrics])
    return dict(zip(metrics, np.concatenate(parts, axis=-1), strict=True))


def beside_wald(found, truth):
    """The findings of the default, and of the normal interval on its standard error, plain and transformed."""
    for metric, (value, low, high, error) in found.items():
        yield interval(metric, DEFAULT, value, low, high, truth[metric])
        yield interval(metric, "Wald", value, value - Z * error, value + Z * error, truth[metric])
        (least, most), shifts = metric.definition.range, np.outer([-Z, Z], error)
        with np.errstate(all="ignore"):
            if np.isfinite(most - least):
                share = (value - least) / (most - least)
                ends = least + (most - least) * expit(logit(share) + shifts / ((value - least) * (1 - share)))
                yield interval(metric, "logit Wald", value, *ends, truth[metric])
            elif least == 0:
                yield interval(metric, "log Wald", value, *value * np.exp(shifts / value), truth[metric])


def beside_standards(samples, truth, methods, **options):
    """`truth` has a value for each metric. `methods` are asked for by name, for the metrics that take them."""
    yield from beside_wald(estimates(samples, list(truth), **options), truth)
    for method, metrics in methods.items():
        for metric, (value, low, high, _) in estimates(samples, metrics, method=method, **options).items():
            yield interval(metric, method, value, low, high, truth[metric])
