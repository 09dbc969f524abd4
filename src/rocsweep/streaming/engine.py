"""A stream's summaries as an engine, which says why when it cannot give something."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocsweep.data.dataset import View
from rocsweep.data.plan import Plan
from rocsweep.engines.base import Query
from rocsweep.engines.stored import StoredEngine
from rocsweep.metrics.measurement import recipes
from rocsweep.metrics.metric import Metric
from rocsweep.sorting.tally import RankSums
from rocsweep.streaming.sketch import Sketch
from rocsweep.streaming.store import Store
from rocsweep.summaries.gather import summarize_weighted_tally
from rocsweep.summaries.needs import RANKS, Needs, RowTerm
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.weighted_tally import WeightedTally

# What the bounds allow for rounding: in their own sums, and in weights that were added up batch by batch.
_ROUNDING = {False: 1e-12, True: 1e-9}
_UNLIMITED = 1 << 60


@dataclass(frozen=True, eq=False)
class StreamEngine(StoredEngine):
    sketches: tuple[Sketch, ...] = ()
    bounded: bool = False  # if so, the areas have bounds even while they are exact

    @classmethod
    def of(cls, store: Store, plan: Plan, dropped: int, bounded: bool) -> "StreamEngine":
        summary = replace(store.summary, spec=plan.spec)
        if store.sketches:
            no_rows = (
                'but the scores were coarsened to fit max_bytes. Pass method="auto" and average="macro", or raise '
                "max_bytes."
            )
            return cls(plan, {"classes": summary}, dropped, no_rows, store.sketches, bounded)
        summaries: dict[View, Summary] = {"classes": replace(summary, tally=store.tally())}
        for view in store.tallies.keys() - summaries.keys():
            tally = store.tally(view)
            classes = tally.sums.map(lambda cells: cells.sum(axis=1, keepdims=True, dtype=np.float64))
            summaries[view] = Summary(plan.spec, classes, tally=tally)
        return cls(plan, summaries, dropped, bounded=bounded)

    def require(self, metrics: Sequence[Metric]) -> None:
        if not (lacking := ", ".join(str(metric) for metric in metrics if not self._has(metric))):
            return
        if self.sketches:
            raise ValueError(
                f"{lacking} can be neither exact nor bounded, since the scores were coarsened to fit max_bytes. AUC, "
                "Gini, average precision, Brier, log loss and the threshold metrics remain. Raise max_bytes for more."
            )
        raise ValueError(
            f"{lacking} needs what earlier versions of rocsweep did not keep, and one of them saved some of this data. "
            "Stream the rows again. For several classes, classwise_ece is what version 0.1.0 called ece."
        )

    def _has(self, metric: Metric) -> bool:
        held = self.summaries["classes"]
        for view, needs, *_ in recipes(metric, self.plan):
            lacking = set(needs) - held.needs - RANKS
            if view not in ("micro", *self.summaries) or any(self.sketches or isinstance(n, RowTerm) for n in lacking):
                return False
        return True

    def summarize(self, query: Query) -> dict[View, Summary]:
        classes = self.summaries["classes"].classes
        if query.with_moments and classes.counts.any() and not 1e-280 < classes.squares.max() < 1e280:
            raise ValueError(  # only version 1 files can hold such weights
                "An interval needs the squares of sample_weight, but they are beyond the range of floats. "
                "Stream the rows again with weights nearer to 1, or leave out confidence_level."
            )
        if self.sketches:
            return {view: self._sketched(view, needs, query.with_moments) for view, needs in query.needs.items()}
        found = super().summarize(query)
        return _with_exact_bounds(found) if self.bounded else found

    def _sketched(self, view: View, needs: Needs, with_moments: bool) -> Summary:
        """Each area is the middle of its bounds. Its variance is that of scores at the centres of their ranges."""
        summary, sketches = self._held(view), self.sketches
        if not needs & RANKS:
            return summary
        if view == "micro":
            sketches = (functools.reduce(lambda first, second: first.merged(second, _UNLIMITED), sketches),)
        bounds = np.stack([sketch.bounds(self.plan.spec.higher_is_positive) for sketch in sketches], axis=-1)
        pairs, precision = np.clip(bounds + _ROUNDING[summary.weighted] * np.array([[-1], [1]]), 0, 1)
        least, middle, greatest = (
            RankSums(end @ pairs, np.ones(len(sketches)), end @ precision * summary.positives)
            for end in np.array([[1, 0], [0.5, 0.5], [0, 1]])
        )
        summary = replace(summary, ranks=middle, rank_bounds=(least, greatest))
        if not with_moments:
            return summary
        if summary.weighted:
            raise ValueError(
                "An interval for AUC or average precision needs the squared weights at each score, which are not kept "
                "once weighted scores are coarsened. Raise max_bytes, or ask for these without confidence_level."
            )
        centres = WeightedTally.concatenate([sketch.centres() for sketch in sketches])
        influences = summarize_weighted_tally(centres, summary.spec, needs & RANKS, True).rank_influences
        # The centres are keys, not scores, so only metrics of their order may resample them.
        return replace(summary, rank_influences=influences, tally=centres if needs <= RANKS else None)


def _with_exact_bounds(summaries: Mapping[View, Summary]) -> dict[View, Summary]:
    return {view: replace(one, rank_bounds=one.ranks and (one.ranks, one.ranks)) for view, one in summaries.items()}
