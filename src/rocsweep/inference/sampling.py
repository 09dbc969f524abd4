"""The independent units of a sample, and the variance that the rows' influences add up to over them."""

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Floats, Mask
from rocsweep.cached import cached_property
from rocsweep.kernels.influence import class_squares
from rocsweep.metrics.counts import ignore_float_errors
from rocsweep.problems.problem import BinaryProblem, Problem, View


class Sample:
    """The rows of one view. Its arrays of three hold the negatives', the positives' and everybody's figure."""

    def __init__(self, problem: Problem, view: View, stratified: bool = False) -> None:
        self.problem, self.view, self.stratified = problem, view, stratified
        self.weights, self.counts, self.masses = problem.weighting

    @cached_property
    def positive(self) -> Mask:
        return self.problem.positive if isinstance(self.problem, BinaryProblem) else self.view.rows.whole().positive

    @cached_property
    def total(self) -> float:
        return len(self.problem) if self.masses is None else float(self.masses.sum())

    def by_class(self, values: Floats | None) -> Floats:
        if values is None:
            positives = np.count_nonzero(self.positive)
            return np.array([len(self.positive) - positives, positives, len(self.positive)], float)
        sums = np.bincount(self.positive, values, 2)
        return np.append(sums, sums.sum())

    @cached_property
    def class_shares(self) -> Floats:
        return self.by_class(self.masses) / self.total

    @cached_property
    def shares(self) -> Floats | None:
        """Each observation's weight as a share of the whole, which no square overflows."""
        return None if self.weights is None else self.weights / self.total

    @cached_property
    def _cluster_slots(self) -> Array:
        assert self.problem.clusters is not None
        codes, classes = self.problem.clusters
        return np.asarray(self.positive * len(classes) + codes.astype(np.intp))

    def _cluster_sums(self, values: Floats | None) -> Floats:
        """The rows' shares times `values`, by class and cluster."""
        assert self.problem.clusters is not None
        size = len(self.problem.clusters.classes)
        if self.masses is None:
            return np.bincount(self._cluster_slots, values, 2 * size).reshape(2, size) / self.total
        terms = self.masses / self.total * (1.0 if values is None else values)
        return np.asarray(np.bincount(self._cluster_slots, terms, 2 * size).reshape(2, size), float)

    @cached_property
    def _cluster_shares(self) -> Floats:
        shares = self._cluster_sums(None)
        return np.vstack([shares, shares.sum(axis=0)])

    @cached_property
    def units(self) -> Floats:
        """How many observations, or clusters, there are."""
        if self.problem.clusters is None:
            return self.by_class(self.counts)
        return np.array(np.count_nonzero(self._cluster_shares, axis=1), float)

    @cached_property
    def effective_observations(self) -> Floats:
        """As many equal observations would be as precise, if they were independent (Kish)."""
        if self.shares is None:
            return self.by_class(self.counts)
        return _kish(self.class_shares, self.by_class(self.shares**2 * (1 if self.counts is None else self.counts)))

    @cached_property
    def effective_units(self) -> Floats:
        if self.problem.clusters is None:
            return self.effective_observations
        return _kish(self.class_shares, (self._cluster_shares**2).sum(axis=1))

    def variance(self, influence: Floats, less: Floats | None = None, *, two_samples: bool = False) -> float:
        """The variance of a value with this influence, or of its difference from one with the influence `less`.

        Each sum of squares is corrected by n / (n - 1). With `two_samples`, n counts each class's own units,
        which is DeLong's variance, or Obuchowski's over clusters. It is NaN where n is one.
        """
        with ignore_float_errors():
            corrections = np.where(self.units > 1, self.units / (self.units - 1), np.nan)
        squares = self.squares(influence, less, centred=two_samples)
        variance = squares @ corrections if two_samples else squares.sum() * corrections[2]
        return float(np.maximum(variance, 0))  # a covariance that cancels the rest can round to below zero

    def squares(self, influence: Floats, less: Floats | None = None, *, centred: bool = False) -> Floats:
        """Uncorrected: the negatives' and the positives' sum of squares, and what their covariance adds."""
        if self.stratified and not centred:
            influence, less = self._within_classes(influence if less is None else influence - less), None
        if self.problem.clusters is not None:
            negatives, positives = self._cluster_sums(influence if less is None else influence - less)
            return np.array([(negatives**2).sum(), (positives**2).sum(), 2 * (negatives * positives).sum()])
        positive, shares = self.positive, self.shares

        def of_block(block: slice) -> tuple[float, float]:
            other, share, count = (None if whole is None else whole[block] for whole in (less, shares, self.counts))
            return class_squares(influence[block], other, positive[block], share, count)

        sums = np.sum(threads.run_blocks(of_block, len(influence)), axis=0)
        return np.append(sums / self.total**2 if shares is None else sums, 0.0)

    def _within_classes(self, influence: Floats) -> Floats:
        codes = self.problem.class_codes()
        masses = np.ones(len(codes)) if self.masses is None else self.masses / self.total
        with ignore_float_errors():
            return np.asarray(influence - (np.bincount(codes, masses * influence) / np.bincount(codes, masses))[codes])


def _kish(sums: Floats, squares: Floats) -> Floats:
    with ignore_float_errors():
        return np.where(squares > 0, sums**2 / squares, np.sign(sums))


def is_one_cluster(problem: Problem) -> bool:
    return problem.clusters is not None and len(problem.clusters.classes) < 2


def require_clusters(problem: Problem) -> None:
    if is_one_cluster(problem):
        raise ValueError(
            "cluster must name at least two clusters, since the uncertainty comes from how they differ, "
            "but every row is in the same one. Leave cluster out if the rows are independent."
        )
