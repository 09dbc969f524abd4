"""Check one batch, on its own and against those before it."""

import sys
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Array, Data, Ints, Mask
from rocsweep.backends import backend_for
from rocsweep.data.column import KERNEL_DTYPES, Column, listed, require_same_length, require_vector
from rocsweep.data.containers import read
from rocsweep.data.labels import is_label_set, read_binary_labels
from rocsweep.data.numbers import read_numbers
from rocsweep.data.rows import UNWEIGHTED, Weighting, read_weighting
from rocsweep.data.score_spec import dtype_name, outside_unit, settle_score_type
from rocsweep.data.targets import merge_classes
from rocsweep.kernels.confusion import FARTHEST
from rocsweep.streaming.description import Description

NO_CLASSES: Array = np.empty(0, np.int64)
_NO_VECTOR: Array = np.empty(0, np.int8)


def plain_vector(data: Data) -> Array:
    """`data` as a vector that kernels take, if that is next to free. Otherwise an empty one."""
    if type(data) is not np.ndarray:
        if type(data) is not getattr(sys.modules.get("torch"), "Tensor", None):
            return _NO_VECTOR
        try:
            data = data.detach().numpy() if data.requires_grad else data.numpy()
        except (TypeError, RuntimeError):  # bfloat16, sparse, or on a device
            return _NO_VECTOR
    if data.ndim != 1 or data.dtype not in KERNEL_DTYPES:
        return _NO_VECTOR
    flags = data.flags
    return data if flags.c_contiguous and flags.aligned else data.copy()  # type: ignore[no-any-return]


class Batch(NamedTuple):
    """Columns of one length. They may be the caller's own memory."""

    truth: Column
    scores: Column  # or predicted labels
    weighting: Weighting = UNWEIGHTED
    dropped: int = 0

    @property
    def observations(self) -> int:
        weights, counts, _ = self.weighting
        if counts is None:
            return len(self.truth) if weights is None else int(np.count_nonzero(weights))
        return int(counts.sum() if weights is None else counts[self.weighting.total_weights != 0].sum())

    @property
    def mass(self) -> float:
        return float(len(self.truth) if self.weighting.total_weights is None else self.weighting.total_weights.sum())

    def plain_vectors(self) -> tuple[Array, Array]:
        """The labels and the scores, if the quick kernels can take them as they are. Otherwise empty vectors."""
        coded = self.truth.categories is not None or self.scores.categories is not None
        if coded or self.dropped or self.weighting.total_weights is not None or self.scores.values.ndim > 1:
            return _NO_VECTOR, _NO_VECTOR
        return self.truth.values, self.scores.values

    def with_mass(self) -> "Batch":
        """Without the rows that a weight or a count of zero removes."""
        masses = self.weighting.total_weights
        if masses is None or masses.all():
            return self
        kept = np.flatnonzero(masses)
        return Batch(self.truth.take(kept), self.scores.take(kept), self.weighting.take(kept), self.dropped)


def read_batch(y_true: Data, y_score: Data, sample_weight: Data, counts: Data, name: str, missing: str) -> Batch:
    """A batch, which may be empty, with no missing values. `name` is that of the second argument."""
    given: tuple[Data, ...] = y_true, y_score, sample_weight, counts
    if (backend := backend_for(*given)) is not None:
        if not hasattr(backend, "compact"):
            raise TypeError(
                "update takes a batch that is in memory, but got a Dask collection. Pass the collection to "
                "rocsweep.evaluate, or update one accumulator with each partition and merge them."
            )
        given = backend.compact(*given)
    columns, dropped = read_columns(dict(zip(("y_true", name, "sample_weight", "counts"), given, strict=True)), missing)
    return batch_of(columns, name, dropped)


def read_columns(given: dict[str, Data], missing: str) -> tuple[dict[str, Column], int]:
    """The arguments that are not None, with no missing values, and how many rows were dropped for having some."""
    drop, optional = missing == "drop", list(given)[2:]
    columns = {
        name: read(data, name, allow_missing=drop)
        for name, data in given.items()
        if data is not None or name not in optional
    }
    require_same_length(*columns.values(), allow_empty=True)
    if drop and (holes := np.logical_or.reduce([column.missing_rows() for column in columns.values()])).any():
        kept = np.flatnonzero(~holes)
        return {name: column.take(kept) for name, column in columns.items()}, len(holes) - len(kept)
    for column in columns.values():
        column.refuse_missing()
    return columns, 0


def batch_of(columns: dict[str, Column], name: str, dropped: int = 0) -> Batch:
    truth = require_vector(columns["y_true"], "Pass each row's class, such as y_true.argmax(axis=1) if it is one-hot.")
    return Batch(truth, columns[name], weighting_of(columns), dropped)


