"""Many differences at once, between models or between groups."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.metrics.metric import Metric
from rocsweep.results.display import MAX_ROWS, Result, Table, abridged, cell, key
from rocsweep.results.keys import key_columns
from rocsweep.results.report import ByMetric

_ADJUSTMENTS = {"holm": "by Holm's method", "fdr_bh": "for the false discovery rate"}
_COLUMNS = (
    *("metric", "a", "b", "value_a", "value_b", "difference", "low", "high", "std_error", "p_value", "p_adjusted"),
    *("p_noninferior", "p_worse", "ratio", "ratio_low", "ratio_high", "method", "n"),
)


class OmnibusTest(NamedTuple):
    """The test that no model, or no group, differs.

    Attributes
    ----------
    statistic : float
        Chi-squared. Where clusters span the groups, it is the clearest contrast's statistic.
    df : int
        Its degrees of freedom, or in that case the number of contrasts.
    p_value : float
    """

    statistic: float
    df: int
    p_value: float


class _Tests(ByMetric[OmnibusTest]):
    def __init__(self, entries: dict[Metric, OmnibusTest]) -> None:
        self.entries = entries

    def __repr__(self) -> str:
        return repr(dict(self))


@dataclass(frozen=True, eq=False, repr=False)
class Contrasts(Result):
    """Differences `a - b`, each with its interval and test. Every array has an entry for each contrast.

    Attributes
    ----------
    metric, a, b : ndarray
        The metric's name, and the two models or groups. `b` is None where it is the mean of the other groups.
    value_a, value_b, difference, low, high, std_error : ndarray
        The intervals are two-sided, and are not adjusted.
    p_value, p_adjusted : ndarray
        Two-sided, for no difference. The adjustment is over all the contrasts here.
    method : ndarray
        The method of each test.
    n : ndarray
        The observations behind `value_a`.
    all_equal : mapping
        By metric, the `statistic`, `df` and `p_value` of the test that nothing differs. For models it is on all the
        rows.
    confidence_level, adjust, margin : float, str or None, float or None
        As they were asked for.
    p_noninferior : ndarray or None
        With a margin: one-sided, and small where a is shown to be worse than b by less than the margin. It needs no
        adjustment for the claim that all of them are.
    p_worse : ndarray or None
        With a margin: one-sided, adjusted, and small where a is shown to be worse than b by more than the margin.
    ratio, ratio_low, ratio_high : ndarray or None
        Between groups, `value_a / value_b` with its interval for the metrics that are rates, and NaN for the rest.
    groups : ndarray or None
        For models compared with `by`: each contrast's group, which is None over all the rows.
    key_names : tuple or None
        The names of the keys of `by`, if they have any.
    """

    metric: Array
    a: Array
    b: Array
    value_a: Floats
    value_b: Floats
    difference: Floats
    low: Floats
    high: Floats
    std_error: Floats
    p_value: Floats
    p_adjusted: Floats
    method: Array
    n: Array
    omnibus_tests: dict[Metric, OmnibusTest]
    confidence_level: float
    adjust: str | None = None
    margin: float | None = None
    p_noninferior: Floats | None = None
    p_worse: Floats | None = None
    ratio: Floats | None = None
    ratio_low: Floats | None = None
    ratio_high: Floats | None = None
    groups: Array | None = None
    key_names: tuple[Any, ...] | None = None

    @property
    def all_equal(self) -> ByMetric[OmnibusTest]:
        return _Tests(self.omnibus_tests)

    def __len__(self) -> int:
        return len(self.difference)

    def to_dict(self) -> dict[str, list[Any]]:
        """Plain columns with a row for each contrast, ready for a data frame. Each key of `by` has a column."""
        keys = self.a if self.groups is None and self.key_names else self.groups
        columns = {} if keys is None else key_columns(keys, self.key_names, _COLUMNS)
        columns |= {name: values for name in _COLUMNS if (values := getattr(self, name)) is not None}
        return {name: values.tolist() for name, values in columns.items()}

    def sections(self) -> list[str | Table]:
        tests = {"p": self.p_value} | ({"adjusted": self.p_adjusted} if self.adjust else {})
        if self.p_noninferior is not None and self.p_worse is not None:
            tests |= {"p non-inferior": self.p_noninferior, "p worse": self.p_worse}
        header = ["metric", *["group"] * (self.groups is not None), "a", "b", "a - b"]
        header += [f"{100 * self.confidence_level:g}% interval", *tests, *["a / b"] * (self.ratio is not None)]
        rows = [["..."] * len(header) if i is None else self._row(i, tests) for i in abridged(len(self), 2 * MAX_ROWS)]
        omnibus = [[cell(name), *map(cell, test)] for name, test in self.all_equal.items()]
        notes = [f"Method: {', '.join(dict.fromkeys(self.method))}."]
        notes += [f"P-values are adjusted {_ADJUSTMENTS[self.adjust]}."] if self.adjust else []
        notes += [] if self.margin is None else [f"The margin is {self.margin:g}."]
        return [Table(header, rows), Table(["all equal", "statistic", "df", "p"], omnibus), " ".join(notes)]

    def _row(self, i: int, tests: dict[str, Floats]) -> list[str]:
        row = [cell(self.metric[i])]
        if self.groups is not None:
            row.append("(all)" if self.groups[i] is None else key(self.groups[i]))
        row += [key(self.a[i]), "(others)" if self.b[i] is None else key(self.b[i]), cell(self.difference[i])]
        row += [f"{cell(self.low[i])} to {cell(self.high[i])}", *(cell(values[i]) for values in tests.values())]
        return row if self.ratio is None else [*row, "" if np.isnan(self.ratio[i]) else cell(self.ratio[i])]
