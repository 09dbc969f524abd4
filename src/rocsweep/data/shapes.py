"""Truth and scores of any shape, laid out as rows.

A sample is one index along the first axis. Its positions, such as an image's pixels, each become a row. Multilabel
data becomes binary rows too, one label after another.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Data, Ints, Mask
from rocsweep.data.column import Column, any_in_row
from rocsweep.data.containers import columns_of, library_of, read
from rocsweep.data.headers import column_order
from rocsweep.data.keys import crossed, named_keys
from rocsweep.kernels.rows import copy_as_bytes

Task = Literal["binary", "multiclass", "multilabel"]

_BEYOND_CHANCE = 16  # samples that all look one-hot
_TASK_ADVICE = (
    'Say what it is with task="binary" (each element is a row), task="multiclass" (a class for each position, or '
    'one-hot rows) or task="multilabel" (several yes-or-no labels along the second axis).'
)


class Layout(NamedTuple):
    """Where the rows came from."""

    samples: int
    positions: int  # in each sample
    labels: Array | None = None  # the names of multilabel data
    label_starts: Ints | None = None  # of each label's rows, and the end of the last
    counts_by_sample: bool = False  # `counts` says how many samples each stands for
    groups_split_samples: bool = False  # they may, since `by` has a key for each element

    def position_numbers(self) -> Array:
        """Of each row, before any is left out."""
        count = self.samples * self.positions
        return np.tile(
            np.arange(count, dtype=np.min_scalar_type(count)), 1 if self.labels is None else len(self.labels)
        )

    def sample_numbers(self) -> Array:
        numbers = np.arange(self.samples, dtype=np.min_scalar_type(self.samples)).repeat(self.positions)
        return numbers if self.labels is None else np.tile(numbers, len(self.labels))


class Elements(NamedTuple):
    """An argument's values as one vector, in C order. Missing ones are marked one by one."""

    column: Column
    shape: tuple[int, ...]
    headers: tuple[object, ...] | None = None

    def rearranged(self, order: Any) -> Column:
        missing = self.column.missing
        return replace(
            self.column, values=order(self.column.values), missing=None if missing is None else order(missing)
        )


def read_elements(data: Any, name: str) -> Elements:
    library = library_of(data)
    if library == "scipy":
        data = data.toarray()  # no larger than the scores
    elif library == "xarray" or (library == "" and isinstance(data, list | tuple) and _depth(data) > 1):
        data = np.array(data, dtype=object if library == "" else None)
    if (library in ("numpy", "torch") or isinstance(data, np.ndarray)) and data.ndim > 1:
        return Elements(read(data.reshape(-1), name, allow_missing=True), tuple(data.shape))
    if library == "" and len(getattr(data, "shape", ())) > 2:
        return read_elements(np.asanyarray(data), name)
    column = read(data, name, allow_missing=True)
    if column.values.ndim == 1:
        return Elements(column, column.values.shape)
    missing = column.missing
    if missing is not None and (parts := columns_of(data)) is not None:
        missing = np.column_stack([read(part, name, allow_missing=True).missing_rows() for part in parts.values()])
    elif missing is not None:
        missing = missing.repeat(column.values.shape[1])
    flat = replace(
        column, values=column.values.ravel(), missing=None if missing is None else missing.ravel(), headers=None
    )
    return Elements(flat, column.values.shape, column.headers)


def _depth(data: Any) -> int:
    return 1 + _depth(data[0]) if isinstance(data, list | tuple) and len(data) else np.ndim(data)


def require_task(truth: Data) -> None:
    """For when no task is given."""
    shape = getattr(truth, "shape", None)
    if shape is None and isinstance(truth, list | tuple) and _depth(truth) > 1:
        shape = np.array(truth, dtype=object).shape
    if shape is not None and len(shape) > 1 and tuple(shape[1:]) not in ((0,), (1,)):
        raise ValueError(f"y_true has shape {tuple(shape)}, which is not one label for each row. {_TASK_ADVICE}")


