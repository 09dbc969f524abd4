"""The areas of data that lies in a cluster or on a GPU, by scikit-learn's conventions."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.column import Column
from rocsweep.data.containers import is_dask
from rocsweep.data.labels import PosLabel
from rocsweep.data.plan import Plan, resolve
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import Schema
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.engines.base import Query
from rocsweep.engines.selection import engines_elsewhere
from rocsweep.metrics.metric import Metric
from rocsweep.sklearn.columns import Unsorted, match_columns
from rocsweep.sklearn.several_areas import Average, mean_area
from rocsweep.summaries.summary import Summary


def width_of(data: Any) -> int:
    """The number of columns, without computing anything."""
    shape = (0, len(data.columns)) if hasattr(data, "columns") else getattr(data, "shape", None) or np.shape(data)
    return int(shape[1]) if len(shape) == 2 else 1


def binary_summary(area: Metric, y_true: Any, y_score: Any, pos_label: PosLabel, sample_weight: Any) -> Summary | None:
    options = ReadOptions.checked(pos_label=pos_label, score_type="score")
    engines = engines_elsewhere(y_true, {"y_score": y_score}, [options], resolve, sample_weight=sample_weight)
    return engines[0].summarize(Query({"classes": area.needs}))["classes"] if engines else None


def one_vs_rest(
    area: Metric, y_true: Any, y_score: Any, average: Average, sample_weight: Any, labels: Any, unsorted: Unsorted
) -> Any:
    labels = labels.compute() if is_dask(labels) else labels  # one value for each class
    order: list[Array] = []

    def resolver(schema: Schema, options: ReadOptions, name: str) -> Plan:
        present, declared = schema.classes
        truth = Column("y_true", np.arange(len(present)), present, ordered=declared is not None)
        if declared is not None:
            truth = replace(
                truth, values=schema.classes._replace(values=declared).places_of(present), categories=declared
            )
        elif present.dtype.kind in "biuf":
            truth = Column("y_true", present)
        numbers = Column("y_score", np.arange(schema.width)[None], headers=schema.headers)
        codes, numbers = match_columns(truth, numbers, labels, unsorted)
        order.append(numbers.values[0])
        classes = np.full(schema.width, None, object)  # a column whose class has no rows needs no name
        classes[order[0][codes]] = present
        return Plan(ScoreSpec(dtype=schema.dtype), schema, classes=classes)

    engines = engines_elsewhere(
        y_true, {"y_score": y_score}, [ReadOptions(score_type="score")], resolver, sample_weight=sample_weight
    )
    if not engines:
        return None
    view: Any = "micro" if average == "micro" else "classes"
    found = mean_area(area, engines[0].summarize(Query({view: area.needs}))[view], average)
    return found[order[0]] if average is None else found
