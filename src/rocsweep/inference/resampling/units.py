"""What the bootstrap draws: rows, clusters, or the observations that `counts` stand for."""

from dataclasses import dataclass, replace

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array, Floats, Ints
from rocsweep.cached import cached_property
from rocsweep.data.dataset import Dataset
from rocsweep.kernels.strata import number_within_strata


@dataclass(frozen=True)
class Units:
    size: int
    row_weights: Floats | None  # what each row adds when its unit is drawn once
    clusters: Array | None = None  # the unit of each row
    pieces: Ints | None = None  # how many consecutive units each row is split into
    counts: Ints | None = None  # the observations in each unit
    strata: Array | None = None  # of each unit
    poisson: bool = False  # if so, every count is a power of two

    @property
    def observations(self) -> int:
        return self.size if self.counts is None else int(self.counts.sum())

    @cached_property
    def members(self) -> list[Ints]:
        """The units of each stratum."""
        if self.strata is None:
            return [np.arange(self.size)]
        order = np.argsort(self.strata, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.strata[order])) + 1)

    @cached_property
    def stratum_sizes(self) -> Ints:
        """The units with each number of stratum, which some may lack."""
        return np.array([self.size]) if self.strata is None else np.bincount(self.strata.astype(np.intp))

    @cached_property
    def places_in_strata(self) -> Ints:
        assert self.strata is not None
        places = np.empty(self.size, np.int64)
        number_within_strata(self.strata, np.zeros_like(self.stratum_sizes), places)
        return places

    @cached_property
    def in_turns(self) -> tuple[Ints, Array]:
        """Every unit, and which of four sums it goes to, so that each addition need not wait for the last."""
        numbers = np.arange(self.size)
        return numbers, numbers.astype(np.uint8) & 3

    def of_rows(self, rows: Array) -> tuple[Array | slice, Array]:
        """An entry for each piece of each of `rows`: its place among `rows`, and its unit."""
        if self.pieces is None:
            return slice(None), rows if self.clusters is None else self.clusters[rows]
        pieces = self.pieces[rows]
        places = np.repeat(np.arange(len(rows)), pieces)
        shifts = np.cumsum(self.pieces)[rows] - np.cumsum(pieces)
        return places, np.arange(len(places)) + shifts[places]


def units_of(dataset: Dataset, stratified: bool) -> Units:
    """For a dataset with no groups."""
    dataset = dataset.as_sampled()
    weights, counts, row_weights = dataset.weighting
    if dataset.clusters is not None and dataset.counts_repeat_clusters and counts is not None:
        units = _cluster_units(dataset, dataset.clusters.codes, len(dataset.clusters.classes), weights, stratified)
        repeats = np.empty(units.size, np.int64)
        repeats[dataset.clusters.codes] = counts
        return replace(units, counts=repeats, poisson=False)
    if dataset.clusters is not None:
        return _cluster_units(dataset, dataset.clusters.codes, len(dataset.clusters.classes), row_weights, stratified)
    strata = dataset.class_codes() if stratified else None
    if counts is None:
        return Units(
            len(dataset), weights, strata=strata, poisson=not stratified and len(dataset) >= tuning.POISSON_UNITS
        )
    whole, few = counts.astype(np.int64), len(counts) <= tuning.FEW_UNITS
    total = int(whole.sum())
    if not few and (total < tuning.POISSON_UNITS or (stratified and total <= 8 * len(whole))):
        return Units(total, weights, pieces=whole, strata=None if strata is None else np.repeat(strata, whole))
    if few or stratified or whole.max() >> tuning.MAX_POISSON_DIGIT:
        return Units(len(whole), weights, counts=whole, strata=strata)
    # A Poisson draw for a count is the sum of draws for its binary digits, which share a few tables.
    digits = np.arange(int(whole.max()).bit_length())
    powers = np.concatenate([(part[:, None] >> digits & 1).nonzero()[1] for part in np.array_split(whole, 64)])
    pieces = np.bitwise_count(whole).astype(np.int64)
    return Units(len(powers), weights, pieces=pieces, counts=1 << powers, poisson=True)


def _cluster_units(dataset: Dataset, codes: Array, size: int, row_weights: Floats | None, stratified: bool) -> Units:
    strata = None
    if stratified:
        strata = np.empty(size, np.int64)
        strata[codes] = dataset.class_codes()
        if (strata[codes] != dataset.class_codes()).any():
            raise ValueError(
                "stratified=True draws each class apart, but some clusters hold more than one class. "
                "Leave out stratified, or cluster."
            )
    return Units(
        size, row_weights, clusters=codes, strata=strata, poisson=not stratified and size >= tuning.POISSON_UNITS
    )
