"""What a metric keeps: which accumulator, and what each batch is reduced to for it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rocsweep.arrays import Array
from rocsweep.data.shapes import Task
from rocsweep.integrations.torch import tensors
from rocsweep.integrations.torch.samples import SampleCounts
from rocsweep.integrations.torch.state import ONLY
from rocsweep.integrations.torch.tensors import TensorBatch
from rocsweep.streaming.confusion_counter import ConfusionCounter
from rocsweep.streaming.score_accumulator import ScoreAccumulator

_IGNORED = -1  # in a target that is made here


@dataclass(frozen=True)
class Reduction(ABC):
    """Metrics with equal ones can share their accumulators."""

    task: Task
    size: int
    ignore_index: int | None
    score_type: str

    @property
    def readings(self) -> tuple[str, ...]:
        """The score types that each need an accumulator until one is ruled out, the likelier first."""
        return ("probability", "logit") if self.score_type == "auto" else (self.score_type,)

    @abstractmethod
    def accumulator(self, reading: str) -> Any: ...

    @abstractmethod
    def reduced(self, batch: TensorBatch, reading: str) -> TensorBatch: ...

    def _true_classes(self, target: Tensor) -> Tensor:
        return tensors.checked_classes("target", target, target, self.size, self.ignore_index)

    def _marked(self, truth: Tensor, target: Tensor) -> Tensor:
        """A mask as a target, which is ignored where `target` is."""
        if self.ignore_index is None:
            return truth
        return truth.to(torch.int8).masked_fill(tensors.is_ignored(target, self.ignore_index), _IGNORED)

    @property
    def _marker(self) -> int | None:
        return None if self.ignore_index is None else _IGNORED

    def _as_two_labels(self, batch: TensorBatch, preds: Tensor) -> TensorBatch:
        """Accumulators report only the positive one of two classes, but an average needs both."""
        second = self._true_classes(batch.target) == 1
        target = torch.stack([self._marked(truth, batch.target) for truth in (~second, second)], dim=1)
        weights = (None if one is None else torch.as_tensor(one) for one in batch[2:])
        return TensorBatch(preds, target, *(w if w is None or w.ndim < 2 else torch.stack([w, w], 1) for w in weights))


@dataclass(frozen=True)
class Counts(Reduction):
    """Confusion counts."""

    threshold: float
    top_k: int

    @property
    def readings(self) -> tuple[str, ...]:
        return (ONLY,) if self.task == "multiclass" else super().readings

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the counter's matrix."""
        return (self.size, 2, 2) if self.task == "multilabel" else (self.size, self.size)

    @property
    def _ignored(self) -> int | None:
        """In a reduced batch."""
        return self.ignore_index

    def accumulator(self, reading: str) -> Any:
        if len(self.shape) == 3:
            return ConfusionCounter(task="multilabel", ignore_label=self._ignored)
        return ConfusionCounter(np.arange(self.shape[0]), task=self.task, ignore_label=self._ignored)

    def matrix_of(self, reduced: TensorBatch) -> Array:
        """The matrix that a counter would have of one checked batch with no weights."""
        truth, predicted = (one.to("cpu", torch.int64).numpy() for one in (reduced.target, reduced.preds))
        cells = truth * self.shape[-1] + predicted
        if len(self.shape) == 3:
            cells += 4 * np.arange(self.size).reshape(-1, *[1] * (cells.ndim - 2))
        cells = cells.ravel() if self._ignored is None else cells[truth != self._ignored]
        return np.bincount(cells, minlength=math.prod(self.shape)).reshape(self.shape)

    def reduced(self, batch: TensorBatch, reading: str) -> TensorBatch:
        return batch._replace(preds=self._predicted(batch.preds, batch.target, reading))

    def _predicted(self, preds: Tensor, target: Tensor, reading: str) -> Tensor:
        if self.task == "multiclass":
            return self._predicted_classes(preds, target)
        if not preds.is_floating_point():
            return tensors.checked_classes("preds", preds, target, 2, self.ignore_index) == 1
        if reading == "probability":
            return preds > self.threshold
        odds = self.threshold / (1 - self.threshold) if self.threshold < 1 else math.inf
        return tensors.widened(preds) > (math.log(odds) if odds else -math.inf)

    def _predicted_classes(self, preds: Tensor, target: Tensor) -> Tensor:
        if preds.ndim == target.ndim:
            if self.top_k > 1:
                raise ValueError(f"top_k={self.top_k} needs a score for each class, but preds holds predicted classes.")
            return tensors.checked_classes("preds", preds, target, self.size, self.ignore_index)
        highest, predicted = tensors.top_score(preds)
        tensors.refuse_nan(highest, target, self.ignore_index)
        if self.top_k == 1:
            return predicted
        truth = self._true_classes(target)
        return torch.where(tensors.in_top_k(preds, truth, self.top_k), truth, predicted)


