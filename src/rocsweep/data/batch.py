"""The data arguments as columns of one length, before anything is decided about what they mean."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Data, Mask
from rocsweep.data.column import Column, require_same_length, require_vector
from rocsweep.data.containers import read
from rocsweep.data.keys import KeyColumn, read_keys
from rocsweep.data.numbers import SMALLEST_NORMAL, read_weights, refuse_rounded, refuse_subnormal_totals
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.rows import UNWEIGHTED, Weighting, read_weighting
from rocsweep.data.shapes import Layout, as_rows, require_task
from rocsweep.data.targets import require_one_type
from rocsweep.kernels.rows import compress


@dataclass(frozen=True, eq=False)
class Batch:
    """One model's rows, each with some weight: all the data, a partition, or one update of a stream.

    The columns may be the caller's own memory. NaN among the scores is left for the pass that reads them.
    """

    truth: KeyColumn
    scores: Column
    weighting: Weighting = UNWEIGHTED
    by: KeyColumn | None = None
    cluster: KeyColumn | None = None
    dropped: int = 0  # the rows left out for their missing values
    with_weightless: KeyColumn | None = None  # more of the truth: classes that have columns though no row counts
    ignored: int = 0  # the rows left out for their label
    layout: Layout | None = None  # if a task was given
    positions: Array | None = None  # of multilabel data: the rows of one position have the same number
    clusters_are_samples: bool = False
    folds: KeyColumn | None = None
    scores_with_weightless: Column | None = None  # likewise, for the classes that a counter lists

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def observations(self) -> int:
        return len(self) if self.weighting.counts is None else int(self.weighting.counts.sum())


def read_batch(y_true: Data, y_score: Data, options: ReadOptions, *, name: str = "y_score", **keys: Any) -> Batch:
    """`read_batches` for one model."""
    return read_batches(y_true, {name: y_score}, options, **keys)[0]


def read_batches(
    y_true: Data, models: Mapping[str, Data], options: ReadOptions, *, allow_empty: bool = False, **keys: Data | None
) -> list[Batch]:
    """One batch for each model's scores, which are keyed by their name in messages. All keep the same rows.

    `keys` are `sample_weight`, `counts`, `by`, `cluster` and `folds`.
    """
    given = {name: data for name, data in keys.items() if data is not None}
    rows, every_class = _read_rows(y_true, models, given, options, not allow_empty)
    require_same_length(*rows.columns.values(), allow_empty=allow_empty)
    if allow_empty:  # other batches may follow
        refuse_rounded(rows.columns.values())
    ignored = rows.leave_out(_is_ignored(rows.columns["y_true"], options.ignore_label)) if options.ignore_label else 0
    if ignored and not allow_empty and not len(rows.columns["y_true"]):
        raise ValueError(f"No row is left, since all {ignored:,} have a label in ignore_label.")
    dropped = _drop_missing(rows, allow_empty) if options.missing == "drop" else 0
    columns = rows.columns
    for column in columns.values():
        read(column, column.name)  # refuses what its container marks as missing
    truth = columns["y_true"]
    weighting = read_weighting(truth, columns.get("sample_weight"), columns.get("counts"), allow_empty=allow_empty)
    every_row: dict[str, Column] = {}
    lightest = 1 if weighting.total_weights is None else weighting.total_weights.min(initial=1)
    if lightest == 0 and weighting.total_weights is not None:
        for column in columns.values():
            column.refuse_missing()
        every_row = columns
        rows.leave_out(weighting.total_weights == 0)
        columns, weighting = rows.columns, weighting.take(np.flatnonzero(weighting.total_weights))
        every_class = every_class or truth
    if lightest < SMALLEST_NORMAL and weighting.total_weights is not None:
        refuse_subnormal_totals(weighting.total_weights, columns["y_true"], columns.get("by"))
    groups, clusters, folds = (KeyColumn(columns[n]) if n in columns else None for n in ("by", "cluster", "folds"))
    shared = weighting, groups, clusters, dropped, None if every_class is None else KeyColumn(every_class), ignored
    positions = columns["position"].values if "position" in columns else None
    labels, implied = KeyColumn(columns["y_true"]), clusters is not None and keys.get("cluster") is None
    return [
        Batch(labels, columns[name], *shared, rows.layout, positions, implied, folds, every_row.get(name))
        for name in models
    ]


@dataclass
class _AlignedColumns:
    columns: dict[str, Column]
    layout: Layout | None = None

    def leave_out(self, unwanted: Mask) -> int:
        """It returns how many rows went."""
        if not (count := int(np.count_nonzero(unwanted))):
            return 0
        kept = ~unwanted
        self.columns = {name: _compressed(column, kept) for name, column in self.columns.items()}
        if self.layout is not None and (starts := self.layout.label_starts) is not None:
            sizes = [np.count_nonzero(part) for part in np.split(kept, starts[1:-1])]
            self.layout = self.layout._replace(label_starts=np.cumsum([0, *sizes]))
        return count


def _read_rows(
    y_true: Data, models: Mapping[str, Data], keys: Mapping[str, Data], options: ReadOptions, is_whole: bool
) -> tuple[_AlignedColumns, Column | None]:
    if options.task is None:
        if type(y_true) is not np.ndarray or y_true.ndim != 1:
            require_task(y_true)
        given = {"y_true": y_true, **models, **keys}
        columns = {n: read_keys(d, n) if n == "by" else read(d, n, allow_missing=True) for n, d in given.items()}
        require_vector(columns["y_true"], "Pass task= to say what its columns are.")
        return _AlignedColumns(columns), None
    hard = options.score_type == "label"
    columns, layout, every_class = as_rows(options.task, y_true, models, keys, options.labels, hard, is_whole)
    needs_samples = options.with_intervals or layout.groups_split_samples  # a mean over the groups has an interval
    if layout.positions > 1 and needs_samples and "cluster" not in columns:
        columns["cluster"] = Column("cluster", layout.sample_numbers())  # a sample's positions vary together
    if layout.labels is not None and (needs_samples or options.average == "samples"):
        columns["position"] = Column("position", layout.position_numbers())
    return _AlignedColumns(columns, layout), every_class


def _is_ignored(truth: Column, labels: frozenset[Any]) -> Mask:
    known = truth.values[:1] if truth.categories is None else truth.categories[:1]
    for label in labels:
        require_one_type(known.tolist(), [label], ("y_true", "ignore_label"))
    if truth.categories is not None:
        marks = np.array([label in labels for label in truth.categories.tolist()])[truth.values]
    else:
        marks = np.zeros(len(truth), bool)
        for label in labels:
            threads.run_blocks(lambda b: np.logical_or(marks[b], truth.values[b] == label, out=marks[b]), len(truth))  # noqa: B023
    return marks if truth.missing is None else marks & ~truth.missing


def _compressed(column: Column, kept: Mask) -> Column:
    if column.values.ndim > 1:
        return column.take(np.flatnonzero(kept))
    blocks = threads.run_blocks(lambda block: (block, int(np.count_nonzero(kept[block]))), len(kept))
    ends = np.cumsum([size for _, size in blocks]).tolist()
    values = np.empty(ends[-1], column.values.dtype)

    def copy(i: int) -> None:
        block, size = blocks[i]
        compress(column.values[block], kept[block], values[ends[i] - size : ends[i]])

    threads.run(copy, range(len(blocks)), rows=len(kept))
    return replace(column, values=values, missing=None if column.missing is None else column.missing[kept])


def _drop_missing(rows: _AlignedColumns, allow_empty: bool) -> int:
    columns = rows.columns
    missing = np.logical_or.reduce([column.missing_rows() for column in columns.values()])
    if missing.all() and not allow_empty:
        names = [name for name, column in columns.items() if column.missing_rows().any()]
        raise ValueError(f"No row is left after dropping those with missing values in {' or '.join(names)}.")
    for column in (columns[name] for name in ("sample_weight", "counts") if name in columns and missing.any()):
        # Checked before rows are dropped, so that an error gives the caller's row number.
        filled = replace(column, values=np.where(missing, 0, require_vector(column).values), missing=None)
        read_weights(filled, column.name, allow_empty=True)
    return rows.leave_out(missing)
