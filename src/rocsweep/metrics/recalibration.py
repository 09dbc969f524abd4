"""Fits of the outcome on the predicted probability, logistic and isotonic, for all the segments of a tally at once."""

from functools import partial

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels import calibration, logistic
from rocsweep.sorting.blocks import BlockedTally, SortedScores, TallyBlock
from rocsweep.sorting.spans import ResampledScores, Spans
from rocsweep.sorting.tally import Tally

_RUN, _ROUGH_FROM = 32, 1 << 16  # a longer fit starts from that of its pooled runs, and then needs about two steps
_MAX_STEPS = 500
_MAX_SPLINE_STEPS = 100  # a spline that separates some of the rows moves for ever, and that is how it is found out


def weight_units(totals: Floats) -> Floats:
    """For each segment, a power of two that brings its weight near 1, so that no product overflows or vanishes."""
    return np.asarray(np.ldexp(1.0, np.minimum(-np.frexp(totals[0] + totals[1])[1], 1000)))


def exact_logits(spec: ScoreSpec, scores: Array) -> Floats:
    """The log odds of the positive class, which are infinite at a probability of 0 or 1."""
    values = np.asarray(scores, np.float64)
    if spec.score_type != "logit":
        with np.errstate(divide="ignore"):
            odds = 1 - values
            values = np.log(np.divide(values, odds, out=odds), out=odds)
    return values if spec.higher_is_positive else -values


def logistic_coefficient(curve: SortedScores, spec: ScoreSpec, *, free_slope: bool) -> Floats:
    """The slope if it is free, and else the intercept."""

    def formula(spec: ScoreSpec, curve: SortedScores) -> Floats:
        return fit_logistic(curve, spec, free_slope=free_slope)[free_slope]

    def shortcut(replicates: ResampledScores, _: object) -> Floats:
        def fit(slope: Floats | float) -> Floats:
            points = replicates.averaged(partial(loss_bends, spec, slope), partial(exact_logits, spec), 3)
            return formula(ScoreSpec("logit"), points)

        return fit(np.abs(fit(0.0)) if free_slope else 1.0)

    return curve.measure(partial(formula, spec), shortcut)


def loss_bends(spec: ScoreSpec, slope: Floats | float, spans: Spans) -> Mask:
    """The spans where the loss is too far from a cubic, and those whose extremes tell whether a fit exists."""
    widths = exact_logits(spec, spans.top) - exact_logits(spec, spans.bottom)
    opened = ~np.isfinite(widths) | (widths * slope > 0.1)
    for weights in (spans.positive, spans.negative):
        count = np.cumsum(held := (weights > 0) & np.isfinite(widths), axis=0)
        opened = opened | (held & ((count == 1) | (count == count[-1])))
    return np.asarray(opened)


def fit_logistic(curve: SortedScores, spec: ScoreSpec, *, free_slope: bool) -> tuple[Floats, Floats]:
    """The intercept and the slope on the finite logits. Unless the slope is free, it is held at 1.

    Both are NaN where no finite fit is best, as when a threshold separates the classes.
    """
    fits = newton_fits(curve, spec, 2 if free_slope else 1)
    level, slope = fits[:, logistic.COEFFICIENTS], fits[:, logistic.COEFFICIENTS + 1]
    return level - slope * fits[:, logistic.CENTRE], slope


