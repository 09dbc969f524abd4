"""What a user asked of a command."""

from dataclasses import dataclass
from typing import Any, NamedTuple

CLASS_MODEL = "model"  # the name of the one model whose columns --class-score gives


@dataclass(frozen=True)
class Request:
    """The options that both commands take. For `check`, `scores` ends with any baseline."""

    files: tuple[str, ...]
    truth: str
    scores: tuple[str, ...] = ()
    class_scores: tuple[tuple[str, str], ...] = ()  # each a class and its column
    metrics: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    lower_is_positive: bool = False
    score_type: Any = "auto"
    threshold: float | None = None
    average: Any = "macro"
    skip_undefined: bool = False
    weight: str | None = None
    counts: str | None = None
    by: tuple[str, ...] = ()
    cluster: str | None = None
    fold: str | None = None
    drop_missing: bool = False
    encoding: str = "utf-8-sig"
    decimal: str | None = None
    quoting: str | None = None
    no_header: bool = False
    sheet: str | None = None
    truth_file: str | None = None
    on: tuple[str, ...] = ()
    confidence_level: float = 0.95
    no_group_intervals: bool = False
    seed: int = 0

    @property
    def models(self) -> tuple[str, ...]:
        return self.scores or (CLASS_MODEL,)

    @property
    def score_columns(self) -> dict[str, str]:
        names = self.scores or [column for _, column in self.class_scores]
        return {f"score {i}": name for i, name in enumerate(names)}

    @property
    def key_columns(self) -> dict[str, str]:
        return {f"by {i}": name for i, name in enumerate(self.by)}

    @property
    def columns(self) -> dict[str, str]:
        """The name of each column to read, by its role."""
        optional = {"weight": self.weight, "counts": self.counts, "cluster": self.cluster, "fold": self.fold}
        given = {role: name for role, name in optional.items() if name is not None}
        return {"truth": self.truth, **self.score_columns, **self.key_columns, **given}


class Limit(NamedTuple):
    metric: str
    value: float
    is_floor: bool


class Gate(NamedTuple):
    """What `rocsweep check` requires of the first model."""

    limits: tuple[Limit, ...]
    baseline: str | None
    margin: float
    prove: bool
