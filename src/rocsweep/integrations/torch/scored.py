"""Metrics of the scores themselves."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from rocsweep.arrays import Array, Floats
from rocsweep.data.column import listed
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.integrations.torch.arguments import MetricArguments
from rocsweep.integrations.torch.classification import ClassificationMetric
from rocsweep.integrations.torch.reductions import Ranks, Reduction
from rocsweep.metrics.metric import Metric
from rocsweep.results.report import Report
from rocsweep.sorting.blocks import TallyBlock
from rocsweep.summaries.summary import Summary
from rocsweep.undefined import warn


class RankingMetric(ClassificationMetric):
    """A class that has no value is left out of the average."""

    _metric: Metric

    def _kept(self, arguments: MetricArguments) -> Reduction:
        a = arguments
        if a.task == "multiclass" and a.average == "micro":
            raise ValueError('average="micro" is for a multilabel task. Pass "macro", "weighted" or None.')
        return Ranks(a.task, a.size, a.ignore_index, a.score_type, a.thresholds)

    def _report_of(self, accumulator: Any, intervals: dict[str, Any]) -> Report[Any]:
        average = self._arguments.average or "macro"
        return accumulator.evaluate(self._metric, average=average, undefined="skip", **intervals)  # type: ignore[no-any-return]

    def _value_of(self, accumulator: Any) -> Array:
        a = self._arguments
        by_class = a.task != "binary" and a.average is None
        if not accumulator.n:
            warn(f"{self._metric} is undefined, and so NaN, because there are no rows with any weight.")
            return np.full(a.size if by_class else (), np.nan)
        report = self._report_of(accumulator, {})
        overall = np.asarray(report[self._metric].value)
        if a.task == "binary" or a.average == "micro":
            return overall
        values = np.asarray(report.per_class[self._metric].value)
        lacking = np.flatnonzero(np.isnan(values))
        lacking = lacking[lacking != a.ignore_index] if a.task == "multiclass" else lacking
        if len(lacking) and not np.isnan(overall):  # or else the report has warned
            outcome = "NaN" if by_class else "left out of the average"
            warn(
                f"{self._metric} is undefined, and so {outcome}, for {listed(lacking)}: no positives, or no negatives."
            )
        return values if by_class else overall


@dataclass(frozen=True, repr=False)
class BinnedGap(Metric):
    """`ece` with torchmetrics' norms and bins: a probability on an edge goes to the bin above, so 1 has its own."""

    bins: int = 15
    norm: str = "l1"

    def of(self, summary: Summary) -> Floats:
        dtype = torch.float64 if summary.spec.dtype == "float64" else torch.float32
        edges = torch.linspace(0, 1, self.bins + 1, dtype=dtype, device="cpu").double().numpy()
        errors, weights = np.sum(summary.curve.sweep(partial(_sums_by_bin, summary.spec, edges)), axis=0)
        gaps, shares = np.abs(errors[weights > 0]) / weights[weights > 0], weights[weights > 0] / weights.sum()
        if not len(gaps):
            return np.array([np.nan])
        return np.array([{"l1": shares @ gaps, "l2": np.sqrt(shares @ gaps**2), "max": gaps.max()}[self.norm]])


def _sums_by_bin(spec: ScoreSpec, edges: Floats, block: TallyBlock) -> Floats:
    """The observed less the expected positives, and the weight."""
    tally, risks = block.tally, spec.probabilities(block.tally.scores)
    bins, weights = edges[1:].searchsorted(risks, side="right"), tally.positive + tally.negative
    return np.array([np.bincount(bins, terms, len(edges)) for terms in (tally.positive - weights * risks, weights)])
