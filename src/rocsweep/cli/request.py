"""What a user asked of `rocsweep report`."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ReportRequest:
    files: tuple[str, ...]
    truth: str
    scores: tuple[str, ...]
    positive: tuple[str, ...] = ()
    lower_is_positive: bool = False
    score_type: Any = "auto"
    threshold: float | None = None
    weight: str | None = None
    counts: str | None = None
    by: str | None = None
    cluster: str | None = None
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
    def score_roles(self) -> list[str]:
        return [f"score {i}" for i in range(len(self.scores))]

    @property
    def columns(self) -> dict[str, str]:
        """The name of each column to read, by its role."""
        scores = dict(zip(self.score_roles, self.scores, strict=True))
        optional = {"weight": self.weight, "counts": self.counts, "by": self.by, "cluster": self.cluster}
        return {"truth": self.truth, **scores, **{role: name for role, name in optional.items() if name is not None}}
