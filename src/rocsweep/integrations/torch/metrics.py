"""Any metrics as one `torchmetrics.Metric`."""

from collections.abc import Hashable
from functools import partial
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor

from rocsweep.arrays import Data
from rocsweep.data.options import one_of
from rocsweep.data.read_options import Average
from rocsweep.integrations.optimizing import comparable_values
from rocsweep.integrations.torch.base import AccumulatingMetric
from rocsweep.integrations.torch.state import ONLY, Accumulators, has_data
from rocsweep.metrics.metric import Metric, as_metrics
from rocsweep.metrics.selection import MetricsLike
from rocsweep.results.report import Report
from rocsweep.streaming.confusion_counter import ConfusionCounter
from rocsweep.streaming.score_accumulator import ScoreAccumulator
from rocsweep.streaming.threshold_counter import ThresholdCounter

_FOR_TORCHMETRICS = (
    *("compute_on_cpu", "compute_with_cache", "dist_sync_fn", "dist_sync_on_step"),
    *("distributed_available_fn", "process_group", "sync_on_compute"),
)


class Metrics(AccumulatingMetric):
    """Any metrics as a `torchmetrics.Metric`, exact over all batches and all processes.

    As everywhere in torchmetrics, the predictions come before the targets, and column j is for class j. `compute` gives
    a dict by metric name. So that early stopping can compare them, a value that the predictions leave undefined is 0
    where scikit-learn has that convention, and otherwise the worst possible.

    Parameters
    ----------
    metrics : str, Metric or iterable of them, optional
        What `compute` gives. By default, the metrics that the type of score supports, as in `rocsweep.evaluate`.
    average : {"macro", "weighted", "micro"}, default "macro"
        How to average over three classes or more.
    **options
        Those of `torchmetrics.Metric`, and those of the accumulator behind it: a `ThresholdCounter` if they include
        `thresholds`, a `ConfusionCounter` with `score_type="label"`, and otherwise a `ScoreAccumulator`.

    Examples
    --------
    >>> metrics = Metrics(["roc_auc", "tp"])
    >>> metrics.update(torch.tensor([0.1, 0.4, 0.35, 0.8]), torch.tensor([0, 0, 1, 1]))
    >>> metrics.compute()
    {'roc_auc': tensor(0.7500, dtype=torch.float64), 'tp': tensor(1)}
    """

    _MAY_GROUP = False

    def __init__(self, metrics: MetricsLike = None, *, average: Average = "macro", **options: Any) -> None:
        super().__init__(**{name: options.pop(name) for name in _FOR_TORCHMETRICS if name in options})
        self._metrics = None if metrics is None else as_metrics(metrics)
        self._average = one_of("average", average, get_args(Average))
        self._options = options
        self._register_state(self._made().to_bytes())

    def __setstate__(self, state: dict[str, Any]) -> None:
        accumulator = state.pop("_accumulator", None)  # where 0.1.0 kept it
        super().__setstate__(state)
        if accumulator is not None:
            self._register_state(self._made().to_bytes())
            self._hold({ONLY: accumulator})
            self.persistent(state["_in_checkpoints"])

    def extra_repr(self) -> str:
        return ", ".join([str(self._metrics), *(f"{name}={value!r}" for name, value in self._options.items())])

    def _made(self, preds: Data | None = None) -> Any:
        """An empty accumulator for predictions like these."""
        options = dict(self._options)
        if "thresholds" in options:
            return ThresholdCounter(**options)
        if options.get("score_type") == "label":
            del options["score_type"]
            return ConfusionCounter(**options)
        shape: tuple[int, ...] = getattr(preds, "shape", ())
        has_classes = options.get("task") in (None, "multiclass") and len(shape) > 1 and shape[1] > 1
        if has_classes and options.get("labels") is None:
            options["labels"] = list(range(shape[1]))  # a batch or a shard need not hold every class
        return ScoreAccumulator(**options)

    def _empty(self) -> Accumulators:
        return {ONLY: self._made()}

    def _add(self, held: Accumulators, preds: Any, target: Any, sample_weight: Any, counts: Any) -> None:
        accumulator = held[ONLY] if has_data(held[ONLY]) else self._made(preds)
        accumulator.update(target, preds, sample_weight, counts=counts)
        held[ONLY] = accumulator

    def _can_merge(self, options: Hashable) -> bool:
        """An accumulator with data checks for itself, and lets `max_bytes` differ."""
        return isinstance(options, bytes) and (has_data(self._held()[ONLY]) or super()._can_merge(options))

    def _report(self, held: Accumulators, intervals: dict[str, Any]) -> Report[Any]:
        return self._evaluated(held[ONLY], self._metrics, **intervals)

    def _evaluated(self, accumulator: Any, metrics: list[Metric] | None, **intervals: Any) -> Report[Any]:
        averaging = {} if isinstance(accumulator, ThresholdCounter) else {"average": self._average}
        return accumulator.evaluate(metrics, **averaging, **intervals)  # type: ignore[no-any-return]

    def _value(self, held: Accumulators) -> dict[str, Tensor]:
        device = "cpu" if self.device.type == "mps" else self.device  # which has no float64
        values = comparable_values(partial(self._evaluated, held[ONLY]), self._metrics)
        return {str(metric): torch.tensor(np.array(value), device=device) for metric, value in values.items()}