def newton_fits(curve: SortedScores, spec: ScoreSpec, size: int, knots: Floats | None = None) -> Floats:
    """The fits of `kernels.logistic`, with NaN coefficients where there is none. `knots` are by knot and segment."""
    negatives, positives, moment, entries = curve.reduce(partial(_first_sums, spec))
    exists, fits = (negatives > 0) & (positives > 0), np.zeros((len(moment), logistic.COLUMNS))
    unit, loss, moving, centre, width, level, slope = fits.T[:7]
    if size > 1:
        ends = curve.reduce(partial(_extremes, spec), np.fmax)
        exists &= (ends[0, 0] > -ends[1, 1]) & (ends[1, 0] > -ends[0, 1])
        width[:] = np.maximum(*ends[:, 0]) + np.maximum(*ends[:, 1])
    if knots is not None:
        knots = np.where(np.isfinite(knots), knots, np.nan)
        exists &= (np.diff(knots, axis=0) > 0).all(axis=0)
        fits[:, logistic.KNOTS : logistic.KNOTS + size] = knots.T
    level[:], centre[:] = np.log(positives) - np.log(negatives), moment / (positives + negatives)
    slope[:], unit[:], loss[:], moving[:] = size == 1, weight_units(curve.totals), np.inf, exists
    if size > 1 and (is_long := exists & (entries > _ROUGH_FROM)).any():
        rough = newton_fits(BlockedTally(curve.collect(_pooled_runs)), spec, size, knots)
        is_long &= ~np.isnan(rough[:, logistic.COEFFICIENTS])
        for columns in (logistic.CENTRE, slice(logistic.COEFFICIENTS, logistic.STEPS)):
            fits[is_long, columns] = rough[is_long, columns]
    for _ in range(_MAX_STEPS if knots is None else _MAX_SPLINE_STEPS):
        if not logistic.step(fits, np.ascontiguousarray(curve.reduce(partial(_newton_sums, spec, fits, size)).T), size):
            break
    fits[~(exists & (moving == 0) & np.isfinite(level)), logistic.COEFFICIENTS : logistic.STEPS] = np.nan
    return fits


def _pooled_runs(block: TallyBlock) -> Tally:
    """Each run of entries as one, at its middle score. A segment's ends, which may have no logit, stay alone."""
    tally = block.tally
    cuts = tally.run_starts(_RUN, also=np.append(tally.starts - 1, tally.starts + 1))
    positive, negative = (np.add.reduceat(weights, cuts[:-1]) for weights in (tally.positive, tally.negative))
    return Tally(tally.scores[(cuts[:-1] + cuts[1:]) // 2], positive, negative, cuts.searchsorted(tally.starts))


def _points(spec: ScoreSpec, tally: Tally) -> tuple[Floats, Floats, Floats, Array]:
    return exact_logits(spec, tally.scores), tally.positive, tally.negative, tally.starts


def _first_sums(spec: ScoreSpec, block: TallyBlock) -> Floats:
    sums = np.empty((4, block.tally.segments))
    logistic.first_sums(*_points(spec, block.tally), weight_units(block.totals), sums)
    return sums


def _extremes(spec: ScoreSpec, block: TallyBlock) -> Floats:
    found = np.empty((2, 2, block.tally.segments))
    logistic.extremes(*_points(spec, block.tally), found)
    return found


def _newton_sums(spec: ScoreSpec, fits: Floats, size: int, block: TallyBlock) -> Floats:
    own, sums = fits[block.segments], np.zeros((block.tally.segments, 2 + size * (size + 1)))
    if np.count_nonzero(own[:, logistic.MOVING]):
        logistic.newton_sums(*_points(spec, block.tally), own, size, np.empty(logistic.SCRATCH), sums)
    return sums.T


def isotonic_runs(curve: SortedScores) -> Tally:
    """An entry for each step of the isotonic fit, at its least positive score.

    Whatever is pooled within a block is pooled in the whole, so the blocks' runs need only be pooled again.
    """
    return pool_violators(curve.collect(_runs_of_block))


def _runs_of_block(block: TallyBlock) -> Tally:
    return pool_violators(block.tally)


def pool_violators(tally: Tally) -> Tally:
    size = len(tally.scores)
    last, pooled, starts = np.empty(size, np.int64), np.empty((2, size)), np.zeros_like(tally.starts)
    calibration.pool_violators(tally.positive, tally.negative, tally.starts, last, pooled, starts)
    positive, negative = pooled[:, : starts[-1]].copy()
    return Tally(tally.scores[last[: starts[-1]]], positive, negative, starts)
