"""Exact confusion counts at thresholds that are fixed in advance."""

import numbers
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Self, Unpack

import numpy as np

from rocsweep.api.evaluate import Metrics
from rocsweep.api.reporting import DEFAULT_METRICS, make_report
from rocsweep.api.thresholds import DEFAULT_COLUMNS, table_of_cells
from rocsweep.arrays import Array, Data, Floats, Ints
from rocsweep.data.column import listed
from rocsweep.data.labels import PosLabel
from rocsweep.data.score_spec import ScoreSpec, ScoreType, check_threshold, dtype_name, read_thresholds
from rocsweep.kernels import streams, sums
from rocsweep.metrics.metric import Metric, as_metrics, require_threshold_metrics
from rocsweep.problems.arguments import Missing
from rocsweep.results.estimate import Estimate
from rocsweep.results.report import Report
from rocsweep.results.thresholds import ThresholdTable
from rocsweep.streaming import decisions
from rocsweep.streaming.accumulator import Accumulator, Intervals, State, read_intervals
from rocsweep.streaming.batches import Batch, Seen, check_binary, plain_vector
from rocsweep.streaming.description import Description
from rocsweep.streaming.moments import Moments


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdReport(Report[Floats]):
    """A report in which each figure is an array that runs with `thresholds`."""

    thresholds: Any = None

    def _axes(self) -> dict[str, Array]:
        return {"threshold": self.thresholds}


