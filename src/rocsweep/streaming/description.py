"""The options that describe a stream's data. They are fixed when an accumulator is made."""

from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.labels import PosLabel, check_pos_label, is_label_set
from rocsweep.data.score_spec import ScoreSpec, ScoreType, check_threshold, detect_score_type, make_spec
from rocsweep.data.targets import read_label_list
from rocsweep.problems.arguments import Missing


@dataclass(frozen=True)
class Description:
    pos_label: PosLabel = None
    higher_is_positive: bool = True
    score_type: ScoreType = "auto"
    threshold: Any = None
    labels: list[Any] | None = None
    missing: Missing = "raise"

    @classmethod
    def checked(
        cls,
        pos_label: Any = None,
        higher_is_positive: bool = True,
        score_type: ScoreType = "auto",
        threshold: Any = None,
        labels: Data = None,
        missing: Missing = "raise",
    ) -> "Description":
        """A copy that the caller can no longer change."""
        if is_label_set(pos_label := check_pos_label(pos_label)):
            pos_label = frozenset(map(_plain, pos_label))
            if not pos_label:
                raise ValueError("pos_label must name at least one label, but is empty.")
        if labels is not None and len(labels := read_label_list(labels)) != len(set(labels)):
            raise ValueError(f"labels must name each class once, but is {labels!r}.")
        return cls(
            _plain(pos_label),
            options.flag("higher_is_positive", higher_is_positive),
            options.one_of("score_type", score_type, get_args(ScoreType)),
            None if threshold is None else check_threshold(threshold),
            labels,
            options.one_of("missing", missing, get_args(Missing)),
        )

    @property
    def positives(self) -> frozenset[Any]:
        label = self.pos_label
        return label if isinstance(label, frozenset) else frozenset([1 if label is None else label])

    @property
    def watches_unit(self) -> bool:
        """Whether it matters if a score lies outside [0, 1]."""
        return self.score_type not in ("logit", "score")

    def spec(self, dtype: str | None, within_unit: bool, threshold: Any = None) -> ScoreSpec:
        """How all the scores so far are read, as `evaluate` would read them. `dtype` is None if there are none."""
        dtype = dtype or "float64"
        score_type = detect_score_type(dtype, within_unit) if self.score_type == "auto" else self.score_type
        threshold = self.threshold if threshold is None else threshold
        return make_spec(score_type, self.higher_is_positive, threshold, dtype)

    def for_zeros_and_ones(self, classes: list[Any], guessed: list[Any], dtype: str) -> "Description":
        """For a vector of hard predictions with no threshold, which may be flags or may name `classes`.

        Those are not kept beside a set of positive labels, so whatever they could change is then refused.
        """
        known, positives = set(self.labels or classes), self.positives
        if known and known <= {0, 1}:  # then a prediction of 0 can name the positive class
            return replace(self, higher_is_positive=self.higher_is_positive and positives != {0})
        if known or not isinstance(self.pos_label, frozenset):
            could_be_classes = dtype != "bool" and set(guessed) <= known
        else:
            numeric = not any(isinstance(label, str | bytes) for label in positives)
            could_be_classes = numeric and (dtype != "bool" or positives == {0})
        several = len(known) > 2 and self.pos_label is None and self.score_type == "label"
        if several or (could_be_classes and any((guess in positives) != guess for guess in guessed)):
            raise ValueError(
                f"y_score holds {guessed}, which could be predicted classes or flags for the positive class. "
                "Count classes with ConfusionCounter, or pass threshold=1 for flags."
            )
        return self

    def differences(self, other: "Description") -> list[tuple[str, Any, Any]]:
        """The options that keep two streams from merging, each with both values."""
        names = ["higher_is_positive", "score_type", "threshold", "labels"]
        names += ["pos_label"] if self.positives != other.positives else []
        pairs = [(name, _plain(getattr(self, name)), _plain(getattr(other, name))) for name in names]
        return [(name, mine, theirs) for name, mine, theirs in pairs if mine != theirs]


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label
