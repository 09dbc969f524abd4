"""What metrics are computed from, whoever gathered it: threads, replicates, a stream, a cluster or a GPU."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.sorting.blocks import ChainedScores, SortedScores
from rocsweep.sorting.tally import RankSums
from rocsweep.summaries.axes import LABEL, THRESHOLD, Axes
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.confusion_entries import ConfusionEntries
from rocsweep.summaries.needs import RANKS, Need, Needs, Term
from rocsweep.summaries.sums import TermSums, WeightSums
from rocsweep.summaries.weighted_tally import WeightedTally


class Extremes(NamedTuple):
    """For scores that are known only to lie in ranges. While they are exact, the two summaries are one."""

    worst: "Summary"  # each positive at the least positive end of its range, and each negative at the other end
    best: "Summary"  # the reverse; the `ranks` of these two are the least and the greatest possible
    precision_above: Any = None  # by least and greatest: the mean, over the positives, of that above their score


@dataclass(frozen=True, eq=False)
class Summary:
    """Named parts, whose last axis runs over the segments. Only those that some metric needs are gathered.

    Where an array is by class, the negatives are at index 0 and the positives at 1. A summary gathered "with
    moments" also has the observations and squared weights that variances and merging need.
    """

    spec: ScoreSpec
    classes: WeightSums  # by class
    axes: Axes = field(default_factory=Axes)
    # These parts merge.
    confusion: WeightSums | None = None  # by tp, fp, fn and tn
    matrix: ConfusionEntries | None = None  # of several classes
    terms: Mapping[Term, TermSums] = field(default_factory=dict)
    tally: WeightedTally | None = None
    # These depend on the order of all the scores, so after a merge they are worked out again from the tally.
    ranks: RankSums = None  # type: ignore[assignment]
    rank_influences: Mapping[Need, TermSums] = field(default_factory=dict)
    extremes: Extremes | None = None  # where the scores may be coarse
    curve: SortedScores = None  # type: ignore[assignment]
    # Set for weighted rows without moments, where `classes` does not count them.
    observations: Floats | None = None

    @classmethod
    def of_confusion(cls, spec: ScoreSpec, confusion: WeightSums, axes: Axes | None = None, **parts: Any) -> "Summary":
        classes = confusion.map(lambda cells: cells[1::-1] + cells[:1:-1])
        return cls(spec, classes, axes or Axes(), confusion, **parts)

    @classmethod
    def of_matrix(cls, spec: ScoreSpec, matrix: ConfusionEntries, axes: Axes) -> "Summary":
        return cls.of_confusion(spec, matrix.against_rest(), axes, matrix=matrix)

    @property
    def positives(self) -> Floats:
        return self.classes.weights[1]  # type: ignore[no-any-return]

    @property
    def negatives(self) -> Floats:
        return self.classes.weights[0]  # type: ignore[no-any-return]

    @property
    def total(self) -> Floats:
        weights = self.classes.weights
        return weights[0] + weights[1]  # type: ignore[no-any-return]

    @property
    def cells(self) -> ConfusionCounts:
        assert self.confusion is not None
        weights = self.confusion.weights
        return ConfusionCounts(weights[0], weights[1], weights[2], weights[3])

    def sums(self, term: Term) -> Floats:
        """By class."""
        return self.terms[term].value

    @property
    def weighted(self) -> bool:
        return self.classes.weighted or self.observations is not None

    @property
    def n(self) -> Ints:
        """The observations in each segment."""
        counts = self.classes.counts
        return np.asarray(counts[0] + counts[1] if self.observations is None else self.observations, np.int64)

    @property
    def needs(self) -> Needs:
        """Those that it answers as it is."""
        held: dict[Need, Any] = {"cells": self.confusion, "tally": self.curve, **dict.fromkeys(RANKS, self.ranks)}
        return frozenset([*self.terms, *(need for need, part in held.items() if part is not None)])

    @classmethod
    def concatenate(cls, parts: Sequence["Summary"], axes: Axes | None = None) -> "Summary":
        """The segments of all the parts, in order. They have the same needs, and none has a matrix."""
        first = parts[0]
        if len(parts) == 1:
            return first if axes is None or not (axes.keys or first.axes.keys) else replace(first, axes=axes)

        def joined(join: Callable[[Any], Any], part_of: Callable[[Summary], Any]) -> Any:
            return None if any(part_of(part) is None for part in parts) else join([part_of(part) for part in parts])

        def joined_terms(terms_of: Callable[[Summary], Mapping[Any, TermSums]]) -> dict[Any, TermSums]:
            shared = [key for key in terms_of(first) if all(key in terms_of(part) for part in parts)]
            return {key: TermSums.concatenate([terms_of(part)[key] for part in parts]) for key in shared}

        def joined_ranks(ranks: Sequence[RankSums]) -> RankSums:
            return RankSums(*map(np.concatenate, zip(*ranks, strict=True)))

        return cls(
            first.spec,
            WeightSums.concatenate([part.classes for part in parts]),
            axes or Axes(),
            confusion=joined(WeightSums.concatenate, lambda part: part.confusion),
            terms=joined_terms(lambda part: part.terms),
            tally=joined(WeightedTally.concatenate, lambda part: part.tally),
            ranks=joined(joined_ranks, lambda part: part.ranks),
            rank_influences=joined_terms(lambda part: part.rank_influences),
            curve=joined(ChainedScores, lambda part: part.curve),
        )

    def merge(self, other: "Summary") -> "Summary":
        """The parts that both have, for the rows of both. Both have moments, and the same axes."""

        def merged(mine: Any, theirs: Any) -> Any:
            return None if mine is None or theirs is None else mine.merge(theirs)

        return Summary(
            self.spec,
            self.classes.merge(other.classes),
            self.axes,
            merged(self.confusion, other.confusion),
            merged(self.matrix, other.matrix),
            {term: sums.merge(other.terms[term]) for term, sums in self.terms.items() if term in other.terms},
            merged(self.tally, other.tally),
        )

    def regrouped(self, axis: str, moved: Ints, keys: Array | None) -> "Summary":
        """With each key of one axis moved to a place among new `keys`, or left out by -1. Only what merges is kept.

        Segments that land together are merged. With no `keys` there is one place, and the axis goes.
        """
        axes = self.axes.without(axis) if keys is None else self.axes.with_keys(axis, keys)
        count, spec, matrix = 1 if keys is None else len(keys), self.spec, None
        places, size = self.axes.places(axis, moved, count), axes.size
        if self.matrix is not None and axis != LABEL:
            matrix = self.matrix.regrouped(self.axes.without(LABEL).places(axis, moved, count), size // axes.labels)
        if axis == THRESHOLD:
            spec = replace(spec, threshold=self.axes.keys[axis][moved.argmax()] if keys is None else keys)
        return Summary(
            spec,
            self.classes.regrouped(places, size),
            axes,
            self.confusion and self.confusion.regrouped(places, size),
            matrix,
            {term: sums.regrouped(places, size) for term, sums in self.terms.items()},
            self.tally and self.tally.regrouped(places, size),
        )

    def select(self, axis: str, index: int) -> "Summary":
        """At one key of an axis, which goes."""
        return self.regrouped(axis, (np.arange(len(self.axes.keys[axis])) == index) - 1, None)

    def pooled(self, axis: str) -> "Summary":
        """Over all the keys of an axis, which goes."""
        return self.regrouped(axis, np.zeros(len(self.axes.keys[axis]), np.int64), None)