def weighting_of(columns: dict[str, Column]) -> Weighting:
    return read_weighting(columns["y_true"], columns.get("sample_weight"), columns.get("counts"), allow_empty=True)


class Seen(NamedTuple):
    """What the batches so far have held, as far as that bears on later ones and on how scores are read."""

    classes: Array = NO_CLASSES
    dtype: str | None = None  # the name of one that holds all the scores
    within_unit: bool = True

    @classmethod
    def restored(cls, state: Any) -> "Seen":
        seen = cls(**state)
        if seen.classes.ndim != 1 or stored_dtype(seen.dtype or "float64") not in KERNEL_DTYPES:
            raise ValueError("the labels or the dtype of the scores are of no known kind")
        return seen

    def joined(self, other: "Seen") -> "Seen":
        classes = self.classes
        if classes.tolist() != other.classes.tolist():
            classes = merge_classes(classes, other.classes, ("the earlier batches", "y_true"))[0]
        return Seen(classes, common_dtype(self.dtype, other.dtype), self.within_unit and other.within_unit)

    def joined_binary(self, other: "Seen", description: Description) -> "Seen":
        """`joined`, if the labels of both are together those of one binary problem."""
        seen = self.joined(other)
        if len(seen.classes) > len(self.classes):
            _marks(read(seen.classes, "y_true, with the earlier batches,"), description)
        return seen

    def given_as(self) -> tuple[np.dtype[Any], str | None]:
        """The dtype of the values, and the `half`, of a column of such scores."""
        name = self.dtype or "float64"
        return (stored_dtype(name), name) if name in ("float16", "bfloat16") else (np.dtype(name), None)

    def expectation(self, description: Description) -> Ints | None:
        """What `kernels.streams` checks rows against to know that they bring nothing new, if it can tell."""
        labels = self.classes.tolist()
        if self.classes.dtype.kind not in "biuf" or not labels or description.score_type == "label":
            return None
        if any(abs(label) >= FARTHEST or label % 1 for label in labels):
            return None
        positive = next((label for label in labels if label in description.positives), FARTHEST)
        return np.array([labels[0], labels[-1], positive, self.within_unit], np.int64)


def _marks(truth: Column, description: Description) -> Mask:
    return read_binary_labels(truth, description.pos_label).mask(slice(None))


def check_scores(batch: Batch, description: Description) -> Seen:
    """What the scores of a batch bring, if they are of the type described."""
    scores, masses = read_numbers(batch.scores, batch.scores.name), batch.weighting.total_weights
    values = scores.values if masses is None else scores.values[masses > 0]
    if description.score_type == "probability":
        settle_score_type(scores, "probability", masses)
    elif description.score_type == "label" and (other := values[(values != 0) & (values != 1)]).size:
        raise ValueError(
            f'With score_type="label", {scores.name} must hold 0 and 1 or booleans, but holds {listed(other, 4)}. '
            "Count other predicted labels with ConfusionCounter."
        )
    return Seen(NO_CLASSES, dtype_name(scores), description.watches_unit and not outside_unit(values))


def check_binary(batch: Batch, description: Description) -> tuple[Batch, Seen]:
    """A batch that is not empty, with a mask of the positives as its truth, and what it brings."""
    require_vector(batch.scores, "Pass the positive class's column, such as predict_proba(X)[:, 1].")
    seen, batch = check_scores(batch, description), batch.with_mass()
    if not len(batch.truth):
        return batch._replace(truth=Column("y_true", np.empty(0, bool))), seen
    positive = _marks(batch.truth, description)
    if not is_label_set(description.pos_label):  # beside a set, any other label is negative
        examples = batch.truth.take(np.array(list({positive.argmin(), positive.argmax()})))
        seen = seen._replace(classes=np.sort(examples.decoded()))
    return batch._replace(truth=Column("y_true", positive)), seen


def stored_dtype(name: str) -> np.dtype[Any]:
    """The dtype in which kernels take scores of this one."""
    return np.dtype({"bfloat16": "float32", "float16": "float32", "bool": "uint8"}.get(name, name))


def common_dtype(first: str | None, second: str | None) -> str | None:
    """The dtype that scores of both would have in one array."""
    if first is None or second is None or first == second:
        return first or second
    return np.promote_types(*(name.replace("bfloat16", "float32") for name in (first, second))).name


def converted(scores: Array, dtype: np.dtype[Any]) -> Array:
    """`scores` in a wider dtype, if none is rounded on the way."""
    if scores.dtype.kind in "iu" and dtype.kind == "f" and scores.size:
        farthest = max(int(scores.min()), int(scores.max()), key=abs)
        if abs(farthest) > 2**53:
            raise TypeError(
                f"y_score must keep to one dtype when it has integers past 2**53, but the {scores.dtype} score "
                f"{farthest} would be rounded to {dtype} to join the others. Convert every batch to one dtype."
            )
    return scores.astype(dtype, copy=False)
