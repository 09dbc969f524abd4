"""A binary or multiclass problem whose rows stay on the device."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from rocsweep.arrays import Data
from rocsweep.cached import cached_property
from rocsweep.engines.torch.gather import summarize
from rocsweep.engines.torch.ranking import View
from rocsweep.engines.torch.sums import totals_by
from rocsweep.engines.torch.tensors import LeftToHost, Weighting, comparable, read_tensor, read_weighting, require
from rocsweep.metrics.metric import Metric, needs_of
from rocsweep.problems.arguments import read_problem
from rocsweep.problems.measuring import Measurement
from rocsweep.problems.problem import HARD_PREDICTIONS, BinaryProblem, MulticlassProblem, Problem
from rocsweep.results.confusion import ConfusionMatrix

MAX_CLASSES = 2048  # the miniature grows as their square


@dataclass(frozen=True, eq=False)
class DeviceProblem:
    """Every row has some mass."""

    # The host's reading of each label beside the extreme scores. It settles the options as the whole data would.
    miniature: Problem
    truth: Tensor  # whether the row is positive, or its class's column
    scores: Tensor
    weighting: Weighting

    @property
    def is_multiclass(self) -> bool:
        return self.scores.ndim == 2

    @property
    def observations(self) -> int:
        return len(self.truth) if self.weighting.counts is None else int(self.weighting.counts.sum())

    @cached_property
    def view(self) -> View:
        """Of a binary problem."""
        return View(self.truth, self.scores, self.weighting, self.miniature.spec)

    @cached_property
    def predicted(self) -> Tensor:
        return self.scores.argmax(1) if self.miniature.spec.higher_is_positive else self.scores.argmin(1)

    @cached_property
    def _logits_against_rest(self) -> Tensor:
        """Each class's rest is the classes before it and those after it, so nothing is found by subtraction."""
        logits = self.scores.double().clamp(-1e300, 1e300)
        logits -= logits.amax(1, keepdim=True)
        before, after = logits.logcumsumexp(1), logits.flip(1).logcumsumexp(1).flip(1)
        return logits - torch.cat([after[:, 1:2], torch.logaddexp(before[:, :-2], after[:, 2:]), before[:, -2:-1]], 1)

    def _source(self, metric: Metric) -> str:
        kind = metric.definition.kind
        logits = kind == "probability" and self.miniature.spec.score_type == "logit"
        return "decisions" if kind == "threshold" else "logits" if logits else "scores"

    def _against_rest(self, source: str, column: int) -> View:
        spec = self.miniature.spec
        if source == "decisions":
            scores, spec = self.predicted == column, HARD_PREDICTIONS
        elif source == "logits":
            scores, spec = self._logits_against_rest[:, column], replace(spec, dtype="float64")
        else:
            scores = self.scores[:, column]
        return View(self.truth == column, comparable(scores), self.weighting, spec)

    def measure(self, metrics: Sequence[Metric]) -> list[Measurement]:
        if not self.is_multiclass:
            summary = summarize(self.view, needs_of(metrics))
            return [Measurement(metric, [summary]) for metric in metrics]
        require(self.miniature.average != "micro")
        summaries = {}
        for source in set(map(self._source, metrics)):
            needs = needs_of(metric for metric in metrics if self._source(metric) == source)
            summaries[source] = [summarize(self._against_rest(source, k), needs) for k in range(self.scores.shape[1])]
        return [Measurement(metric, summaries[self._source(metric)], self.miniature.average) for metric in metrics]

    def confusion(self) -> ConfusionMatrix:
        assert isinstance(self.miniature, MulticlassProblem)
        size, (weights, _, masses) = self.scores.shape[1], self.weighting
        matrix = totals_by(self.truth * size + self.predicted, masses, size * size).view(size, size)
        matrix = matrix.long() if weights is None else matrix
        return ConfusionMatrix(self.miniature.classes.copy(), matrix.cpu().numpy())


def _distinct_labels(truth: Tensor) -> Tensor:
    low, high = truth.aminmax()
    two = torch.stack([low, high])
    present: Tensor = torch.unique(two if ((truth == low) | (truth == high)).all() else truth)
    require(len(present) <= MAX_CLASSES)
    return present


def _miniature(present: Tensor, scores: Tensor, dtype: torch.dtype, options: dict[str, Any]) -> Problem:
    extremes = torch.stack(list(scores.aminmax())).cpu().to(dtype).repeat_interleave(len(present))
    if scores.ndim == 2:
        extremes = extremes[:, None].expand(-1, scores.shape[1])
    try:
        miniature = read_problem(present.repeat(2), extremes, **options)
        miniature.class_codes()  # some checks wait until the rows are read
    except (TypeError, ValueError):
        raise LeftToHost from None  # its message would speak of the miniature's rows
    return miniature


def read_device_problem(
    y_true: Data,
    y_score: Data,
    *,
    sample_weight: Data = None,
    counts: Data = None,
    by: Data = None,
    cluster: Data = None,
    **options: Any,
) -> DeviceProblem:
    """Takes the arguments of `read_problem`."""
    require(by is None and cluster is None and options.get("score_type") != "label")
    truth, scores = comparable(read_tensor(y_true, y_score)), comparable(read_tensor(y_score, y_score, matrix=True))
    require(scores.ndim == 1 or scores.shape[1] <= MAX_CLASSES)
    weighting = read_weighting(y_score, sample_weight, counts)
    present = _distinct_labels(truth)
    if weighting.masses is not None and not (kept := weighting.masses > 0).all():
        truth, scores, weighting = truth[kept], scores[kept], weighting.take(kept)
    miniature = _miniature(present.cpu().to(y_true.dtype), scores, y_score.dtype, options)
    codes = present.new_tensor(miniature.class_codes()[: len(present)].tolist(), dtype=torch.int64)
    if not isinstance(miniature, BinaryProblem):
        return DeviceProblem(miniature, codes[torch.searchsorted(present, truth)], scores, weighting)
    positives = present[codes == 1]
    if scores.ndim == 2:
        require(options.get("labels") is None and miniature.spec.score_type != "label")
        scores = _positive_column(scores, int(codes.argmax()), miniature.spec.score_type == "logit")
    return DeviceProblem(
        miniature, truth == positives if len(positives) == 1 else torch.isin(truth, positives), scores, weighting
    )


def _positive_column(scores: Tensor, chosen: int, logits: bool) -> Tensor:
    column = scores[:, chosen].double() - scores[:, 1 - chosen] if logits else scores[:, chosen].contiguous()
    require(not column.isnan().any())  # two infinite logits
    return column
