"""torchmetrics' contract, for a metric whose state is accumulators."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
import torchmetrics
from torch import Tensor
from torchmetrics.utilities.distributed import gather_all_tensors
from torchmetrics.utilities.exceptions import TorchMetricsUserError

from rocsweep.arrays import Data
from rocsweep.integrations.torch.state import Accumulators, SharedState, merged, outside_graphs, packed
from rocsweep.results.report import Report
from rocsweep.streaming.files import load

_STATE = "_shared"


class AccumulatingMetric(torchmetrics.Metric):
    """The methods that all the classes of `rocsweep.integrations.torch` share."""

    # A subclass says how to make, feed and read the accumulators, and calls `_register_state`.
    is_differentiable = False
    full_state_update = False

    _MAY_GROUP = True
    _shared: list[SharedState]  # always of one item

    @abstractmethod
    def _empty(self) -> Accumulators: ...

    @abstractmethod
    def _add(self, held: Accumulators, preds: Any, target: Any, sample_weight: Any, counts: Any) -> None:
        """In place, and wholly or not at all."""

    @abstractmethod
    def _value(self, held: Accumulators) -> Any: ...

    @abstractmethod
    def _report(self, held: Accumulators, intervals: dict[str, Any]) -> Report[Any]: ...

    def _load(self, data: bytes) -> Any:
        return load(data)

    def _register_state(self, options: Hashable) -> None:
        """Metrics with equal `options` can share their accumulators."""
        self._state_options, self._in_checkpoints = options, False
        self.add_state(_STATE, [])
        self._hold(self._empty())

    def _hold(self, held: Accumulators) -> None:
        """In a new list, since another metric may have kept the old one."""
        self._shared = [SharedState(held, self._state_options, self._MAY_GROUP)]

    def _held(self) -> Accumulators:
        shared = self._shared[0]
        if shared.options is not self._state_options and shared.options != self._state_options:
            raise ValueError(
                f"Metrics in one of compute_groups share their data, but {self!r} keeps other things than the first "
                "of its group, or has other options. Put them in different groups."
            )
        return shared.accumulators

    def _wrap_update(self, update: Callable[..., Any]) -> Callable[..., Any]:
        """torchmetrics' wrapper would count a refused batch, and takes as long as adding a small one."""
        return update

    def _note_update(self) -> None:
        fields = self.__dict__  # a module's __setattr__ takes microseconds
        fields["_computed"] = None
        fields["_update_count"] += 1

    @outside_graphs
    def update(self, preds: Data, target: Data, sample_weight: Data | None = None, counts: Data | None = None) -> None:
        """Add a batch, which may be empty. A batch that is refused changes nothing.

        Parameters
        ----------
        preds : tensor
            Scores or predicted classes. Classes or labels lie along the second axis.
        target : tensor
            The true classes.
        sample_weight : tensor, optional
            The weight of each sample, or of each element of `target`.
        counts : tensor, optional
            How many observations each stands for.
        """
        self._add(self._held(), preds, target, sample_weight, counts)
        self._note_update()

    @outside_graphs
    def forward(self, preds: Data, target: Data, sample_weight: Data | None = None, counts: Data | None = None) -> Any:
        """Add a batch, and return its own value. `update` is much quicker where that is not wanted.

        Parameters
        ----------
        preds, target, sample_weight, counts
            As in `update`.

        Returns
        -------
        Tensor or dict of str to Tensor
            As from `compute`, for this batch alone.
        """
        if self._is_synced:
            raise TorchMetricsUserError("A batch cannot be added while the metric is synced. Call unsync first.")
        # A collection calls every metric of a compute group, and only the first must add the batch.
        shared, held = self._shared[0], self._held()
        if shared.successor is None:
            self.update(preds, target, sample_weight, counts)
            shared.successor = SharedState(held, shared.options, shared.may_group)
        else:
            self._note_update()
        self._shared = [shared.successor]
        self._forward_cache = value = self._value_of_batch(list(held), preds, target, sample_weight, counts)
        return value

    def _value_of_batch(self, names: list[str], preds: Any, target: Any, sample_weight: Any, counts: Any) -> Any:
        """It has been checked. `names` are the readings that remain, so that logits stay logits."""
        batch = {name: empty for name, empty in self._empty().items() if name in names}
        self._add(batch, preds, target, sample_weight, counts)
        if self.dist_sync_on_step and self.distributed_available_fn():
            batch = self._gathered(batch, self.dist_sync_fn or gather_all_tensors, self.process_group)
        return self._value(batch)

    @outside_graphs
    def compute(self) -> Any:
        """Give the value of all the batches so far. Every process must call it.

        Returns
        -------
        Tensor or dict of str to Tensor
            A dict by metric name from `Metrics`, and a tensor from the other classes.
        """
        return self._value(self._held())

    @outside_graphs
    def report(self, **intervals: Any) -> Report[Any]:
        """Give the whole report of all the batches so far. Every process must call it.

        Parameters
        ----------
        **intervals
            `confidence_level` and the other options for intervals, as in `rocsweep.evaluate`.

        Returns
        -------
        Report
            Here, whatever is undefined is NaN.
        """
        held = self._held()
        if self.sync_on_compute and not self._is_synced and self.distributed_available_fn():
            held = self._gathered(held, self.dist_sync_fn or gather_all_tensors, self.process_group)
        return self._report(held, intervals)

    @outside_graphs
    def reset(self) -> None:
        """Forget the data and keep the options."""
        self._shared = []  # torchmetrics empties the list in place, though `Running` has kept it
        super().reset()
        self._hold(self._empty())

    def merge_state(self, incoming_state: Any) -> None:
        """Add the data of another metric.

        Parameters
        ----------
        incoming_state : metric or dict
            One with the same options, or its `metric_state`. It is left as it is.
        """
        state = getattr(incoming_state, "metric_state", incoming_state)
        if not isinstance(state, dict) or _STATE not in state:
            raise TypeError(
                f"incoming_state must be a {type(self).__name__}, but is of type {type(incoming_state).__name__}."
            )
        if not self._can_merge(state[_STATE][0].options):
            raise ValueError(f"incoming_state must have the same options as {self!r} to be merged, but has others.")
        self._reduce_states(state)
        self._note_update()

    def _can_merge(self, options: Hashable) -> bool:
        return options == self._state_options

    @outside_graphs
    def _reduce_states(self, incoming_state: dict[str, Any]) -> None:
        copies = [copy.deepcopy(shared.accumulators) for shared in incoming_state[_STATE]]
        self._shared[0].accumulators = merged([self._held(), *copies])

    def _unpacked(self, tensor: Tensor) -> Any:
        return self._load(tensor.cpu().numpy().tobytes())

    def _gathered(self, held: Accumulators, gather: Callable[..., Any], group: Any) -> Accumulators:
        """Merged in the order of the ranks, so that all of them get the same bits. One byte stands for none."""
        sent = {name: packed(held[name]) if name in held else torch.zeros(1).byte() for name in self._empty()}
        ranks = zip(*(gather(tensor.to(self.device), group=group) for tensor in sent.values()), strict=True)
        parts = [dict(zip(sent, tensors, strict=True)) for tensors in ranks]
        return merged([{name: self._unpacked(one) for name, one in part.items() if len(one) > 1} for part in parts])

    @outside_graphs
    def _sync_dist(self, dist_sync_fn: Callable[..., Any] = gather_all_tensors, process_group: Any = None) -> None:
        self._hold(self._gathered(self._held(), dist_sync_fn, process_group or self.process_group))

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
            destination.update({prefix + name: packed(one) for name, one in self._held().items()})

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        if names := [name for name in self._empty() if prefix + name in state_dict]:
            self._hold({name: self._unpacked(state_dict.pop(prefix + name)) for name in names})
            self._note_update()
        super()._load_from_state_dict(state_dict, prefix, *rest)
