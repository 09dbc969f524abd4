"""The results of comparing two models."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.data import options
from rocsweep.data.column import plain
from rocsweep.results.display import MAX_ROWS, Result, Table, abridged, cell, key
from rocsweep.results.estimate import Estimate
from rocsweep.results.keys import key_columns
from rocsweep.results.means import OVER_GROUPS, GroupWeighting, weighted_mean, weights_for_mean
from rocsweep.undefined import warn

Alternative = Literal["two-sided", "greater", "less"]
_NOT_COLUMNS = "replicates", "groups", "key_names", "grouping"


class Hypothesis(NamedTuple):
    alternative: Alternative = "two-sided"
    margin: float | None = None

    @property
    def null(self) -> float:
        """The difference that the test is against."""
        return 0.0 if self.margin is None else -self.margin if self.alternative == "greater" else self.margin

    def p_value(self, tails: Array) -> Floats:
        """From the p-values for a difference below the null and above it."""
        if self.alternative == "two-sided":
            return np.asarray(np.minimum(2 * tails.min(axis=0), 1))
        return np.asarray(tails[int(self.alternative == "greater")])


class Grouping(NamedTuple):
    """What the mean over groups needs."""

    weights: dict[str, Floats]  # by the name of the weighting
    span: float  # of the metric's range
    multiclass: bool
    spanned: bool  # some cluster has rows in several groups


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """The first model's value less the second's, with its interval and test. With `by`, the numbers are arrays.

    Attributes
    ----------
    difference, low, high, std_error : float
        `value_a - value_b`, its two-sided interval, and its standard error.
    statistic, p_value : float
        The test's. The default's statistic is the quantile at which the interval ends at the null value.
    method, metric : str
        What was done, and to what.
    value_a, value_b : float
        Each model's value.
    n : int
        The observations.
    confidence_level : float
        The interval's.
    alternative : {"two-sided", "greater", "less"}
        The side that was tested.
    df : float
        The degrees of freedom, where the statistic follows Student's t.
    n_undefined : int
        The replicates that had no value.
    replicates : ndarray or None
        Of the difference; under the null hypothesis for a permutation test. They are not kept by group.
    margin : float or None
        That of a test for non-inferiority.
    groups : ndarray or None
        The sorted keys of `by`.
    key_names : tuple or None
        Their names, if they have any.
    """

    difference: Any
    low: Any
    high: Any
    std_error: Any
    statistic: Any
    p_value: Any
    method: Any
    metric: str
    value_a: Any
    value_b: Any
    n: Any
    confidence_level: float | None
    alternative: Alternative = "two-sided"
    df: Any = float("inf")
    n_undefined: Any = 0
    replicates: Floats | None = None
    margin: float | None = None
    groups: Any = None
    key_names: tuple[Any, ...] | None = None
    grouping: Grouping | None = None

    def mean(self, weighting: GroupWeighting = "size", *, confidence_level: float | None = None) -> "Comparison":
        """Compare the two models' means over the groups where both have a value.

        The groups are taken to be a sample of groups, as in `Report.mean`. The interval and the test are NaN if only
        one group has a value, or all have the same difference.

        Parameters
        ----------
        weighting : {"size", "uniform", "positives"}
            Each group counts by its total weight, equally, or by its positives.
        confidence_level : float, optional
            By default this result's, or else 0.95.

        Returns
        -------
        Comparison
        """
        from scipy.special import stdtr

        if self.grouping is None:
            raise ValueError("mean averages over groups, but this comparison has none. Pass by= to compare.")
        by_name, span, multiclass, spanned = self.grouping
        weights = np.where(np.isnan(self.difference), 0, weights_for_mean(by_name, weighting, multiclass, spanned))
        level = (self.confidence_level or 0.95) if confidence_level is None else confidence_level
        mean, hypothesis = weighted_mean(self.difference, weights), Hypothesis(self.alternative, self.margin)
        low, high = np.clip(mean.interval(options.confidence_level(level)), -span, span)
        if np.isnan(low):
            reason = "fewer than two groups have a finite value, or all have the same difference"
            warn(f"The interval of the mean difference in {self.metric} is undefined, and so NaN, because {reason}.")
        statistic = mean.statistic(hypothesis.null)
        figures = {"difference": mean.value, "low": low, "high": high, "std_error": mean.std_error + 0 * low}
        figures |= {"statistic": statistic, "p_value": hypothesis.p_value(stdtr(mean.df, [statistic, -statistic]))}
        figures |= {name: weighted_mean(getattr(self, name), weights).value for name in ("value_a", "value_b")}
        figures |= {"df": mean.df, "n": self.n[weights > 0].sum()}
        found: dict[str, Any] = {name: figure.item() for name, figure in figures.items()}
        rest: dict[str, Any] = {"n_undefined": 0, "groups": None, "key_names": None, "grouping": None}
        return replace(self, **found, **rest, method=OVER_GROUPS, confidence_level=level)

    def to_dict(self) -> dict[str, Any]:
        """The numbers by name. With groups, plain columns with a row for each, ready for a data frame."""
        found = {name: value for name, value in vars(self).items() if name not in _NOT_COLUMNS}
        if self.groups is None:
            return found
        columns = {name: np.broadcast_to(value, len(self.groups)).tolist() for name, value in found.items()}
        return {name: plain(keys) for name, keys in key_columns(self.groups, self.key_names, columns).items()} | columns

    def sections(self) -> list[str | Table]:
        figures = np.array([self.value_a, self.value_b, self.difference, self.low, self.high, self.p_value])
        header, rows = ["metric" if self.groups is None else self.metric, "a", "b", "a - b"], []
        if self.confidence_level is not None:
            header += [f"{100 * self.confidence_level:g}% interval", "p", "method"]
        for i in abridged(np.size(self.difference), MAX_ROWS):
            *values, low, high, p_value = map(cell, figures.reshape(6, -1)[:, i or 0])
            row = [cell(self.metric) if self.groups is None else key(self.groups[i or 0]), *values]
            row = [*row, f"{low} to {high}", p_value, self.method][: len(header)]
            rows.append(["..."] * len(header) if i is None else row)
        sections: list[str | Table] = [Table([*map(cell, header)], rows)]
        if self.margin is not None:
            sections.append(f"The p-value is one-sided, for a worse than b by less than {self.margin:g}.")
        elif self.alternative != "two-sided":
            sections.append(f"The p-value is one-sided, for a {self.alternative} than b.")
        if undefined := int(np.sum(self.n_undefined)):
            sections.append(f"The difference was undefined in {undefined:,} replicates, which are left out.")
        return sections


@dataclass(frozen=True, eq=False, repr=False)
class Reclassification(Result):
    """How a new model moves the risks of an old one.

    Attributes
    ----------
    idi : Estimate
        The integrated discrimination improvement.
    nri, nri_events, nri_nonevents : Estimate
        The net reclassification improvement, and the two parts that it is the sum of.
    cutoffs : ndarray or None
        The risks between the categories. Without them the NRI is category-free.
    table : ndarray or None
        The counts as `table[outcome, old category, new category]`, where outcome 1 is the events.
    """

    idi: Estimate[float]
    nri: Estimate[float]
    nri_events: Estimate[float]
    nri_nonevents: Estimate[float]
    cutoffs: Floats | None = None
    table: Array | None = None

    @property
    def estimates(self) -> list[Estimate[float]]:
        return [self.idi, self.nri, self.nri_events, self.nri_nonevents]

    def to_dict(self) -> dict[str, list[Any]]:
        """Plain columns with a row for each estimate."""
        rows = [estimate.to_dict() for estimate in self.estimates]
        return {name: [row[name] for row in rows] for name in rows[0]}

    def sections(self) -> list[str | Table]:
        rows = [[estimate.metric, *estimate.texts()] for estimate in self.estimates]
        sections: list[str | Table] = [Table(["metric", *self.idi.header()], rows)]
        if self.cutoffs is not None and self.table is not None:
            names = [f"< {self.cutoffs[0]:g}", *(f">= {cutoff:g}" for cutoff in self.cutoffs)]
            for title, counts in (("events", self.table[1]), ("non-events", self.table[0])):
                rows = [[f"old {name}", *map(cell, row)] for name, row in zip(names, counts, strict=True)]
                sections.append(Table([title, *(f"new {name}" for name in names)], rows))
        return sections
