"""What the catalogue records about a metric."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from rocsweep.arrays import Floats
from rocsweep.summaries.summary import ConfusionCounts, Need, Summary

Kind = Literal["ranking", "operating point", "top of the list", "threshold", "probability"]


@dataclass(frozen=True, eq=False)
class MetricDef:
    name: str
    kind: Kind
    formula: Callable[..., Floats]  # of `ConfusionCounts` for the threshold kind, else of a `Summary`; then parameters
    range: tuple[float, float]
    better: Literal["higher", "lower", "neither"]
    meaning: str
    needs: tuple[Need, ...] = ("cells",)
    aliases: tuple[str, ...] = ()
    checks: Mapping[str, Callable[[str, Any], Any]] = field(default_factory=dict)  # by parameter
    divides_by: tuple[str, ...] = ()  # the counts that leave it undefined when they are zero
    otherwise_undefined: str = ""  # why else it may be
    scales_with_n: bool = False  # it grows with the sample, as a count does
    uses_risk: bool = False  # its formula also takes the odds of the threshold
    proportion: Callable[[ConfusionCounts], tuple[Floats, Floats]] | None = None  # its successes and failures
    multiclass: Callable[[Sequence[Summary]], Floats] | None = None  # if it is not an average over classes
    multiclass_range: tuple[float, float] | None = None  # if it differs

    def range_for(self, multiclass: bool) -> tuple[float, float]:
        return (multiclass and self.multiclass_range) or self.range
