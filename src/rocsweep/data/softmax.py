"""Logits of several classes, read through their softmax without a second matrix."""

from typing import NamedTuple

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Floats
from rocsweep.data.matrix import row_blocks
from rocsweep.kernels import softmax


class Softmax(NamedTuple):
    """Three numbers for each row, from which any of its logits gives a probability or log odds."""

    best: Floats
    log_totals: Floats  # of the powers, with the best logit at 0
    best_odds: Floats  # the best class's log odds, whose rest is too small to get by subtraction

    @classmethod
    def of(cls, logits: Array) -> "Softmax":
        logits = logits.view(np.uint8) if logits.dtype == bool else logits
        found = cls(*np.empty((3, len(logits))))

        def fill(block: slice) -> None:
            best, rests, gaps = (part[block] for part in found)
            behind = np.empty(logits[block].shape)
            softmax.behind_second(np.ascontiguousarray(logits[block]), best, gaps, behind)
            softmax.exact_totals(np.exp(behind, out=behind), rests)
            gaps -= np.log(rests)
            np.log1p(np.exp(-gaps), out=rests)

        threads.run(fill, row_blocks(logits), rows=logits.size)
        return found

    def log_odds(self, logits: Array) -> Floats:
        """Against the rest, for one logit of each row."""
        odds = np.empty(len(logits))

        def fill(block: slice) -> None:
            rests = np.empty(block.stop - block.start)
            best, log_totals, best_odds = (part[block] for part in self)
            softmax.odds_parts(logits[block], best, log_totals, best_odds, odds[block], rests)
            np.subtract(1, np.exp(rests, out=rests), out=rests)
            odds[block] -= np.log(rests, out=rests)

        threads.run_blocks(fill, len(logits))
        return odds

    def probabilities(self, logits: Array, block: slice) -> Floats:
        """For a block of the whole matrix's rows."""
        values = logits[block].astype(np.float64)
        if np.abs(self.best[block]).max() == softmax.FARTHEST:
            values.clip(-softmax.FARTHEST, softmax.FARTHEST, out=values)
        values -= self.best[block, None]
        values -= self.log_totals[block, None]
        return np.exp(values, out=values)