class ThresholdCounter(Accumulator):
    """Counts the rows of each class that are flagged at each of `thresholds`, in fixed memory.

    Each batch is compared as `y_score >= threshold` would compare it, or `<=` with `higher_is_positive=False`.

    >>> counter = ThresholdCounter([0.25, 0.5, 0.75])
    >>> counter.update([0, 1, 1], [0.3, 0.5, 0.9])
    >>> counter.evaluate()["tp"].value, counter.evaluate(threshold=0.75)["recall"].value
    (array([2, 2, 1]), 0.5)
    """

    def __init__(
        self,
        thresholds: Data,
        *,
        pos_label: PosLabel = None,
        higher_is_positive: bool = True,
        score_type: ScoreType = "auto",
        missing: Missing = "raise",
    ) -> None:
        self._values = read_thresholds(thresholds, ScoreSpec(dtype="int64"))
        # Python's numbers take the precision of the scores, and NumPy's keep their own.
        loose = [thresholds] if isinstance(thresholds, numbers.Real) else thresholds
        self._given = [*map(check_threshold, loose)] if isinstance(loose, list | tuple | range) else self._values
        self._order = np.argsort(self._values, kind="stable")
        self._cuts: dict[str, tuple[Array, Floats]] = {}  # by the dtype of the scores: sorted, and their guide
        super().__init__(Description.checked(pos_label, higher_is_positive, score_type, missing=missing))

    def _arguments(self) -> State:
        names = "pos_label", "higher_is_positive", "score_type", "missing"
        return {"thresholds": self._given} | {name: getattr(self._description, name) for name in names}

    def _differences(self, other: Self) -> list[tuple[str, Any, Any]]:
        mine, theirs = self._values.tolist(), other._values.tolist()
        if len(mine) != len(theirs):
            return [("number of thresholds", len(mine), len(theirs))]
        pairs = enumerate(zip(mine, theirs, strict=True))
        return [(f"thresholds[{i}]", a, b) for i, (a, b) in pairs if a != b] + super()._differences(other)

    def _clear(self) -> None:
        self._keep(Seen(), Moments.zeros((2, len(self._values) + 1)))

    def _keep(self, seen: Seen, table: Moments) -> None:
        """`table` is by class, and by the number of thresholds below the score."""
        expected = None if table.weighted else seen.expectation(self._description)
        self._quick: tuple[Any, Ints, Array, Floats] | None = None
        if expected is not None and seen.dtype is not None:
            self._quick = seen.given_as(), expected, *self._cuts_for(seen.dtype)
        self._seen, self._table = seen, table

    def _took(self, truth: Array, scores: Array, half: str | None = None) -> bool:
        with self._lock:
            if self._quick is None or not len(truth) or len(truth) != len(scores):
                return False
            (given_as, expected, cuts, guide), higher = self._quick, self._description.higher_is_positive
            if (scores.dtype, half) != given_as:
                return False
            if taken := streams.add_binned(truth, scores, expected, cuts, guide, higher, self._table.counts):
                self._plain_rows += len(truth)
            return taken

    def _cuts_for(self, dtype: str) -> tuple[Array, Floats]:
        if dtype not in self._cuts:
            cuts = read_thresholds(self._given, ScoreSpec(dtype=dtype))[self._order]
            cuts = np.maximum.accumulate(cuts.view(np.uint8) if cuts.dtype == bool else cuts)
            self._cuts[dtype] = cuts, streams.guide_to(cuts)
        return self._cuts[dtype]

    def update(self, y_true: Data, y_score: Data, sample_weight: Data = None, *, counts: Data = None) -> None:
        """Add a batch. A batch that is rejected changes nothing."""
        plain = sample_weight is None and counts is None
        if not (plain and self._took(plain_vector(y_true), plain_vector(y_score))):
            self._add_any(y_true, y_score, sample_weight, counts, "y_score")

    def _add(self, batch: Batch) -> None:
        seen, cells, higher = Seen(), np.empty(0, np.int64), self._description.higher_is_positive
        if len(batch.truth):
            batch, seen = check_binary(batch, self._description)
            cells = np.empty(len(batch.truth), np.int64)
            streams.find_bins(batch.scores.values, *self._cuts_for(dtype_name(batch.scores)), higher, cells)
            cells += batch.truth.values * (len(self._values) + 1)
        with self._lock:
            totals, seen = self._totals_with(batch), self._seen.joined_binary(seen, self._description)
            self._keep(seen, self._table.with_rows(cells, batch.weighting))
            self._totals = totals

    def _export(self) -> State:
        return {"seen": self._seen._asdict(), "table": self._table.map(np.copy)._asdict()}

    def _absorb(self, contents: State) -> None:
        seen = self._seen.joined_binary(Seen.restored(contents["seen"]), self._description)
        self._keep(seen, self._table.plus(Moments.restored(contents["table"], self._table.counts.shape)))

    @property
    def nbytes(self) -> int:
        return self._table.nbytes + self._values.nbytes + self._order.nbytes

    @property
    def thresholds(self) -> Array:
        """In the order that they were given."""
        return self._values.copy()

    def _counted(self, metrics: Metrics, default: list[Metric]) -> tuple[list[Metric], ScoreSpec, Moments]:
        """The metrics, the reading, and a table by class, decision and threshold."""
        with self._lock:
            seen, bins = self._seen, self._table.map(np.copy)
        spec = self._description.spec(seen.dtype, seen.within_unit)
        if spec.score_type == "label" and spec.higher_is_positive and self._description.positives == {0}:
            _raise_flags_zero()
        chosen = default if metrics is None else as_metrics(metrics)
        for metric in chosen:
            if metric.definition.kind != "threshold":
                raise ValueError(
                    f"{metric} needs the scores, but a ThresholdCounter keeps only the counts at its thresholds. "
                    "Use a ScoreAccumulator, with max_bytes if its memory must be fixed."
                )
        require_threshold_metrics(chosen, spec)
        ranks = np.argsort(self._order)

        def at_thresholds(by_bin: Floats) -> Floats:
            sides = np.stack([_running(by_bin)[:, :-1], _running(by_bin[:, ::-1])[:, -2::-1]], axis=1)
            return (sides if spec.higher_is_positive else sides[:, ::-1])[..., ranks]

        return chosen, spec, bins.map(at_thresholds)

    def table(self, metrics: Metrics = None) -> ThresholdTable:
        """What `threshold_table` gives for all the data at these thresholds."""
        chosen, spec, table = self._counted(metrics, DEFAULT_COLUMNS)
        return table_of_cells(chosen, decisions.cells_of(table.masses), self.thresholds, spec, table.weighted)

    def evaluate(
        self, metrics: Metrics = None, *, threshold: float | None = None, **intervals: Unpack[Intervals]
    ) -> Report[Any]:
        """A report of threshold metrics: arrays that run with `thresholds`, or numbers at the one `threshold`."""
        settings, values = read_intervals(intervals), self._values.tolist()
        default = [metric for metric in DEFAULT_METRICS if metric.definition.kind == "threshold"]
        chosen, spec, table = self._counted(metrics, default)

        def at(i: int) -> decisions.Results:
            one = table.map(lambda cells: cells[..., i])
            return decisions.of_binary_table(one, chosen, replace(spec, threshold=values[i]), settings)

        pos_label, dropped = self._description.pos_label, self._totals.dropped
        if threshold is not None:
            if check_threshold(threshold) not in values:
                raise ValueError(
                    f"threshold must be one of this counter's, {listed(self._values)}, but is {threshold!r}. "
                    "Pick it from counter.thresholds, or leave it out to get them all."
                )
            results = at(values.index(threshold))
            return make_report(*results, replace(spec, threshold=threshold), pos_label=pos_label, dropped=dropped)
        n = int(table.counts[..., 0].sum())
        columns = table_of_cells(chosen, decisions.cells_of(table.masses), self._values, spec, table.weighted)
        estimates = [Estimate.point(columns[metric], n, str(metric)) for metric in chosen]
        if settings is not None:
            by_metric = zip(*(at(i)[1] for i in range(len(values))), strict=True)
            estimates = [Estimate.stack([outcome.estimate for outcome in outcomes]) for outcomes in by_metric]
        shown = n, spec.score_type, None, spec.higher_is_positive, pos_label, dropped
        return ThresholdReport(dict(zip(chosen, estimates, strict=True)), *shown, thresholds=self.thresholds)


def _running(by_bin: Floats) -> Floats:
    """The cumulative sums along each of the two rows."""
    running = np.empty(by_bin.shape)
    sums.running_sums(by_bin.flatten(), np.arange(3) * by_bin.shape[1], running.reshape(-1))
    return running


def _raise_flags_zero() -> NoReturn:
    raise ValueError(
        "With pos_label=0, scores of 0 and 1 are read as predicted labels, which need no thresholds. "
        'Count them with ConfusionCounter, or pass score_type="score".'
    )
