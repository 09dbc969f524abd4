"""Read one batch of a stream, and check it against those before it."""

import importlib
import sys
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Data, Ints
from rocsweep.data.batch import Batch, read_batch
from rocsweep.data.column import KERNEL_DTYPES, Column, listed, require_vector
from rocsweep.data.containers import is_dask
from rocsweep.data.keys import KeyColumn
from rocsweep.data.labels import read_binary_labels
from rocsweep.data.numbers import read_numbers
from rocsweep.data.plan import positives_among
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import Schema, stored_dtype
from rocsweep.engines.selection import home_of
from rocsweep.kernels.confusion import FARTHEST

NO_ARRAY: Array = np.empty(0, np.int8)


def plain_array(data: Data) -> Array:
    """`data` as an array that kernels take, if that is next to free. Otherwise an empty one."""
    array: Any = data
    if type(array) is not np.ndarray:
        if type(array) is not getattr(sys.modules.get("torch"), "Tensor", None):
            return NO_ARRAY
        try:
            array = array.detach().numpy() if array.requires_grad else array.numpy()
        except (TypeError, RuntimeError):  # bfloat16, sparse, or on a device
            return NO_ARRAY
    if not array.ndim or array.dtype not in KERNEL_DTYPES:
        return NO_ARRAY
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else array.copy()  # type: ignore[no-any-return]


def plain_columns(batch: Batch) -> tuple[Array, Array]:
    """The labels and the scores, if they are all that a batch is and kernels can take them. Otherwise empty ones."""
    truth, scores = batch.truth.column, batch.scores
    marked = any(one.categories is not None or one.missing is not None or one.rounded for one in (truth, scores))
    is_more = batch.dropped or batch.ignored or batch.layout or batch.by or batch.weighting.total_weights is not None
    return (NO_ARRAY, NO_ARRAY) if marked or is_more or scores.values.ndim > 1 else (truth.values, scores.values)


def read_update(given: tuple[Any, ...], by: Any, name: str, options: ReadOptions) -> Batch:
    """From the truth, the scores, the weights and the counts, which may be empty. `name` is that of the scores."""
    if (home := home_of(*given, by)) is not None:
        if any(map(is_dask, (*given, by))):
            raise TypeError(
                "update takes a batch that is in memory, but got a Dask collection. Pass the collection to "
                "rocsweep.evaluate, or update one accumulator with each partition and merge them."
            )
        if by is None and not options.ignore_label and (options.task is None or np.ndim(given[0]) == 1):
            given = importlib.import_module(home).compact(*given)
    y_true, y_score, weights, counts = given
    return read_batch(
        y_true, y_score, options, name=name, sample_weight=weights, counts=counts, by=by, allow_empty=True
    )


def checked_vector(batch: Batch, options: ReadOptions) -> tuple[Batch, Schema]:
    """A batch of two classes, with a mask of the positives as its truth and numbers as its scores, and its schema."""
    require_vector(batch.scores, "Pass the positive class's column, such as predict_proba(X)[:, 1].")
    if not len(batch):
        return batch, Schema()
    scores = read_numbers(batch.scores, batch.scores.name)
    scores.refuse_missing()
    if options.score_type == "label" and (other := scores.values[(scores.values != 0) & (scores.values != 1)]).size:
        raise ValueError(
            f'With score_type="label", {scores.name} must hold 0 and 1 or booleans, but holds {listed(other, 4)}. '
            "Count other predicted labels with ConfusionCounter."
        )
    positive = read_binary_labels(batch.truth.column, options.pos_label).mask(slice(None))
    return replace(batch, truth=KeyColumn(Column("y_true", positive)), scores=scores), Schema.of(batch, options)


def merged_schema(schema: Schema, more: Schema, options: ReadOptions) -> Schema:
    """The very same object if `more` brings nothing new, so that whatever was worked out from it still holds."""
    if not more.width:
        return schema
    if schema.width and (schema.groups is None) != (more.groups is None):
        raise ValueError(
            "by must be given with every batch or with none, but only some of them have it. "
            "Give rows that are in no group a key of their own."
        )
    merged = schema.merge(more)
    if _facts(merged) == _facts(schema):
        return schema
    if merged.width == 1 and len(merged.classes.values):
        positives_among(merged.classes.values, options.pos_label, "y_true, with the earlier batches,")
    return merged


def _facts(schema: Schema) -> tuple[Any, ...]:
    """Labels and groups are only ever added, so their number stands for them."""
    sets = [one and (len(one.values), one.order is None) for one in (schema.classes, schema.predictions, schema.groups)]
    names = schema.headers, schema.key_names
    return schema.width, schema.dtype, schema.within_unit, schema.normalized, schema.has_positions, *names, *sets


def void_label(options: ReadOptions) -> int | None:
    """One of the ignored labels that a kernel can look for."""
    return min((one for one in options.ignore_label if type(one) is int and abs(one) < FARTHEST), default=None)


def fits_schema(shape: tuple[int, ...], schema: Schema) -> bool:
    """Whether truth and scores of this shape are, once flattened, rows of the schema with their labels in turn."""
    if schema.label_names is not None:
        return shape[1:] == schema.label_names.shape
    return len(shape) == 1 or schema.has_positions


class Familiar(NamedTuple):
    """Rows that would leave the schema as it is, which one kernel can then check and add."""

    given_as: tuple[np.dtype[Any], str | None]  # the dtype of the scores' values, and their column's `half`
    expected: Ints  # for `kernels.streams.append_rows`

    @classmethod
    def of(cls, schema: Schema, options: ReadOptions) -> "Familiar | None":
        labels, half = schema.classes.values.tolist(), "float16" in schema.dtype
        if schema.width != 1 or schema.ordinal or options.score_type == "label":
            return None
        if schema.classes.values.dtype.kind not in "biuf" or not labels or isinstance(options.pos_label, frozenset):
            return None
        if schema.groups and (schema.groups.values.dtype.kind != "i" or schema.groups.order is not None):
            return None
        awaits_prediction = schema.predictions and len(schema.predictions.values) < 2 and "float" not in schema.dtype
        if awaits_prediction and schema.within_unit:
            return None
        if any(abs(label) >= FARTHEST or label % 1 or label in options.ignore_label for label in labels):
            return None
        positive, void = next((label for label in labels if label in options.positives), FARTHEST), void_label(options)
        given_as = (stored_dtype(schema.dtype), schema.dtype) if half else (np.dtype(schema.dtype), None)
        expected = labels[0], labels[-1], positive, schema.within_unit, labels[0] if void is None else void
        return cls(given_as, np.array(expected, np.int64))
