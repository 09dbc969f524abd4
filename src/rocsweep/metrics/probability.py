"""Metrics of calibration, which read the probabilities in order."""

from functools import partial

import numpy as np

from rocsweep.arrays import Floats, Ints, Mask
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels import calibration
from rocsweep.metrics.calibration_bins import BinRule, Bins, bin_rule, holds_edge
from rocsweep.metrics.counts import ratio
from rocsweep.metrics.losses import brier
from rocsweep.metrics.recalibration import isotonic_runs, logistic_coefficient, pool_violators, weight_units
from rocsweep.sorting.blocks import SortedScores, TallyBlock
from rocsweep.sorting.spans import ResampledScores, Spans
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


def _mean_gap(spec: ScoreSpec, bins: Bins, strategy: str, curve: SortedScores) -> Floats:
    parts = curve.collect(partial(_errors_by_bin, spec, bin_rule(curve, spec, bins, strategy)))
    whole, total = _pool_bins(parts.scores, None, parts, None), curve.totals[0] + curve.totals[1]
    return np.asarray(whole.sum(np.abs(whole.positive - whole.negative)) / (total * weight_units(curve.totals)))


def ece(s: Summary, bins: Bins = 10, strategy: str = "uniform") -> Floats:
    def shortcut(replicates: ResampledScores, _: object) -> Floats:
        """Within a bin, the gap is linear in the probability."""
        means = replicates.averaged(partial(holds_edge, s.spec, bins, strategy), s.spec.probabilities, 1)
        return _mean_gap(ScoreSpec("probability"), bins, strategy, means)

    return s.curve.measure(partial(_mean_gap, s.spec, bins, strategy), shortcut)


def calibration_intercept(s: Summary) -> Floats:
    return logistic_coefficient(s.curve, s.spec, free_slope=False)


def calibration_slope(s: Summary) -> Floats:
    return logistic_coefficient(s.curve, s.spec, free_slope=True)


def _brier_excess(spec: ScoreSpec, block: TallyBlock) -> Floats:
    """The squared errors less their mean if the probabilities are right, and their variance then."""
    tally, risks = block.tally, spec.probabilities(block.tally.scores)
    slopes = 1 - 2 * risks
    excess = tally.sum(tally.positive, (1 - risks) * slopes) - tally.sum(tally.negative, risks * slopes)
    return np.array([excess, tally.sum(tally.positive + tally.negative, slopes * slopes * risks * (1 - risks))])


def spiegelhalter_z(s: Summary) -> Floats:
    def formula(spec: ScoreSpec, curve: SortedScores) -> Floats:
        excess, variance = curve.reduce(partial(_brier_excess, spec))
        return ratio(excess, np.sqrt(variance))

    def is_wide(spans: Spans) -> Mask:
        """Too wide for the variance, a quartic, to pass for a cubic."""
        widths = s.spec.probabilities(spans.top) - s.spec.probabilities(spans.bottom)
        return np.broadcast_to(widths > 0.01, spans.positive.shape)

    def shortcut(replicates: ResampledScores, _: object) -> Floats:
        return formula(ScoreSpec("probability"), replicates.averaged(is_wide, s.spec.probabilities, 3))

    return s.curve.measure(partial(formula, s.spec), shortcut)


def _isotonic_brier(curve: SortedScores) -> Floats:
    runs = isotonic_runs(curve)
    shares = runs.positive / np.repeat(curve.totals[0] + curve.totals[1], np.diff(runs.starts))
    return runs.sum(shares, runs.negative / (runs.positive + runs.negative))


def miscalibration(s: Summary) -> Floats:
    left = s.curve.measure(_isotonic_brier, lambda replicates, formula: formula(replicates.pooled(pool_violators)))
    return np.maximum(brier(s) - left, 0.0)
