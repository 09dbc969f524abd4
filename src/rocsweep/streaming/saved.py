"""The parts of an accumulator as dicts of arrays, and back. They may come from a file, so shapes are checked."""

from typing import Any

import numpy as np

from rocsweep.data.column import KERNEL_DTYPES
from rocsweep.data.schema import LabelSet, Schema, stored_dtype
from rocsweep.metrics.metric import Metric
from rocsweep.summaries.confusion_entries import ConfusionEntries
from rocsweep.summaries.sums import TermSums, WeightSums
from rocsweep.summaries.weighted_tally import WeightedTally

Saved = dict[str, Any]

_LABEL_SETS = "classes", "predictions", "groups"


def saved(part: Any) -> Any:
    """Named tuples become dicts, so that a pickle names none of their classes."""
    return {name: saved(item) for name, item in part._asdict().items()} if hasattr(part, "_asdict") else part


def saved_metric(metric: Metric) -> str:
    """In a form that `rocsweep.metric` reads."""
    parameters = [*metric.parameters, *[("name", metric.title)] * bool(metric.title)]
    return f"{metric.spelling or metric.name}({', '.join(f'{key}={value!r}' for key, value in parameters)})"


def require(is_valid: Any, part: str) -> None:
    if not is_valid:
        raise ValueError(f"the arrays of {part} do not fit together")


def saved_schema(schema: Schema) -> Saved:
    fields = {name: saved(value) for name, value in vars(schema).items()}
    for name in ("headers", "key_names"):
        fields[name] = fields[name] and tuple(
            one if type(one) in (bool, int, float) else str(one) for one in fields[name]
        )
    return fields


def restored_schema(fields: Saved) -> Schema:
    labels: Saved = {name: restored_labels(fields[name]) for name in _LABEL_SETS if fields.get(name)}
    schema = Schema(**fields | labels)
    require(stored_dtype(schema.dtype) in KERNEL_DTYPES, "the schema")
    return schema


def restored_labels(fields: Saved) -> LabelSet:
    require(fields["values"].ndim == 1, "the labels")
    return LabelSet(**fields)


def restored_sums(fields: Saved, shape: tuple[int, ...]) -> WeightSums:
    counts, sums = table = WeightSums(**fields)
    require(counts.shape == shape and counts.dtype.kind in "uf" and counts.min(initial=0) >= 0, "a table")
    require(sums is None or (sums.shape == (3, *shape) and sums.dtype == np.float64), "a table")
    return table


def restored_term(fields: Saved, segments: int) -> TermSums:
    total, moments, _ = sums = TermSums(**fields)
    require(total.shape == (2, segments) and moments is not None and moments.shape == (3, 2, segments), "a term")
    return sums


def restored_matrix(fields: Saved, classes: int, segments: int) -> ConfusionEntries:
    cells = fields["cells"]
    require((fields["classes"], fields["segments"]) == (classes, segments), "a matrix")
    require(
        (cells.ndim, cells.dtype) == (1, np.int64) and ((cells >= 0) & (cells < segments * classes**2)).all(),
        "a matrix",
    )
    return ConfusionEntries(classes, segments, cells, restored_sums(fields["sums"], cells.shape))


def restored_tally(fields: Saved, segments: int) -> WeightedTally:
    scores, starts = fields["scores"], fields["starts"]
    require(scores.ndim == 1 and scores.dtype in KERNEL_DTYPES, "a tally")
    require((starts.shape, starts.dtype) == ((segments + 1,), np.int64), "a tally")
    require(starts[0] == 0 and starts[-1] == len(scores) and (np.diff(starts) >= 0).all(), "a tally")
    require(np.isin(np.flatnonzero(~(scores[1:] > scores[:-1])) + 1, starts).all(), "a tally")
    return WeightedTally(scores, restored_sums(fields["sums"], (2, len(scores))), starts)
