"""Find the schema of tensors on their device, and apply the plan to them there."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rocsweep.cached import cached_property
from rocsweep.data.batch import Batch, read_batch
from rocsweep.data.containers import read
from rocsweep.data.dataset import View
from rocsweep.data.labels import looks_continuous
from rocsweep.data.matrix import SUM_TOLERANCE
from rocsweep.data.plan import Plan, Resolver, positives_among
from rocsweep.data.planned import apply_plan
from rocsweep.data.read_options import ReadOptions
from rocsweep.data.schema import LabelSet, Schema
from rocsweep.engines.base import Engine, Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.engines.torch.gather import DeviceColumns, summarize, weight_sums
from rocsweep.engines.torch.sums import sums_at
from rocsweep.engines.torch.tensors import TO_HOST, DeviceWeighting, comparable, read_tensor, read_weighting, require
from rocsweep.summaries.confusion_entries import ConfusionEntries
from rocsweep.summaries.needs import ORDERED, Needs, RowTerm
from rocsweep.summaries.summary import Summary

MAX_CLASSES = 2048  # their confusion matrix is dense on the device


def open_engines(
    y_true: Any, models: Mapping[str, Any], options: Sequence[ReadOptions], resolver: Resolver, **keys: Any
) -> list[Engine]:
    """None of them leaves it to the host, whose errors name the rows at fault."""
    with contextlib.suppress(*TO_HOST, ValueError, TypeError):
        require(all(data is None for name, data in keys.items() if name not in ("sample_weight", "counts")))
        return [_open(y_true, own, how, resolver, keys) for own, how in zip(models.values(), options, strict=True)]
    return []


def _open(y_true: Any, y_score: Any, options: ReadOptions, resolver: Resolver, keys: dict[str, Any]) -> Engine:
    truth, scores = read_tensor(y_true, y_score), read_tensor(y_score, y_score, matrix=True)
    require(options.task in (None, "binary" if scores.ndim == 1 else "multiclass"))
    weighting, ignored = read_weighting(y_score, keys.get("sample_weight"), keys.get("counts")), 0
    if options.ignore_label:
        require(all(abs(label) < 2**53 for label in options.ignore_label))
        kept = ~torch.isin(truth.double(), truth.new_tensor([*options.ignore_label], dtype=torch.float64))
        truth, scores, weighting, ignored = truth[kept], scores[kept], weighting.take(kept), int((~kept).sum())
    require(len(truth) and (weighting.totals is None or weighting.totals.any()))
    labels = _distinct_labels(comparable(truth))
    if weighting.totals is not None and not (kept := weighting.totals > 0).all():
        truth, scores, weighting = truth[kept], scores[kept], weighting.take(kept)
    classes = read(labels.cpu().to(truth.dtype), "y_true").values
    plan = resolver(_schema(classes, scores, options), options, "y_score")
    meanings = (
        positives_among(classes, plan.pos_label) if plan.classes is None else LabelSet(plan.classes).places_of(classes)
    )
    codes = labels.new_tensor(meanings.tolist(), dtype=torch.bool if plan.classes is None else torch.int64)
    truth, scores = codes[torch.searchsorted(labels, comparable(truth))], _planned(comparable(scores), plan)
    return TorchEngine(
        plan, truth, scores, weighting, partial(read_batch, y_true, y_score, options, **keys), ignored=ignored
    )


def _distinct_labels(truth: Tensor) -> Tensor:
    low, high = truth.aminmax()
    present: Tensor = torch.unique(torch.stack([low, high]) if ((truth == low) | (truth == high)).all() else truth)
    require(len(present) <= MAX_CLASSES)
    return present


def _schema(classes: Any, scores: Tensor, options: ReadOptions) -> Schema:
    """Of plain cases only. What may be predicted classes, or probabilities that were rounded, is left to the host."""
    width, (low, high) = scores[0].numel(), torch.stack(list(comparable(scores).aminmax())).tolist()
    within_unit = options.score_type in ("auto", "probability") and 0 <= low <= high <= 1
    require(width <= MAX_CLASSES and not looks_continuous(classes) and options.score_type != "label")
    require(within_unit or options.score_type != "probability")
    require(scores.is_floating_point() or not within_unit or options.pos_label is None)
    require(width == 1 or not within_unit or (scores.sum(1, dtype=torch.float64) - 1).abs().max() <= SUM_TOLERANCE)
    dtype = str(scores.dtype).removeprefix("torch.")
    return Schema(width, LabelSet(classes), dtype, within_unit, width == 1 or within_unit)


def _planned(scores: Tensor, plan: Plan) -> Tensor:
    if (chosen := plan.positive_column) is None:
        return scores
    if plan.spec.score_type != "logit":
        return scores[:, chosen]
    difference = scores[:, chosen].double() - scores[:, 1 - chosen]
    require(not difference.isnan().any())  # two infinite logits
    return difference


@dataclass(frozen=True, eq=False)
class TorchEngine(Engine):
    plan: Plan
    truth: Tensor  # whether each row is positive, or the column of its class
    scores: Tensor
    weighting: DeviceWeighting
    read_on_host: Callable[[], Batch]
    ignored: int = 0

    @cached_property
    def _on_host(self) -> MemoryEngine:
        return MemoryEngine(apply_plan(self.read_on_host(), self.plan))

    def rows(self) -> MemoryEngine:
        return self._on_host

    def summarize(self, query: Query) -> dict[View, Summary]:
        every = frozenset().union(*query.needs.values())
        with contextlib.suppress(*TO_HOST):
            require(not (query.keep_order and every & ORDERED))  # the host is about to sort the rows anyway
            require(query.needs.keys() <= {"classes", "top_label", *["micro"] * (self.plan.averaged is None)})
            require(not any(isinstance(need, RowTerm) and need.on_device is None for need in every))
            return {view: self._summarize(view, own | query.extras, query) for view, own in query.needs.items()}
        return self._on_host.summarize(query)

    def _summarize(self, view: View, needs: Needs, query: Query) -> Summary:
        is_counted, axes = view == "classes" and self.scores.ndim == 2 and "cells" in needs, self.axes(view)
        summary = summarize(self._columns(view), needs - {"cells"} if is_counted else needs, query.with_moments)
        if not is_counted:
            return replace(summary, axes=axes)
        size, cells = axes.labels, self.truth * axes.labels + self._predicted
        table = torch.stack([sums_at(cells, own, size * size) for own in self.weighting.amounts(cells)])
        filled = table[0].nonzero()[:, 0]
        matrix = ConfusionEntries(size, 1, filled.cpu().numpy(), weight_sums(table[:, filled]))
        return replace(summary, axes=axes, confusion=matrix.against_rest(), matrix=matrix)

    @cached_property
    def _predicted(self) -> Tensor:
        return self.scores.argmax(1) if self.plan.spec.higher_is_positive else self.scores.argmin(1)

    def _columns(self, view: View) -> DeviceColumns:
        truth, spec, weighting = self.truth[None], self.plan.spec, self.weighting
        if self.scores.ndim == 1:
            return DeviceColumns(truth, self.scores[None], weighting, spec)
        scores = (_log_odds_against_rest(self.scores) if spec.score_type == "logit" else self.scores).T
        if view == "top_label":
            return DeviceColumns(truth == self._predicted, scores.gather(0, self._predicted[None]), weighting, spec)
        positive = truth == truth.new_tensor(np.arange(len(scores)))[:, None]
        if view == "classes":
            return DeviceColumns(positive, scores, weighting, spec)
        repeated = DeviceWeighting(*(None if own is None else own.repeat(len(scores)) for own in weighting))
        return DeviceColumns(positive.reshape(1, -1), scores.reshape(1, -1), repeated, spec)


def _log_odds_against_rest(logits: Tensor) -> Tensor:
    """As `Softmax.log_odds`. The powers are added in order, so that rows with the same ones tie."""
    values = logits.double().clamp(-1e300, 1e300)
    top, best = values.max(1, keepdim=True)
    values = (values - top).scatter_(1, best, -np.inf)
    second = values.amax(1, keepdim=True)
    powers = (values - second).exp_()
    others = powers.sort(1).values.sum(1, keepdim=True)
    return (values - (others - powers).mul_(second.exp()).add_(1).log_()).scatter_(1, best, -second - others.log())
