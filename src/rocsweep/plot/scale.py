"""The stretch of scores that is worth showing, and histograms over it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Floats
from rocsweep.metrics import counts
from rocsweep.plot.models import Series
from rocsweep.summaries.sums import ignore_float_errors

_TAIL = 0.005  # of a class, which may be left outside if it would squeeze the rest
_MOST_RATINGS = 40
_MOST_STEPS = 2000  # past here, one score more or less in a bin does not show
_LARGEST = 1e300  # Matplotlib's arithmetic overflows past here


class Span(NamedTuple):
    low: float
    high: float
    cuts_off: bool  # whether some scores lie outside

    def padded(self) -> tuple[float, float]:
        margin = 0.03 * (self.high - self.low)
        return self.low - margin, self.high + margin


def score_label(models: Sequence[Series]) -> str:
    types = {model.dataset.spec.score_type for model in models}
    label = (
        {"probability": "Predicted probability", "logit": "Logit"}.get(types.pop(), "Score")
        if len(types) == 1
        else "Score"
    )
    return label if models[0].dataset.spec.higher_is_positive else f"{label} (lower is more positive)"


def score_span(models: Sequence[Series]) -> Span:
    """From the lowest finite score to the highest, less any outliers that would take most of the axis."""
    everything = np.concatenate([model.curve.scores for model in models])
    central = []
    for model in models:
        cells = model.curve.cells
        for flagged, total in ((cells.tp[1:], cells.positives[0]), (cells.fp[1:], cells.negatives[0])):
            if total > 0:
                central += model.curve.scores[flagged.searchsorted([_TAIL * total, (1 - _TAIL) * total])].tolist()
    low, high = _finite_ends(everything)
    inner_low, inner_high = _finite_ends(np.array(central))
    if 0 < inner_high - inner_low < (high - low) / 3:
        low, high = inner_low, inner_high
    if high - low <= 1e-12 * abs(high):  # one score, as far as an axis can tell
        low, high = low - max(abs(low) / 10, 0.05), high + max(abs(high) / 10, 0.05)
    return Span(low, high, bool(everything.min() < low or everything.max() > high))


def _finite_ends(scores: Floats) -> tuple[float, float]:
    finite = scores[np.abs(scores) <= _LARGEST]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)


def bin_edges(models: Sequence[Series], span: Span, bins: int | None) -> Floats:
    """Even bins. By default a rating scale gets one for each rating, and other scores more as the rows grow."""
    if bins is None:
        cells = models[0].curve.cells
        with ignore_float_errors():
            rarer = models[0].dataset.observations[0] * (1 - counts.baseline_accuracy(cells)[0])
        bins = int(np.clip(2.5 * rarer ** (1 / 3), 10, 80))
        if steps := _even_steps(models, span):
            # Each bin takes as many of the possible scores as the next, or the histogram would look like a comb.
            each = 1 if steps <= _MOST_RATINGS else -(-(steps + 1) // bins)
            return span.low + (each * np.arange(steps // each + 2) - 0.5) * ((span.high - span.low) / steps)
    return np.linspace(span.low, span.high, bins + 1)


def _even_steps(models: Sequence[Series], span: Span) -> int:
    """How many steps cross the span, if the scores are rounded to a scale such as whole points or hundredths."""
    scores = np.unique(np.concatenate([model.curve.scores for model in models]))
    places = (scores[(scores >= span.low) & (scores <= span.high)] - span.low) / (span.high - span.low)
    if len(places) < 2 or (gap := np.diff(places).min()) < 1 / _MOST_STEPS:
        return 0
    steps = round(1 / gap)
    return int(steps) if np.allclose(places * steps, (places * steps).round(), rtol=0, atol=1e-3) else 0


def class_shares(model: Series, edges: Floats) -> Floats:
    """The share of the negatives, then of the positives, in each bin. The end bins take what lies beyond them."""
    rows, bins = model.dataset.rows, len(edges) - 1
    scale = bins / (edges[-1] - edges[0])

    def count(block: slice) -> Floats:
        positive, scores, weights = rows.block(block)
        places = (np.clip(scores.astype(np.float64, copy=False), edges[0], edges[-1]) - edges[0]) * scale
        return np.bincount(np.minimum(places.astype(np.intp), bins - 1) * 2 + positive, weights, 2 * bins).astype(float)

    weights = np.sum(threads.run_blocks(count, len(rows)), axis=0).reshape(bins, 2).T
    with ignore_float_errors():
        return np.nan_to_num(weights / weights.sum(axis=1, keepdims=True))  # type: ignore[no-any-return]
