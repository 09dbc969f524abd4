"""Populations whose metrics are known: a model's scores in two classes, on a grid fine enough to stand for a curve."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import stats
from scipy.optimize import brentq, minimize
from scipy.special import expit, log_expit, logit, ndtr

import rocsweep as rs


def _shifted(noise, scale=1):
    return lambda gap: (noise(), noise(loc=gap, scale=scale))


def _mixture(gap):
    """A fifth of the positives look like negatives, so the AUC stays under 0.9."""
    return stats.norm(), stats.Mixture([stats.Normal(), stats.Normal(mu=gap)], weights=[0.2, 0.8])


# From a separation to the distributions of the negatives' and the positives' raw scores.
TUNING_SHAPES = {
    "normal": _shifted(stats.norm),
    "wide positives": _shifted(stats.norm, 2),
    "exponential": lambda gap: (stats.expon(), stats.expon(scale=1 + gap)),
    "five ratings": _shifted(stats.norm),
    "t(2)": _shifted(lambda **place: stats.t(2, **place)),
}
# No method or constant was chosen on these.
HELD_OUT_SHAPES = {
    "logistic": _shifted(stats.logistic),
    "narrow positives": _shifted(stats.norm, 0.6),
    "gumbel": _shifted(stats.gumbel_r),
    "mixture": _mixture,
    "ten ratings": _shifted(stats.logistic),
    "t(4)": _shifted(lambda **place: stats.t(4, **place)),
}
SHAPES = TUNING_SHAPES | HELD_OUT_SHAPES
_RATINGS = {"five ratings": np.arange(-1.5, 2), "ten ratings": np.arange(-4.0, 5)}  # boundaries, about the middle
_MAX_LOGIT = 30  # so that no probability rounds to 0 or 1


def _grid(shape, gap, points):
    """Rising raw scores, and each one's probability among the negatives and among the positives."""
    classes = SHAPES[shape](gap)
    if shape in _RATINGS:
        edges = _RATINGS[shape] + gap / 2
        raw = np.arange(len(edges) + 1.0)
    else:
        tails = ndtr(np.linspace(-5.5, 5.5, points))
        edges = np.unique([(one.ppf if hasattr(one, "ppf") else one.icdf)(tails) for one in classes])
        raw = np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])
    return raw, np.array([np.diff(one.cdf(edges), prepend=0, append=1) for one in classes])


def _auc(shares):
    return shares[1] @ (shares[0].cumsum() - shares[0] / 2)


@dataclass(frozen=True)
class Model:
    """Probabilities from the best logistic fit to the raw scores, whose logits are multiplied by `confidence`."""

    shape: str
    auc: float
    rate: float
    confidence: float = 1.0

    @cached_property
    def _table(self):
        gap = 0.0
        if self.auc > 0.5:
            gap = brentq(lambda gap: _auc(_grid(self.shape, gap, 400)[1]) - self.auc, 0, 100 if self.auc > 0.9 else 12)
        raw, shares = _grid(self.shape, gap, 20_000)
        negative, positive = shares * [[1 - self.rate], [self.rate]]

        def loss(line):
            logits = line[0] + line[1] * raw
            errors = (positive + negative) * expit(logits) - positive
            return -positive @ log_expit(logits) - negative @ log_expit(-logits), [errors.sum(), errors @ raw]

        level, slope = minimize(loss, [logit(self.rate), 0], jac=True, tol=1e-10).x
        logits = self.confidence * (level + (slope if gap else 0.5) * raw)
        return expit(logits.clip(-_MAX_LOGIT, _MAX_LOGIT)), shares

    def scores(self, y, noise):
        """The score at each row's quantile, given as standard normal `noise`, of its class."""
        scores, shares = self._table
        places, quantiles = np.empty(y.shape, int), ndtr(noise)
        for label in (0, 1):
            places[y == label] = shares[label, :-1].cumsum().searchsorted(quantiles[y == label])
        return scores[places]

    def population(self):
        """Labels, scores, and weights that sum to one."""
        scores, shares = self._table
        weights = (shares * [[1 - self.rate], [self.rate]]).ravel().clip(0)
        return np.repeat([0, 1], len(scores)), np.tile(scores, 2), weights

    @cached_property
    def threshold(self):
        """It flags as many rows as are positive, or as few more as ties allow."""
        _, scores, weights = self.population()
        return float(np.quantile(scores, 1 - self.rate, weights=weights, method="inverted_cdf"))

    def truth(self, metrics, rows):
        """By metric, its value in the population, scaled to so many rows."""
        y, scores, weights = self.population()
        report = rs.evaluate(y, scores, metrics, threshold=self.threshold, sample_weight=weights * rows)
        return {metric: report[metric].value for metric in metrics}


model = cache(Model)
