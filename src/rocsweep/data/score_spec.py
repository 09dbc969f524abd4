"""How scores are read: their type, their direction and the threshold."""

import math
import numbers
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Data, Floats, Mask
from rocsweep.data import options
from rocsweep.data.column import Column, any_in_row, require_same_length, require_vector
from rocsweep.data.numbers import read_quantities
from rocsweep.kernels.checks import count_outside_unit

ScoreType = Literal["auto", "probability", "logit", "score", "label"]

_DEFAULT_THRESHOLDS = {"probability": 0.5, "logit": 0.0, "label": 0.5, "score": None}
# Probabilities are kept this far from 0 and 1 when their logarithm is taken, whatever their dtype.
EPSILON = 2.0**-52

# What a metric reads from the scores.
Use = Literal["order", "probabilities", "decisions"]

AMBIGUOUS_MATRIX = (
    "y_score has several columns whose rows do not sum to 1, so it can be read in several ways. Pass "
    'score_type="logit" for logits, score_type="score" to take each class\'s column as it is, or a mapping '
    "{name: scores} if the columns are different models."
)


@dataclass(frozen=True)
class ScoreSpec:
    """What the scores mean, once that is decided."""

    score_type: ScoreType = "score"  # never "auto"
    higher_is_positive: bool = True
    threshold: Any = None  # as the user gave it, or the type's default; an array has one for each segment
    dtype: str = "float64"  # the name of the scores' dtype, before any widening
    # A matrix of no known type, probabilities whose rows do not sum to 1, or the ranks of ordered categories.
    caveat: Literal["ambiguous", "unnormalized", "ordinal"] | None = None

    @property
    def has_probabilities(self) -> bool:
        return self.score_type in ("probability", "logit")

    def refusal(self, subject: object, use: Use) -> str | None:
        """Why `subject`, which makes this use of the scores, cannot be had from them, if it cannot."""
        given = f"the scores are read as score_type={self.score_type!r}"
        if use == "decisions":
            if self.caveat == "ordinal":
                return (
                    f"{subject} needs a threshold, but the scores are ordered categories, which have no numbers to "
                    "compare with one. Pass the category codes, or the predictions at a category of your choice."
                )
            if self.threshold is None:
                return (
                    f"{subject} needs a threshold, but {given}, which has no default. "
                    'Pass threshold=, or score_type="logit" if they are logits.'
                )
        elif self.caveat == "ambiguous":
            return f"{subject} depends on how the scores are read. {AMBIGUOUS_MATRIX}"
        elif self.score_type == "label":
            return (
                f"{subject} needs scores or probabilities, but {given}: hard predictions. Pass the scores behind "
                f'them, or score_type="{"score" if use == "order" else "probability"}" to take them as they are.'
            )
        elif use == "probabilities" and not self.has_probabilities:
            return f'{subject} needs probabilities in [0, 1], but {given}. If they are logits, pass score_type="logit".'
        elif use == "probabilities" and self.caveat == "unnormalized":
            return (
                f"{subject} needs each row of probabilities to sum to 1, but some do not. Divide each row by its "
                "sum, or pass one class's column with pos_label={that class}."
            )
        return None

    def require(self, subject: object, use: Use) -> None:
        if reason := self.refusal(subject, use):
            raise ValueError(reason)

    @property
    def nobody(self) -> float:
        """The threshold that stands for flagging no row."""
        return math.inf if self.higher_is_positive else -math.inf

    def comparable(self, threshold: Any) -> Any:
        """`threshold` as NumPy and PyTorch see it beside the scores: a Python number takes their precision."""
        if "float" not in self.dtype:
            limits = np.iinfo(self.dtype.replace("bool", "uint8"))
            if not isinstance(threshold, numbers.Integral):
                return float(threshold)
            if limits.min <= int(threshold) <= limits.max:
                return limits.dtype.type(threshold)
            return math.inf if int(threshold) > 0 else -math.inf
        if isinstance(threshold, np.generic) or self.dtype == "float64":
            return float(threshold)
        with np.errstate(over="ignore"):
            if self.dtype != "bfloat16":
                return float(np.dtype(self.dtype).type(threshold))
            bits = int(np.float32(threshold).view(np.uint32))
        return float(np.uint32((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32))

    def flagged(self, scores: Array) -> Mask:
        """Which scores count as positive at the threshold."""
        cut = np.asarray(self.comparable(self.threshold))
        return scores >= cut if self.higher_is_positive else scores <= cut

    def probabilities(self, scores: Array) -> Floats:
        """The probability of the positive class."""
        values = np.asarray(scores, np.float64)
        if self.score_type == "logit":
            return sigmoid(values if self.higher_is_positive else -values)
        return values if self.higher_is_positive else 1 - values

    def odds(self, scores: Array) -> Floats:
        """The odds of the positive class, or NaN where they are not finite."""
        values = np.asarray(scores, np.float64)
        if self.score_type == "logit":
            odds = np.exp(values if self.higher_is_positive else -values)
        else:
            odds = values / (1 - values) if self.higher_is_positive else (1 - values) / values
        return np.where((odds >= 0) & (odds < np.inf), odds, np.nan)

    def logits(self, scores: Array) -> Floats:
        """The log odds of the positive class, kept finite by `EPSILON`."""
        values = np.asarray(scores, np.float64)
        if self.score_type == "logit":
            values = np.where(np.isinf(values), np.sign(values) * -math.log(EPSILON), values)
        else:
            values = np.clip(values, EPSILON, 1 - EPSILON)
            values = np.log(values / (1 - values))
        return values if self.higher_is_positive else -values


def sigmoid(logits: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-logits)))


