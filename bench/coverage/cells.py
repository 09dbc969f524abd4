"""A cell of the study: a population, a way of sampling it, and a sample size."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, softmax

from bench.coverage.populations import model

WITHIN_CLUSTER = 0.5  # the correlation of the noise behind the labels, and of that behind the scores
BETWEEN_MODELS = 0.7
KEPT = 0.1  # the chance that a row is sampled, where a design samples only some

_WEIGHT_SIGMAS = {"lognormal(1) weights": 1, "lognormal(2) weights": 2}
_THINNED = {
    "two-phase": lambda y, flagged: ~flagged,
    "downsampled": lambda y, flagged: y == 0,
}
_CLUSTER_SIZES = {"clusters of 5": [5], "uneven clusters": [1, 1, 2, 3, 5, 8, 30]}
_NOISE_VARIANCES = {"normal": 1, "gumbel": np.pi**2 / 6, "logistic": np.pi**2 / 3, "laplace": 2}


class Samples(NamedTuple):
    """Samples of one size, end to end. Pass `by=samples.by` to evaluate them all in one call."""

    y: np.ndarray
    scores: list  # for each model
    by: np.ndarray
    options: dict  # `sample_weight` or `cluster`, as the design has them

    def part(self, start, stop):
        rows = slice(*self.by.searchsorted([start, stop]))
        options = {name: values[rows] for name, values in self.options.items()}
        return Samples(self.y[rows], [scores[rows] for scores in self.scores], self.by[rows], options)

    def each(self):
        return (self.part(i, i + 1) for i in range(self.by[0], self.by[-1] + 1))


@dataclass(frozen=True)
class Cell:
    """Rows are drawn at random, so the class sizes vary."""

    rows: int
    rate: float
    auc: float
    shape: str
    design: str = "random"
    confidence: float = 1.0

    def __str__(self):
        words = [f"{self.rows} rows", f"{100 * self.rate:g}% positive", f"AUC {self.auc}", self.shape]
        words += [self.design] * (self.design != "random") + [f"logits x{self.confidence}"] * (self.confidence != 1)
        return "; ".join(words)

    @property
    def model(self):
        return model(self.shape, self.auc, self.rate, self.confidence)

    def other_model(self, **changes):
        return replace(self, **changes).model

    def draw(self, samples, rng, others=()):
        """With the scores of `self.model`, and then of the `others`, whose noise correlates with its own."""
        size, options, clusters = samples * self.rows, {}, None
        if self.design in _CLUSTER_SIZES:
            one = np.arange(self.rows).repeat(np.resize(_CLUSTER_SIZES[self.design], self.rows))[: self.rows]
            clusters = options["cluster"] = (one + (one[-1] + 1) * np.arange(samples)[:, None]).ravel()
        y, scores = self._rows(size, rng, others, clusters)
        weights = None
        if self.design in _WEIGHT_SIGMAS:
            weights = rng.lognormal(0, _WEIGHT_SIGMAS[self.design], size)
        if self.design in _THINNED:
            y, scores, weights = self._thinned(size, rng, others)
        if weights is not None:  # they sum to the rows in each sample, so that a count has one true value
            weights = weights.reshape(samples, -1)
            options["sample_weight"] = (weights / weights.mean(axis=1, keepdims=True)).ravel()
        return Samples(y, list(scores), np.arange(samples).repeat(self.rows), options)

    def _rows(self, size, rng, others, clusters=None):
        def noise(y=0):
            own = rng.standard_normal(size)
            if clusters is None:
                return own
            shared = rng.standard_normal((2, clusters[-1] + 1))[y, clusters]
            return np.sqrt(WITHIN_CLUSTER) * shared + np.sqrt(1 - WITHIN_CLUSTER) * own

        y = (noise() < ndtri(self.rate)).astype(np.int8)
        first = noise(y)
        rest = [one.scores(y, BETWEEN_MODELS * first + np.sqrt(1 - BETWEEN_MODELS**2) * noise(y)) for one in others]
        return y, np.array([self.model.scores(y, first), *rest])

    def _thinned(self, size, rng, others):
        parts = []
        while sum(len(y) for y, _, _ in parts) < size:
            y, scores = self._rows(size, rng, others)
            chances = np.where(_THINNED[self.design](y, scores[0] >= self.model.threshold), KEPT, 1)
            kept = rng.random(size) < chances
            parts.append((y[kept], scores[:, kept], 1 / chances[kept]))
        return (np.concatenate(arrays, axis=-1)[..., :size] for arrays in zip(*parts, strict=True))


@dataclass(frozen=True)
class ClassesCell:
    """Several classes. The true class's logit stands `gap` above the noise. The classes are even, but for `rarest`."""

    rows: int
    classes: int
    gap: float
    noise: str = "normal"
    rarest: float | None = None

    def __str__(self):
        rare = [] if self.rarest is None else [f"one of {self.rarest:.0%}"]
        return "; ".join([f"{self.rows} rows", f"{self.classes} classes", *rare, f"gap {self.gap}", self.noise])

    def draw(self, samples, rng, rows=None):
        rows, shares = rows or self.rows, np.full(self.classes, 1 / self.classes)
        if self.rarest is not None:
            shares = np.array([self.rarest, *[(1 - self.rarest) / (self.classes - 1)] * (self.classes - 1)])
        y = rng.choice(self.classes, samples * rows, p=shares)
        logits = getattr(rng, self.noise)(size=(len(y), self.classes))
        logits[np.arange(len(y)), y] += self.gap
        logits *= self.gap / _NOISE_VARIANCES[self.noise]  # about calibrated
        return Samples(y, [softmax(logits + np.log(shares), axis=1)], np.arange(samples).repeat(rows), {})