def as_rows(
    task: Task,
    y_true: Data,
    models: Mapping[str, Data],
    keys: Mapping[str, Data],
    labels: Array | None,
    hard: bool,
    is_whole: bool,
) -> tuple[dict[str, Column], Layout, Column | None]:
    """The columns by name, and for one-hot truth a column of all its classes.

    `hard` scores are predicted labels. Unless it `is_whole` this is a batch, and a small one may be one-hot by chance.
    """
    truth, scores = read_elements(y_true, "y_true"), {name: read_elements(data, name) for name, data in models.items()}
    shape, every_class = truth.shape, None
    if task == "multiclass" and not hard:
        if len(shape) > 1 and shape[1] > 1 and all(one.shape == shape for one in scores.values()):
            if labels is None:
                scores = {name: _in_order_of(truth, one) for name, one in scores.items()}
            truth, every_class = _from_one_hot(truth, labels)
        columns = {"y_true": truth.column, **{name: _by_class(one, truth.shape) for name, one in scores.items()}}
    else:
        if (
            task == "multiclass"
            and all(one.shape == shape[:1] + shape[2:] for one in scores.values())
            and _is_one_hot(truth)
        ):
            truth, every_class = _from_one_hot(truth, labels)
        elif (
            task == "multiclass"
            and (is_whole or shape[0] >= _BEYOND_CHANCE)
            and all(map(_is_one_hot, (truth, *scores.values())))
        ):
            raise ValueError(
                'With score_type="label" each element is a predicted class, but y_true and the predictions both look '
                'one-hot. If they are, pass their argmax(axis=1). If each element is a yes or no, pass task="binary".'
            )
        columns = {"y_true": truth.column, **{name: _like_truth(one, truth, task) for name, one in scores.items()}}
    layout = Layout(truth.shape[0], math.prod(truth.shape[1:]))
    named = next((one for one in (truth, *scores.values()) if task == "multilabel" and one.headers), truth)
    if task == "multilabel":
        names = _label_names(named, labels)
        layout = Layout(shape[0], math.prod(shape[2:]), names)
        layout = layout._replace(label_starts=np.arange(len(names) + 1) * layout.samples * layout.positions)
        truth = truth._replace(column=_narrowed(truth.column))
        elements = {"y_true": truth, **{name: _in_order_of(named, one) for name, one in scores.items()}}
        columns = {name: one.rearranged(lambda values: _label_major(values, shape)) for name, one in elements.items()}
    for name, data in keys.items():
        parts = named_keys(data) if name == "by" else None
        given = {key: read_elements(part, name) for key, part in (parts or {name: data}).items()}
        laid_out = {key: _for_each_row(_in_order_of(named, one), truth.shape, layout) for key, one in given.items()}
        columns[name] = laid_out[name] if parts is None else crossed(laid_out)
        if name == "by":
            layout = layout._replace(groups_split_samples=any(len(one.column) > shape[0] for one in given.values()))
        if name == "counts":
            layout = layout._replace(counts_by_sample=given[name].shape == (layout.samples,))
    return columns, layout, every_class


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Without a second axis of one channel."""
    return shape[:1] + shape[2:] if shape[1:2] == (1,) else shape


def _like_truth(scores: Elements, truth: Elements, task: Task) -> Column:
    if task == "multilabel" and len(truth.shape) < 2:
        raise ValueError(
            f'With task="multilabel", y_true must have shape (samples, labels, ...), but has {truth.shape}.'
        )
    if _squeezed(scores.shape) == _squeezed(truth.shape):
        return scores.column
    if task == "binary" and scores.shape[1:2] == (2,):
        return _by_class(scores, truth.shape)
    raise ValueError(
        f"With task={task!r}, {scores.column.name} must have the shape of y_true, {truth.shape}, but has "
        f'{scores.shape}. Scores with an axis of classes need task="multiclass".'
    )


def _by_class(scores: Elements, truth_shape: tuple[int, ...]) -> Column:
    """A matrix with a row for each position."""
    shape, column = scores.shape, scores.column
    if len(shape) < 2 or shape[1] < 2 or shape[:1] + shape[2:] not in (truth_shape, _squeezed(truth_shape)):
        wanted = ", ".join(map(str, (truth_shape[0], "classes", *_squeezed(truth_shape)[1:])))
        raise ValueError(
            f"Beside y_true of shape {truth_shape}, {column.name} must have shape ({wanted}), but has {shape}. Move "
            'the axis of classes to second place, or pass score_type="label" for predicted classes.'
        )

    def matrix(values: Array) -> Array:
        return values.reshape(shape) if len(shape) == 2 else _label_major(values, shape).reshape(shape[1], -1).T

    missing = None if column.missing is None else any_in_row(matrix(column.missing))
    return replace(column, values=matrix(column.values), missing=missing, headers=scores.headers)


def _not_one_hot(marks: Column) -> Mask:
    """The rows of a matrix that are neither missing nor one-hot."""
    is_one_hot = (np.count_nonzero(marks.values == 1, axis=1) == 1) & (np.count_nonzero(marks.values, axis=1) == 1)
    return np.asarray(~((is_one_hot & (marks.categories is None)) | marks.missing_rows()))


def _is_one_hot(given: Elements) -> bool:
    if len(given.shape) < 2 or given.shape[1] < 2 or not len(given.column):
        return False
    if given.shape[0] > 1:  # the first sample settles it for most data
        size = math.prod(given.shape[1:])
        if not _is_one_hot(Elements(given.column.take(np.arange(size)), (1, *given.shape[1:]))):
            return False
    return not _not_one_hot(_by_class(given, given.shape[:1] + given.shape[2:]).unordered()).any()


def _from_one_hot(truth: Elements, labels: Array | None) -> tuple[Elements, Column]:
    shape = truth.shape[:1] + truth.shape[2:]
    column = _by_class(truth, shape).unordered()
    if (wrong := _not_one_hot(column)).any():
        raise ValueError(
            f"y_true has the shape of the scores, {truth.shape}, so it must be one-hot, but row "
            f'{wrong.argmax()} is not. Pass task="multilabel" if a row may have several labels or '
            'none, or score_type="label" if the scores are predicted classes.'
        )
    names = labels if labels is not None else _names(truth.headers, truth.shape[1])
    if len(names) != truth.shape[1]:
        raise ValueError(f"labels must name the {truth.shape[1]:,} columns of y_true, but names {len(names):,}.")
    missing, places = column.missing_rows(), column.values.argmax(axis=1)
    if labels is not None and (order := column_order(labels.tolist(), truth.headers, ("labels", "y_true"))):
        places = np.argsort(order)[places]
    every_class = Column("y_true", np.arange(len(names)), names, ordered=True)
    return Elements(replace(every_class, values=places, missing=missing if missing.any() else None), shape), every_class


def _names(headers: tuple[object, ...] | None, count: int) -> Array:
    return np.arange(count) if headers is None else read(list(headers), "the column names").decoded()


def _label_names(named: Elements, labels: Array | None) -> Array:
    count, headers = named.shape[1], named.headers
    if labels is None:
        return _names(headers, count)
    if len(labels) != count:
        raise ValueError(f"labels must name the {count:,} labels of y_true, but names {len(labels):,}.")
    order = column_order(labels.tolist(), headers, ("labels", named.column.name))
    if headers is not None and order is not None and order != sorted(order):
        raise ValueError(f"labels is {labels.tolist()}, which contradicts the order of the columns, {list(headers)}.")
    return labels


def _in_order_of(named: Elements, given: Elements) -> Elements:
    """Two data frames meet by the names of their columns."""
    order = column_order(named.headers, given.headers, (named.column.name, given.column.name))
    if order is None:
        return given
    if order != sorted(order):
        given = given._replace(column=given.rearranged(lambda values: values.reshape(given.shape)[:, order].ravel()))
    return given._replace(headers=named.headers)


def _narrowed(truth: Column) -> Column:
    """In bytes if they hold it. Frameworks give int64, whose copy would be twice the size of the scores."""
    values = truth.values
    if values.itemsize == 1 or values.dtype.kind not in "iuf" or len(values) < tuning.BLOCK_ROWS:
        return truth
    narrow = np.empty(len(values), np.int8)
    fits = threads.run_blocks(lambda block: copy_as_bytes(values[block], narrow[block]), len(values))
    return replace(truth, values=narrow) if all(fits) else truth


def _label_major(values: Array, shape: tuple[int, ...]) -> Array:
    """With the first two axes exchanged, a cache-sized block at a time."""
    given = values.reshape(shape[0], shape[1], math.prod(shape[2:]))
    moved = np.empty((shape[1], shape[0], given.shape[2]), values.dtype)
    blocks = threads.slices(shape[0], max(tuning.BLOCK_ROWS // max(given[:1].size, 1), 1 if given.shape[2] > 1 else 64))
    threads.run(lambda block: np.copyto(moved[:, block], given[block].swapaxes(0, 1)), blocks, rows=values.size)
    return moved.reshape(-1)


def _for_each_row(given: Elements, shape: tuple[int, ...], layout: Layout) -> Column:
    if _squeezed(given.shape) == _squeezed(shape):
        return given.column if layout.labels is None else given.rearranged(lambda values: _label_major(values, shape))
    if _squeezed(given.shape) != (layout.samples,):
        raise ValueError(
            f"{given.column.name} must have the shape of y_true, {shape}, or one value for each of its "
            f"{layout.samples:,} samples, but has shape {given.shape}."
        )
    return given.column.take(layout.sample_numbers())
