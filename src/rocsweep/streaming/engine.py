"""A stream's summaries as an engine, which says why when it cannot give something."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocsweep.data.dataset import SampleView, View
from rocsweep.data.plan import Plan
from rocsweep.engines.base import Query
from rocsweep.engines.stored import StoredEngine
from rocsweep.metrics.measurement import recipes
from rocsweep.metrics.metric import Metric
from rocsweep.sorting.tally import RankSums
from rocsweep.streaming import sketch
from rocsweep.streaming.accumulator import Totals
from rocsweep.streaming.sketch import Sketch
from rocsweep.streaming.store import Store
from rocsweep.summaries.axes import LABEL
from rocsweep.summaries.gather import summarize_weighted_tally
from rocsweep.summaries.needs import ORDERED, RANKS, Needs, RowTerm
from rocsweep.summaries.summary import Extremes, Summary
from rocsweep.summaries.weighted_tally import WeightedTally

_COARSENED = (
    'but the scores were coarsened to fit max_bytes. Pass method="auto" and average="macro", ask for the metrics of '
    "the order of the scores on their own, or raise max_bytes."
)


@dataclass(frozen=True, eq=False)
class StreamEngine(StoredEngine):
    ignored: int = 0
    sketches: tuple[Sketch, ...] = ()
    bounded: bool = False  # if so, metrics that can have bounds have them even while they are exact
    positives_high: bool | None = None  # if set, an extreme of the sketches stands in for their centres

    @classmethod
    def of(cls, store: Store, plan: Plan, totals: Totals, bounded: bool = False) -> "StreamEngine":
        summaries = {
            view: replace(summary, spec=plan.spec, tally=store.tally(view) if view in store.tallies else summary.tally)
            for view, summary in store.summaries.items()
        }
        no_rows = _COARSENED if store.sketches else cls.no_rows
        return cls(plan, summaries, totals.dropped, no_rows, totals.ignored, store.sketches, bounded)

    def require(self, metrics: Sequence[Metric]) -> None:
        if not (lacking := [metric for metric in metrics if not self._has(metric)]):
            return
        names = ", ".join(map(str, lacking))
        if isinstance(recipes(lacking[0], self.plan)[0].view, SampleView):
            raise ValueError(
                f'{names} with average="samples" needs the labels of each row together. Make a ScoreAccumulator with '
                'average="samples" and these metrics.'
            )
        if self.sketches or (self.bounded and self.summaries["classes"].tally is None):
            raise ValueError(
                f"{names} can be neither exact nor bounded, since the scores were coarsened to fit max_bytes. Metrics "
                "of their order, Brier, log loss and the threshold metrics remain. Raise max_bytes for more."
            )
        raise ValueError(
            f"{names} needs what earlier versions of rocsweep did not keep, and one of them saved some of this data. "
            "Stream the rows again. For several classes, classwise_ece is what version 0.1.0 called ece."
        )

    def _has(self, metric: Metric) -> bool:
        for view, needs, *_ in recipes(metric, self.plan):
            if (held := self.summaries.get("classes" if view == "micro" else view)) is None:
                return False
            lacking = set(needs) - held.needs
            if self.sketches and view in ("classes", "micro"):
                lacking -= ORDERED if metric.definition.bounds else RANKS
            if any(held.tally is None or isinstance(need, RowTerm) for need in lacking):
                return False
        return True

    def summarize(self, query: Query) -> dict[View, Summary]:
        classes = self.summaries["classes"].classes
        if query.with_moments and classes.counts.any() and not 1e-280 < classes.squares.max() < 1e280:
            raise ValueError(  # only version 1 files can hold such weights
                "An interval needs the squares of sample_weight, but they are beyond the range of floats. "
                "Stream the rows again with weights nearer to 1, or leave out confidence_level."
            )
        found: dict[View, Summary] = {}
        for view, needs in query.needs.items():
            if self.sketches and view in ("classes", "micro") and needs & ORDERED:
                found[view] = self._sketched(view, needs, query.with_moments)
            else:
                exact = self._completed(self._held(view), needs, query)
                found[view] = replace(exact, extremes=Extremes(exact, exact)) if self.bounded else exact
        return found

    def _sketched(self, view: View, needs: Needs, with_moments: bool) -> Summary:
        """AUC and average precision are the middle of their bounds. All else is that of the ranges' centres."""
        summary, sketches, ordered = self._held(view), self.sketches, needs & ORDERED
        if view == "micro":
            axes, averaged = self.summaries["classes"].axes, self.plan.averaged
            moved = np.zeros(axes.labels, np.int64) if averaged is None else averaged - 1
            sketches = sketch.regrouped(sketches, axes.places(LABEL, moved, 1), summary.axes.size)
        extremes = _extremes(sketches, summary, ordered)
        middle = RankSums(*np.mean([extremes.worst.ranks, extremes.best.ranks], axis=0))
        summary = replace(summary, ranks=middle, extremes=extremes)
        if not with_moments and ordered <= RANKS:
            return summary
        centres = self.centres(sketches, with_moments)
        found = summarize_weighted_tally(centres, summary.spec, ordered, with_moments)
        # Counts and losses are exact, so they must not be resampled from the centres.
        tally = centres if needs == ordered else None
        return replace(summary, rank_influences=found.rank_influences, curve=found.curve, tally=tally)

    def centres(self, sketches: Sequence[Sketch], for_intervals: bool) -> WeightedTally:
        if for_intervals and self.summaries["classes"].weighted:
            raise ValueError(
                "An interval for a metric of the order of the scores needs the squared weights at each score, which "
                "are not kept once weighted scores are coarsened. Raise max_bytes, or leave out confidence_level."
            )
        if self.positives_high is not None:
            return WeightedTally.concatenate([one.extreme(self.positives_high) for one in sketches])
        return WeightedTally.concatenate([one.centres(self.plan.spec.score_type == "probability") for one in sketches])


def _extremes(sketches: Sequence[Sketch], summary: Summary, needs: Needs) -> Extremes:
    higher, ends = summary.spec.higher_is_positive, []
    precision, above = np.stack([one.precision_bounds(higher) for one in sketches], axis=-1)
    for positives_high, own in zip((not higher, higher), precision, strict=True):
        tally = WeightedTally.concatenate([one.extreme(positives_high) for one in sketches])
        end = summarize_weighted_tally(tally, summary.spec, needs - RANKS | {"pairs"}, False)
        ends.append(replace(end, ranks=end.ranks._replace(precision=own)))
    return Extremes(
        ends[0], ends[1], np.divide(above, summary.positives, where=summary.positives > 0, out=above * np.nan)
    )
