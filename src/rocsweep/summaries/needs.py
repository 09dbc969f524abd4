"""What a metric can ask to have gathered."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from rocsweep.arrays import Array, Floats
from rocsweep.data.score_spec import ScoreSpec


@dataclass(frozen=True, eq=False)
class Term:
    """A number for each row, of which a summary holds the sum in each class."""

    name: str  # in saved files
    values: Callable[[Array, Array, ScoreSpec], Floats]  # from the scores and whether each row is positive
    on_device: Callable[[Any, Any, ScoreSpec], Any] | None = None  # the same for tensors; without it the host works

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and other.name == self.name  # a copy on a worker is the same term

    def __hash__(self) -> int:
        return hash(self.name)


class RowTerm(Term):
    """A term of several classes, from each row's scores, as their spec reads them, and the column of its true class.

    It is summed among the positives of that class, and is zero for the negatives.
    """


# "cells" is the confusion counts; "pairs" and "precision" are the sums behind AUC and average precision; "tally" is
# the weight of each class at each distinct score, in order.
Need: TypeAlias = Literal["cells", "pairs", "precision", "tally"] | Term
Needs: TypeAlias = frozenset[Need]

RANKS: Needs = frozenset({"pairs", "precision"})
ORDERED: Needs = RANKS | {"tally"}


def terms_among(needs: Needs) -> list[Term]:
    return sorted((need for need in needs if isinstance(need, Term)), key=lambda term: term.name)
