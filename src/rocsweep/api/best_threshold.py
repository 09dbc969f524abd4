"""The choice of a threshold."""

from collections.abc import Mapping
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from rocsweep.api.inputs import ByModel, Keys, Scores, Table, for_each_part, open_models
from rocsweep.api.thresholds import columns_of
from rocsweep.arrays import Array, Data, Floats
from rocsweep.data import options
from rocsweep.data.dataset import require_binary
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Missing
from rocsweep.data.score_spec import ScoreSpec, ScoreType
from rocsweep.data.shapes import Task
from rocsweep.engines.base import Engine, Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.metrics.metric import Metric, MetricLike, as_metric, require_threshold_metrics
from rocsweep.metrics.selection import DEFAULT_COLUMNS
from rocsweep.results.thresholds import OperatingPoint
from rocsweep.sorting.blocks import TallyBlock
from rocsweep.sorting.ranges import BlockOffsets, Ranges, order_rows
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.threshold_counts import cells_of_block, corners_of_ranges, nobody_flagged

# Values this close, relative to their size, differ by rounding alone.
_ROUNDING = 2.0**-49
# Far more than rounding: what a range must fall short by to be passed over.
_MARGIN = 1e-9

Limits = Mapping[str, float] | Mapping[Metric, float] | Mapping[MetricLike, float] | None


class _Limit(NamedTuple):
    metric: Metric
    sign: int  # 1 for a floor and -1 for a ceiling
    bound: float

    def __str__(self) -> str:
        return f"{self.metric} {'>=' if self.sign > 0 else '<='} {self.bound:g}"


class _Best(NamedTuple):
    """What one block of thresholds has to offer."""

    merit: float  # the objective, signed so that more is better; NaN if no threshold is feasible
    cells: ConfusionCounts
    threshold: Array
    strictest: Any  # the first threshold of the block
    reach: list[tuple[float, float]]  # for each limit, its best signed value: under the other limits, and alone


def best_threshold(
    y_true: Data,
    y_score: Scores,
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
) -> Any:
    """The observed score that, as a threshold, is best for `metric` within the limits on other metrics.

    Flagging nobody is a candidate too, as `inf`. Among equally good thresholds the one that flags fewest wins.

    >>> point = best_threshold([0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.8], "recall", at_least={"precision": 0.9})
    >>> point.threshold, point["tp"]
    (0.6, 2)
    """
    models, goal = open_models(locals()), as_metric(metric)
    limits = [*_read_limits("at_least", at_least, 1), *_read_limits("at_most", at_most, -1)]
    if goal.definition.better == "neither":
        raise ValueError(f"metric must be better when higher or lower, but {goal} is neither. Use it as a limit.")
    return for_each_part(models, "best_threshold", partial(_of_rows, goal, limits), partial(_of_curve, goal, limits))


def _of_rows(goal: Metric, limits: list[_Limit], engine: MemoryEngine) -> OperatingPoint:
    dataset = engine.dataset
    rows, spec = require_binary(dataset, "best_threshold").rows, dataset.spec
    require_threshold_metrics([goal, *(limit.metric for limit in limits)], spec)

    def search(block: Tally, around: BlockOffsets) -> _Best | None:
        return _search(goal, limits, cells_of_block(block, around), block.scores, spec) if len(block.scores) else None

    ranges = order_rows(rows, spec.higher_is_positive)
    found = [best for best in ranges.sweep(search, _promising(goal, limits, ranges, spec)) if best is not None]
    return _winner(goal, limits, found, ranges.totals, spec, dataset.weighting.weights is not None)


def _of_curve(goal: Metric, limits: list[_Limit], engine: Engine) -> list[OperatingPoint]:
    """For each group of rows that lie elsewhere."""
    spec = engine.plan.spec
    require_threshold_metrics([goal, *(limit.metric for limit in limits)], spec)
    summary = engine.summarize(Query({"classes": frozenset({"tally"})}))["classes"]
    found: list[list[_Best]] = [[] for _ in summary.total]
    for segment, best in chain.from_iterable(summary.curve.sweep(partial(_search_block, goal, limits, spec))):
        found[segment].append(best)
    each = zip(found, zip(summary.positives.tolist(), summary.negatives.tolist(), strict=True), strict=True)
    return [_winner(goal, limits, own, totals, spec, summary.weighted) for own, totals in each]


def _search_block(goal: Metric, limits: list[_Limit], spec: ScoreSpec, block: TallyBlock) -> list[tuple[int, _Best]]:
    found = []
    for i, (start, stop) in enumerate(pairwise(block.tally.starts.tolist())):
        if start < stop:
            part, around = (
                block.tally.part(slice(start, stop)),
                (tuple(own[::-1, i]) for own in (block.above, block.below)),
            )
            cells = cells_of_block(part, BlockOffsets(0, *around))
            found.append((block.first + i, _search(goal, limits, cells, part.scores, spec)))
    return found


