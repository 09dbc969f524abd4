"""Metrics of calibration, which read the probabilities in order."""

from functools import partial

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels import calibration
from rocsweep.metrics.calibration_bins import BinRule, Bins, bin_rule
from rocsweep.metrics.losses import brier
from rocsweep.metrics.recalibration import fit_logistic, isotonic_runs, weight_units
from rocsweep.sorting.blocks import TallyBlock
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.summary import Summary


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
