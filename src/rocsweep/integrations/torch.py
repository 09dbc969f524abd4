"""Any metrics as one `torchmetrics.Metric`."""

from collections.abc import Callable
from typing import Any, get_args

import numpy as np
import torch
import torchmetrics
from torch import Tensor
from torchmetrics.utilities.distributed import gather_all_tensors
from torchmetrics.utilities.exceptions import TorchMetricsUserError

from rocsweep.api import evaluate
from rocsweep.arrays import Data
from rocsweep.data.options import one_of
from rocsweep.metrics.metric import as_metrics
from rocsweep.problems.problem import Average
from rocsweep.results.report import Report
from rocsweep.streaming.confusion_counter import ConfusionCounter
from rocsweep.streaming.files import from_bytes
from rocsweep.streaming.score_accumulator import ScoreAccumulator
from rocsweep.streaming.threshold_counter import ThresholdCounter

_FOR_TORCHMETRICS = (
    *("compute_on_cpu", "compute_with_cache", "dist_sync_fn", "dist_sync_on_step"),
    *("distributed_available_fn", "process_group", "sync_on_compute"),
)


class Metrics(torchmetrics.Metric):
    """`compute` gives a dict of tensors by metric name, exact over all batches and all processes.

    The options are those of `torchmetrics.Metric` and of the accumulator behind it: a `ThresholdCounter` if they
    include `thresholds`, a `ConfusionCounter` with `score_type="label"`, and otherwise a `ScoreAccumulator`. As
    everywhere in torchmetrics, the predictions come before the targets, and column j is for class j.

    >>> metrics = Metrics(["roc_auc", "tp"])
    >>> metrics.update(torch.tensor([0.1, 0.4, 0.35, 0.8]), torch.tensor([0, 0, 1, 1]))
    >>> metrics.compute()
    {'roc_auc': tensor(0.7500, dtype=torch.float64), 'tp': tensor(1)}
    """

    is_differentiable = False
    full_state_update = False

    # The accumulator is not registered with `add_state`. If it were, a `MetricCollection` would take two of these
    # whose bytes look alike after the first batch for one, and update only the first.
    def __init__(self, metrics: evaluate.Metrics = None, *, average: Average = "macro", **options: Any) -> None:
        super().__init__(**{name: options.pop(name) for name in _FOR_TORCHMETRICS if name in options})
        self._metrics = None if metrics is None else as_metrics(metrics)
        self._average = one_of("average", average, get_args(Average))
        self._options = options
        self._accumulator = self._made()
        self._own: Any = None  # this process's accumulator, while that of all of them is in its place
        self._in_checkpoints = False

    def _made(self, preds: Data = None) -> Any:
        """An empty accumulator for predictions like these."""
        options = dict(self._options)
        if "thresholds" in options:
            return ThresholdCounter(**options)
        if options.get("score_type") == "label":
            del options["score_type"]
            return ConfusionCounter(**options)
        shape: tuple[int, ...] = getattr(preds, "shape", ())
        if len(shape) == 2 and shape[1] > 1 and options.get("labels") is None:
            options["labels"] = list(range(shape[1]))  # a batch or a shard need not hold every class
        return ScoreAccumulator(**options)

    def update(self, preds: Data, target: Data, sample_weight: Data = None, counts: Data = None) -> None:
        """Add a batch, which may be empty."""
        accumulator = self._accumulator if _has_data(self._accumulator) else self._made(preds)
        accumulator.update(target, preds, sample_weight, counts=counts)
        self._accumulator = accumulator

    def forward(self, preds: Data, target: Data, sample_weight: Data = None, counts: Data = None) -> dict[str, Tensor]:
        """Add a batch, and return its own values. `update` is much quicker where those are not wanted."""
        if self._is_synced:
            raise TorchMetricsUserError("A batch cannot be added while the metric is synced. Call unsync first.")
        self.update(preds, target, sample_weight, counts)
        batch = self._made(preds)
        batch.update(target, preds, sample_weight, counts=counts)
        if self.dist_sync_on_step and self.distributed_available_fn():
            batch = self._gathered(batch, self.dist_sync_fn or gather_all_tensors, self.process_group)
        self._forward_cache = values = self._tensors(self._evaluated(batch))  # type: ignore[assignment]
        return values

    def compute(self) -> dict[str, Tensor]:
        return self._tensors(self._evaluated(self._accumulator))

    def report(self, **intervals: Any) -> Report[Any]:
        """The whole report, with intervals if `confidence_level` is given. Every process must call it."""
        with self.sync_context(self.dist_sync_fn, should_sync=self.sync_on_compute):
            return self._evaluated(self._accumulator, **intervals)

    def _evaluated(self, accumulator: Any, **intervals: Any) -> Report[Any]:
        averaging = {} if isinstance(accumulator, ThresholdCounter) else {"average": self._average}
        return accumulator.evaluate(self._metrics, **averaging, **intervals)  # type: ignore[no-any-return]

    def _tensors(self, report: Report[Any]) -> dict[str, Tensor]:
        device = "cpu" if self.device.type == "mps" else self.device  # which has no float64
        return {str(name): torch.tensor(np.array(found.value), device=device) for name, found in report.entries.items()}

    def reset(self) -> None:
        super().reset()
        self._accumulator, self._own = self._made(), None

    def merge_state(self, incoming_state: Any) -> None:
        """Add the data of another `Metrics`."""
        if not isinstance(incoming_state, Metrics):
            raise TypeError(f"incoming_state must be a Metrics, but is of type {type(incoming_state).__name__}.")
        if not _has_data(self._accumulator) and self._made().to_bytes() != incoming_state._made().to_bytes():
            raise ValueError(
                f"incoming_state must have the same options to be merged, but has {incoming_state._options} "
                f"where this one has {self._options}."
            )
        self._take(self._merged([self._accumulator, _unpacked(_packed(incoming_state._accumulator))]))

    def _take(self, accumulator: Any) -> None:
        self._accumulator, self._computed = accumulator, None
        self._update_count += 1

    def _merged(self, accumulators: list[Any]) -> Any:
        """Into the first that has data. One with none may have been made before the classes were known."""
        whole, *others = [one for one in accumulators if _has_data(one)] or accumulators[:1]
        for other in others:
            whole.merge(other)
        return whole

    def _gathered(self, accumulator: Any, gather: Callable[..., Any], group: Any) -> Any:
        """Merged in the order of the ranks, so that all of them get the same bits."""
        return self._merged([_unpacked(part) for part in gather(_packed(accumulator).to(self.device), group=group)])

    def _sync_dist(self, dist_sync_fn: Callable[..., Any] = gather_all_tensors, process_group: Any = None) -> None:
        whole = self._gathered(self._accumulator, dist_sync_fn, process_group or self.process_group)
        self._own, self._accumulator = self._accumulator, whole

    def unsync(self, should_unsync: bool = True) -> None:
        super().unsync(should_unsync)
        if should_unsync:
            self._accumulator, self._own = self._own, None

    def persistent(self, mode: bool = False) -> None:
        """Whether `state_dict` holds the data so far."""
        self._in_checkpoints = mode

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        if self._in_checkpoints:
            destination[f"{prefix}accumulator"] = _packed(self._accumulator)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        if (packed := state_dict.pop(f"{prefix}accumulator", None)) is not None:
            self._take(_unpacked(packed))
        super()._load_from_state_dict(state_dict, prefix, *rest)


def _has_data(accumulator: Any) -> bool:
    return bool(accumulator.n or accumulator._totals.dropped)


def _packed(accumulator: Any) -> Tensor:
    return torch.frombuffer(bytearray(accumulator.to_bytes()), dtype=torch.uint8)


def _unpacked(packed: Tensor) -> Any:
    return from_bytes(packed.cpu().numpy().tobytes())
