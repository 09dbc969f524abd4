"""An accumulator in place of the labels and the scores, for curves, thresholds and plots."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from rocsweep.data.column import plain
from rocsweep.data.plan import Plan
from rocsweep.engines.base import Engine, Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.resampling import synthetic
from rocsweep.streaming.engine import StreamEngine
from rocsweep.summaries.axes import GROUP
from rocsweep.summaries.sums import WeightSums
from rocsweep.summaries.weighted_tally import WeightedTally
from rocsweep.undefined import warn


@dataclass(frozen=True, eq=False)
class CurveEngine(Engine):
    """Its parts are synthetic rows with the stream's tally. It answers nothing else, since they stand for no pairs."""

    plan: Plan
    stream: StreamEngine
    with_intervals: bool

    def summarize(self, query: Query) -> NoReturn:
        raise TypeError("This function takes labels and scores. For an accumulator's metrics, call its evaluate.")

    def why_no_rows(self) -> str:
        return self.stream.why_no_rows()

    def synthetic_parts(self, split: bool) -> Iterator[tuple[tuple[Any, ...], MemoryEngine]]:
        plan, summary = self.plan, self.stream.summaries["classes"]
        if not summary.n.any():
            raise ValueError("The accumulator has no rows yet. Call update first.")
        if self.with_intervals and plan.schema.has_positions:
            self.require_rows("An interval over samples of several elements, which vary together,")
        groups = [()] if plan.groups is None else [(key,) for key in plain(plan.groups)]
        if plan.is_multiclass and not split and summary.matrix is not None:
            for i, keys in enumerate(groups):
                yield keys, synthetic.of_cells(plan.ungrouped(), summary.select(GROUP, i) if keys else summary)
            return
        tally, labels = self._tally(), [()] if plan.classes is None else [(key,) for key in plain(plan.classes)]
        binary = replace(plan.ungrouped(), classes=None, multilabel=False)
        binary = binary.at_threshold(None) if plan.is_multiclass else binary
        for i, k in np.ndindex(len(groups), len(labels)):
            own = slice(*tally.starts[k * len(groups) + i :][:2])
            if own.start < own.stop and (plan.averaged is None or plan.averaged[k]):
                table = tally.sums.map(lambda cells: cells[:, own])  # noqa: B023
                yield groups[i] + labels[k], synthetic.of_table(binary, tally.scores[own], table)

    def _tally(self) -> WeightedTally:
        summary, sketches = self.stream.summaries["classes"], self.stream.sketches
        if summary.tally is not None:
            return summary.tally
        if not sketches:
            raise ValueError(
                "Curves and thresholds need the scores, which this accumulator's metrics do not. "
                "Make it with roc_auc among them, or leave metrics out."
            )
        centres = self.stream.centres(sketches, self.with_intervals)
        warn(
            "The scores were coarsened to fit max_bytes, so each is taken at the centre of its range. At any "
            f"threshold, up to {100 * max(one.straddling_share() for one in sketches):.2g}% of a class may be on the "
            "wrong side.",
            UserWarning,
        )
        if not summary.weighted:
            return centres
        weights = centres.sums.weights
        return centres._replace(sums=WeightSums.of(np.sign(weights), weights, weights * weights))
