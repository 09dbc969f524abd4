"""Populations whose metrics are known, and samples from them."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_ndtr, logit, ndtri

SHAPES = ("normal", "skewed", "unequal", "tied", "clustered")
CLUSTER_ROWS = 5
WITHIN_CLUSTER = 0.5  # the correlation of the noise behind the labels, and of that behind the scores
BETWEEN_MODELS = 0.7


def _raw_scores(shape, separation, y, noise):
    """From standard normal noise."""
    if shape == "skewed":  # exponential in each class
        return -log_ndtr(-noise) * (1 + separation * y)
    if shape == "unequal":  # the positives are twice as spread out
        return noise * (1 + y) + separation * y
    if shape == "tied":  # five ratings
        return np.clip(np.rint(noise + separation * (y - 0.5)), -2, 2)
    return noise + separation * y


def _even_rows(size):
    """Both classes at evenly spaced quantiles of the noise: a population with no sampling error."""
    return np.repeat([0, 1], size), np.tile(ndtri((np.arange(size) + 0.5) / size), 2)


def _auc(y, scores):
    negatives, positives = np.sort(scores[y == 0]), scores[y == 1]
    return sum(negatives.searchsorted(positives, side).mean() for side in ("left", "right")) / (2 * len(negatives))


@cache
def _separation(shape, auc):
    y, noise = _even_rows(50_000)
    return brentq(lambda gap: _auc(y, _raw_scores(shape, gap, y, noise)) - auc, 0, 100, xtol=1e-6)


@dataclass(frozen=True)
class Model:
    """Probabilities from a linear discriminant on the raw scores."""

    shape: str
    auc: float
    rate: float

    @cached_property
    def _line(self):
        raw = _raw_scores(self.shape, _separation(self.shape, self.auc), *_even_rows(10_000)).reshape(2, -1)
        slope = np.diff(raw.mean(axis=1))[0] / raw.var(axis=1).mean()
        return slope, logit(self.rate) - slope * raw.mean()

    def scores(self, y, noise):
        slope, intercept = self._line
        return expit(intercept + slope * _raw_scores(self.shape, _separation(self.shape, self.auc), y, noise))

    def population(self, size=200_000):
        """Labels, scores, and weights that sum to one."""
        y, noise = _even_rows(size)
        return y, self.scores(y, noise), np.where(y, self.rate, 1 - self.rate) / size

    @cached_property
    def threshold(self):
        """It flags as many rows as are positive, or as few more as ties allow."""
        _, scores, weights = self.population(20_000)
        return float(np.quantile(scores, 1 - self.rate, weights=weights, method="inverted_cdf"))

    @cached_property
    def truth(self):
        """From the definitions, with no help from the library."""
        y, scores, weights = self.population()
        entries = np.unique(-scores, return_inverse=True)[1]
        hits, flags = np.bincount(entries, weights * y), np.bincount(entries, weights)
        fn, tp, tn, fp = (weights[(y == c) & ((scores >= self.threshold) == f)].sum() for c in (1, 0) for f in (0, 1))
        return {
            "roc_auc": _auc(y, scores),
            "average_precision": hits @ (hits.cumsum() / flags.cumsum()) / self.rate,
            "f1": 2 * tp / (2 * tp + fp + fn),
            "precision": tp / (tp + fp),
            "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
            "brier": weights @ (scores - y) ** 2,
            "errors": fp + fn,
        }


model = cache(Model)


@dataclass(frozen=True)
class Cell:
    """Rows are drawn at random, so `positives` is their expected number."""

    positives: int
    rate: float
    auc: float
    shape: str

    @property
    def rows(self):
        return round(self.positives / self.rate)

    @property
    def models(self):
        """The model under study, a worse one, and one that has its AUC but another shape."""
        shape = "normal" if self.shape == "clustered" else self.shape
        other = "unequal" if shape == "normal" else "normal"
        worse = round(0.5 + 0.85 * (self.auc - 0.5), 4)
        return model(shape, self.auc, self.rate), model(shape, worse, self.rate), model(other, self.auc, self.rate)

    def sample(self, rng):
        """The labels, the three models' scores, and the clusters or None."""
        clusters = np.arange(self.rows) // CLUSTER_ROWS if self.shape == "clustered" else None

        def noise(y=0):
            own = rng.standard_normal(self.rows)
            if clusters is None:
                return own
            shared = rng.standard_normal((2, clusters[-1] + 1))[y, clusters]
            return np.sqrt(WITHIN_CLUSTER) * shared + np.sqrt(1 - WITHIN_CLUSTER) * own

        y = (noise() < ndtri(self.rate)).astype(np.int8)
        first = noise(y)
        second = BETWEEN_MODELS * first + np.sqrt(1 - BETWEEN_MODELS**2) * noise(y)
        return y, [one.scores(y, z) for one, z in zip(self.models, (first, second, second), strict=True)], clusters
