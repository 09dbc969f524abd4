"""Replicates of the same sorted rows, seen as a few hundred spans of score.

The weight in each span comes for all replicates in one pass. From it a metric can tell the few spans whose inner order
matters. Only those are opened, and its usual formula reads each of the others as one tie.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.kernels.spans import EffectKernel
from rocsweep.sorting.blocks import SortedScores
from rocsweep.sorting.tally import Tally


class Spans(NamedTuple):
    """Arrays by span and replicate, from the most positive score down. No tie is split."""

    positive: Floats
    negative: Floats
    tp: Floats  # above each span, and then above the end
    fp: Floats
    top: Array  # each span's first score, with one column for all replicates
    bottom: Array  # and its last


Matters = Callable[[Spans], Mask]  # which spans to open


class CondensedScores(SortedScores):
    """Replicates in which only some spans are open."""

    spans: Spans

    @abstractmethod
    def order_effect(self, kernel: EffectKernel, parameters: Floats, among: Mask | bool = True) -> Floats:
        """What the order within the closed spans, `among` these, adds to each replicate's sum of the kernel's term.

        `parameters` are the term's four, by parameter, span and replicate.
        """


class ResampledScores(SortedScores):
    """A segment for each replicate. A plain sweep reads every row of every replicate, which is slow."""

    has_shortcuts = True

    def measure(self, formula: Callable[[SortedScores], Floats], shortcut: Callable[..., Floats]) -> Floats:
        return shortcut(self, formula)

    @abstractmethod
    def condensed(self, matters: Matters) -> CondensedScores:
        """With each closed span as one tie. `matters` may be asked again about finer spans."""

    @abstractmethod
    def averaged(self, matters: Matters, transform: Callable[[Array], Floats], degree: int) -> SortedScores:
        """With transformed scores, and the sum of any polynomial in them up to `degree` kept in each closed span.

        At degree 1 the span is a tie at its mean. At 3 each class has two entries, in no order.
        """

    @abstractmethod
    def pooled(self, pool: Callable[[Tally], Tally]) -> SortedScores:
        """With neighbours tied where the rate of positives cannot fall between them, and each stretch then pooled."""
