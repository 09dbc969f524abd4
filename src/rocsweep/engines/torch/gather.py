"""Gather the `Summary` of binary columns on the device, all of them together."""

from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rocsweep import threads
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.engines.torch.sums import moments, running_sums, sums_at
from rocsweep.engines.torch.tensors import DeviceWeighting
from rocsweep.sorting.tally import RankSums, Tally
from rocsweep.summaries.gather import summarize_tally
from rocsweep.summaries.needs import RANKS, Need, Needs, RowTerm, Term, terms_among
from rocsweep.summaries.ranks import as_slopes
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import TermSums, WeightSums

BLOCK_SCORES = 1 << 23  # bounds the float64 temporaries of the sums


class DeviceColumns(NamedTuple):
    positive: Tensor  # by column and row
    scores: Tensor
    weighting: DeviceWeighting
    spec: ScoreSpec


def summarize(columns: DeviceColumns, needs: Needs, with_moments: bool) -> Summary:
    """A few numbers for each column come back, or the tally if some need is not known here."""
    summed = [term for term in terms_among(needs) if term.on_device is not None]
    blocks = threads.slices(columns.scores.shape[1], max(BLOCK_SCORES // len(columns.scores), 1))
    summary = reduce(Summary.merge, (_sums(columns, rows, "cells" in needs, summed, with_moments) for rows in blocks))
    if not (rest := needs - {"cells", *summed}):
        return summary
    scores, weights, squares = _tally(columns, with_moments)
    if rest <= RANKS:
        return _with_ranks(summary, rest, weights, squares, whole=columns.weighting.weights is None)
    filled = weights.sum(0) > 0
    starts = np.cumsum([0, *filled.sum(1).tolist()])
    negative, positive = _host(weights[:, filled])
    tally = Tally(_host(scores[filled]), positive, negative, starts)
    if squares is not None and squares is not weights:
        tally = replace(tally, squares=_host(squares[:, filled]))
    found = summarize_tally(tally, columns.spec, rest, with_moments)
    return replace(found, classes=summary.classes, confusion=summary.confusion, terms={**summary.terms, **found.terms})


def _host(tensor: Tensor) -> Any:
    return np.ascontiguousarray(tensor.cpu().numpy())


def _term_sums(stacked: Tensor) -> TermSums:
    found = _host(stacked)
    return TermSums(found[0], found[1:] if len(found) > 1 else None)


def weight_sums(amounts: Tensor) -> WeightSums:
    """From the sums of `DeviceWeighting.amounts`."""
    return WeightSums.of(*_host(amounts)) if len(amounts) > 1 else WeightSums(_host(amounts)[0])


def _predicted_positive(scores: Tensor, spec: ScoreSpec) -> Tensor:
    cut = spec.comparable(spec.threshold)
    # PyTorch would round the cut to the scores' dtype, which `comparable` has done already where that is right.
    scores, cut = (scores, int(cut)) if isinstance(cut, np.integer) else (scores.double(), cut)
    return scores.ge(cut) if spec.higher_is_positive else scores.le(cut)


def _sums(columns: DeviceColumns, rows: slice, with_cells: bool, terms: list[Term], with_moments: bool) -> Summary:
    positive, scores, spec = columns.positive[:, rows], columns.scores[:, rows], columns.spec
    amounts = columns.weighting.take(rows).amounts(scores[0])
    cells = classes = torch.stack([~positive, positive])
    if with_cells:
        predicted = _predicted_positive(scores, spec)
        cells = torch.cat([classes.flip(0) & predicted, classes.flip(0) & ~predicted])
    table = weight_sums(torch.stack([(cells * own).sum(-1) for own in amounts]))
    found = {}
    for term in terms:
        on_device: Any = term.on_device
        if isinstance(term, RowTerm):
            values, members = on_device(scores.T, positive.byte().argmax(0), spec), classes & positive
        else:
            values, members = on_device(scores, positive, spec), classes
        weights, squares = members * amounts[len(amounts) // 2], members * amounts[-1] if with_moments else None
        found[term] = _term_sums(moments(values.double(), weights, squares))
    return Summary.of_confusion(spec, table, terms=found) if with_cells else Summary(spec, table, terms=found)


def _tally(columns: DeviceColumns, with_moments: bool) -> tuple[Tensor, Tensor, Tensor | None]:
    """The scores by column and entry, and their weights and squares by class too. Short columns end in zeros."""
    ordered, order = columns.scores.sort(dim=1, descending=columns.spec.higher_is_positive)
    places = torch.zeros_like(order)
    places[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    size = int(places.cumsum_(1)[:, -1].max()) + 1
    scores = ordered.new_zeros((len(ordered), size)).scatter_(1, places, ordered)
    places.add_(columns.positive.gather(1, order), alpha=size)
    weights, _, totals = columns.weighting

    def by_entry(amounts: Tensor | None) -> Tensor:
        sums = sums_at(places, None if amounts is None else amounts[order], 2 * size, whole=weights is None)
        return sums.view(-1, 2, size).transpose(0, 1)

    table = by_entry(totals)
    if not with_moments or weights is None or totals is None:
        return scores, table, table if with_moments else None
    return scores, table, by_entry(totals * weights)


def _with_ranks(summary: Summary, needs: Needs, weights: Tensor, squares: Tensor | None, *, whole: bool) -> Summary:
    """What the kernels `rank_sums`, `placements` and `precision_slopes` give on the host."""
    (negative, positive), (fp, tp) = weights, running_sums(weights, whole=whole)
    negatives, positives = fp[:, -1:], tp[:, -1:]
    sums, values = negatives.new_full((3, len(tp)), np.nan), dict[Need, list[Tensor]]()
    if "pairs" in needs:
        beaten_by = tp - positive / 2
        sums[0], sums[1] = (beaten_by * negative).sum(1), (positives * negatives)[:, 0]
        if squares is not None:
            values["pairs"] = [beaten_by / positives, 1 - (fp - negative / 2) / negatives]
    if "precision" in needs:
        predicted = tp + fp
        precision = tp / predicted
        sums[2] = (precision * positive).sum(1)
        if squares is not None:
            slopes = torch.stack([precision, fp / predicted]) * (positive / predicted)
            lowered, raised = running_sums(slopes.flip(-1), whole=False).flip(-1)
            values["precision"] = [-lowered, precision + raised]
    ranks, totals = RankSums(*_host(sums)), summary.classes.weights
    raw = {need: _term_sums(moments(torch.stack(own), weights, squares)) for need, own in values.items()}
    influences = {need: as_slopes(need, own, ranks, totals) for need, own in raw.items()}
    return replace(summary, ranks=ranks, rank_influences=influences)
