"""Many metrics of one model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.data.column import plain
from rocsweep.metrics.metric import Metric, MetricLike, as_metric
from rocsweep.results.confusion import ConfusionMatrix
from rocsweep.results.display import MAX_COLUMNS, MAX_ROWS, Result, Table, abridged, cell, counted, key
from rocsweep.results.estimate import Estimate, Value
from rocsweep.results.means import GroupWeighting, mean_over_groups, weights_for_mean

Entry = TypeVar("Entry")

_READ_AS = {"probability": "probabilities", "logit": "logits", "score": "plain scores", "label": "hard predictions"}


class ByMetric(Mapping[MetricLike, Entry]):
    """Indexed by a metric's name, an alias, a `Metric` or its printed form. Iterating gives the printed forms."""

    entries: dict[Metric, Entry]

    def __getitem__(self, name: MetricLike) -> Entry:
        printed = {str(metric): metric for metric in self.entries}
        try:
            return self.entries[printed[name] if name in printed else as_metric(name)]
        except (KeyError, ValueError, TypeError):
            raise KeyError(f"{name} was not computed. This result has {', '.join(printed)}.") from None

    def __iter__(self) -> Iterator[str]:
        return map(str, self.entries)

    def __len__(self) -> int:
        return len(self.entries)


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result, ByMetric[Estimate[Value]]):
    """Estimates by metric, and how the data was read."""

    entries: dict[Metric, Estimate[Value]]
    n: int  # observations
    score_type: str
    threshold: Any = None
    higher_is_positive: bool = True
    pos_label: Any = None
    dropped: int = 0  # rows with missing values
    groups: Any = None  # the sorted keys of `by`
    labels: Any = None  # the classes, if there are several
    average: str | None = None
    confusion: ConfusionMatrix | None = None
    notes: tuple[str, ...] = ()
    class_entries: dict[Metric, Estimate[Floats]] | None = None
    group_weights: dict[str, Floats] = field(default_factory=dict)  # by the name of the weighting
    clusters_span_groups: bool = False

    @property
    def per_class(self) -> "Report[Floats]":
        """Each class against the rest. Its arrays run over `labels`, after `groups` if there are any."""
        if self.class_entries is None:
            raise AttributeError("per_class needs a multiclass report, from a y_score with three columns or more.")
        same: Any = self
        return replace(same, entries=self.class_entries, class_entries=None, average=None, confusion=None)  # type: ignore[no-any-return]

    def mean(self, weighting: GroupWeighting = "size", *, confidence_level: float | None = None) -> "Report[Any]":
        """Each metric's mean over the groups where it is defined, weighted by mass, equally or by positives.

        The interval treats the groups as a sample of groups. Its level is the report's, or else 0.95. It is NaN
        if only one group has a value, or all have the same. Clusters that span the groups are refused.
        """
        if self.groups is None:
            raise ValueError("mean averages over groups, but this report has none. Pass by= to evaluate.")
        multiclass = self.labels is not None
        weights = weights_for_mean(self.group_weights, weighting, multiclass, self.clusters_span_groups)

        def means(entries: Mapping[Metric, Estimate[Any]]) -> dict[Metric, Estimate[Any]]:
            return {m: mean_over_groups(m, e, weights, confidence_level, multiclass) for m, e in entries.items()}

        note = f"Means over those of the {len(self.groups):,} groups where a metric is defined, weighting={weighting}."
        class_entries = self.class_entries and means(self.class_entries)
        return replace(
            self, entries=means(self.entries), class_entries=class_entries, groups=None, notes=(note, *self.notes)
        )

    def _axes(self) -> dict[str, Array]:
        """The keys of each entry of the arrays, flattened."""
        axes = {} if self.groups is None else {"group": self.groups}
        if self.labels is not None and self.average is None:
            axes["label"] = self.labels
        return dict(zip(axes, (grid.ravel() for grid in np.meshgrid(*axes.values(), indexing="ij")), strict=True))

    def to_dict(self) -> dict[str, list[Any]]:
        """Plain columns with a row for each metric, and each group or class, ready for a data frame."""
        axes = self._axes()
        columns: dict[str, list[Any]] = {name: [] for name in axes}
        for estimate in self.entries.values():
            for name, values in (axes | estimate.to_dict()).items():
                flat = np.broadcast_to(np.ravel(values), np.size(estimate.value))  # type: ignore[arg-type]
                columns.setdefault(name, []).extend(plain(flat.astype(float) if name == "value" else flat))
        return columns

    def description(self) -> str:
        """How the data was read."""
        parts = [counted(self.n, "observation")]
        if self.groups is not None:
            parts[0] += f" in {counted(len(self.groups), 'group')}"
        if self.dropped:
            parts[0] += f", after dropping {counted(self.dropped, 'row')} with missing values"
        if self.labels is not None:
            shown = f"{self.average} average" if self.average else "each against the rest"
            parts.append(f"{len(self.labels):,} classes, {shown}")
        elif self.pos_label is not None:
            parts.append(f"Positive class: {key(self.pos_label)}")
        parts.append(f"Scores read as {_READ_AS[self.score_type]}")
        if self.threshold is not None and (self.score_type, self.threshold, self.higher_is_positive) != (
            "label",
            0.5,
            True,
        ):
            parts[-1] += f", flagged when score {'>=' if self.higher_is_positive else '<='} {key(self.threshold)}"
        elif not self.higher_is_positive:
            parts[-1] += ", lower meaning more positive"
        return ". ".join(parts) + "."

    def sections(self) -> list[str | Table]:
        shown = {
            m: e for m, e in self.entries.items() if self.confusion is None or not m.definition.is_cell or e.method
        }
        tables: list[str | Table] = [*self._tables_by_key()] if self._axes() else []
        if shown and not tables:
            rows = [[str(metric), *estimate.texts()] for metric, estimate in shown.items()]
            tables = [Table(["metric", *next(iter(shown.values())).header()], rows)]
        remarks = [remark for estimate in self.entries.values() for remark in estimate.remarks()]
        return [
            self.description(),
            *tables,
            *(self.confusion.sections() if self.confusion else ()),
            *remarks,
            *self.notes,
        ]

    def _tables_by_key(self) -> Iterator[Table]:
        """A row for each group or class, in as many tables as keep the lines short."""
        axes, estimates = self._axes(), list(self.entries.values())
        sizes = np.ravel(estimates[0].n)
        step = MAX_COLUMNS // (2 if estimates[0].confidence_level is None else 4)
        for start in range(0, len(estimates), step):
            header = [*axes, "n", *(estimate.metric for estimate in estimates[start : start + step])]
            rows = [
                ["..."] * len(header)
                if i is None
                else [
                    *(key(keys[i]) for keys in axes.values()),
                    cell(sizes[i]),
                    *(_entry_text(estimate, i) for estimate in estimates[start : start + step]),
                ]
                for i in abridged(len(sizes), MAX_ROWS)
            ]
            yield Table(header, rows)


def _entry_text(estimate: Estimate[Any], i: int) -> str:
    one = estimate.map(lambda array: array.flat[i])
    return cell(one.value) + (f" ({cell(one.low)} to {cell(one.high)})" if one.low == one.low else "")
