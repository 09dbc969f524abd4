"""Read one batch of a stream, and check it against those before it."""

import importlib
import sys
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Data, Ints
from rocsweep.data.batch import Batch, Missing, read_batch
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

NO_VECTOR: Array = np.empty(0, np.int8)


def plain_vector(data: Data) -> Array:
    """`data` as a vector that kernels take, if that is next to free. Otherwise an empty one."""
    array: Any = data
    if type(array) is not np.ndarray:
        if type(array) is not getattr(sys.modules.get("torch"), "Tensor", None):
            return NO_VECTOR
        try:
            array = array.detach().numpy() if array.requires_grad else array.numpy()
        except (TypeError, RuntimeError):  # bfloat16, sparse, or on a device
            return NO_VECTOR
    if array.ndim != 1 or array.dtype not in KERNEL_DTYPES:
        return NO_VECTOR
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else array.copy()  # type: ignore[no-any-return]


def plain_vectors(batch: Batch) -> tuple[Array, Array]:
    """The labels and the scores, if the quick kernels can take them as they are. Otherwise empty vectors."""
    truth, scores = batch.truth.column, batch.scores
    marked = any(one.categories is not None or one.missing is not None or one.rounded for one in (truth, scores))
    if marked or batch.dropped or batch.weighting.total_weights is not None or scores.values.ndim > 1:
        return NO_VECTOR, NO_VECTOR
    return truth.values, scores.values


def read_update(given: tuple[Any, ...], name: str, missing: Missing) -> Batch:
    """From the truth, the scores, the weights and the counts, which may be empty. `name` is that of the scores."""
    if (home := home_of(*given)) is not None:
        if any(map(is_dask, given)):
            raise TypeError(
                "update takes a batch that is in memory, but got a Dask collection. Pass the collection to "
                "rocsweep.evaluate, or update one accumulator with each partition and merge them."
            )
        given = importlib.import_module(home).compact(*given)
    y_true, y_score, weights, counts = given
    options = ReadOptions(missing=missing)
    return read_batch(y_true, y_score, options, name=name, sample_weight=weights, counts=counts, allow_empty=True)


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
    marked = Batch(KeyColumn(Column("y_true", positive)), scores, batch.weighting, dropped=batch.dropped)
    return marked, Schema.of(batch, options)


def merged_schema(schema: Schema, more: Schema, options: ReadOptions) -> Schema:
    """The very same object if `more` brings nothing new, so that whatever was worked out from it still holds."""
    merged = schema.merge(more)
    if _facts(merged) == _facts(schema):
        return schema
    if merged.width == 1 and len(merged.classes.values):
        positives_among(merged.classes.values, options.pos_label, "y_true, with the earlier batches,")
    return merged


def _facts(schema: Schema) -> tuple[Any, ...]:
    """Labels are only ever added, so their number stands for them."""
    labels = [one and (len(one.values), one.order is None) for one in (schema.classes, schema.predictions)]
    return schema.width, schema.dtype, schema.within_unit, schema.normalized, schema.headers, *labels


class Familiar(NamedTuple):
    """Rows that would leave the schema as it is, which one kernel can then check and add."""

    given_as: tuple[np.dtype[Any], str | None]  # the dtype of the scores' values, and their column's `half`
    expected: Ints  # for `kernels.streams`: the two labels, the positive one, and whether scores lie in [0, 1]

    @classmethod
    def of(cls, schema: Schema, options: ReadOptions) -> "Familiar | None":
        labels, half = schema.classes.values.tolist(), "float16" in schema.dtype
        if schema.width != 1 or schema.ordinal or options.score_type == "label":
            return None
        if schema.classes.values.dtype.kind not in "biuf" or not labels or isinstance(options.pos_label, frozenset):
            return None
        awaits_prediction = schema.predictions and len(schema.predictions.values) < 2 and "float" not in schema.dtype
        if (awaits_prediction and schema.within_unit) or any(abs(label) >= FARTHEST or label % 1 for label in labels):
            return None
        positive = next((label for label in labels if label in options.positives), FARTHEST)
        given_as = (stored_dtype(schema.dtype), schema.dtype) if half else (np.dtype(schema.dtype), None)
        return cls(given_as, np.array([labels[0], labels[-1], positive, schema.within_unit], np.int64))
