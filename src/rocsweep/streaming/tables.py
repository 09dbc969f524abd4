"""`evaluate` on a lazy table, which is read once: into memory while it is small, and otherwise into accumulators."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from rocsweep.api.inputs import Arguments, Models, open_models, read_arguments
from rocsweep.data import lazy_tables
from rocsweep.data.containers import read
from rocsweep.data.options import whole_number
from rocsweep.data.tables import named_columns
from rocsweep.metrics.metric import Metric
from rocsweep.streaming.policy import LEAST_BYTES
from rocsweep.streaming.score_accumulator import ScoreAccumulator

# Up to here the columns are simply held, which is faster than keeping their tally in order.
MAX_HELD_BYTES = 1 << 28

_DATA = "y_true", "y_score", "sample_weight", "counts", "by", "cluster", "folds"
_OPTIONS = "task", "average", "threshold", "pos_label", "higher_is_positive", "score_type", "labels", "missing"


def open_lazy_table(arguments: Mapping[str, Any], metrics: list[Metric] | None) -> Models:
    """`arguments` are those of `evaluate`."""
    table, max_bytes = arguments["data"], arguments["max_bytes"]
    given = {name: arguments[name] for name in _DATA if arguments[name] is not None}
    if max_bytes is not None and (linking := [name for name in ("cluster", "folds") if name in given]):
        raise ValueError(
            f"{linking[0]} needs the rows themselves, which max_bytes does not keep. Leave one of them out."
        )
    names = named_columns(table, given, arguments["task"] in ("multiclass", "multilabel"))
    parts = lazy_tables.read_parts(table, names)
    held = [next(parts)]
    first = read_arguments({**arguments, "data": held[0]})
    if max_bytes is None:
        size, can_stream = lazy_tables.size_of(held[0]), _streams_lose_nothing(first)
        for part in parts:
            held.append(part)
            if can_stream and (size := size + lazy_tables.size_of(part)) > MAX_HELD_BYTES:
                break
        else:
            return open_models({**arguments, "data": lazy_tables.joined(held)})
    count = len(first.models)
    share = None if max_bytes is None else whole_number("max_bytes", max_bytes, LEAST_BYTES * count) // count
    accumulators = [
        ScoreAccumulator(
            share,
            metrics=metrics,
            ignore_label=own.ignore_label or None,
            **{name: getattr(own, name) for name in _OPTIONS},
        )
        for own in first.options
    ]
    _feed(accumulators, chain((held.pop(0) for _ in range(len(held))), parts), arguments)
    if not accumulators[0].n:
        raise ValueError("y_true must have at least one row that counts, but the table has none.")
    with_intervals = arguments["confidence_level"] is not None
    each = zip(accumulators, first.options, strict=True)
    engines = [
        one._engine(replace(one._options, undefined=own.undefined), metrics, False, with_intervals=with_intervals)
        for one, own in each
    ]
    return Models(first.names, engines)


def _streams_lose_nothing(first: Arguments) -> bool:
    """They know neither clusters, nor how several classes or labels vary together, nor predicted classes."""
    if first.keys["cluster"] is not None or first.folds is not None or first.options[0].task not in (None, "binary"):
        return False
    scores = [read(data, name, allow_missing=True).values for name, data in first.models.items()]
    is_plain = all(values.ndim == 1 and values.dtype.kind == "f" for values in scores)
    return is_plain and all(own.score_type != "label" for own in first.options)


def _feed(accumulators: list[ScoreAccumulator], parts: Iterable[Any], arguments: Mapping[str, Any]) -> None:
    start = 0
    for part in parts:
        given = read_arguments({**arguments, "data": part})
        try:
            truth, keys = _shared_truth(given), given.keys
            for accumulator, scores in zip(accumulators, given.models.values(), strict=True):
                accumulator.update(truth, scores, keys["sample_weight"], counts=keys["counts"], by=keys["by"])
        except (ValueError, TypeError) as error:
            if start and type(error) in (ValueError, TypeError):
                raise type(error)(f"In the batch that starts at row {start:,}: {error}") from None
            raise
        start += len(part)


def _shared_truth(given: Arguments) -> Any:
    """A row that one model lacks is dropped for all of them."""
    if len(given.models) == 1 or given.options[0].missing != "drop":
        return given.y_true
    columns = [read(data, name, allow_missing=True) for name, data in {"y_true": given.y_true, **given.models}.items()]
    if columns[0].values.ndim > 1:
        raise ValueError('missing="drop" with max_bytes takes one model of several labels. Filter the table first.')
    return replace(columns[0], missing=np.logical_or.reduce([column.missing_rows() for column in columns]))
