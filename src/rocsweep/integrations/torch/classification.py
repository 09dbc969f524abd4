"""The one definition behind the classes that stand in for torchmetrics' own."""

import functools
import inspect
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, ClassVar, TypeVar, get_args

import numpy as np
import torch
from torch import Tensor

from rocsweep.arrays import Array
from rocsweep.data.matrix import SUM_TOLERANCE
from rocsweep.data.shapes import Task
from rocsweep.integrations.torch import tensors
from rocsweep.integrations.torch.arguments import MetricArguments, described
from rocsweep.integrations.torch.base import AccumulatingMetric
from rocsweep.integrations.torch.reductions import CountsBySample, Reduction
from rocsweep.integrations.torch.state import ONLY, Accumulators
from rocsweep.results.report import Report

# So many rows of class scores in [0, 1], the latest of which sum to 1, are no logits. Reading every later batch as
# logits too would double the memory, and take a softmax each time.
SURELY_PROBABILITIES = 1000


class ClassificationMetric(AccumulatingMetric):
    """A subclass gives torchmetrics' signature, what to keep, and how to read that."""

    higher_is_better: bool | None = True
    _TASKS: ClassVar[tuple[str, ...]] = get_args(Task)

    def __init__(self, given: Mapping[str, Any]) -> None:
        """From the `locals()` of a subclass's `__init__`."""
        super().__init__(**given["kwargs"])
        self._arguments = MetricArguments.checked(given, self._TASKS)
        self._given = {name: value for name, value in asdict(self._arguments).items() if name in given}
        for name, value in self._given.items():  # wrappers and users read these
            setattr(self, name, value)
        self._reduction = self._kept(self._arguments)
        self._register_state(self._reduction)
        self.__class__ = _named_for(type(self), self._arguments.task)

    @abstractmethod
    def _kept(self, arguments: MetricArguments) -> Reduction: ...

    @abstractmethod
    def _value_of(self, accumulator: Any) -> Array: ...

    @abstractmethod
    def _report_of(self, accumulator: Any, intervals: dict[str, Any]) -> Report[Any]: ...

    def __reduce__(self) -> tuple[Any, ...]:
        public = type(self).__dict__.get("_public", type(self))
        return _blank, (public, self._arguments.task), self.__getstate__()

    def extra_repr(self) -> str:
        unused = asdict(MetricArguments(None))  # type: ignore[arg-type]
        return ", ".join(f"{name}={value!r}" for name, value in self._given.items() if value != unused[name])

    def _empty(self) -> Accumulators:
        return {reading: self._reduction.accumulator(reading) for reading in self._reduction.readings}

    def _load(self, data: bytes) -> Any:
        if isinstance(self._reduction, CountsBySample):
            return self._reduction.accumulator(ONLY).loaded(data)
        return super()._load(data)

    def _add(self, held: Accumulators, preds: Any, target: Any, sample_weight: Any, counts: Any) -> None:
        reduction = self._reduction
        batch = tensors.TensorBatch(
            *tensors.aligned(reduction.task, reduction.size, preds, target), sample_weight, counts
        )
        ruled_out = None if ONLY in held else _ruled_out(held, batch, reduction)
        # All readings have the same targets and weights, so only the first accumulator can refuse them.
        for reading, rows in [(one, reduction.reduced(batch, one)) for one in held if one != ruled_out]:
            try:
                held[reading].update(rows.target, rows.preds, rows.sample_weight, counts=rows.counts)
            except (TypeError, ValueError) as error:
                error.add_note("Here y_true is target, y_score or y_pred is preds, and ignore_label is ignore_index.")
                raise
        if ruled_out is not None:
            del held[ruled_out]

    def _value(self, held: Accumulators) -> Tensor:
        value = np.asarray(self._value_of(next(iter(held.values()))))
        dtype = torch.float32 if value.dtype.kind == "f" else torch.int64
        value = value.reshape(()) if value.size == 1 else value  # as `compute` squeezes it
        return torch.tensor(value, dtype=dtype, device=self.device)

    def _report(self, held: Accumulators, intervals: dict[str, Any]) -> Report[Any]:
        return self._report_of(next(iter(held.values())), intervals)

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Draw values as torchmetrics does.

        Parameters
        ----------
        val : tensor or list of tensors, optional
            What `compute` or calls gave. By default, the value so far.
        ax : matplotlib Axes, optional
            Where to draw.

        Returns
        -------
        tuple
            The figure and the axes.
        """
        return self._plot(val, ax)


def _ruled_out(held: Accumulators, batch: tensors.TensorBatch, reduction: Reduction) -> str | None:
    """The reading that this batch shows to be wrong, if any."""
    preds, target, ignore_index = batch.preds, batch.target, reduction.ignore_index
    if not preds.is_floating_point():
        return None
    if "probability" not in held:
        if reduction.task != "multiclass":  # where the reductions meet NaN anyway
            tensors.refuse_nan(preds, target, ignore_index)
        return None
    if not tensors.within_unit(preds, target, ignore_index):
        if "logit" in held:
            return "probability"
        raise ValueError(
            "preds must lie in [0, 1], since score_type or the earlier batches say that they are probabilities, but "
            'some do not. If they are all logits, pass score_type="logit".'
        )
    if "logit" in held and preds.ndim > target.ndim and held["logit"].n >= SURELY_PROBABILITIES and preds.numel():
        gaps = tensors.kept_values(tensors.widened(preds).sum(dim=1) - 1, target, ignore_index)
        return (
            "logit"
            if gaps.abs().max() <= SUM_TOLERANCE and not tensors.is_ignored(target, ignore_index).all()
            else None
        )
    return None


_PUBLIC: set[type] = set()
Kind = TypeVar("Kind", bound=type)


def public(kind: Kind) -> Kind:
    """Complete the class's docstring, and have its instances named after their task."""
    names = list(inspect.signature(kind).parameters)
    kind.__doc__ = f"{inspect.cleandoc(kind.__doc__ or '')}\n\n{described(names)}\n"
    _PUBLIC.add(kind)
    return kind


@functools.cache
def _named_for(kind: Any, task: str) -> Any:
    """torchmetrics' `AUROC("binary")` is a `BinaryAUROC`, and collections, logs and checkpoints use that name."""
    if kind not in _PUBLIC:
        return kind
    return type(kind)(
        task.title() + kind.__name__, (kind,), {"_public": kind, "__module__": kind.__module__, "__doc__": kind.__doc__}
    )


def _blank(kind: Any, task: str) -> Any:
    return object.__new__(_named_for(kind, task))
