"""Many metrics of one model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.data.column import listed, plain
from rocsweep.metrics.metric import Metric, MetricLike, as_metric
from rocsweep.results.confusion import ConfusionMatrix
from rocsweep.results.display import MAX_COLUMNS, MAX_ROWS, Result, Table, abridged, cell, counted, key
from rocsweep.results.estimate import Estimate, Value
from rocsweep.results.keys import key_columns
from rocsweep.results.means import GroupWeighting, mean_over_groups, weights_for_mean

Entry = TypeVar("Entry")

_READ_AS = {"probability": "probabilities", "logit": "logits", "score": "plain scores", "label": "hard predictions"}
_COLUMNS = ("model", "label", "metric", "value", "low", "high", "std_error", "method", "n", "bounds")
_MAX_NAME = 230  # MLflow allows 250 characters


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
    """Estimates by metric, as in `report["roc_auc"]`, and how the data was read.

    Attributes
    ----------
    n : int
        The number of observations.
    score_type, threshold, higher_is_positive : str, float or None, bool
        How the scores were read. One on which the models differ is a dict by model.
    pos_label : label or None
        The positive class, if one was given.
    dropped, ignored : int
        The elements left out for a missing value, and for their label.
    models, groups, labels : ndarray or None
        The keys along the axes of each estimate, in this order. `labels` is an axis only in `per_class`.
    key_names : tuple or None
        The names of the keys in `by`, if it gave any.
    multilabel : bool
        Whether `labels` are those of multilabel data, rather than classes.
    average : str or None
        How the classes were averaged.
    confusion : ConfusionMatrix or None
        If the confusion counts were computed, for one model with no groups and up to 1,000 classes.
    notes : tuple of str
        What deserves a second look, such as an AUC clearly under 0.5.
    """

    entries: dict[Metric, Estimate[Value]]
    n: int
    score_type: str
    threshold: Any = None
    higher_is_positive: bool = True
    pos_label: Any = None
    dropped: int = 0
    groups: Any = None
    labels: Any = None
    average: str | None = None
    confusion: ConfusionMatrix | None = None
    notes: tuple[str, ...] = ()
    class_entries: dict[Metric, Estimate[Floats]] | None = None
    group_weights: dict[str, Floats] = field(default_factory=dict)  # by the name of the weighting
    clusters_span_groups: bool = False
    ignored: int = 0
    key_names: tuple[Any, ...] | None = None
    multilabel: bool = False
    models: Any = None
    by_model: tuple["Report[Any]", ...] = ()

    @staticmethod
    def of_models(names: Array, reports: Sequence["Report[Any]"]) -> "Report[Any]":
        """Each estimate gains a first axis. A setting on which the models differ becomes a dict by their names."""

        def stacked(entries: Sequence[Any]) -> Any:
            return entries[0] and {metric: Estimate.stack([own[metric] for own in entries]) for metric in entries[0]}

        def setting(name: str) -> Any:
            values = [getattr(report, name) for report in reports]
            return values[0] if all(value == values[0] for value in values) else dict(zip(names, values, strict=True))

        return replace(
            reports[0],
            entries=stacked([report.entries for report in reports]),
            class_entries=stacked([report.class_entries for report in reports]),
            **{name: setting(name) for name in ("score_type", "threshold", "higher_is_positive")},
            confusion=None,
            notes=tuple(f"{key(name)}: {note}" for name, one in zip(names, reports, strict=True) for note in one.notes),
            models=names,
            by_model=tuple(reports),
        )

    def select(self, *, model: Any = None, group: Any = None) -> "Report[Any]":
        """The report of one model, one group, or both.

        Parameters
        ----------
        model : hashable, optional
            One of `models`.
        group : hashable, optional
            One of `groups`: a tuple if several keys are crossed.

        Returns
        -------
        Report
            Its arrays lack the axes that were chosen from.
        """
        if model is not None:
            return self.by_model[_place(model, self.models, "model")].select(group=group)
        if group is None:
            return self
        index = _place(group, self.groups, "group")
        if self.models is not None:
            return Report.of_models(self.models, [report.select(group=group) for report in self.by_model])

        def at_group(entries: Any) -> Any:
            return entries and {metric: estimate.at(index) for metric, estimate in entries.items()}

        entries = at_group(self.entries)
        n = int(np.max(next(iter(entries.values())).n))
        rest: dict[str, Any] = {"groups": None, "key_names": None, "group_weights": {}, "notes": ()}
        return replace(self, entries=entries, class_entries=at_group(self.class_entries), n=n, **rest)

    @property
    def per_class(self) -> "Report[Floats]":
        """Each class against the rest. Its arrays run over `labels`, after `groups` if there are any."""
        if self.class_entries is None:
            raise AttributeError("per_class needs a report of several classes or labels.")
        same: Any = replace(self, by_model=tuple(report.per_class for report in self.by_model))
        return replace(same, entries=self.class_entries, class_entries=None, average=None, confusion=None)  # type: ignore[no-any-return]

    def mean(self, weighting: GroupWeighting = "size", *, confidence_level: float | None = None) -> "Report[Any]":
        """Each metric's mean over the groups where it is defined.

        The interval treats the groups as a sample of groups. It is NaN if only one group has a value, or all have the
        same. Clusters that span the groups are refused.

        Parameters
        ----------
        weighting : {"size", "uniform", "positives"}
            Each group counts by its total weight, equally, or by the weight of its positives.
        confidence_level : float, optional
            By default the report's, or else 0.95.

        Returns
        -------
        Report
            With no groups.
        """
        if self.groups is None:
            raise ValueError("mean averages over groups, but this report has none. Pass by= to evaluate.")
        if self.models is not None:
            return Report.of_models(
                self.models, [one.mean(weighting, confidence_level=confidence_level) for one in self.by_model]
            )
        multiclass = self.labels is not None and not self.multilabel
        weights = weights_for_mean(self.group_weights, weighting, multiclass, self.clusters_span_groups)

        def means(entries: Mapping[Metric, Estimate[Any]]) -> dict[Metric, Estimate[Any]]:
            return {m: mean_over_groups(m, e, weights, confidence_level, multiclass) for m, e in entries.items()}

        note = f"Means over those of the {len(self.groups):,} groups where a metric is defined, weighting={weighting}."
        class_entries = self.class_entries and means(self.class_entries)
        return replace(
            self, entries=means(self.entries), class_entries=class_entries, groups=None, notes=(note, *self.notes)
        )

    def _keys(self) -> dict[str, Array | None]:
        return {"model": self.models, "group": self.groups, "label": self.labels if self.average is None else None}

    def _axes(self) -> dict[str, Array]:
        """The keys of each entry of the arrays, flattened. Crossed keys get a column each."""
        axes = {name: keys for name, keys in self._keys().items() if keys is not None}
        columns: dict[str, Array] = {}
        for name, grid in zip(axes, np.meshgrid(*axes.values(), indexing="ij"), strict=True):
            columns |= key_columns(grid.ravel(), self.key_names, _COLUMNS) if name == "group" else {name: grid.ravel()}
        return columns

    def to_dict(self) -> dict[str, list[Any]]:
        """Plain columns with a row for each metric, and each model, group or class, ready for a data frame."""
        axes, bounded = self._axes(), any(estimate.bounds is not None for estimate in self.entries.values())
        columns: dict[str, list[Any]] = {name: [] for name in axes}
        for estimate in self.entries.values():
            size = np.size(estimate.value)  # type: ignore[arg-type]
            for name, values in (axes | estimate.to_dict()).items():
                flat = np.broadcast_to(np.ravel(values), size)
                columns.setdefault(name, []).extend(plain(flat.astype(float) if name == "value" else flat))
            if bounded:
                bounds: Any = estimate.bounds or (estimate.value,) * 2
                ends = (np.ravel(end).astype(float).tolist() for end in bounds)
                columns.setdefault("bounds", []).extend(zip(*ends, strict=True))
        return columns

    def flat(self) -> dict[str, float]:
        """Every figure as a float, under a name that MLflow and TensorBoard accept.

        A name is the metric's, then any model, keys and class after slashes, as in `roc_auc/new/JP`. The ends of an
        interval add `/low` and `/high`. `<5` becomes `lt5`, and so on. Other characters than letters, digits, `_`, `-`
        and `.` become `_`, and a name that would then repeat gets a number.
        """
        found: dict[str, float] = {}
        axes = [[_safe(one) for one in plain(keys)] for keys in self._axes().values()]
        for estimate in self.entries.values():
            ends = {"": estimate.value} | (
                {} if estimate.confidence_level is None else {"/low": estimate.low, "/high": estimate.high}
            )
            figures = {end: np.ravel(values).astype(float).tolist() for end, values in ends.items()}  # type: ignore[call-overload]
            for i, keys in enumerate(zip(*axes, strict=True) if axes else [()]):
                stem = name = "/".join([_safe(estimate.metric), *keys])[:_MAX_NAME]
                number = 1
                while any(name + end in found for end in figures):
                    name = f"{stem}_{(number := number + 1)}"
                found |= {name + end: values[i] for end, values in figures.items()}
        return found

    def description(self) -> str:
        """How the data was read."""
        parts = [counted(self.n, "observation")]
        if self.groups is not None:
            parts[0] += f" in {counted(len(self.groups), 'group')}"
        if self.dropped:
            parts[0] += f", after dropping {counted(self.dropped, 'row')} with missing values"
        if self.ignored:
            parts[0] += f", ignoring {counted(self.ignored, 'element')}"
        if self.models is not None:
            parts.append(counted(len(self.models), "model"))
        if self.labels is not None:
            shown = (
                f"{self.average} average"
                if self.average
                else "each on its own"
                if self.multilabel
                else "each against the rest"
            )
            parts.append(f"{len(self.labels):,} {'labels' if self.multilabel else 'classes'}, {shown}")
        elif self.pos_label is not None:
            parts.append(f"Positive class: {key(self.pos_label)}")
        if any(isinstance(setting, dict) for setting in (self.score_type, self.threshold, self.higher_is_positive)):
            each = (f"{key(name)}: {one._reading()}" for name, one in zip(self.models, self.by_model, strict=True))
            return ". ".join([*parts, *each]) + "."
        return ". ".join([*parts, self._reading()]) + "."

    def _reading(self) -> str:
        text, sign = f"Scores read as {_READ_AS[self.score_type]}", ">=" if self.higher_is_positive else "<="
        if self.threshold is not None and (self.score_type, self.threshold, sign) != ("label", 0.5, ">="):
            return f"{text}, flagged when score {sign} {key(self.threshold)}"
        return text if self.higher_is_positive else f"{text}, lower meaning more positive"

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


def _place(wanted: Any, keys: Array | None, name: str) -> int:
    if keys is None:
        raise ValueError(f"This report has no {name}s to select from.")
    known = plain(keys)
    if wanted not in known:
        raise KeyError(f"There is no {name} {wanted!r}. This report has {listed(keys)}.")
    return known.index(wanted)


def _safe(text: Any) -> str:
    text = str(text).replace("<=", "le").replace(">=", "ge").replace("<", "lt").replace(">", "gt")
    return re.sub(r"[^\w.-]+", "_", text).strip("_.") or "_"


def _entry_text(estimate: Estimate[Any], i: int) -> str:
    one = estimate.map(lambda array: array.flat[i])
    return cell(one.value) + (f" ({cell(one.low)} to {cell(one.high)})" if one.low == one.low else "")
