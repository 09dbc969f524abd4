"""Gather a `Summary` on the device. From there on, the host's formulas do the rest."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from rocsweep import threads
from rocsweep.arrays import Floats
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.engines.torch.ranking import View, rank_sums
from rocsweep.summaries.gather import summarize_tally
from rocsweep.summaries.summary import ENTRIES, RANKS, ConfusionCounts, Need, Needs, Summary
from rocsweep.summaries.terms import TERMS

BLOCK_ROWS = 1 << 23  # bounds the float64 temporaries


def _flagged(scores: Tensor, spec: ScoreSpec) -> Tensor:
    cut = spec.comparable(spec.threshold)
    # PyTorch would round the cut to the scores' dtype, which `comparable` has done already where that is right.
    scores, cut = (scores, int(cut)) if isinstance(cut, np.integer) else (scores.double(), cut)
    return scores.ge(cut) if spec.higher_is_positive else scores.le(cut)


def term_of(need: Need, scores: Tensor, positive: Tensor, spec: ScoreSpec) -> Tensor:
    """What `TERMS[need]` gives on the host."""
    values, logits = scores.double(), spec.score_type == "logit"
    happened = positive if spec.higher_is_positive else ~positive
    if need == "log_loss" and logits:
        return -torch.nn.functional.logsigmoid(torch.where(happened, values, -values))
    if need == "log_loss":
        return -torch.where(happened, values, 1 - values).clamp_(spec.epsilon, 1 - spec.epsilon).log_()
    if not spec.higher_is_positive:
        values = -values if logits else 1 - values
    chances = values.sigmoid() if logits else values
    return chances if need == "probability" else (chances - positive.double()).square_()


def summed_needs(needs: Needs) -> list[Need]:
    """Those that are plain sums over rows."""
    return [need for need in ("cells", *TERMS) if need in needs]


def addends(view: View, needs: Needs, rows: slice) -> list[Tensor]:
    """What each of the rows adds, for a unit of mass, to each sum that `summary_of` takes."""
    scores, positive = view.scores[rows], view.positive[rows]
    classes = [positive, ~positive]
    found = list(classes)
    for need in summed_needs(needs):
        if need == "cells":
            flagged = _flagged(scores, view.spec)
            found += [side & members for side in (flagged, ~flagged) for members in classes]
        else:
            term = term_of(need, scores, positive, view.spec)
            found += [term.where(members, 0.0) for members in classes]
    return found


def summary_of(spec: ScoreSpec, needs: Needs, sums: Floats) -> Summary:
    """From the sums of `addends`, by addend and segment."""
    each = iter(sums)
    positives, negatives = next(each), next(each)
    cells = ConfusionCounts(next(each), next(each), next(each), next(each)) if "cells" in needs else None
    class_sums = {need: (next(each), next(each)) for need in summed_needs(needs - {"cells"})}
    return Summary(spec, positives, negatives, cells, sums=class_sums)  # type: ignore[arg-type]


def summarize(view: View, needs: Needs) -> Summary:
    """One segment. A few numbers come back to the host, unless a metric needs the whole tally."""
    if needs & ENTRIES:
        return summarize_tally(view.tally(), view.spec, needs)
    masses = view.weighting.masses

    def block_sums(rows: slice) -> Tensor:
        parts = addends(view, needs, rows)
        return torch.stack([(part if masses is None else part * masses[rows]).sum().double() for part in parts])

    summary = None
    if summed_needs(needs):
        blocks = torch.stack([block_sums(rows) for rows in threads.slices(len(view.scores), BLOCK_ROWS)])
        summary = summary_of(view.spec, needs, blocks.sum(0)[:, None].cpu().numpy())
    return with_ranks(summary, view, needs, view.step_masses[None]) if needs & RANKS else summary  # type: ignore[return-value]


def with_ranks(summary: Summary | None, view: View, needs: Needs, step_masses: Tensor) -> Summary:
    positives, negatives, ranks = rank_sums(step_masses, needs, whole=view.whole)
    return replace(summary or Summary(view.spec, positives, negatives), ranks=ranks)
