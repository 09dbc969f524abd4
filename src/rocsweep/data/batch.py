"""The data arguments as columns of one length, before anything is decided about what they mean."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from rocsweep.arrays import Array, Data
from rocsweep.cached import cached_property
from rocsweep.data.column import Column, require_same_length, require_vector
from rocsweep.data.containers import read
from rocsweep.data.labels import ARGMAX_ADVICE, Encoded, encode
from rocsweep.data.numbers import SMALLEST_NORMAL, read_weights, refuse_rounded, refuse_subnormal_totals
from rocsweep.data.rows import UNWEIGHTED, Weighting, read_weighting

Missing = Literal["raise", "drop"]


@dataclass(frozen=True, eq=False)
class Keys:
    """A column of labels or keys, which is encoded at most once however many models share it."""

    column: Column

    @cached_property
    def encoded(self) -> Encoded:
        return encode(self.column)


@dataclass(frozen=True, eq=False)
class Batch:
    """One model's rows, each with some weight: all the data, a partition, or one update of a stream.

    The columns may be the caller's own memory. NaN among the scores is left for the pass that reads them.
    """

    truth: Keys
    scores: Column
    weighting: Weighting = UNWEIGHTED
    by: Keys | None = None
    cluster: Keys | None = None
    dropped: int = 0  # the rows left out for their missing values
    with_weightless: Keys | None = None  # the truth with the rows of no weight, whose classes still have columns
    scores_with_weightless: Column | None = None  # likewise, for the classes that a counter lists

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def observations(self) -> int:
        return len(self) if self.weighting.counts is None else int(self.weighting.counts.sum())


def read_batch(y_true: Data, y_score: Data, *, name: str = "y_score", **arguments: Any) -> Batch:
    """`read_batches` for one model."""
    return read_batches(y_true, {name: y_score}, **arguments)[0]


def read_batches(
    y_true: Data,
    models: Mapping[str, Data],
    *,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    by: Data | None = None,
    cluster: Data | None = None,
    missing: Missing = "raise",
    allow_empty: bool = False,
) -> list[Batch]:
    """One batch for each model's scores, which are keyed by their name in messages. All keep the same rows."""
    optional = {"sample_weight": sample_weight, "counts": counts, "by": by, "cluster": cluster}
    given = {"y_true": y_true, **models, **{name: data for name, data in optional.items() if data is not None}}
    columns = {name: read(data, name, allow_missing=missing == "drop") for name, data in given.items()}
    require_same_length(*columns.values(), allow_empty=allow_empty)
    if allow_empty:  # other batches may follow
        refuse_rounded(columns.values())
    rows = len(columns["y_true"])
    if missing == "drop":
        columns = _without_missing(columns, allow_empty)
    truth = require_vector(columns["y_true"], ARGMAX_ADVICE)
    weighting = read_weighting(truth, columns.get("sample_weight"), columns.get("counts"), allow_empty=allow_empty)
    with_weightless, every_row = None, {}
    lightest = 1 if weighting.total_weights is None else weighting.total_weights.min(initial=1)
    if lightest == 0 and weighting.total_weights is not None:
        for column in columns.values():
            column.refuse_missing()
        kept, with_weightless, every_row = np.flatnonzero(weighting.total_weights), Keys(truth), columns
        columns, weighting = _taken(columns, kept), weighting.take(kept)
    if lightest < SMALLEST_NORMAL and weighting.total_weights is not None:
        refuse_subnormal_totals(weighting.total_weights, columns["y_true"], columns.get("by"))
    groups, clusters = (Keys(columns[name]) if name in columns else None for name in ("by", "cluster"))
    labels, dropped = Keys(columns["y_true"]), rows - len(truth)
    return [
        Batch(labels, columns[name], weighting, groups, clusters, dropped, with_weightless, every_row.get(name))
        for name in models
    ]


def _taken(columns: dict[str, Column], rows: Array) -> dict[str, Column]:
    return {name: column.take(rows) for name, column in columns.items()}


def _without_missing(columns: dict[str, Column], allow_empty: bool) -> dict[str, Column]:
    missing = np.logical_or.reduce([column.missing_rows() for column in columns.values()])
    if not missing.any():
        return columns
    if missing.all() and not allow_empty:
        names = [name for name, column in columns.items() if column.missing_rows().any()]
        raise ValueError(f"No row is left after dropping those with missing values in {' or '.join(names)}.")
    for column in (columns[name] for name in ("sample_weight", "counts") if name in columns):
        # Checked before rows are dropped, so that an error gives the caller's row number.
        filled = replace(column, values=np.where(missing, 0, require_vector(column).values), missing=None)
        read_weights(filled, column.name, allow_empty=True)
    return _taken(columns, np.flatnonzero(~missing))
