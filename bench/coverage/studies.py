"""The simulations. Each returns, for one cell, how often each interval held the truth."""

from collections import defaultdict

import numpy as np
from scipy.special import ndtri

import rocsweep as rs

METRICS = ("roc_auc", "average_precision", "f1", "precision", "mcc", "brier")
DIFFERENCE, SIZE, WALD = "difference", "false rejections", "Wald "
RESAMPLED = ("roc_auc", "average_precision", "precision")
BOOTSTRAPS = {
    "default": {},
    "stratified percentile": {"method": "percentile", "stratified": True},
    "percentile": {"method": "percentile"},
    "BCa": {"method": "bca"},
}
_PARAMETERS = {
    "partial_auc": {"fpr": (0, 0.2)},
    "sensitivity_at_specificity": {"specificity": 0.9},
    "specificity_at_sensitivity": {"sensitivity": 0.9},
    "precision_at_recall": {"recall": 0.8},
    "recall_at_precision": {"precision": 0.6},
    "precision_at_k": {"k": 20},
    "recall_at_k": {"k": 20},
    "lift": {"fraction": 0.1},
    "fbeta": {"beta": 2},
    "cost": {"fp": 1, "fn": 5},
}
# A population has no first positive, and its pairs are the AUC's.
_WITHOUT_TRUTH = ("reciprocal_rank", "mann_whitney_u")
_Z = ndtri(0.975)


class Hits:
    """A sample counts wherever the value is defined. An interval that is then NaN has missed."""

    def __init__(self):
        self.found = defaultdict(list)

    def add(self, name, value, low, high, truth):
        if not np.isnan(value):
            self.found[name].append(low - 1e-9 <= truth <= high + 1e-9)

    def add_estimate(self, name, estimate, truth):
        self.add(name, estimate.value, estimate.low, estimate.high, truth)

    def add_wald(self, name, value, error, truth):
        self.add(WALD + name, value, value - _Z * error, value + _Z * error, truth)

    def rates(self):
        return {name: float(np.mean(hits)) for name, hits in self.found.items()}


def defaults(cell, samples, rng):
    """`evaluate` and `compare` as they come, and pROC's Wald interval and test on the same standard errors."""
    hits, (first, worse, _) = Hits(), cell.models
    gap = first.truth["roc_auc"] - worse.truth["roc_auc"]
    for _ in range(samples):
        y, (a, b, equal), cluster = cell.sample(rng)
        report = rs.evaluate(y, a, METRICS, threshold=first.threshold, cluster=cluster, confidence_level=0.95)
        for name in METRICS:
            hits.add_estimate(name, report[name], first.truth[name])
        hits.add_wald("roc_auc", report["roc_auc"].value, report["roc_auc"].std_error, first.truth["roc_auc"])
        test, null = (rs.compare(y, a, other, cluster=cluster) for other in (b, equal))
        hits.add(DIFFERENCE, test.difference, test.low, test.high, gap)
        hits.add_wald(DIFFERENCE, test.difference, test.std_error, gap)
        hits.found[SIZE].append(null.p_value < 0.05)
        hits.found[WALD + SIZE].append(abs(null.difference) > _Z * null.std_error)
    return hits.rates()


def bootstraps(cell, samples, rng):
    """`bootstrap`'s default beside the classical methods. pROC's is the stratified percentile interval."""
    hits, model = Hits(), cell.models[0]
    for _ in range(samples):
        y, (scores, _, _), _ = cell.sample(rng)
        shared = {"threshold": model.threshold, "confidence_level": 0.95, "n_resamples": 500, "rng": rng}
        for method, options in BOOTSTRAPS.items():
            if options:
                found = rs.evaluate(y, scores, RESAMPLED, **shared, **options)
            else:
                found = {name: rs.bootstrap(y, scores, name, **shared) for name in RESAMPLED}
            for name in RESAMPLED:
                hits.add_estimate((name, method), found[name], model.truth[name])
    return hits.rates()


def catalogue(cell, samples, rng):
    """Every other metric. Its truth is the library's value on the population, scaled to the sample's size."""
    names = [info.name for info in rs.list_metrics() if info.name not in METRICS + _WITHOUT_TRUTH]
    metrics, hits, model = [rs.metric(name, **_PARAMETERS.get(name, {})) for name in names], Hits(), cell.models[0]
    y, scores, weights = model.population()
    truth = rs.evaluate(y, scores, metrics, threshold=model.threshold, sample_weight=weights * cell.rows)
    y, scores, _ = zip(*(cell.sample(rng) for _ in range(samples)), strict=True)
    options = {"threshold": model.threshold, "confidence_level": 0.95, "n_resamples": 200, "rng": rng}
    by = np.arange(samples).repeat(cell.rows)
    report = rs.evaluate(np.concatenate(y), np.concatenate([s[0] for s in scores]), metrics, by=by, **options)
    for metric in metrics:
        for figures in zip(report[metric].value, report[metric].low, report[metric].high, strict=True):
            hits.add(str(metric), *figures, truth[metric].value)
    return hits.rates()
