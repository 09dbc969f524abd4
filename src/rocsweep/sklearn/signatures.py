"""What type checkers see of the functions that return a float, or an array when `average=None`.

Each decorator returns its function unchanged. Overloads at the functions would repeat every signature twice.
"""

from collections.abc import Callable, Hashable
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, Unpack, overload

from rocsweep.arrays import Data, Floats
from rocsweep.data.labels import PosLabel

Mean: TypeAlias = Literal["micro", "macro", "weighted", "samples"]
RatioMean: TypeAlias = Mean | Literal["binary"]
ZeroDivision: TypeAlias = Literal["warn"] | float


class RatioOptions(TypedDict, total=False):
    labels: Data | None
    pos_label: Hashable
    sample_weight: Data | None
    zero_division: ZeroDivision


class BetaOptions(RatioOptions):
    beta: float


class AreaOptions(TypedDict, total=False):
    pos_label: PosLabel
    sample_weight: Data | None
    labels: Data | None


class RocOptions(AreaOptions, total=False):
    max_fpr: float | None
    multi_class: Literal["raise", "ovr", "ovo"]


class RatioScore(Protocol):
    @overload
    def __call__(
        self, y_true: Data, y_pred: Data, *, average: RatioMean = ..., **rest: Unpack[RatioOptions]
    ) -> float: ...
    @overload
    def __call__(self, y_true: Data, y_pred: Data, *, average: None, **rest: Unpack[RatioOptions]) -> Floats: ...


class BetaScore(Protocol):
    @overload
    def __call__(
        self, y_true: Data, y_pred: Data, *, average: RatioMean = ..., **rest: Unpack[BetaOptions]
    ) -> float: ...
    @overload
    def __call__(self, y_true: Data, y_pred: Data, *, average: None, **rest: Unpack[BetaOptions]) -> Floats: ...


class AreaScore(Protocol):
    @overload
    def __call__(self, y_true: Data, y_score: Data, *, average: Mean = ..., **rest: Unpack[AreaOptions]) -> float: ...
    @overload
    def __call__(self, y_true: Data, y_score: Data, *, average: None, **rest: Unpack[AreaOptions]) -> Floats: ...


class RocScore(Protocol):
    @overload
    def __call__(self, y_true: Data, y_score: Data, *, average: Mean = ..., **rest: Unpack[RocOptions]) -> float: ...
    @overload
    def __call__(self, y_true: Data, y_score: Data, *, average: None, **rest: Unpack[RocOptions]) -> Floats: ...


def ratio_score(function: Callable[..., Any]) -> RatioScore:
    return function


def beta_score(function: Callable[..., Any]) -> BetaScore:
    return function


def area_score(function: Callable[..., Any]) -> AreaScore:
    return function


def roc_score(function: Callable[..., Any]) -> RocScore:
    return function
