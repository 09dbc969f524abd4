"""What stays exact without the scores: the counts at one threshold, and the sums behind the probability metrics."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels.sums import add
from rocsweep.metrics.metric import Metric
from rocsweep.streaming import decisions
from rocsweep.streaming.moments import Moments
from rocsweep.summaries.summary import Needs, Summary
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.summaries.terms import TERMS

SUMMED: Needs = frozenset({"cells", *TERMS})
# With w for a row's weight and t for its term: the sums of w t, of w w t and of w w t t, and the first one's error.
_SUM, _CROSS, _SQUARES, _ERROR = range(4)
_STEP = 1e-5  # of a numerical slope, relative to the sum that it moves


class Sums(NamedTuple):
    """The last axis runs over segments, such as groups."""

    table: Moments  # by class and decision
    terms: Floats  # by kind of sum, term and class

    @classmethod
    def of(
        cls, scores: Array, table: Moments, spec: ScoreSpec, starts: Ints | None = None, needs: Needs = SUMMED
    ) -> "Sums":
        """From a table by class and score. `starts` holds the first entry of each segment, none of which is empty."""
        starts = np.zeros(1, np.int64) if starts is None else starts
        flagged = np.zeros(len(scores), bool) if spec.threshold is None else spec.flagged(scores)

        stretches = np.union1d(starts, np.flatnonzero(flagged[1:] != flagged[:-1]) + 1)  # of one segment and decision
        slots = flagged[stretches] * len(starts) + starts.searchsorted(stretches, "right") - 1
        decided = table.map(lambda cells: np.add.reduceat(cells, stretches, axis=1, dtype=np.float64))
        decided = decided.gathered(slots, 2 * len(starts)).map(lambda cells: cells.reshape(2, 2, -1))
        terms = np.zeros((4, len(TERMS), 2, len(starts)))
        wanted = [(i, TERMS[need]) for i, need in enumerate(TERMS) if need in needs and spec.has_probabilities]
        for label in range(2 if wanted else 0):
            present = np.flatnonzero(table.counts[label] != 0)
            own = table.map(lambda cells: cells[label].take(present))  # noqa: B023
            edges = present.searchsorted(starts)
            filled = np.flatnonzero(np.diff(edges, append=len(present)))
            taken, positive, masses = scores.take(present), np.full(len(present), label == 1), own.masses
            for i, term in wanted if len(present) else ():
                values = term(taken, positive, spec)
                with ignore_float_errors():
                    weighted = values * masses
                    cross = values * own.squares if own.weighted else weighted
                    for kind, addends in enumerate((weighted, cross, cross * values)):
                        terms[kind, i, label, filled] = np.add.reduceat(addends, edges[filled])
        return cls(decided, terms)

    @classmethod
    def restored(cls, state: Any) -> "Sums":
        return cls(Moments.restored(state["table"], (2, 2, 1)), state["terms"].reshape(4, len(TERMS), 2, 1))

    @classmethod
    def concatenate(cls, parts: Sequence["Sums"]) -> "Sums":
        return cls(Moments.concatenate([part.table for part in parts]), np.concatenate([p.terms for p in parts], -1))

    def state(self) -> dict[str, Any]:
        return {"table": self.table._asdict(), "terms": self.terms}

    def map(self, function: Callable[[Array], Array]) -> "Sums":
        return Sums(self.table.map(function), function(self.terms))

    def plus(self, other: "Sums") -> "Sums":
        first: Any = self.terms
        with ignore_float_errors():  # an infinite logit makes the log loss infinite
            terms = first + other.terms
            terms[_ERROR] = np.nan_to_num(add(first[_SUM], terms[_ERROR], other.terms[_SUM])[1])
        return Sums(self.table.plus(other.table), terms)

    def of_positives(self) -> "Sums":
        positive = np.array([[False], [True]])
        return Sums(self.table.map(lambda cells: cells * positive[..., None]), np.where(positive, self.terms, 0))

    @property
    def classes(self) -> Moments:
        """By class and segment."""
        return self.table.map(lambda cells: cells.sum(axis=1))

    def summary(self, spec: ScoreSpec) -> Summary:
        summary = decisions.summary_of(decisions.cells_of(self.table.masses), spec)
        return replace(summary, sums=_by_need(self.terms[_SUM] + self.terms[_ERROR]))

    def class_variances(self, metric: Metric, spec: ScoreSpec, stratified: bool) -> Floats:
        """What each class's rows add to the variance of a probability metric, by the delta method.

        A row moves its class's mass by its weight, and its class's sum by its weight times its term.
        """
        masses, squares, totals = self.classes.masses, self.classes.squares, self.terms[_SUM]
        term = list(TERMS).index(metric.definition.needs[0])

        def value(of_masses: Any, of_sums: Any) -> Floats:
            negatives, positives = masses * (1 + of_masses)
            return metric.of(Summary(spec, positives, negatives, sums=_by_need(totals * (1 + of_sums))))

        moves = _STEP * np.eye(2)[..., None]
        with ignore_float_errors():
            by_mass = np.array([value(move, 0) - value(-move, 0) for move in moves]) / (2 * _STEP * masses)
            by_sum = np.array([value(0, move) - value(0, -move) for move in moves]) / (2 * _STEP * totals[term])
            by_sum = np.where(totals[term] > 0, by_sum, 0)
            if stratified:  # the class sizes are given, so only a term's distance from its class's mean counts
                by_mass = -by_sum * totals[term] / masses
            cross, term_squares = self.terms[_CROSS : _SQUARES + 1, term]
            variances = by_mass**2 * squares + 2 * by_mass * by_sum * cross + by_sum**2 * term_squares
            return np.where(masses > 0, np.maximum(variances, 0), 0)


def _by_need(totals: Floats) -> dict[Any, tuple[Floats, Floats]]:
    return {need: (totals[i, 1], totals[i, 0]) for i, need in enumerate(TERMS)}
