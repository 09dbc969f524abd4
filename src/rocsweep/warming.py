"""`warm_up`: compile ahead of time by making the common calls on synthetic data."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

import rocsweep as rs
from rocsweep import tuning
from rocsweep.arrays import Array, Floats
from rocsweep.data.score_spec import sigmoid

_CLASSES = 3


def warm_up(
    *,
    score_dtypes: Iterable[DTypeLike] = ("float64", "float32"),
    label_dtypes: Iterable[DTypeLike] = ("int64", "bool"),
) -> None:
    """Compile the kernels behind the common calls and put them in the cache, as in a container's build.

    It covers the usual functions, reports, groups, intervals and streams, at every size and with and without
    weights, for data of these dtypes. Anything else is compiled at its first use.

    Parameters
    ----------
    score_dtypes : iterable of dtypes, default ("float64", "float32")
        The float dtypes that scores will have.
    label_dtypes : iterable of dtypes, default ("int64", "bool")
        The boolean, integer or float dtypes that labels will have. Each is compiled with each score dtype.

    Examples
    --------
    >>> warm_up(score_dtypes=["float32"], label_dtypes=["int64"])  # doctest: +SKIP
    """
    pairs = list(
        itertools.product(_dtypes("label_dtypes", label_dtypes, "biuf"), _dtypes("score_dtypes", score_dtypes, "f"))
    )
    for (label_dtype, score_dtype), writable in itertools.product(pairs, (True, False)):
        for positive, probabilities, weights in _samples():
            y, s = positive.astype(label_dtype), probabilities.astype(score_dtype)
            predicted = (s >= 0.5).astype(label_dtype)
            for array in (y, s, predicted, weights):
                array.flags.writeable = writable  # pandas, Polars and Arrow hand over read-only arrays
            for sample_weight in (None, weights):
                _binary_calls(y, s, predicted, sample_weight)
    for label_dtype, score_dtype in pairs:
        if label_dtype.kind != "b":
            _multiclass_calls(label_dtype, score_dtype)


def _dtypes(name: str, given: Any, kinds: str) -> list[np.dtype[Any]]:
    try:
        dtypes = [np.dtype(one) for one in ([given] if isinstance(given, str | type | np.dtype) else given)]
    except TypeError:
        dtypes = []
    if not dtypes or any(dtype.kind not in kinds for dtype in dtypes):
        wanted = "float" if kinds == "f" else "boolean, integer or float"
        raise TypeError(f'{name} must list {wanted} dtypes, such as ["float32"], but is {given!r}.')
    return dtypes


def _samples() -> Iterator[tuple[Array, Floats, Floats]]:
    """One for each way of sorting: by size, with rare positives, with few scores, and with scores very close."""
    rng, large = np.random.default_rng(0), 2 * tuning.ONE_RANGE_ROWS
    for rows, share, digits in [
        (tuning.TINY_ROWS // 2, 0.4, 17),
        (2 * tuning.TINY_ROWS, 0.4, 17),
        (2 * tuning.POISSON_UNITS, 0.4, 17),
        (large, 0.4, 17),
        (large, 0.005, 17),
        (large, 0.4, 2),
    ]:
        positive = rng.random(rows) < share
        probabilities = sigmoid(rng.normal(size=rows) + positive).round(digits)
        probabilities[1] = np.nextafter(probabilities[0], 1)
        yield positive, probabilities, rng.uniform(0.5, 2, rows)


def _binary_calls(y: Array, s: Array, predicted: Array, sample_weight: Floats | None) -> None:
    functions: list[Any] = [rs.roc_auc_score, rs.average_precision_score, rs.roc_curve, rs.precision_recall_curve]
    functions += [rs.log_loss, rs.brier_score_loss, rs.evaluate, rs.best_threshold]
    for function in functions:
        function(y, s, sample_weight=sample_weight)
    _label_calls(y, predicted, sample_weight)
    rs.evaluate(y, s, sample_weight=sample_weight, by=np.arange(len(y)) % 2)
    rs.evaluate(y, s, sample_weight=sample_weight, confidence_level=0.95, n_resamples=2, rng=0)
    for metric in ("roc_auc", "average_precision", "f1"):
        rs.bootstrap(y, s, metric, sample_weight=sample_weight, n_resamples=20, rng=0, progress=False)
    rs.compare(y, s, s[::-1], sample_weight=sample_weight, rng=0)
    streams: list[Any] = [
        (rs.ScoreAccumulator(), s),
        (rs.ThresholdCounter([0.5]), s),
        (rs.ConfusionCounter(), predicted),
    ]
    for accumulator, second in streams:
        for _ in range(2):  # later batches take a quicker way than the first
            accumulator.update(y, second, sample_weight)
        accumulator.merge(accumulator).evaluate()


def _label_calls(y: Array, predicted: Array, sample_weight: Floats | None) -> None:
    functions: list[Any] = [rs.confusion_matrix, rs.accuracy_score, rs.matthews_corrcoef, rs.classification_report]
    for function in functions:
        function(y, predicted, sample_weight=sample_weight)


def _multiclass_calls(label_dtype: np.dtype[Any], score_dtype: np.dtype[Any]) -> None:
    rng = np.random.default_rng(0)
    for rows in (tuning.TINY_ROWS, 2 * tuning.ONE_RANGE_ROWS):
        y = rng.integers(_CLASSES, size=rows).astype(label_dtype)
        scores = rng.dirichlet(np.ones(_CLASSES), rows).astype(score_dtype)
        for sample_weight in (None, rng.random(rows)):
            _label_calls(y, scores.argmax(axis=1).astype(label_dtype), sample_weight)
            rs.roc_auc_score(y, scores, multi_class="ovr", sample_weight=sample_weight)
            rs.log_loss(y, scores, sample_weight=sample_weight)
            for level in (None, 0.95):
                rs.evaluate(y, scores, sample_weight=sample_weight, confidence_level=level, n_resamples=2, rng=0)
