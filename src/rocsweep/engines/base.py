"""What every engine does. It builds no report and chooses no interval."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rocsweep.data.dataset import View
from rocsweep.data.plan import Plan
from rocsweep.metrics.metric import Metric
from rocsweep.summaries.axes import Axes
from rocsweep.summaries.needs import Needs
from rocsweep.summaries.summary import Summary

if TYPE_CHECKING:
    from rocsweep.engines.memory import MemoryEngine
    from rocsweep.engines.partitioned.units import UnitRanges


@dataclass(frozen=True)
class Query:
    needs: Mapping[View, Needs]
    extras: Needs = frozenset()  # terms that are wanted in every view where they can be had
    with_moments: bool = False  # for variances and merging: observations, squared weights and second moments
    keep_order: bool = False  # the order of the rows will be asked for, so that one sort had better serve both
    few_sweeps: bool = False  # the tally will be read about once, so it need not be kept


class Engine(ABC):
    """Data that has been scanned, and whose plan is made."""

    plan: Plan
    dropped: int = 0  # the rows left out for their missing values
    ignored: int = 0  # and for their labels

    @abstractmethod
    def summarize(self, query: Query) -> dict[View, Summary]:
        """A need that it does not know must go to the host or raise, and is never answered by another."""

    def require(self, metrics: Sequence[Metric]) -> None:  # noqa: B027
        """Raise, saying why, if some of the metrics cannot be had from what it holds."""

    def rows(self) -> "MemoryEngine | None":
        """The real rows in memory, if they can be had. Bootstraps and covariances of classes want them."""
        return None

    def unit_ranges(self) -> "UnitRanges | None":
        """Rows that are too many for one place, in a form in which they can be resampled where they lie."""
        return None

    @property
    def is_clustered(self) -> bool:
        return False

    def cluster_count(self) -> int:
        """Only for an engine that `is_clustered`."""
        raise NotImplementedError

    @property
    def clusters_span_groups(self) -> bool:
        return False

    def require_rows(self, subject: str) -> "MemoryEngine":
        if (rows := self.rows()) is None:
            raise ValueError(f"{subject} needs the rows themselves, {self.why_no_rows()}")
        return rows

    def synthetic_parts(self, split: bool) -> "Iterator[tuple[tuple[Any, ...], MemoryEngine]] | None":
        """From an engine that stands in for rows: what `api.inputs.binary_parts` would make of them."""
        return None

    def why_no_rows(self) -> str:
        """The end of a sentence that starts "... needs the rows themselves, ", with advice."""
        return "which are not kept. Pass the rows to rocsweep.evaluate."

    def axes(self, view: View) -> Axes:
        return Axes.of(label=self.plan.classes if view == "classes" else None, group=self.plan.groups)
