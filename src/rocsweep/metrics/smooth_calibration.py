"""The smooth calibration curve, a logistic fit on a restricted cubic spline of the logit, and the gaps to it.

The knots lie at Harrell's quantiles of the finite logits. A risk of exactly 0 or 1 is fitted by its observed rate.
"""

from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from rocsweep.arrays import Array, Floats, Ints, Mask
from rocsweep.data import options
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels import logistic
from rocsweep.metrics import shortcuts
from rocsweep.metrics.quantiles import quantile_along, scores_reaching, unsorted_quantile
from rocsweep.metrics.recalibration import exact_logits, loss_bends, newton_fits
from rocsweep.sorting.blocks import SortedScores, TallyBlock
from rocsweep.sorting.spans import ResampledScores, Spans
from rocsweep.summaries.summary import Summary

KNOT_LEVELS = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95), 5: (0.05, 0.275, 0.5, 0.725, 0.95)}
read_knots = partial(options.whole_number, low=min(KNOT_LEVELS), high=max(KNOT_LEVELS))
_LOGITS = ScoreSpec("logit")


class Spline(NamedTuple):
    """A fitted curve for each segment. Its coefficients are NaN where there is none."""

    fits: Floats  # as kernels.logistic lays them out
    size: int

    @property
    def exists(self) -> Mask:
        return np.asarray(~np.isnan(self.fits[:, logistic.COEFFICIENTS]))

    def why_undefined(self, segment: int) -> str:
        if not (np.diff(self.fits[segment, logistic.KNOTS :][: self.size]) > 0).all():
            return f"there are too few distinct risks, or too many tied ones, to place {self.size} knots"
        return f"a spline with {self.size} knots separates the classes, as when all its low risks are negatives"

    def gaps(self, spec: ScoreSpec, scores: Array, weights: tuple[Floats, Floats], starts: Ints) -> Floats:
        """The fitted risks less the given ones. `weights` are the positive and the negative."""
        found, given = np.empty(len(scores)), (exact_logits(spec, scores), spec.probabilities(scores))
        logistic.gaps(*given, *weights, starts, self.fits, self.size, np.empty(logistic.SCRATCH), found)
        return found


# The four metrics are mostly asked for together, and so share one fit.
_FITTED: WeakKeyDictionary[SortedScores, dict[tuple[object, ...], Spline]] = WeakKeyDictionary()


def fit_spline(curve: SortedScores, spec: ScoreSpec, knots: int) -> Spline:
    known, key = _FITTED.setdefault(curve, {}), (spec.score_type, spec.higher_is_positive, knots)
    if key not in known:
        known[key] = (
            _fit_replicates(curve, spec, knots) if isinstance(curve, ResampledScores) else _fit(curve, spec, knots)
        )
    return known[key]


def _fit(curve: SortedScores, spec: ScoreSpec, size: int) -> Spline:
    knots = scores_reaching(curve, partial(exact_logits, spec), _weights_at_knots(curve, spec, size))
    return Spline(newton_fits(curve, spec, size, knots), size)


def _weights_at_knots(curve: SortedScores, spec: ScoreSpec, size: int) -> Floats:
    """By knot and segment, counting from the lowest risk."""
    ones, zeros = curve.reduce(partial(_certain_weights, spec))
    return np.asarray(zeros + np.outer(KNOT_LEVELS[size], curve.totals.sum(axis=0) - zeros - ones))


def _certain_weights(spec: ScoreSpec, block: TallyBlock) -> Floats:
    """At a risk of exactly 1 and of exactly 0, which can only be a segment's first and last entry."""
    tally, found = block.tally, np.zeros((2, block.tally.segments))
    filled = tally.starts[1:] > tally.starts[:-1]
    ends = np.array([tally.starts[:-1], tally.starts[1:] - 1])[:, filled]
    is_certain = exact_logits(spec, tally.scores[ends]) == [[np.inf], [-np.inf]]
    found[:, filled] = is_certain * (tally.positive[ends] + tally.negative[ends])
    return found


def _sizes_of_gaps(spline: Spline, spec: ScoreSpec, block: TallyBlock) -> Floats:
    tally, own = block.tally, spline._replace(fits=spline.fits[block.segments])
    gaps = own.gaps(spec, tally.scores, (tally.positive, tally.negative), tally.starts)
    return np.abs(gaps, out=gaps)


def _sum_of_gaps(spline: Spline, spec: ScoreSpec, block: TallyBlock) -> Floats:
    tally = block.tally
    return tally.sum(tally.positive + tally.negative, _sizes_of_gaps(spline, spec, block))


def _largest_of_block(spline: Spline, spec: ScoreSpec, block: TallyBlock) -> Floats:
    starts, found = block.tally.starts, np.zeros(block.tally.segments)
    filled = starts[1:] > starts[:-1]
    found[filled] = np.maximum.reduceat(_sizes_of_gaps(spline, spec, block), starts[:-1][filled])
    return found


