"""The intervals of the observed-to-expected ratio, the discrimination slope and the logistic recalibration."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, gammainccinv, gammaincinv, ndtr

from rocsweep.arrays import Array, Floats
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.inference.design import Centring, independent_variance
from rocsweep.inference.intervals.model import IntervalModel, MoverInterval, WaldInterval
from rocsweep.inference.intervals.score import ScoreInterval
from rocsweep.inference.intervals.sizes import supporting_sizes
from rocsweep.inference.methods import MOVER, POISSON, ROBUST_WALD
from rocsweep.inference.variance import Variances
from rocsweep.kernels import logistic
from rocsweep.metrics.losses import PROBABILITY
from rocsweep.metrics.measurement import Estimand
from rocsweep.metrics.recalibration import exact_logits, fit_logistic
from rocsweep.sorting.blocks import TallyBlock

_UNSEEN_RISK = 4  # a row that the sample lacks may have so many times the risk of a typical one; the study chose it


@dataclass
class PoissonInterval(IntervalModel):
    """Garwood's, of a value that is `step` times a Poisson count."""

    value: Floats
    variance: Floats
    step: Floats
    df: Any
    method: str = POISSON

    def end(self, quantiles: Floats) -> Floats:
        count, tail = self.value / self.step, np.maximum(ndtr(-np.abs(quantiles)), 1e-300)
        low = np.where(count == 0, 0.0, np.minimum(gammaincinv(count, tail) * self.step, self.value))
        high = gammainccinv(count + 1, tail) * self.step
        return np.where(quantiles < 0, low, np.where(quantiles > 0, high, self.value))


def poisson_interval(estimand: Estimand, variances: Variances, variance: Floats) -> PoissonInterval:
    """Risks that are not small make the count less variable than Poisson's, which one more event is taken to be."""
    summary, (units, _) = estimand.summary, variances.sizes(estimand.summary, estimand.recipe.view)
    typical = np.where(summary.positives > 0, summary.positives / units[1], summary.total / units[2])
    one = typical / summary.sums(PROBABILITY).sum(axis=0)
    step = np.where(np.isnan(variance), one, (variance + one * one) / (estimand.value + one))
    return PoissonInterval(estimand.value, variance, step, variances.cluster_df(units[2]))


def class_means_interval(estimand: Estimand, variances: Variances, variance: Floats) -> MoverInterval:
    summary, (units, observations) = estimand.summary, variances.sizes(estimand.summary, estimand.recipe.view)
    moments, weights = summary.terms[PROBABILITY].moments, summary.classes.weights
    assert moments is not None
    (size, centre, scatter), means = moments, summary.sums(PROBABILITY) / weights
    own = (scatter + size * (centre - means) ** 2) / weights**2 * Centring().correction(summary.classes.counts * 1.0)
    if variances.clustered:
        own *= np.where(own.sum(axis=0) > 0, variance / own.sum(axis=0), 1)
    near, sizes = np.minimum(means, 1 - means), np.maximum(units[:2], 1)
    spans = np.fmin(_UNSEEN_RISK * (near + own * observations[:2] / near), 1) + 1e-50  # whose powers do not vanish
    each = zip(means, own, sizes, spans, np.maximum(observations[:2] / sizes, 1), strict=True)
    negatives, positives = (ScoreInterval(mean, one, (0.0, 1.0), MOVER, *rest) for mean, one, *rest in each)
    return MoverInterval(positives, negatives, MOVER)


def _fitted(spec: ScoreSpec, scores: Array, fits: Floats) -> tuple[Floats, Floats]:
    """The fitted risks and the regressor. A row with no logit has no part in the fit."""
    logits, (intercept, slope, centre, free_slope) = exact_logits(spec, scores), fits
    finite = np.isfinite(logits)
    logits = np.where(finite, logits, 0)
    return expit(intercept + slope * logits), np.where(free_slope, logits - centre, 1) * finite


def _fit_sums(spec: ScoreSpec, fits: Floats, units: Floats, block: TallyBlock) -> Floats:
    tally, own, sums = block.tally, block.segments, np.zeros((block.tally.segments, 5))
    negative, positive = tally.negative, tally.positive
    down, up = (negative, positive) if tally.squares is None else map(np.ascontiguousarray, tally.squares)
    logits, lines, typical = exact_logits(spec, tally.scores), fits[:, own].T.copy(), units[:, own].T.copy()
    logistic.information_sums(logits, negative, positive, down, up, tally.starts, lines, typical, sums)
    return sums.T


def logistic_interval(estimand: Estimand, variances: Variances, *, free_slope: bool) -> WaldInterval:
    """The sandwich holds whatever the true curve is, but is too small in small samples, where the model's holds."""
    summary, value = estimand.summary, estimand.value
    spec, ones, units = summary.spec, np.ones(len(value)), summary.classes.squares / summary.classes.weights
    line = fit_logistic(summary.curve, spec, free_slope=True) if free_slope else (value, ones)
    fits = np.array([*line, 0 * ones, free_slope * ones])
    sums = summary.curve.reduce(partial(_fit_sums, spec, fits, units))
    if free_slope:
        fits[2] = sums[1] / sums[0]
        sums = summary.curve.reduce(partial(_fit_sums, spec, fits, units))
    (information, if_calibrated, sandwich), df = sums[2:], np.inf
    if variances.clustered or summary.weighted:
        df = np.maximum(supporting_sizes(estimand, variances)[0] - 1, 1)
        if variances.rows is not None:  # their tally has neither clusters nor squared weights
            sandwich, alone = _sandwiches(estimand, variances, fits)
            if_calibrated = if_calibrated * np.fmax(sandwich / alone, 1)
    return WaldInterval(value, np.maximum(if_calibrated, sandwich) / information**2, ROBUST_WALD, df)


def _sandwiches(estimand: Estimand, variances: Variances, fits: Floats) -> Floats:
    """The variance of the fit's score from the rows: as they were sampled, and as if they were independent."""
    summary, view, found = estimand.summary, estimand.recipe.view, []
    assert variances.rows is not None
    centring = Centring(corrected=variances.clustered)
    for k, column in enumerate(variances.rows.columns(view)):
        design = variances.design_of(view, k)
        own, (positive, scores, _) = slice(k * design.groups, (k + 1) * design.groups), column.whole()
        risks, x = _fitted(summary.spec, scores, fits[:, own][:, design.places(np.zeros(len(scores), bool))])
        rows = (positive - risks) * x, positive, summary.classes.map(lambda cells: cells[:, own])  # noqa: B023
        found.append([design.variance(*rows, centring), independent_variance(design.moments(*rows), rows[2], centring)])
    return np.concatenate(found, axis=1)