def _winner(
    goal: Metric, limits: list[_Limit], found: list[_Best], totals: tuple[float, float], spec: ScoreSpec, weighted: bool
) -> OperatingPoint:
    if found[0].strictest != spec.nobody:
        found.insert(0, _search(goal, limits, nobody_flagged(*totals), np.array([spec.nobody]), spec))
    winner = _first_best(goal, np.array([best.merit for best in found]))
    if winner is None:
        raise ValueError(_why_infeasible(goal, limits, found, totals))
    _, cells, threshold, _, _ = found[winner]
    shown = list(dict.fromkeys([goal, *(limit.metric for limit in limits), *DEFAULT_COLUMNS]))
    values = columns_of(shown, cells, threshold, spec, weighted)
    return OperatingPoint(
        {one: value.item() for one, value in zip(shown, values, strict=True)},
        threshold.item(),
        f"{'highest' if goal.definition.better == 'higher' else 'lowest'} {goal}"
        + (f" with {' and '.join(map(str, limits))}" if limits else ""),
        (cells.tp.item(), cells.fp.item(), cells.fn.item(), cells.tn.item()),
        spec,
    )


def _read_limits(name: str, given: Any, sign: int) -> list[_Limit]:
    if given is not None and not isinstance(given, Mapping):
        raise TypeError(f'{name} must map metrics to limits, as in {{"precision": 0.9}}, but is {given!r}.')
    return [
        _Limit(as_metric(key), sign, options.number(f"{name}[{key!r}]", bound)) for key, bound in (given or {}).items()
    ]


def _first_best(goal: Metric, merits: Floats) -> int | None:
    top = np.fmax.reduce(merits)
    if np.isnan(top):
        return None
    size = abs(top) if goal.definition.range[0] >= 0 else max(abs(top), 1)  # a difference rounds as its terms do
    return int((merits >= (top - _ROUNDING * size if np.isfinite(top) else top)).argmax())


def _ranked_values(metric: Metric, cells: ConfusionCounts, thresholds: Array, spec: ScoreSpec) -> Floats:
    """A ratio over an error count is undefined where there is no such error, but no threshold is better."""
    values = metric.of_cells(cells, spec, thresholds)
    if "fp" in metric.definition.divides_by:
        return np.where(np.isnan(values) & (cells.tp > 0) & (cells.tn > 0), np.inf, values)
    return values


def _promising(goal: Metric, limits: list[_Limit], ranges: Ranges, spec: ScoreSpec) -> list[int] | None:
    """The ranges that could hold the winner, so that the others need no sort. None stands for all of them.

    With the class totals fixed, each count metric is monotone in tp and fp, or a ratio of sums of them. So its
    extremes in a range lie at the corners, of which the last is a real threshold.
    """
    if len(ranges.starts) <= 3 or any(one.definition.uses_risk for one in (goal, *(each.metric for each in limits))):
        return None
    corners, filled = corners_of_ranges(ranges), np.sum(ranges.class_weights, axis=1) > 0

    def signed(metric: Metric, sign: int) -> Floats:
        return sign * metric.of_cells(corners, spec, np.nan)

    def could_reach(values: Floats, level: float) -> Any:
        return ~(values < level - _MARGIN * (1 + abs(level))).all(axis=0)  # NaN rules nothing out

    feasible, possible = filled.copy(), filled.copy()
    for limit in limits:
        values, level = signed(limit.metric, limit.sign), limit.sign * limit.bound
        if np.isinf(level):
            return None
        feasible &= values[-1] >= level + _MARGIN * (1 + abs(level))
        possible &= could_reach(values, level)
    merits = signed(goal, 1 if goal.definition.better == "higher" else -1)
    attained = merits[-1, feasible & np.isfinite(merits[-1])]
    if len(attained) == 0:
        return None
    possible &= could_reach(merits, attained.max())
    possible[filled.argmax()] = True  # its first score tells whether flagging nobody is a candidate
    return np.flatnonzero(possible).tolist()


def _search(goal: Metric, limits: list[_Limit], cells: ConfusionCounts, thresholds: Array, spec: ScoreSpec) -> _Best:
    merits = _ranked_values(goal, cells, thresholds, spec)
    merits = merits if goal.definition.better == "higher" else -merits
    signed = [limit.sign * _ranked_values(limit.metric, cells, thresholds, spec) for limit in limits]
    met = [
        values >= limit.sign * limit.bound - _ROUNDING * abs(limit.bound)
        for limit, values in zip(limits, signed, strict=True)
    ]
    for passing in met:
        merits = np.where(passing, merits, np.nan)
    winner = _first_best(goal, merits)
    reach = []
    for i, values in enumerate(signed if winner is None else ()):
        others = np.logical_and.reduce([np.ones(len(values), bool), *met[:i], *met[i + 1 :]])
        reach.append((np.fmax.reduce(values[others], initial=np.nan), np.fmax.reduce(values)))
    at = slice(winner or 0, (winner or 0) + 1)
    return _Best(
        merits[at].item(), cells.map(lambda counts: counts[at].copy()), thresholds[at].copy(), thresholds[0], reach
    )


def _why_infeasible(goal: Metric, limits: list[_Limit], found: list[_Best], totals: tuple[float, float]) -> str:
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
