"""Metrics of predicted probabilities: losses and calibration."""

from functools import partial

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels import calibration
from rocsweep.metrics.calibration_bins import BinRule, Bins, bin_rule
from rocsweep.metrics.recalibration import exact_logits, fit_logistic, isotonic_runs, weight_units
from rocsweep.sorting.blocks import TallyBlock
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.summary import Need, Summary


def _mean(s: Summary, term: Need) -> Floats:
    of_positives, of_negatives = s.sums[term]
    return (of_positives + of_negatives) / s.total


def entropy_terms(shares: Floats) -> Floats:
    """`-p log p`, which is 0 at 0."""
    return np.where(shares == 0, 0.0, -shares * np.log(shares))


def brier(s: Summary) -> Floats:
    return _mean(s, "squared_error")


def log_loss(s: Summary) -> Floats:
    return _mean(s, "log_loss")


def normalized_entropy(s: Summary) -> Floats:
    rare = np.minimum(s.positives, s.negatives) / s.total
    return np.where(rare > 0, log_loss(s) / (entropy_terms(rare) - (1 - rare) * np.log1p(-rare)), np.nan)


def observed_expected(s: Summary) -> Floats:
    expected = _mean(s, "probability")
    return np.where(expected > 0, s.positives / s.total / expected, np.nan)


def discrimination_slope(s: Summary) -> Floats:
    of_positives, of_negatives = s.sums["probability"]
    return of_positives / s.positives - of_negatives / s.negatives


def _errors_by_bin(spec: ScoreSpec, rule: BinRule, block: TallyBlock) -> Tally:
    """An entry for each bin. Its weights are the positives' sum of 1 - p and the negatives' sum of p."""
    tally = block.tally
    risks = spec.probabilities(tally.scores)
    return _pool_bins(rule(block, risks), risks, tally, weight_units(block.totals))


def _pool_bins(bins: Ints, risks: Floats | None, tally: Tally, units: Floats | None) -> Tally:
    (positive, negative), starts = np.empty((2, len(bins))), np.zeros_like(tally.starts)
    calibration.pool_bins(bins, risks, tally.positive, tally.negative, tally.starts, units, positive, negative, starts)
    return Tally(bins[: starts[-1]].copy(), positive[: starts[-1]].copy(), negative[: starts[-1]].copy(), starts)


def ece(s: Summary, bins: Bins = 10, strategy: str = "uniform") -> Floats:
    parts = s.curve.collect(partial(_errors_by_bin, s.spec, bin_rule(s.curve, s.spec, bins, strategy)))
    whole = _pool_bins(parts.scores, None, parts, None)
    return whole.sum(np.abs(whole.positive - whole.negative)) / (s.total * weight_units(s.curve.totals))


def calibration_intercept(s: Summary) -> Floats:
    return fit_logistic(s.curve, s.spec, free_slope=False)[0]


def calibration_slope(s: Summary) -> Floats:
    return fit_logistic(s.curve, s.spec, free_slope=True)[1]


def miscalibration(s: Summary) -> Floats:
    runs = isotonic_runs(s.curve)
    shares = runs.positive / np.repeat(s.total, np.diff(runs.starts))
    return np.maximum(brier(s) - runs.sum(shares, runs.negative / (runs.positive + runs.negative)), 0.0)


def _certain(spec: ScoreSpec, block: TallyBlock) -> Floats:
    tally, logits = block.tally, exact_logits(spec, block.tally.scores)
    sure_yes, sure_no = logits == np.inf, logits == -np.inf
    wrong = tally.sum(tally.negative, sure_yes) + tally.sum(tally.positive, sure_no)
    return np.array([wrong + tally.sum(tally.positive, sure_yes) + tally.sum(tally.negative, sure_no), wrong])


def count_certain(s: Summary) -> tuple[Floats, Floats]:
    """The weight at a probability of exactly 0 or 1, which the fits leave out, and the part of it that was wrong."""
    certain, wrong = s.curve.reduce(partial(_certain, s.spec))
    return certain, wrong
