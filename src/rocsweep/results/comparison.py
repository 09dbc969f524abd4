"""The results of comparing two models."""

from dataclasses import dataclass
from typing import Any

from rocsweep.arrays import Array, Floats
from rocsweep.results.display import Result, Table, cell
from rocsweep.results.estimate import Estimate


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """The first model's value less the second's, and the test that it is zero. The interval is two-sided."""

    difference: float
    low: float
    high: float
    std_error: float
    statistic: float
    p_value: float
    method: str
    metric: str
    value_a: float
    value_b: float
    n: int  # observations
    confidence_level: float
    alternative: str = "two-sided"
    df: float = float("inf")  # the degrees of freedom, where the statistic follows Student's t
    n_undefined: int = 0  # the replicates that had no value
    replicates: Floats | None = None  # of the difference; under the null hypothesis for a permutation test

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "replicates"}

    def sections(self) -> list[str | Table]:
        header = ["metric", "a", "b", "a - b", f"{100 * self.confidence_level:g}% interval", "p", "method"]
        values = map(cell, (self.metric, self.value_a, self.value_b, self.difference))
        row = [*values, f"{cell(self.low)} to {cell(self.high)}", cell(self.p_value), self.method]
        sections: list[str | Table] = [Table(header, [row])]
        if self.alternative != "two-sided":
            sections.append(f"The p-value is one-sided, for a {self.alternative} than b.")
        if self.n_undefined:
            sections.append(f"The difference was undefined in {self.n_undefined:,} replicates, which are left out.")
        return sections


@dataclass(frozen=True, eq=False, repr=False)
class Reclassification(Result):
    """How a new model moves the risks of an old one. The NRI is categorical if there are `cutoffs`."""

    idi: Estimate[float]
    nri: Estimate[float]
    nri_events: Estimate[float]
    nri_nonevents: Estimate[float]
    cutoffs: Floats | None = None
    table: Array | None = None  # `table[outcome, old category, new category]`, where outcome 1 is the events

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
