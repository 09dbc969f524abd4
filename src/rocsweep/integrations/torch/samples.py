"""The confusion counts of each sample, for `multidim_average="samplewise"`."""

import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rocsweep.arrays import Array, Floats
from rocsweep.data.batch import read_batch
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.shapes import Task
from rocsweep.integrations.torch.tensors import checked_classes
from rocsweep.summaries.cells import ConfusionCounts


@dataclass
class SampleCounts:
    """It has those members of an accumulator that a metric's state uses. Samples stay in the order that they came."""

    task: Task
    size: int
    ignore_index: int | None
    parts: list[Floats] = field(default_factory=list)  # by cell, sample and class

    @property
    def _totals(self) -> tuple[int]:
        return (len(self.parts),)

    def update(self, target: Tensor, predicted: Tensor, sample_weight: Any, *, counts: Any) -> None:
        if target.ndim < 2 + (self.task == "multilabel"):
            raise ValueError(
                f'multidim_average="samplewise" needs an axis of positions within each sample, but target has shape '
                f"{tuple(target.shape)}. Leave multidim_average out."
            )
        is_multiclass, samples = self.task == "multiclass", len(target)
        checked_classes("target", target, target, self.size if is_multiclass else 2, self.ignore_index)
        width = 1 if self.task == "binary" else self.size
        places = torch.arange(samples * width, device="cpu").reshape(samples, width, *[1] * (target.ndim - 2))
        places = (places if self.task == "multilabel" else places[:, :1]).expand(target.shape)
        given = {"sample_weight": sample_weight, "counts": counts}
        options = ReadOptions.checked(task="binary", ignore_label=self.ignore_index, with_intervals=False)
        keys: Any = {name: one if one is None else torch.as_tensor(one).detach().cpu() for name, one in given.items()}
        rows = read_batch(target.cpu(), predicted.cpu(), options, allow_empty=True, cluster=places, **keys)
        assert rows.cluster is not None
        truth, guess, place = (
            one.values.astype(np.int64) for one in (rows.truth.column, rows.scores, rows.cluster.column)
        )
        weights = np.ones(len(truth)) if rows.weighting.total_weights is None else rows.weighting.total_weights

        def count(chosen: Any, classes: Any = 0) -> Array:
            return np.bincount(place + classes, weights * chosen, samples * width).reshape(samples, width)

        if is_multiclass:
            tp, fp, fn = count(truth == guess, truth), count(truth != guess, guess), count(truth != guess, truth)
            cells = [tp, fp, fn, (tp + fn).sum(axis=1, keepdims=True) - tp - fp - fn]
        else:
            cells = [count(2 * guess + truth == cell) for cell in (3, 2, 1, 0)]
        self.parts.append(np.array(cells, np.float64))

    @property
    def cells(self) -> ConfusionCounts:
        nothing = np.empty((4, 0, 1 if self.task == "binary" else self.size))
        return ConfusionCounts(*np.concatenate([nothing, *self.parts], axis=1))

    def merge(self, other: "SampleCounts") -> None:
        self.parts += other.parts

    def to_bytes(self) -> bytes:
        np.save(file := io.BytesIO(), self.cells)
        return file.getvalue()

    def loaded(self, data: bytes) -> "SampleCounts":
        return SampleCounts(self.task, self.size, self.ignore_index, [np.load(io.BytesIO(data))])
