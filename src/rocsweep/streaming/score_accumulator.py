"""Every metric of a stream of scores: exact, or in bounded memory with bounds."""

from typing import Any, Unpack, get_args

import numpy as np

from rocsweep import tuning
from rocsweep.api.evaluate import Metrics
from rocsweep.arrays import Array, Data
from rocsweep.data import options
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Average
from rocsweep.data.score_spec import ScoreType
from rocsweep.problems.arguments import Missing
from rocsweep.results.report import Report
from rocsweep.streaming import columns, reports
from rocsweep.streaming.accumulator import Accumulator, Intervals, State, read_intervals
from rocsweep.streaming.batches import Batch, check_binary, converted, plain_vector, stored_dtype
from rocsweep.streaming.description import Description
from rocsweep.streaming.holdings import LEAST_BYTES, Holdings
from rocsweep.streaming.inlet import CHECKED, Inlet
from rocsweep.streaming.store import Coarse

_PATIENCE = 32  # scores that hardly repeat may fill this many blocks before they are sorted


class ScoreAccumulator(Accumulator):
    """Keeps each distinct score once, with the mass of each class at it, and gives what `evaluate` would.

    `y_score` is a vector, or has a column for each class. With `max_bytes` the scores are coarsened once they no
    longer fit. AUC, Gini and average precision then have `bounds` that hold the exact value, while Brier, log loss
    and the counts at `threshold` stay exact. The other options are those of `evaluate`.

    >>> scores = ScoreAccumulator()
    >>> scores.update([0, 1], [0.1, 0.2])
    >>> scores.update([0, 1], [0.8, 0.9])
    >>> scores.evaluate("roc_auc")["roc_auc"].value
    0.75
    """

    def __init__(
        self,
        max_bytes: int | None = None,
        *,
        threshold: float | None = None,
        pos_label: PosLabel = None,
        higher_is_positive: bool = True,
        score_type: ScoreType = "auto",
        labels: Data = None,
        missing: Missing = "raise",
    ) -> None:
        self._max_bytes = None if max_bytes is None else options.whole_number("max_bytes", max_bytes, LEAST_BYTES)
        super().__init__(Description.checked(pos_label, higher_is_positive, score_type, threshold, labels, missing))

    def _arguments(self) -> State:
        return {"max_bytes": self._max_bytes, **vars(self._description)}

    def _clear(self) -> None:
        self._keep(Holdings(self._description, self._max_bytes), Inlet(np.dtype(np.float64)))

    def _keep(self, holdings: Holdings, inlet: Inlet) -> None:
        self._expected = holdings.seen.expectation(self._description) if holdings.width == 1 else None
        self._holdings, self._inlet, self._given_as = holdings, inlet, holdings.seen.given_as()

    def _took(self, truth: Array, scores: Array, half: str | None = None) -> bool:
        with self._lock:
            inlet, expected, rows = self._inlet, self._expected, len(truth)
            if expected is None or not rows or rows != len(scores):
                return False
            if (scores.dtype, half) != self._given_as or not inlet.take(truth, scores, expected):
                return False
            self._plain_rows += rows
            return True

    def update(self, y_true: Data, y_score: Data, sample_weight: Data = None, *, counts: Data = None) -> None:
        """Add a batch. A batch that is rejected changes nothing."""
        plain = sample_weight is None and counts is None
        if not (plain and self._took(plain_vector(y_true), plain_vector(y_score))):
            self._add_any(y_true, y_score, sample_weight, counts, "y_score")

    def _add(self, batch: Batch) -> None:
        add = self._with_vector if batch.scores.values.ndim == 1 else self._with_matrix
        with self._lock:
            totals = self._totals_with(batch)
            if len(batch.truth):
                self._keep(*add(batch))
            self._totals = totals

    def _with_vector(self, batch: Batch) -> tuple[Holdings, Inlet]:
        batch, seen = check_binary(batch, self._description)
        plain = batch.weighting.total_weights is None
        holdings, inlet = self._holdings, self._inlet
        if not plain or seen.dtype != holdings.seen.dtype:
            holdings, inlet = self._drained()
        holdings = holdings.expecting(1, seen)
        dtype = stored_dtype(holdings.seen.dtype or "float64")
        if not plain:
            return holdings.with_batch(batch), Inlet(dtype)
        scores, rows = converted(batch.scores.values, dtype), len(batch.truth)
        if inlet.filled + rows > inlet.size:
            holdings, inlet = self._with_room(holdings, inlet if inlet.filled else Inlet(dtype), rows)
        return holdings if inlet.take(batch.truth.values, scores, CHECKED) else holdings.with_batch(batch), inlet

    def _with_room(self, holdings: Holdings, inlet: Inlet, rows: int) -> tuple[Holdings, Inlet]:
        """With an inlet that has room for `rows` more, unless they are too many to wait."""
        holdings, row_bytes = holdings.flushed(), 1 + inlet.dtype.itemsize
        most, needed = holdings.room // row_bytes, inlet.filled + rows
        if needed <= most:
            return holdings, Inlet(inlet.dtype, min(4 * needed, most), inlet)
        narrow = holdings.seen.given_as()[1] is not None or inlet.dtype.itemsize <= 2
        patient = _PATIENCE * tuning.BLOCK_ROWS
        first = self._max_bytes is None and not holdings.stored_bytes and not narrow
        if first and needed <= patient and inlet.hardly_repeats():  # they take less room as they are
            return holdings, Inlet(inlet.dtype, patient, inlet)
        holdings = holdings.with_batch(inlet.batch()).flushed()
        most = holdings.room // row_bytes
        return holdings, Inlet(inlet.dtype, most if rows <= most else 0)

    def _with_matrix(self, batch: Batch) -> tuple[Holdings, Inlet]:
        description, width = self._description, batch.scores.values.shape[1]
        holdings = self._holdings.expecting(width, columns.check_matrix(batch, description))
        if holdings.columns is None or batch.scores.headers:
            holdings = holdings.named(
                columns.classes_of(holdings.seen.classes, width, batch.scores, description.labels)
            )
        columns.check_rows(batch, holdings.columns, description)
        return holdings.with_batch(batch.with_mass()), self._inlet

    def _drained(self) -> tuple[Holdings, Inlet]:
        return self._holdings.with_batch(self._inlet.batch()), Inlet(self._inlet.dtype)

    def _compacted(self) -> Holdings:
        holdings, inlet = self._drained()
        self._keep(holdings.compacted(), inlet)
        return self._holdings

    def _export(self) -> State:
        return self._compacted().state()

    def _absorb(self, contents: State) -> None:
        holdings, inlet = self._drained()
        self._keep(holdings.with_state(contents), inlet)

    @property
    def nbytes(self) -> int:
        with self._lock:
            return self._holdings.stored_bytes + self._holdings.waiting_bytes + self._inlet.nbytes

    @property
    def max_bytes(self) -> int | None:
        return self._max_bytes

    @property
    def exact(self) -> bool:
        """Whether it still has every score, so that every metric is exact."""
        with self._lock:
            return self._max_bytes is None or not any(isinstance(one, Coarse) for one in self._compacted().stores)

    def evaluate(
        self,
        metrics: Metrics = None,
        *,
        threshold: float | None = None,
        average: Average = "macro",
        **intervals: Unpack[Intervals],
    ) -> Report[Any]:
        """The report that `rocsweep.evaluate` gives for all the data so far. More may be added afterwards."""
        settings = read_intervals(intervals)
        options.one_of("average", average, get_args(Average))
        with self._lock:
            holdings, rows, dropped = self._holdings, self._inlet.batch(), self._totals.dropped
            only_rows = len(rows.truth) and not holdings.stored_bytes and not holdings.waiting
            unsorted = only_rows and settings is None and self._max_bytes is None
            unsorted = unsorted and not holdings.holds_predictions(threshold)
            holdings = holdings if unsorted else self._compacted()
        request = reports.Request(metrics, threshold, average, settings, dropped)
        return reports.of_rows(holdings, rows, request) if unsorted else reports.of_stores(holdings.numbered(), request)