def dtype_name(scores: Column) -> str:
    """`dtype.name` takes microseconds."""
    return scores.half or _DTYPE_NAMES[scores.values.dtype.char]


_DTYPE_NAMES = {code: np.dtype(code).name for code in "?bBhHiIlLqQfd"}


def outside_unit(values: Array) -> bool:
    """Whether any value is below 0 or above 1."""
    flat = values.ravel(order="K")
    if flat.dtype == bool:
        return False
    return count_outside_unit(flat[:1024]) > 0 or any(
        threads.run_blocks(lambda block: count_outside_unit(flat[block]), len(flat))
    )


def raise_not_probabilities(scores: Column) -> None:
    rows = np.flatnonzero(any_in_row((scores.values < 0) | (scores.values > 1)))
    raise ValueError(
        f"{scores.name} must hold probabilities in [0, 1], but does not in {len(rows):,} of {len(scores):,} rows, "
        f"first at row {rows[0]} ({scores.values[rows[0]]}). If they are logits or percentages, convert them; "
        'evaluate also takes score_type="logit".'
    )


def check_threshold(threshold: Any, name: str = "threshold") -> Any:
    if getattr(threshold, "ndim", None) == 0 and not isinstance(threshold, np.generic):
        threshold = threshold.item()  # such as a tensor
    if isinstance(threshold, bool | np.bool_):
        return int(threshold)
    options.number(name, threshold)
    return threshold


def read_cuts(cuts: Any, name: str) -> Column:
    """One number or a vector of them, with none missing."""
    given = read_quantities([cuts] if isinstance(cuts, numbers.Real) else cuts, name)
    require_same_length(require_vector(given))
    given.refuse_missing()
    return given


def read_thresholds(thresholds: Data | float, spec: ScoreSpec) -> Array:
    """A new array that compares with the scores as each of `thresholds` would on its own."""
    given = read_cuts(thresholds, "thresholds")
    if "float" in spec.dtype and isinstance(thresholds, list | tuple | range | float | int):
        each = thresholds if isinstance(thresholds, list | tuple) else given.values.tolist()
        cuts = np.array([spec.comparable(check_threshold(one, "thresholds")) for one in each])
        rounded = spec.dtype != "float64" and not any(isinstance(one, np.generic) for one in each)
        return cuts.astype(np.float32) if rounded else cuts  # so that 0.7 still prints as 0.7
    if spec.dtype == "uint64" and given.values.dtype.kind == "i" and given.values.min() >= 0:
        return given.values.astype(np.uint64)  # mixing the two kinds of integer would round both to floats
    return given.values.copy()


def make_spec(score_type: ScoreType, higher_is_positive: bool, threshold: Any, dtype: str) -> ScoreSpec:
    """With the type's default threshold, if none is given."""
    return ScoreSpec(
        score_type, higher_is_positive, _DEFAULT_THRESHOLDS[score_type] if threshold is None else threshold, dtype
    )
