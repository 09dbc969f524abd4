"""Any metrics as one `torchmetrics.Metric`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar, cast, get_args

import numpy as np
import torch
import torchmetrics
from torch import Tensor
from torchmetrics.utilities.distributed import gather_all_tensors
from torchmetrics.utilities.exceptions import TorchMetricsUserError

from rocsweep.arrays import Data
from rocsweep.data.options import one_of
from rocsweep.data.read_options import Average
from rocsweep.integrations.optimizing import comparable_values
from rocsweep.integrations.torch_state import SharedAccumulator, has_data, merged, packed, unpacked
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
_STATE = "_shared"
Method = TypeVar("Method", bound=Callable[..., Any])


def _outside_graphs(method: Method) -> Method:
    """Make `torch.compile` end its graph at this method, instead of tracing into NumPy and Numba."""
    return cast(Method, torch.compiler.disable(method))  # type: ignore[no-untyped-call]


class Metrics(torchmetrics.Metric):
    """Any metrics as a `torchmetrics.Metric`, exact over all batches and all processes.

    As everywhere in torchmetrics, the predictions come before the targets, and column j is for class j.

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

    is_differentiable = False
    full_state_update = False

    _shared: list[SharedAccumulator]  # always of one item

    def __init__(self, metrics: MetricsLike = None, *, average: Average = "macro", **options: Any) -> None:
        super().__init__(**{name: options.pop(name) for name in _FOR_TORCHMETRICS if name in options})
        self._metrics = None if metrics is None else as_metrics(metrics)
        self._average = one_of("average", average, get_args(Average))
        self._options = options
        self._in_checkpoints = False
        self._register_state(self._made())

    def _register_state(self, accumulator: Any) -> None:
        self._packed_options = self._made().to_bytes()
        self.add_state(_STATE, [])
        self._hold(accumulator)

    def __setstate__(self, state: dict[str, Any]) -> None:
        accumulator = state.pop("_accumulator", None)  # where 0.1.0 kept it
        super().__setstate__(state)
        if accumulator is not None:
            self._register_state(accumulator)

    def _hold(self, accumulator: Any) -> None:
        """In a new list, since another metric may have kept the old one."""
        self._shared = [SharedAccumulator(accumulator, self._packed_options)]

    def _accumulator(self) -> Any:
        if self._shared[0].options != self._packed_options:
            raise ValueError(
                f"Metrics in one of compute_groups share their data, and so need the same options, but one has "
                f"{self._options} and the first has others. Put them in different groups."
            )
        return self._shared[0].accumulator

    def _made(self, preds: Data | None = None) -> Any:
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

    @_outside_graphs
    def update(self, preds: Data, target: Data, sample_weight: Data | None = None, counts: Data | None = None) -> None:
        """Add a batch, which may be empty. A batch that is refused changes nothing.

        Parameters
        ----------
        preds : tensor of shape (rows,) or (rows, classes)
            Scores, or predicted classes with `score_type="label"`.
        target : tensor of shape (rows,)
            The true classes.
        sample_weight : tensor of shape (rows,), optional
            The weight of each observation.
        counts : tensor of shape (rows,), optional
            How many observations each row stands for.
        """
        accumulator = self._accumulator()
        if not has_data(accumulator):
            accumulator = self._made(preds)
        accumulator.update(target, preds, sample_weight, counts=counts)
        self._shared[0].accumulator = accumulator

    @_outside_graphs
    def forward(
        self, preds: Data, target: Data, sample_weight: Data | None = None, counts: Data | None = None
    ) -> dict[str, Tensor]:
        """Add a batch, and return its own values. `update` is much quicker where those are not wanted.

        Parameters
        ----------
        preds, target, sample_weight, counts
            As in `update`.

        Returns
        -------
        dict of str to Tensor
            As from `compute`, for this batch alone.
        """
        if self._is_synced:
            raise TorchMetricsUserError("A batch cannot be added while the metric is synced. Call unsync first.")
        # A collection calls every metric of a compute group, and only the first must add the batch.
        shared = self._shared[0]
        if shared.successor is None:
            self.update(preds, target, sample_weight, counts)
            shared.successor = SharedAccumulator(shared.accumulator, shared.options)
        else:
            self._note_update()
        self._shared = [shared.successor]
        batch = self._made(preds)
        batch.update(target, preds, sample_weight, counts=counts)
        if self.dist_sync_on_step and self.distributed_available_fn():
            batch = self._gathered(batch, self.dist_sync_fn or gather_all_tensors, self.process_group)
        self._forward_cache = values = self._tensors(batch)  # type: ignore[assignment]
        return values

    @_outside_graphs
    def compute(self) -> dict[str, Tensor]:
        """The metrics of all the batches so far. Every process must call it.

        Returns
        -------
        dict of str to Tensor
            By metric name. So that early stopping can compare them, a value that the predictions leave undefined is
            0 where scikit-learn has that convention, and otherwise the worst possible.
        """
        return self._tensors(self._accumulator())

    @_outside_graphs
    def report(self, **intervals: Any) -> Report[Any]:
        """The whole report of all the batches so far. Every process must call it.

        Parameters
        ----------
        **intervals
            `confidence_level` and the other options for intervals, as in `rocsweep.evaluate`.

        Returns
        -------
        Report
            Here, whatever is undefined is NaN.
        """
        with self.sync_context(self.dist_sync_fn, should_sync=self.sync_on_compute):
            return self._evaluated(self._accumulator(), self._metrics, **intervals)

    def _evaluated(self, accumulator: Any, metrics: list[Metric] | None, **intervals: Any) -> Report[Any]:
        averaging = {} if isinstance(accumulator, ThresholdCounter) else {"average": self._average}
        return accumulator.evaluate(metrics, **averaging, **intervals)  # type: ignore[no-any-return]

    def _tensors(self, accumulator: Any) -> dict[str, Tensor]:
        device = "cpu" if self.device.type == "mps" else self.device  # which has no float64
        values = comparable_values(partial(self._evaluated, accumulator), self._metrics)
        return {str(metric): torch.tensor(np.array(value), device=device) for metric, value in values.items()}

    @_outside_graphs
    def reset(self) -> None:
        """Forget the data and keep the options."""
        self._shared = []  # torchmetrics empties the list in place, though `Running` has kept it
        super().reset()
        self._hold(self._made())

    def merge_state(self, incoming_state: Any) -> None:
        """Add the data of another metric.

        Parameters
        ----------
        incoming_state : Metrics
            One with the same options. It is left as it is.
        """
        if not isinstance(incoming_state, Metrics):
            raise TypeError(f"incoming_state must be a Metrics, but is of type {type(incoming_state).__name__}.")
        if not has_data(self._accumulator()) and self._packed_options != incoming_state._packed_options:
            raise ValueError(
                f"incoming_state must have the same options to be merged, but has {incoming_state._options} "
                f"where this one has {self._options}."
            )
        self._reduce_states({_STATE: incoming_state._shared})
        self._note_update()

    def _reduce_states(self, incoming_state: dict[str, Any]) -> None:
        copies = [unpacked(packed(shared.accumulator)) for shared in incoming_state[_STATE]]
        self._shared[0].accumulator = merged([self._accumulator(), *copies])

    def _note_update(self) -> None:
        self._computed = None
        self._update_count += 1

    def _gathered(self, accumulator: Any, gather: Callable[..., Any], group: Any) -> Any:
        """Merged in the order of the ranks, so that all of them get the same bits."""
        return merged([unpacked(part) for part in gather(packed(accumulator).to(self.device), group=group)])

    def _sync_dist(self, dist_sync_fn: Callable[..., Any] = gather_all_tensors, process_group: Any = None) -> None:
        self._hold(self._gathered(self._accumulator(), dist_sync_fn, process_group or self.process_group))

    def _copy_state_dict(self) -> dict[str, Any]:
        """What `unsync` puts back. Syncing leaves it untouched, so it needs no copy."""
        return {_STATE: self._shared}

    def _apply(self, fn: Callable[..., Any], exclude_state: Sequence[str] = ()) -> torch.nn.Module:
        return super()._apply(fn, [*exclude_state, _STATE])

    def persistent(self, mode: bool = False) -> None:
        """Choose whether checkpoints hold the data so far.

        Parameters
        ----------
        mode : bool, default False
            Whether `state_dict` includes it.
        """
        self._in_checkpoints = mode

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        if self._in_checkpoints:
            destination[f"{prefix}accumulator"] = packed(self._accumulator())

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        if (saved := state_dict.pop(f"{prefix}accumulator", None)) is not None:
            self._hold(unpacked(saved))
            self._note_update()
        super()._load_from_state_dict(state_dict, prefix, *rest)
