"""Analytic variances by the delta method: from a summary's moments, or else from each row's influence.

Clusters, paired differences and the covariance of classes need the rows. Both ways take the same slopes.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Floats, Mask
from rocsweep.cached import cached_property
from rocsweep.data.dataset import View
from rocsweep.data.multiclass import MulticlassDataset
from rocsweep.engines.base import Engine
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.design import Centring, RowDesign, independent_variance
from rocsweep.inference.slopes import Slopes, cell_slopes, class_slopes, fold_slopes
from rocsweep.metrics.measurement import Estimand
from rocsweep.sorting.tally import RankSums
from rocsweep.summaries.needs import RANKS, RowTerm, Term
from rocsweep.summaries.ranks import row_influences
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import TermSums, WeightSums, ignore_float_errors


class SampleSizes(NamedTuple):
    """Effective sizes, each for the negatives, the positives and all rows, by segment."""

    units: Floats  # clusters, if there are any
    observations: Floats


def cell_numbers(flagged: Mask, positive: Mask) -> Array:
    """Each row's place in `ConfusionCounts`."""
    return np.asarray(3 - 2 * flagged.view(np.uint8) - positive.view(np.uint8))


class Variances:
    """For estimands whose summaries came from this engine, with moments."""

    def __init__(self, engine: Engine, stratified: bool = False) -> None:
        self.engine, self.stratified = engine, stratified
        self.clustered = engine.is_clustered
        self.lacks_clusters = self.clustered and not isinstance(engine, MemoryEngine)  # they lie in partitions
        self._sizes: dict[Summary, SampleSizes] = {}
        self._known: dict[Estimand, Floats] = {}
        self._known_row_terms: dict[Term, Floats] = {}

    @cached_property
    def rows(self) -> MemoryEngine | None:
        return self.engine.rows()

    @cached_property
    def design(self) -> RowDesign:
        assert self.rows is not None
        return RowDesign(self.rows.dataset)

    def design_of(self, view: View, column: int) -> RowDesign:
        """Each label of multilabel data has rows of its own."""
        is_own = self.engine.plan.multilabel and view == "classes"
        return RowDesign(self.design.dataset.column(column)) if is_own else self.design

    def _positive(self, view: View, column: int) -> Mask:
        assert self.rows is not None
        return (
            self.rows.dataset.is_positive(column) if view == "classes" else self.rows.columns(view)[0].whole().positive
        )

    def _effective_clusters(self, view: View, column: int) -> Floats:
        design = self.design_of(view, column)
        is_binary = view in ("classes", "top_label")  # of the other views, only the size of all the rows is read
        return design.effective_clusters(
            self._positive(view, column) if is_binary else np.ones(len(design.dataset), bool)
        )

    def sizes(self, summary: Summary, view: View = "classes") -> SampleSizes:
        if summary not in self._sizes:
            units = observations = summary.classes.map(
                lambda cells: np.vstack([cells, cells.sum(axis=0)])
            ).effective_size
            if view == "micro" and self.engine.plan.classes is not None:
                units = observations = observations / len(self.engine.plan.classes)
            if self.lacks_clusters:
                units = self._cluster_sums.effective_size
            elif self.clustered:
                columns = range(summary.axes.labels)
                units = np.hstack([self._effective_clusters(view, k) for k in columns])
            self._sizes[summary] = SampleSizes(units, observations)
        return self._sizes[summary]

    @property
    def _cluster_sums(self) -> WeightSums:
        ranges = self.engine.unit_ranges()
        assert ranges is not None
        return ranges.clusters.sums

    def cluster_counts(self) -> Floats:
        """In each group."""
        return np.asarray(self._cluster_sums.counts[2] if self.lacks_clusters else self.design.cluster_counts()[0])

    @ignore_float_errors()
    def take_replicates(self, estimand: Estimand, replicates: Floats) -> None:
        """Where it `lacks_clusters`, their variance stands in for that of the rows' influences."""
        if self.lacks_clusters:
            self._known[estimand] = np.ma.masked_invalid(replicates).var(axis=1, ddof=1).filled(np.nan)

    def cluster_df(self, units: Floats) -> Any:
        """For a method that takes normal quantiles unless its variance rests on clusters."""
        return np.maximum(units - 1, 1) if self.clustered else np.inf

    def placements(self, summary: Summary, view: View) -> tuple[RankSums, Floats, TermSums]:
        """From the rows: each class's AUC, its variance, and the moments of the influences on it."""
        assert self.rows is not None
        groups, ranks, variances, moments = self.design.groups, [], [], []
        for k in range(summary.axes.labels):
            order, positive = self.rows.ranking(view, k), self._positive(view, k)
            strata = summary.classes.map(lambda cells: cells[:, k * groups : (k + 1) * groups])  # noqa: B023
            ranks.append(order.tally.rank_sums(precision=False))
            influence = row_influences("pairs", order, ranks[-1], strata.weights)
            design = self.design_of(view, k)
            variances.append(design.variance(influence, positive, strata, Centring(two_sample=True)))
            moments.append(design.moments(influence, positive, strata))
        return RankSums(*np.concatenate(ranks, axis=1)), np.concatenate(variances), TermSums.concatenate(moments)

    def centring(self, estimand: Estimand) -> Centring:
        is_binary = not estimand.is_pooled and estimand.recipe.view != "micro"
        return Centring(self.stratified, is_binary and estimand.metric.definition.interval.two_sample)

    def of(self, estimand: Estimand) -> Floats | None:
        """None if it needs the rows, and there are none."""
        if estimand in self._known:
            return self._known[estimand]
        variance = None if self.clustered else self._of_summary(estimand)
        if variance is None and self.rows is not None:
            return self.of_influences(estimand, self.influences(estimand))
        return variance

    def share_influences(self, overall: Estimand, per_class: Estimand | None) -> None:
        """Where an average of areas and its classes both need the rows, work out their influences once for both."""
        if per_class is None or overall.need not in RANKS or not overall.is_pooled or self.rows is None:
            return
        if not self.clustered and overall.need in per_class.summary.rank_influences:
            return  # the classes have their moments
        rows, total, slopes = self.rows, np.zeros(len(self.rows.dataset)), [*map(class_slopes, (overall, per_class))]

        def of_classes() -> Iterator[Floats]:
            for column in range(overall.summary.axes.labels):
                values = self._row_values(rows, overall, column)
                self._add(total, "classes", column, self._scaled(rows, overall, slopes[0], column, values))
                yield self._scaled(rows, per_class, slopes[1], column, values)

        self._known[per_class] = self.of_influences(per_class, of_classes())
        self._known[overall] = self.of_influences(overall, [total])

    @ignore_float_errors()
    def _of_summary(self, estimand: Estimand) -> Floats | None:
        summary, need, centring = estimand.summary, estimand.need, self.centring(estimand)
        if estimand.is_pooled and estimand.plan.multilabel and estimand.recipe.view == "classes":
            return None  # the covariance of the labels is in the rows
        if need == "cells" and estimand.is_pooled and summary.matrix is not None:
            (segments, truth, predicted), sums = summary.matrix.coordinates(), summary.matrix.sums
            values, size = _of_decisions(estimand, truth, predicted, segments), summary.axes.size
            influence = TermSums.of_rows(
                values, sums.weights, sums.squares, truth * summary.matrix.segments + segments, size
            )
        else:
            own = summary.terms.get(need) if isinstance(need, Term) else summary.rank_influences.get(need)  # type: ignore[arg-type]
            if own is None or own.moments is None or estimand.recipe.view == "micro":
                return None
            shift, scale = class_slopes(estimand)
            if not estimand.is_pooled:
                return independent_variance(
                    own.transformed(shift, scale, summary.classes.weights), summary.classes, centring
                )
            if scale[0].any():  # then a row counts in several classes, whose covariance is in the rows
                return None
            influence = own.map(lambda cells: cells[1]).transformed(shift[1] - shift[0], scale[1], summary.positives)
        strata = _true_classes(summary)
        return independent_variance(influence.map(lambda cells: cells.reshape(strata.counts.shape)), strata, centring)

    def influences(self, estimand: Estimand) -> Iterator[Floats]:
        """The slope of the value in each row's weight, up to a constant: one array for each label that it keeps."""
        assert self.rows is not None
        dataset, labels = self.rows.dataset, range(estimand.summary.axes.labels)
        view = estimand.recipe.view
        if estimand.need != "cells":
            slopes = fold_slopes(estimand) if estimand.plan.folds else class_slopes(estimand)
            each: Iterator[Floats] = (
                self._scaled(self.rows, estimand, slopes, k, self._row_values(self.rows, estimand, k)) for k in labels
            )
        elif estimand.is_pooled and isinstance(dataset, MulticlassDataset):
            groups = 0 if dataset.groups is None else dataset.groups.codes.astype(np.intp)
            return iter([_of_decisions(estimand, dataset.truth, dataset.predicted, groups)])
        else:
            by_cell = cell_slopes(estimand).reshape(4, len(labels), -1)
            cells = (cell_numbers(dataset.is_predicted_positive(k), dataset.is_positive(k)) for k in labels)
            each = (by_cell[:, k].ravel().take(self.design_of(view, k).places(own)) for k, own in enumerate(cells))
        if not estimand.is_pooled and view != "micro":
            return each
        total = np.zeros(len(dataset))
        for column, influence in enumerate(each):
            self._add(total, view, column, influence)
        return iter([total])

    def _add(self, total: Floats, view: View, column: int, influence: Floats) -> None:
        """Add a column's influences to those of the rows that it was made from."""
        if isinstance(members := self.design.dataset.members(view, column), slice):
            total[members] += influence
        else:
            total += np.bincount(members, influence, len(total))

    @ignore_float_errors()
    def _row_values(self, rows: MemoryEngine, estimand: Estimand, column: int) -> Floats:
        """Each row's term, or its influence on one column's area."""
        summary, need, view = estimand.summary, estimand.need, estimand.recipe.view
        if isinstance(need, RowTerm):
            return self._row_terms(rows, need)
        if isinstance(need, Term):
            binary = rows.columns(view)[column]

            def of_block(block: slice) -> Floats:
                positive, scores, _ = binary.block(block)
                return need.values(scores, positive, summary.spec)

            return np.concatenate(threads.run_blocks(of_block, len(binary)))
        assert need is not None
        own = slice(column * self.design.groups, (column + 1) * self.design.groups)
        ranks = RankSums(*(sums[own] for sums in summary.ranks))
        return row_influences(need, rows.ranking(view, column), ranks, summary.classes.weights[:, own])

    @ignore_float_errors()
    def _scaled(self, rows: MemoryEngine, estimand: Estimand, slopes: Slopes, column: int, values: Floats) -> Floats:
        """From `_row_values` to influences on the estimand."""
        own, view = slice(column * self.design.groups, (column + 1) * self.design.groups), estimand.recipe.view
        shift, scale = slopes.shift[:, own], slopes.scale[:, own]
        if estimand.need in RANKS and self.design.groups == 1 and scale.all():
            # An area's slopes in the class weights are zero but for rounding, unless the classes are weighed by size.
            rounding = np.abs(shift * estimand.summary.classes.weights[:, own]).max() < 1e-9 * abs(scale[0, 0])
            if rounding or self.centring(estimand).two_sample:
                return values if scale[0] == 1 else values * scale[0]
        positive = self._positive(view, column)
        groups = rows.dataset.groups_of(view, column)
        places = (
            positive.view(np.uint8) if groups is None else positive * len(groups.classes) + groups.codes.astype(np.intp)
        )
        scales = scale.ravel().take(places)
        return np.asarray(shift.ravel().take(places) + np.where(scales == 0, 0.0, scales * values))

    def _row_terms(self, rows: MemoryEngine, term: Term) -> Floats:
        if term not in self._known_row_terms:
            self._known_row_terms[term] = rows.row_terms(term)
        return self._known_row_terms[term]

    def of_influences(self, estimand: Estimand, influences: Iterable[Floats]) -> Floats:
        """By segment, from `influences(estimand)`, or from their differences from another model's."""
        summary, view, centring, groups = (
            estimand.summary,
            estimand.recipe.view,
            self.centring(estimand),
            self.design.groups,
        )
        if estimand.is_pooled or view == "micro":
            dataset = self.design.dataset
            design = RowDesign(dataset.as_sampled()) if dataset.plan.multilabel else self.design
            codes, count = dataset.class_codes(), len(dataset.classes) if dataset.plan.is_multiclass else 2
            strata = WeightSums.zeros((count, groups)).with_rows(design.places(codes), dataset.weighting)
            return design.variance(next(iter(influences)), codes, strata, centring)
        found = []
        for k, influence in enumerate(influences):
            strata = summary.classes.map(lambda cells: cells[:, k * groups : (k + 1) * groups])  # noqa: B023
            found.append(self.design_of(view, k).variance(influence, self._positive(view, k), strata, centring))
        return np.concatenate(found)


def _true_classes(summary: Summary) -> WeightSums:
    """By class and the other segments."""
    return summary.classes.map(lambda cells: cells[1].reshape(summary.axes.labels, -1))


def _of_decisions(estimand: Estimand, truth: Array, predicted: Array, segments: Array | int) -> Floats:
    if estimand.recipe.influence is not None:
        return estimand.recipe.influence(estimand.summary, truth, predicted, segments)
    # A row is a true negative for every class but its own and the one predicted.
    tp, fp, fn, tn = cell_slopes(estimand).reshape(4, estimand.summary.axes.labels, -1)
    right, missed, claimed = (tp - tn)[truth, segments], (fn - tn)[truth, segments], (fp - tn)[predicted, segments]
    return np.asarray(np.where(truth == predicted, right, missed + claimed))
