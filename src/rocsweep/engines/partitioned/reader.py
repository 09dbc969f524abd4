"""From one partition's arguments to plain columns that can be hashed, sampled and joined, and on to a dataset."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep.data.batch import Batch, read_batches
from rocsweep.data.column import Column
from rocsweep.data.dataset import Dataset
from rocsweep.data.keys import KeyColumn
from rocsweep.data.plan import Plan
from rocsweep.data.planned import apply_plan
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.rows import read_weighting
from rocsweep.data.shapes import Layout
from rocsweep.engines.partitioned.columns import POSITION, SAMPLE, Columns


class Reader(NamedTuple):
    models: Mapping[str, ReadOptions]  # by the name of their scores
    crossed: Mapping[Any, str]  # for each named key of `by`, its name among the arguments

    def batches(self, given: Mapping[str, Any]) -> list[Batch]:
        """One for each model."""
        keys = {name: given.get(name) for name in ("sample_weight", "counts", "by", "cluster")}
        if self.crossed:
            keys["by"] = {key: given[name] for key, name in self.crossed.items()}
        options, models = next(iter(self.models.values())), {name: given[name] for name in self.models}
        return read_batches(given["y_true"], models, options, allow_empty=True, **keys)

    def columns(self, batches: list[Batch], partition: int) -> Columns:
        """The rows that count."""
        first = batches[0]
        columns = {"y_true": first.truth.column} | {n: one.scores for n, one in zip(self.models, batches, strict=True)}
        if first.by is not None:  # crossed keys are in the order of this partition's own
            columns["by"] = replace(
                first.by.column, ordered=first.by.column.ordered and len(first.by.column.headers or ()) < 2
            )
        plain: dict[str, Any] = {"sample_weight": first.weighting.weights, "counts": first.weighting.counts}
        if first.cluster is not None and not first.clusters_are_samples:
            columns["cluster"] = first.cluster.column
        elif first.cluster is not None:
            plain[SAMPLE] = first.cluster.column.values.astype(np.int64) + (partition << 40)
        if first.positions is not None:
            plain[POSITION] = first.positions.astype(np.int64) + (partition << 40)
        if first.layout is not None and (starts := first.layout.label_starts) is not None:
            plain["label"] = np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))
        return columns | {name: Column(name, values) for name, values in plain.items() if values is not None}


class PlannedModel(NamedTuple):
    name: str
    plan: Plan
    layout: Layout | None

    def dataset(self, columns: Columns, *, clustered: bool = False) -> Dataset:
        """From some rows of any partitions. Their clusters are left out, unless they are wanted."""
        layout = self.layout
        if layout is not None and layout.labels is not None:
            labels = columns["label"].values
            if (labels[1:] < labels[:-1]).any():
                order = labels.argsort(kind="stable")
                columns = {name: column.take(order) for name, column in columns.items()}
            layout = layout._replace(label_starts=np.cumsum([0, *np.bincount(labels, minlength=len(layout.labels))]))
        cluster = columns.get("cluster", columns.get(SAMPLE)) if clustered else None
        batch = Batch(
            KeyColumn(columns["y_true"]),
            columns[self.name],
            read_weighting(columns["y_true"], columns.get("sample_weight"), columns.get("counts")),
            KeyColumn(columns["by"]) if "by" in columns else None,
            None if cluster is None else KeyColumn(cluster),
            layout=layout,
            positions=columns[POSITION].values if POSITION in columns else None,
            clusters_are_samples=SAMPLE in columns,
        )
        return apply_plan(batch, self.plan)
