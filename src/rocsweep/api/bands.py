"""`curve_band`: how sure a ROC, precision-recall, calibration or decision curve is."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack, get_args, overload

import numpy as np
from scipy.special import expit, stdtr, stdtrit

from rocsweep.api.inputs import (
    Accumulated,
    ByModel,
    Keys,
    PartOptions,
    Scores,
    Table,
    for_each_part,
    open_models,
    takes_accumulator,
)
from rocsweep.arrays import Data, Floats
from rocsweep.data import options
from rocsweep.data.column import require_same_length, require_vector
from rocsweep.data.dataset import Dataset
from rocsweep.data.labels import PosLabel
from rocsweep.data.numbers import read_quantities
from rocsweep.data.read_options import Missing
from rocsweep.data.score_spec import ScoreType
from rocsweep.data.shapes import Task
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.curves import (
    Binned,
    calibration_bins,
    effective_sizes,
    net_benefit_bins,
    score_bins,
    thresholds_at,
)
from rocsweep.inference.design import require_clusters
from rocsweep.inference.intervals.score import ScoreInterval
from rocsweep.inference.methods import BOOTSTRAP
from rocsweep.inference.resampling.resampler import Resampler
from rocsweep.inference.resampling.synthetic import of_table
from rocsweep.inference.settings import Seed, Settings, read_settings
from rocsweep.inference.smooth_band import SmoothCurve
from rocsweep.inference.thresholds import ThresholdSample
from rocsweep.metrics.calibration_bins import Bins, read_bins, require_one_rule
from rocsweep.metrics.metric import metric
from rocsweep.metrics.selection import NET_BENEFIT
from rocsweep.metrics.smooth_calibration import read_knots
from rocsweep.results.band import CurveBand
from rocsweep.summaries.sums import WeightSums, ignore_float_errors
from rocsweep.undefined import warn

Curve = Literal["roc", "pr", "calibration", "net_benefit"]
MAX_POINTS = 10_000


class _BandOptions(PartOptions, total=False):
    simultaneous: bool
    confidence_level: float
    grid: Data | None
    bins: Bins
    strategy: Literal["uniform", "quantile"]
    smooth: bool
    knots: int
    n_resamples: int
    rng: Seed
    progress: bool | None


@overload
def curve_band(  # type: ignore[overload-overlap]
    y_true: Data,
    y_score: Mapping[Any, Data],
    curve: Curve = ...,
    *,
    by: Keys | None = None,
    task: Task | None = None,
    **options: Unpack[_BandOptions],
) -> dict[Any, CurveBand]: ...
@overload
def curve_band(
    y_true: Data,
    y_score: Data | None = None,
    curve: Curve = ...,
    *,
    by: None = None,
    task: Literal["binary"] | None = None,
    **options: Unpack[_BandOptions],
) -> CurveBand: ...
@overload
def curve_band(
    y_true: Data,
    y_score: Data | None = None,
    curve: Curve = ...,
    *,
    by: Keys | None = None,
    task: Task | None = None,
    **options: Unpack[_BandOptions],
) -> dict[Any, CurveBand]: ...
@overload
def curve_band(  # its groups and labels, which decide whether there is a dict, are not in its type
    y_true: Accumulated, curve: Curve = ..., **options: Unpack[_BandOptions]
) -> CurveBand | Any: ...
@takes_accumulator  # type: ignore[misc]  # it moves the argument that follows an accumulator
def curve_band(
    y_true: Data | Accumulated,
    y_score: Scores | None = None,
    curve: Curve = "roc",
    *,
    simultaneous: bool = False,
    confidence_level: float = 0.95,
    grid: Data | None = None,
    bins: Bins = 10,
    strategy: Literal["uniform", "quantile"] = "uniform",
    smooth: bool = False,
    knots: int = 4,
    by: Keys | None = None,
    data: Table | None = None,
    task: Task | None = None,
    ignore_label: PosLabel = None,
    labels: Data | None = None,
    cluster: Data | None = None,
    pos_label: PosLabel = None,
    higher_is_positive: ByModel[bool] = True,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    missing: Missing = "raise",
    score_type: ByModel[ScoreType] = "auto",
    n_resamples: int = 2000,
    stratified: bool = False,
    rng: Seed = None,
    progress: bool | None = None,
) -> CurveBand | dict[Any, CurveBand]:
    """A curve with a confidence band that holds at each point, or if `simultaneous` at all of them at once.

    Parameters
    ----------
    y_true, y_score : array-like
        The truth and the scores, as in `evaluate`. Several classes are each taken against the rest.
    curve : {"roc", "pr", "calibration", "net_benefit"}
        `"roc"` gives the true positive rate at each false positive rate of `grid`, and `"pr"` the precision where
        each recall of `grid` is first reached. `"calibration"` gives the observed rate against the mean probability
        in each bin that holds a row. `"net_benefit"` gives the decision curve at each risk of `grid`.
    simultaneous : bool
        Whether the band is to hold the whole curve at once.
    confidence_level : float
        The band's.
    grid : array-like, optional
        Rates or risks from 0 to 1; by default in steps of 0.01.
    bins : int or sequence of float
        How many bins a calibration curve has, or their edges from 0 to 1. A risk on an edge is in the bin below.
    strategy : {"uniform", "quantile"}
        Whether the bins have equal widths or equal weights.
    smooth : bool
        For calibration, the smooth curve of `ici` in place of bins. It is read at the risks of `grid`, by default at
        101 from the lowest to the highest. Its band is analytic.
    knots : int
        The smooth curve's, from 3 to 5.
    cluster : array-like, optional
        Rows with one key are not independent.
    by, data, task, ignore_label, labels, pos_label, higher_is_positive, sample_weight, counts, missing, score_type
        How the data is read, as in `evaluate`.
    n_resamples, stratified, rng, progress
        How it is resampled, as in `bootstrap`.

    Returns
    -------
    CurveBand, or a dict of them
        The dict is by model, group, and class or label. Its keys are tuples if there are several of those.

    Examples
    --------
    >>> band = curve_band([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6], grid=[0.1, 0.5], rng=0)
    >>> band.y.round(3), bool((band.low < band.y).all())
    (array([0.667, 1.   ]), True)
    """
    options.one_of("curve", curve, get_args(Curve))
    options.flag("simultaneous", simultaneous)
    settings = read_settings(confidence_level, "auto", n_resamples, stratified, rng, progress)
    models = open_models(locals())
    if options.flag("smooth", smooth):
        if curve != "calibration" or not (isinstance(bins, int) and (bins, strategy) == (10, "uniform")):
            raise ValueError('smooth=True is for curve="calibration", and takes knots and grid, not bins or strategy.')
    elif knots != 4:
        raise ValueError("knots is for the smooth calibration curve. Pass smooth=True too.")

    def of_part(rows: MemoryEngine) -> CurveBand:
        if smooth:
            return _smooth_band(rows, read_knots("knots", knots), grid, settings.level, simultaneous)
        return band_of(rows, curve, settings, simultaneous=simultaneous, grid=grid, bins=bins, strategy=strategy)

    return for_each_part(models, "curve_band", of_part, classes=True)


def band_of(
    rows: MemoryEngine,
    curve: Curve,
    settings: Settings,
    *,
    simultaneous: bool = False,
    grid: Data | None = None,
    bins: Bins = 10,
    strategy: Literal["uniform", "quantile"] = "uniform",
) -> CurveBand:
    rows.plan.spec.require(f"The {curve} curve", "order" if curve in ("roc", "pr") else "probabilities")
    require_clusters(rows.dataset)
    if curve == "net_benefit":
        return _net_benefit_band(rows, _read_grid(grid, curve), settings, simultaneous)
    sizes = effective_sizes(rows)
    if curve != "calibration":
        binned = score_bins(rows, sizes, curve, _read_grid(grid, curve))
    elif grid is not None:
        raise ValueError("grid is not for a binned calibration curve. Pass edges as bins, or pass smooth=True.")
    else:
        require_one_rule(bins := read_bins("bins", bins, MAX_POINTS), strategy)
        binned = calibration_bins(rows, bins, strategy)
    if np.isnan(binned.y).any():
        absent = "negatives" if sizes[0, 1] else "positives"
        warn(f"The curve is undefined, and so NaN, because there are no {absent}.")
        low, high, undefined = binned.y, binned.y, np.full(len(binned.x), settings.n_resamples)
    else:
        replicates = _replicates(rows.dataset, binned, settings)
        low, high = _band(binned, replicates, sizes[0], curve, simultaneous, settings.level)
        undefined = np.isnan(replicates).sum(axis=1)
    return CurveBand(binned.x, binned.y, low, high, curve, simultaneous, settings.level, undefined)


def _net_benefit_band(rows: MemoryEngine, risks: Floats, settings: Settings, simultaneous: bool) -> CurveBand:
    """The intervals of `threshold_table`, at a level that the bootstrap raises until they hold together."""
    if (risks == 1).any():
        raise ValueError("grid must be risks under 1 for net benefit, since at 1 a false positive's harm is infinite.")
    thresholds, level = thresholds_at(risks, rows.plan.spec), settings.level
    binned = net_benefit_bins(rows, risks, thresholds)
    if simultaneous:
        gaps = _replicates(rows.dataset, binned, settings) - binned.y[:, None]
        level = 1 - 2 * _simultaneous_tail(gaps, np.nanmean(gaps**2, axis=1), binned.units, level)
    low, high = ThresholdSample.of(rows, thresholds).ends([NET_BENEFIT], level, settings.stratified)[:, 0]
    undefined = np.zeros(len(risks), np.int64)
    return CurveBand(risks, binned.y, low, high, "net_benefit", simultaneous, settings.level, undefined)


def _smooth_band(rows: MemoryEngine, knots: int, grid: Data | None, level: float, simultaneous: bool) -> CurveBand:
    rows.plan.spec.require("The calibration curve", "probabilities")
    require_clusters(rows.dataset)
    curve = SmoothCurve.of(rows, knots)
    x = expit(curve.logits) if grid is None else _read_grid(grid, "calibration")
    logits = curve.logits if grid is None else curve.logits_of(x)
    if curve.spline.exists.all():
        low, high = curve.band(logits, level, simultaneous)
        if np.isnan(logits).any():
            first, last = expit(curve.logits[[0, -1]])
            warn(f"The curve is NaN outside the risks that it was fitted to, which are from {first:.3g} to {last:.3g}.")
    else:
        low, high = np.full((2, len(x)), np.nan)
        reason = metric("ici", knots=knots).why_undefined(curve.summary, 0)
        warn(f"The curve is undefined, and so NaN, because {reason}.")
    return CurveBand(
        x, curve.heights(logits), low, high, "calibration", simultaneous, level, np.zeros(len(x), np.int64)
    )


def _read_grid(grid: Data | None, curve: Curve) -> Floats:
    if grid is None:
        return np.arange(int(curve != "roc"), 100 + (curve != "net_benefit")) / 100
    column = require_vector(read_quantities(grid, "grid"))
    require_same_length(column)
    points = column.values.astype(np.float64)
    if len(points) > MAX_POINTS or not ((points >= 0) & (points <= 1)).all():
        raise ValueError(
            f"grid must be at most {MAX_POINTS:,} rates from 0 to 1, but is {np.array2string(points, threshold=8)}."
        )
    return points


def _replicates(dataset: Dataset, binned: Binned, settings: Settings) -> Floats:
    """By point and replicate."""
    categories = 2 * binned.bins + dataset.is_positive(0)
    if dataset.clusters is None and dataset.weighting.weights is None:  # rows in one category are all alike
        table = np.bincount(categories, dataset.weighting.counts, 2 * binned.size).reshape(-1, 2).T
        dataset = of_table(dataset.plan, np.arange(binned.size), WeightSums(table)).dataset
        categories = 2 * dataset.columns()[0].scores + dataset.is_positive(0)
    resampler = Resampler.of(dataset, settings)
    sums = resampler.sums(categories, 2 * binned.size)
    return resampler.replicates(lambda draw: binned.heights(sums(draw).reshape(binned.size, 2, -1)))


def _simultaneous_tail(gaps: Floats, variance: Floats, sizes: Floats, level: float) -> float:
    """The tail of each point's interval at which all hold together, from the replicates' largest standardized gap."""
    with ignore_float_errors():
        worst = np.nan_to_num(np.abs(gaps) / np.sqrt(variance + sizes**-2.0)[:, None]).max(axis=0)
    return min((1 - level) / 2, float(stdtr(np.inf, -np.quantile(worst, level))))


def _band(binned: Binned, replicates: Floats, units: Floats, curve: Curve, simultaneous: bool, level: float) -> Floats:
    with ignore_float_errors():
        defined = ~np.isnan(replicates)
        gaps = np.where(defined, replicates - binned.y[:, None], 0.0)
        variance = (gaps**2).sum(axis=1) / defined.sum(axis=1)
    sizes = np.maximum(binned.units, 1)
    # Beside a step of tied scores the precision jumps, and its replicates fall on both sides of the step.
    model = ScoreInterval(
        binned.y, variance, (0.0, 1.0), BOOTSTRAP, sizes, replicates=replicates if curve == "pr" else None
    )
    tail, df = (1 - level) / 2, np.maximum(sizes - 1, 1) if curve == "calibration" else max(units[1] - 1, 1)
    if simultaneous and curve == "calibration":  # Šidák's, which is exact for independent bins
        tail = (1 - level ** (1 / len(binned.y))) / 2
    elif simultaneous:
        tail = _simultaneous_tail(gaps, variance, sizes, level)
    ends = model.end(np.array([[1], [-1]]) * stdtrit(df, tail))
    # Near an edge, no row of a class need have been seen beyond the true threshold.
    if curve == "roc":
        unseen = -np.log(tail) / units[0]
        ends[0, binned.x < unseen], ends[1, 1 - binned.x < unseen] = 0.0, 1.0
        ends[0, binned.x == 1] = 1.0
    elif curve == "pr":
        ends[0, 1 - binned.x < -np.log(tail) / units[1]] = 0.0
    return ends