class RightAnswers(Counts):
    """Only whether each predicted class is right, so that memory does not grow with the number of classes."""

    shape, _ignored = (2, 2), Reduction._marker

    def reduced(self, batch: TensorBatch, reading: str) -> TensorBatch:
        right = self._predicted_classes(batch.preds, batch.target) == self._true_classes(batch.target)
        return batch._replace(preds=right, target=self._marked(torch.ones_like(right), batch.target))


class CountsOfTwoClasses(Counts):
    shape, _ignored = (2, 2, 2), Reduction._marker

    def reduced(self, batch: TensorBatch, reading: str) -> TensorBatch:
        second = self._predicted_classes(batch.preds, batch.target) == 1
        return self._as_two_labels(batch, torch.stack([~second, second], dim=1))


class CountsBySample(Counts):
    def accumulator(self, reading: str) -> Any:
        return SampleCounts(self.task, self.size, self.ignore_index)


@dataclass(frozen=True)
class Ranks(Reduction):
    """The scores, or with `thresholds` how many of those each one reaches."""

    thresholds: tuple[float, ...] | None

    @property
    def readings(self) -> tuple[str, ...]:
        """A sigmoid changes no order."""
        is_plain = self.task != "multiclass" and self.thresholds is None and self.score_type != "probability"
        return (ONLY,) if is_plain else super().readings

    def accumulator(self, reading: str) -> Any:
        metrics = None if self.task == "binary" else ["roc_auc", "average_precision"]
        if self.task == "multiclass" and self.size == 2:
            return ScoreAccumulator(metrics=metrics, task="multilabel", ignore_label=self._marker, score_type="score")
        is_softmax = self.task == "multiclass" and reading == "logit" and self.thresholds is None
        return ScoreAccumulator(
            metrics=metrics,
            task=self.task,
            ignore_label=self.ignore_index,
            score_type="logit" if is_softmax else "score",
            labels=range(self.size) if self.task == "multiclass" else None,
        )

    def reduced(self, batch: TensorBatch, reading: str) -> TensorBatch:
        scores, is_multiclass = batch.preds, self.task == "multiclass"
        if is_multiclass:
            _require_scores(batch)
        if self.thresholds is not None:
            scores = tensors.kept_values(tensors.widened(scores), batch.target, self.ignore_index)
            if reading == "logit":
                scores = scores.softmax(dim=1) if is_multiclass else scores.sigmoid()
                tensors.refuse_nan(scores, batch.target, None)
            cuts = scores.new_tensor(self.thresholds)
            batch = batch._replace(preds=torch.bucketize(scores.contiguous(), cuts, right=True, out_int32=True))
        elif is_multiclass and self.size == 2 and reading == "logit":
            batch = batch._replace(preds=scores.double() - scores.flip(1))
        return self._as_two_labels(batch, batch.preds) if is_multiclass and self.size == 2 else batch


class Confidences(Reduction):
    """One probability for each element: that of the positive class, or of the predicted one."""

    def accumulator(self, reading: str) -> Any:
        if self.task == "binary":
            return ScoreAccumulator(task="binary", ignore_label=self.ignore_index, score_type=reading)  # type: ignore[arg-type]
        return ScoreAccumulator(task="binary", ignore_label=self._marker, score_type="probability")

    def reduced(self, batch: TensorBatch, reading: str) -> TensorBatch:
        if self.task == "binary":
            return batch
        _require_scores(batch)
        confidences, predicted = (tensors.top_probability if reading == "logit" else tensors.top_score)(batch.preds)
        tensors.refuse_nan(confidences, batch.target, self.ignore_index)
        right = predicted == self._true_classes(batch.target)
        return TensorBatch(confidences.float(), self._marked(right, batch.target), *batch[2:])


def _require_scores(batch: TensorBatch) -> None:
    if batch.preds.ndim == batch.target.ndim:
        raise ValueError(
            f"preds must have a score for each class along its second axis, but has the shape of target, "
            f'{tuple(batch.target.shape)}. Pass the scores, or task="binary" for those of one class.'
        )