def _gap_at(level: float | None, spline: Spline, spec: ScoreSpec, curve: SortedScores) -> Floats:
    """The quantile of the gaps at this level, or with none their mean."""
    if level is None:
        found = curve.reduce(partial(_sum_of_gaps, spline, spec)) / curve.totals.sum(axis=0)
    elif level == 1:
        found = curve.reduce(partial(_largest_of_block, spline, spec), np.fmax)
    else:
        found = quantile_along(curve, partial(_sizes_of_gaps, spline, spec), level)
    return np.where(spline.exists, found, np.nan)


def _measured(s: Summary, knots: int, level: float | None) -> Floats:
    def formula(curve: SortedScores) -> Floats:
        return _gap_at(level, fit_spline(curve, s.spec, knots), s.spec, curve)

    def shortcut(replicates: ResampledScores, _: object) -> Floats:
        spline = fit_spline(replicates, s.spec, knots)
        if level is None:
            points = replicates.averaged(partial(_gap_bends, spline, s.spec), partial(exact_logits, s.spec), 3)
            return _gap_at(level, spline, _LOGITS, points)
        return _gap_at(level, spline, s.spec, replicates.condensed(partial(_could_hold_gap, level, spline, s.spec)))

    return s.curve.measure(formula, shortcut)


def ici(s: Summary, knots: int = 4) -> Floats:
    return _measured(s, knots, None)


def e50(s: Summary, knots: int = 4) -> Floats:
    return _measured(s, knots, 0.5)


def e90(s: Summary, knots: int = 4) -> Floats:
    return _measured(s, knots, 0.9)


def emax(s: Summary, knots: int = 4) -> Floats:
    return _measured(s, knots, 1.0)


def why_undefined(s: Summary, segment: int, knots: int = 4) -> str:
    return fit_spline(s.curve, s.spec, knots).why_undefined(segment)


def _fit_replicates(replicates: ResampledScores, spec: ScoreSpec, size: int) -> Spline:
    logits = partial(exact_logits, spec)

    def at_ends(spans: Spans) -> Mask:
        return np.broadcast_to(np.isinf(logits(spans.top)) | np.isinf(logits(spans.bottom)), spans.positive.shape)

    def at_knots(spans: Spans) -> Mask:
        return np.asarray(np.any([shortcuts.at_rank(rank, spans) for rank in ranks], axis=0))

    def fitted(slope: Floats | float) -> Spline:
        points = replicates.averaged(partial(loss_bends, spec, slope), logits, 3)
        return Spline(newton_fits(points, _LOGITS, size, knots), size)

    weights = _weights_at_knots(replicates.condensed(at_ends), spec, size)
    ranks = replicates.totals.sum(axis=0) - weights
    knots = scores_reaching(replicates.condensed(at_knots), logits, weights)
    return fitted(_steepest(fitted(0.0)))


def _steepest(spline: Spline) -> Floats:
    """A bound on the slope of the fitted log odds, and on that of the given ones."""
    slopes = spline.fits[:, logistic.COEFFICIENTS + 1 : logistic.STEPS].cumsum(axis=1)
    return np.asarray(np.fmax(np.abs(slopes).max(axis=1), 1))


def _gap_ranges(spline: Spline, spec: ScoreSpec, spans: Spans) -> tuple[Floats, Floats]:
    """By span and replicate, bounds on the size of the gap: from its ends, and eight times a parabola's bulge."""
    top, bottom = exact_logits(spec, spans.top), exact_logits(spec, spans.bottom)
    logits = np.tile(np.hstack([top, (top + bottom) / 2, bottom]).ravel(), len(spline.fits))
    ones, starts = np.ones(len(logits)), 3 * len(top) * np.arange(len(spline.fits) + 1)
    first, middle, last = spline.gaps(_LOGITS, logits, (ones, ones), starts).reshape(-1, len(top), 3).T
    spare = np.where((top - bottom) * _steepest(spline) < 1, 4 * np.abs(first + last - 2 * middle), 2)
    least, most = np.minimum(first, last) - spare, np.maximum(first, last) + spare
    return np.maximum(np.maximum(least, -most), 0), np.maximum(most, -least)


def _gap_bends(spline: Spline, spec: ScoreSpec, spans: Spans) -> Mask:
    return np.asarray(loss_bends(spec, _steepest(spline), spans) | (_gap_ranges(spline, spec, spans)[0] == 0))


def _could_hold_gap(level: float, spline: Spline, spec: ScoreSpec, spans: Spans) -> Mask:
    (least, most), weights = _gap_ranges(spline, spec, spans), spans.positive + spans.negative
    if level == 1:
        return np.asarray(most >= np.where(weights > 0, least, 0).max(axis=0))
    starts = len(weights) * np.arange(len(spline.fits) + 1)
    low, high = (unsorted_quantile(ends.T.ravel(), weights.T.ravel(), starts, level) for ends in (least, most))
    return np.asarray((most >= low) & (least <= high))
