"""The choice of a threshold."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Any, Literal, NamedTuple, Unpack, overload

import numpy as np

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
from rocsweep.api.thresholds import columns_of
from rocsweep.arrays import Array, Data
from rocsweep.data import options
from rocsweep.data.dataset import require_binary
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Missing
from rocsweep.data.score_spec import ScoreSpec, ScoreType
from rocsweep.data.shapes import Task
from rocsweep.engines.base import Engine, Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.optimism import uncertainty_of_choice
from rocsweep.inference.settings import Seed, settings_if_wanted
from rocsweep.metrics.criterion import Constraint, Criterion
from rocsweep.metrics.metric import Metric, MetricLike, as_metric, require_threshold_metrics
from rocsweep.metrics.selection import DEFAULT_COLUMNS
from rocsweep.results.thresholds import OperatingPoint
from rocsweep.sorting.blocks import TallyBlock
from rocsweep.sorting.ranges import BlockOffsets, Ranges, order_rows
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.threshold_counts import cells_of_block, corners_of_ranges, nobody_flagged

Limits = Mapping[str, float] | Mapping[Metric, float] | Mapping[MetricLike, float] | None


class _ChoiceOptions(PartOptions, total=False):
    at_least: Limits
    at_most: Limits
    confidence_level: float | None
    n_resamples: int
    rng: Seed
    progress: bool | None


class _Best(NamedTuple):
    """What one block of thresholds has to offer."""

    merit: float  # the objective, signed so that more is better; NaN if no threshold is feasible
    cells: ConfusionCounts
    threshold: Array
    strictest: Any  # the first threshold of the block
    reach: list[tuple[float, float]]  # for each limit, its best signed value: under the other limits, and alone


@overload
def best_threshold(  # type: ignore[overload-overlap]
    y_true: Data,
    y_score: Mapping[Any, Data],
    metric: MetricLike = ...,
    *,
    by: Keys | None = None,
    task: Task | None = None,
    **options: Unpack[_ChoiceOptions],
) -> dict[Any, OperatingPoint]: ...
@overload
def best_threshold(
    y_true: Data,
    y_score: Data | None = None,
    metric: MetricLike = ...,
    *,
    by: None = None,
    task: Literal["binary"] | None = None,
    **options: Unpack[_ChoiceOptions],
) -> OperatingPoint: ...
@overload
def best_threshold(
    y_true: Data,
    y_score: Data | None = None,
    metric: MetricLike = ...,
    *,
    by: Keys | None = None,
    task: Task | None = None,
    **options: Unpack[_ChoiceOptions],
) -> dict[Any, OperatingPoint]: ...
@overload
def best_threshold(  # its groups and labels, which decide whether there is a dict, are not in its type
    y_true: Accumulated, metric: MetricLike = ..., **options: Unpack[_ChoiceOptions]
) -> OperatingPoint | Any: ...
@takes_accumulator  # type: ignore[misc]  # it moves the argument that follows an accumulator
def best_threshold(
    y_true: Data | Accumulated,
    y_score: Scores | None = None,
    metric: MetricLike = "youden",
    *,
    at_least: Limits = None,
    at_most: Limits = None,
    by: Keys | None = None,
    data: Table | None = None,
    task: Task | None = None,
    ignore_label: PosLabel = None,
    pos_label: PosLabel = None,
    higher_is_positive: ByModel[bool] = True,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    missing: Missing = "raise",
    score_type: ByModel[ScoreType] = "auto",
    labels: Data | None = None,
    confidence_level: float | None = None,
    cluster: Data | None = None,
    n_resamples: int = 2000,
    stratified: bool = False,
    rng: Seed = None,
    progress: bool | None = None,
) -> OperatingPoint | dict[Any, OperatingPoint]:
    """The observed score that, as a threshold, is best for `metric` within the limits on other metrics.

    Flagging nobody is a candidate too, as `inf`. Among equally good thresholds the one that flags fewest wins.

    Parameters
    ----------
    y_true, y_score : array-like
        The truth and the scores, as in `evaluate`.
    metric : str or Metric
        The threshold metric to make as good as it can be.
    at_least, at_most : mapping, optional
        Limits on threshold metrics, such as `{"precision": 0.9}`.
    by, data, task, ignore_label, pos_label, higher_is_positive, sample_weight, counts, missing, score_type, labels
        How the data is read, as in `evaluate`.
    confidence_level : float, optional
        Adds `threshold_interval` and `corrected`, by choosing again in each bootstrap replicate.
    cluster : array-like, optional
        Rows with one key are not independent.
    n_resamples, stratified, rng, progress
        How it is resampled, as in `bootstrap`.

    Returns
    -------
    OperatingPoint, or a dict of them
        The dict is by model, group and label. Its keys are tuples if there are several of those.

    References
    ----------
    Efron (1983), Estimating the error rate of a prediction rule: improvement on cross-validation, JASA 78.

    Examples
    --------
    >>> point = best_threshold([0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.8], "recall", at_least={"precision": 0.9})
    >>> point.threshold, point["tp"]
    (0.6, 2)
    """
    models, goal = open_models(locals()), as_metric(metric)
    limits = [*_read_limits("at_least", at_least, 1), *_read_limits("at_most", at_most, -1)]
    if goal.definition.better == "neither":
        raise ValueError(f"metric must be better when higher or lower, but {goal} is neither. Use it as a limit.")
    criterion = Criterion(goal, tuple(limits))
    if (settings := settings_if_wanted(confidence_level, "auto", n_resamples, stratified, rng, progress)) is None:
        return for_each_part(models, "best_threshold", partial(_of_rows, criterion), partial(_of_curve, criterion))

    def with_uncertainty(rows: MemoryEngine) -> OperatingPoint:
        point = _of_rows(criterion, rows)
        found = uncertainty_of_choice(rows, criterion, np.array([point.threshold]), settings, list(point.entries))
        return replace(point, uncertainty=found)

    return for_each_part(models, "best_threshold", with_uncertainty)


def _of_rows(criterion: Criterion, engine: MemoryEngine) -> OperatingPoint:
    dataset = engine.dataset
    rows, spec = require_binary(dataset, "best_threshold").rows, dataset.spec
    require_threshold_metrics(criterion.metrics, spec)

    def search(block: Tally, around: BlockOffsets) -> _Best | None:
        return _search(criterion, cells_of_block(block, around), block.scores, spec) if len(block.scores) else None

    ranges = order_rows(rows, spec.higher_is_positive)
    found = [best for best in ranges.sweep(search, _promising(criterion, ranges, spec)) if best is not None]
    return _winner(criterion, found, ranges.totals, spec, dataset.weighting.weights is not None)


def _of_curve(criterion: Criterion, engine: Engine) -> list[OperatingPoint]:
    """For each group of rows that lie elsewhere."""
    spec = engine.plan.spec
    require_threshold_metrics(criterion.metrics, spec)
    summary = engine.summarize(Query({"classes": frozenset({"tally"})}))["classes"]
    found: list[list[_Best]] = [[] for _ in summary.total]
    for segment, best in chain.from_iterable(summary.curve.sweep(partial(_search_block, criterion, spec))):
        found[segment].append(best)
    each = zip(found, zip(summary.positives.tolist(), summary.negatives.tolist(), strict=True), strict=True)
    return [_winner(criterion, own, totals, spec, summary.weighted) for own, totals in each]


def _search_block(criterion: Criterion, spec: ScoreSpec, block: TallyBlock) -> list[tuple[int, _Best]]:
    found = []
    for i, (start, stop) in enumerate(pairwise(block.tally.starts.tolist())):
        if start < stop:
            part, around = (
                block.tally.part(slice(start, stop)),
                (tuple(own[::-1, i]) for own in (block.above, block.below)),
            )
            cells = cells_of_block(part, BlockOffsets(0, *around))
            found.append((block.first + i, _search(criterion, cells, part.scores, spec)))
    return found


def _winner(
    criterion: Criterion, found: list[_Best], totals: tuple[float, float], spec: ScoreSpec, weighted: bool
) -> OperatingPoint:
    if found[0].strictest != spec.nobody:
        found.insert(0, _search(criterion, nobody_flagged(*totals), np.array([spec.nobody]), spec))
    merit, cells, threshold, _, _ = found[criterion.first_best(np.array([best.merit for best in found]))]
    if np.isnan(merit):
        raise ValueError(_why_infeasible(criterion, found, totals))
    shown = list(dict.fromkeys([*criterion.metrics, *DEFAULT_COLUMNS]))
    values = columns_of(shown, cells, threshold, spec, weighted)
    return OperatingPoint(
        {one: value.item() for one, value in zip(shown, values, strict=True)},
        threshold.item(),
        str(criterion),
        (cells.tp.item(), cells.fp.item(), cells.fn.item(), cells.tn.item()),
        spec,
    )


def _read_limits(name: str, given: Any, sign: int) -> list[Constraint]:
    if given is not None and not isinstance(given, Mapping):
        raise TypeError(f'{name} must map metrics to limits, as in {{"precision": 0.9}}, but is {given!r}.')
    return [
        Constraint(as_metric(key), sign, options.number(f"{name}[{key!r}]", bound))
        for key, bound in (given or {}).items()
    ]


def _promising(criterion: Criterion, ranges: Ranges, spec: ScoreSpec) -> list[int] | None:
    """The ranges that could hold the winner, so that the others need no sort. None stands for all of them."""
    if len(ranges.starts) <= 3 or criterion.uses_risk:
        return None
    corners = corners_of_ranges(ranges).map(lambda counts: counts.reshape(1, 2, 2, -1))
    filled = np.sum(ranges.class_weights, axis=1) > 0
    possible, is_feasible = criterion.could_win(corners, np.array(np.nan), filled, spec)
    possible[filled.argmax()] = True  # its first score tells whether flagging nobody is a candidate
    return np.flatnonzero(possible).tolist() if is_feasible else None


def _search(criterion: Criterion, cells: ConfusionCounts, thresholds: Array, spec: ScoreSpec) -> _Best:
    merits, reach = criterion.merits(cells, thresholds, spec), []
    at = slice(winner := int(criterion.first_best(merits)), winner + 1)
    if np.isnan(merits[winner]):
        signed = criterion.signed_limits(cells, thresholds, spec)
        met = [limit.is_met(values) for limit, values in zip(criterion.limits, signed, strict=True)]
        for i, values in enumerate(signed):
            others = np.logical_and.reduce([np.ones(len(values), bool), *met[:i], *met[i + 1 :]])
            reach.append((np.fmax.reduce(values[others], initial=np.nan), np.fmax.reduce(values)))
    return _Best(
        merits[at].item(), cells.map(lambda counts: counts[at].copy()), thresholds[at].copy(), thresholds[0], reach
    )


def _why_infeasible(criterion: Criterion, found: list[_Best], totals: tuple[float, float]) -> str:
    goal, limits = criterion.goal, criterion.limits
    if 0 in totals:
        absent = "positives" if totals[0] == 0 else "negatives"
        return f"No threshold can be chosen for {goal}, because y_true has no {absent}. It needs both classes."
    unmet = []
    for limit, (together, alone) in zip(limits, np.fmax.reduce([best.reach for best in found]), strict=True):
        value, condition = (
            (alone, "") if np.isnan(together) or len(limits) == 1 else (together, " within the other limits")
        )
        if not value >= limit.sign * limit.bound:
            unmet.append(f"the best attainable {limit.metric}{condition} is {limit.sign * value + 0.0:.6g}")
    if not unmet and len(limits) < 3:
        return f"{goal} is undefined at every threshold{' within the limits' if limits else ''}. Choose another metric."
    reasons = "; ".join(unmet) or "each can be met, but not together"
    return f"No threshold has {' and '.join(map(str, limits))}: {reasons}. Relax a limit."
