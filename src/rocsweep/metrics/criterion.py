"""What makes one threshold better than another: a goal, within limits on other metrics."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.metrics.metric import Metric
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.sums import ignore_float_errors

# Values this close, relative to their size, differ by rounding alone.
_ROUNDING = 2.0**-49
# Far more than rounding: what a stretch of scores must fall short by to be passed over.
_MARGIN = 1e-9


class Constraint(NamedTuple):
    metric: Metric
    sign: int  # 1 for a floor and -1 for a ceiling
    bound: float

    def __str__(self) -> str:
        return f"{self.metric} {'>=' if self.sign > 0 else '<='} {self.bound:g}"

    def is_met(self, signed: Floats) -> Mask:
        return signed >= self.sign * self.bound - (_ROUNDING * abs(self.bound) if np.isfinite(self.bound) else 0)


@dataclass(frozen=True)
class Criterion:
    """A signed value is one for which more is better. The merit is the goal's, or NaN outside the limits."""

    goal: Metric
    limits: tuple[Constraint, ...]

    def __str__(self) -> str:
        within = f" with {' and '.join(map(str, self.limits))}" if self.limits else ""
        return f"{'highest' if self._sign > 0 else 'lowest'} {self.goal}{within}"

    @property
    def _sign(self) -> int:
        return 1 if self.goal.definition.better == "higher" else -1

    @property
    def metrics(self) -> list[Metric]:
        return [self.goal, *(limit.metric for limit in self.limits)]

    @property
    def uses_risk(self) -> bool:
        return any(one.definition.uses_risk for one in self.metrics)

    def signed_limits(self, cells: ConfusionCounts, thresholds: Array, spec: ScoreSpec) -> list[Floats]:
        return [limit.sign * _ranked_values(limit.metric, cells, thresholds, spec) for limit in self.limits]

    def merits(self, cells: ConfusionCounts, thresholds: Array, spec: ScoreSpec) -> Floats:
        merits = self._sign * _ranked_values(self.goal, cells, thresholds, spec)
        for limit, signed in zip(self.limits, self.signed_limits(cells, thresholds, spec), strict=True):
            merits = np.where(limit.is_met(signed), merits, np.nan)
        return merits

    @ignore_float_errors()
    def first_best(self, merits: Floats) -> Any:
        """Along the last axis. Where all are NaN it is the first."""
        top = np.fmax.reduce(merits, axis=-1, keepdims=True)
        size = np.maximum(abs(top), self.goal.definition.range[0] < 0)  # a difference rounds as its terms do
        return (merits >= np.where(np.isfinite(top), top - _ROUNDING * size, top)).argmax(axis=-1)

    @ignore_float_errors()
    def could_win(self, corners: ConfusionCounts, ends: Array, filled: Mask, spec: ScoreSpec) -> tuple[Mask, Mask]:
        """Which stretches of the sorted scores could hold the best threshold, and whether one is known to be feasible.

        With the class totals fixed, each threshold metric is monotone in tp, in fp and in the threshold's odds. So its
        extremes in a stretch lie at the corners. The first three axes of `corners` and `ends` run over those of the
        threshold, tp and fp, and the fourth over the stretches. The last corner of the counts is a real threshold's.
        """

        def extremes(metric: Metric, sign: int) -> tuple[Floats, Floats]:
            """The least that the stretch's last threshold has, and the most that any may. NaN rules nothing out."""
            values = metric.of_cells(corners, spec, ends)
            last, lowest, highest = values[:, -1, -1], np.minimum.reduce, np.maximum.reduce
            return (
                (lowest(last), highest(values, (0, 1, 2))) if sign > 0 else (-highest(last), -lowest(values, (0, 1, 2)))
            )

        feasible = possible = filled
        for limit in self.limits:
            (last, most), level = extremes(limit.metric, limit.sign), limit.sign * limit.bound
            feasible = feasible & (last >= level + _MARGIN * (1 + abs(level)))
            possible = possible & ~(most < level - _MARGIN * (1 + abs(level)))
        last, most = extremes(self.goal, self._sign)
        last = np.where(feasible & np.isfinite(last), last, -np.inf)
        attained = last.max(axis=0)
        # After the stretch that attains it, a tie would flag more and so lose.
        is_later = np.arange(len(last)).reshape(-1, *[1] * (last.ndim - 1)) > last.argmax(axis=0)
        is_beaten = (most < attained - _MARGIN * (1 + abs(attained))) | (is_later & (most <= attained))
        return possible & ~(is_beaten & (attained > -np.inf)), attained > -np.inf


def _ranked_values(metric: Metric, cells: ConfusionCounts, thresholds: Array, spec: ScoreSpec) -> Floats:
    """A ratio over an error count is undefined where there is no such error, but no threshold is better."""
    values = metric.of_cells(cells, spec, thresholds)
    if metric.definition.interval.ratio and metric.definition.better == "higher":
        return np.where(np.isnan(values) & (cells.tp > 0) & (cells.tn > 0), np.inf, values)
    return values
