"""The smooth calibration curve at some risks, and its band from the covariance of the spline's coefficients."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, stdtr, stdtrit

from rocsweep.arrays import Floats
from rocsweep.cached import cached_property
from rocsweep.engines.base import Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.variance import Variances
from rocsweep.kernels import logistic
from rocsweep.metrics.recalibration import exact_logits
from rocsweep.metrics.smooth_calibration import Spline, fit_spline
from rocsweep.sorting.blocks import TallyBlock
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import ignore_float_errors

_POINTS = 101


@dataclass(frozen=True, eq=False)
class SmoothCurve:
    """It runs from the lowest logit to the highest, and so leaves out risks of exactly 0 and 1."""

    rows: MemoryEngine
    summary: Summary
    spline: Spline

    @classmethod
    @ignore_float_errors()
    def of(cls, rows: MemoryEngine, knots: int) -> "SmoothCurve":
        summary = rows.summarize(Query({"classes": frozenset({"tally"})}, with_moments=True))["classes"]
        return cls(rows, summary, fit_spline(summary.curve, summary.spec, knots))

    @cached_property
    def logits(self) -> Floats:
        """Points from end to end, close both as logits and as risks. NaN if no risk has a logit."""
        high, negated = self.summary.curve.reduce(self._ends, np.fmax)[:, 0]
        if high <= -negated:
            return np.array([high if high > -np.inf else np.nan])
        fine = np.union1d(np.linspace(-negated, high, 2000), np.clip(np.linspace(-8, 8, 2000), -negated, high))
        along = (fine - fine[0]) / np.ptp(fine) + (expit(fine) - expit(fine[0])) / (np.ptp(expit(fine)) or 1)
        return np.asarray(np.interp(np.linspace(0, along[-1], _POINTS), along, fine))

    def _ends(self, block: TallyBlock) -> Floats:
        logits = exact_logits(self.summary.spec, block.tally.scores)
        logits = logits[np.isfinite(logits)]
        return np.array([[logits.max(initial=-np.inf)], [-logits.min(initial=np.inf)]])

    def logits_of(self, risks: Floats) -> Floats:
        """NaN outside the curve, allowing for the rounding of its ends."""
        low, high = expit(self.logits[[0, -1]]) * [1 - 1e-12, 1 + 1e-12]
        return np.where((risks >= low) & (risks <= high) & (risks > 0) & (risks < 1), logit(risks), np.nan)

    def heights(self, logits: Floats) -> Floats:
        return np.where(np.isnan(logits), np.nan, expit(self._design(logits)[1]))

    def _design(self, logits: Floats) -> tuple[Floats, Floats]:
        """The terms by coefficient and point, which are 0 where there is no logit, and the fitted log odds."""
        terms, fitted = np.empty((self.spline.size, len(logits))), np.empty(len(logits))
        logistic.design(logits, self.spline.fits[0], self.spline.size, terms, fitted)
        terms *= np.isfinite(logits)
        return terms, fitted

    @ignore_float_errors()
    def band(self, logits: Floats, level: float, simultaneous: bool) -> Floats:
        """The two ends. Each point takes the larger of the model's variance and the sandwich, as the slope does."""
        variances = Variances(self.rows)
        df = float(np.min(variances.cluster_df(variances.sizes(self.summary).units[2])))
        (terms, fitted), roots = self._design(logits), self._covariance_roots()
        errors = np.linalg.norm(roots @ terms, axis=1).max(axis=0)
        quantile = float(stdtrit(df, (1 + level) / 2))
        if simultaneous:
            quantile = _tube_quantile(_length(roots @ self._design(self.logits)[0]), df, level)
        return np.where(np.isnan(logits), np.nan, expit(fitted + np.outer([-quantile, quantile], errors)))

    def _covariance_roots(self) -> Floats:
        """For the model's covariance and the sandwich, an R of which it is R'R."""
        unit = self.spline.fits[0, logistic.UNIT]
        typical = (self.summary.classes.squares / self.summary.classes.weights)[:, 0] * unit
        information, *middles = self.summary.curve.reduce(partial(self._moments, unit, typical))[..., 0]
        if self.rows.dataset.clusters is not None:
            middles[1] = self._between_clusters(unit)
        inverse = np.linalg.inv(np.linalg.cholesky(information))  # in its coordinates, all are near the identity
        values, vectors = np.linalg.eigh(inverse @ np.array(middles) @ inverse.T)
        return np.asarray((vectors * np.sqrt(np.maximum(values, 0))[:, None]).swapaxes(1, 2) @ inverse)

    def _moments(self, unit: float, typical: Floats, block: TallyBlock) -> Floats:
        """The information, and the variance of the score: if the fit is right, and as observed."""
        tally = block.tally
        terms, fitted = self._design(exact_logits(self.summary.spec, tally.scores))
        risks, rests = expit(fitted), expit(-fitted)
        negative, positive = (tally.negative, tally.positive) if tally.squares is None else tally.squares
        information = (tally.positive + tally.negative) * unit * risks * rests
        observed = (positive * rests**2 + negative * risks**2) * unit * unit
        each = information, information * (rests * typical[1] + risks * typical[0]), observed
        return np.array([(terms * weights) @ terms.T for weights in each])[..., None]

    def _between_clusters(self, unit: float) -> Floats:
        dataset = self.rows.dataset
        assert dataset.clusters is not None
        (positive, scores, _), weights = dataset.columns()[0].whole(), dataset.weighting.total_weights
        terms, fitted = self._design(exact_logits(self.summary.spec, scores))
        residuals = (positive - expit(fitted)) * (unit if weights is None else weights * unit)
        sums = np.array([np.bincount(dataset.clusters.codes.astype(np.intp), term * residuals) for term in terms])
        count = len(dataset.clusters.classes)
        return np.asarray(sums @ sums.T * count / (count - 1))


def _length(paths: Floats) -> float:
    """The longer of two paths, by coordinate and point, once they are projected on the unit sphere."""
    chords = np.linalg.norm(np.diff(paths / np.linalg.norm(paths, axis=1, keepdims=True)), axis=1)
    return float(np.nan_to_num(2 * np.arcsin(np.minimum(chords / 2, 1))).sum(axis=1).max())


def _tube_quantile(length: float, df: float, level: float) -> float:
    """Where Naiman's (1986) bound on the chance that the curve leaves the band anywhere is 1 - level."""
    df = min(df, 1e9)

    def excess(quantile: float) -> float:
        return float(length / np.pi * (1 + quantile**2 / df) ** (-df / 2) + 2 * stdtr(df, -quantile) - (1 - level))

    return float(brentq(excess, 0, 1e20, maxiter=500))
