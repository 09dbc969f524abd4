"""`evaluate_counts`: a published 2 x 2 table, with no rows behind it."""

from rocsweep.api.evaluate import evaluate
from rocsweep.data import options
from rocsweep.inference.settings import Method
from rocsweep.metrics.selection import DIAGNOSTIC_METRICS, MetricsLike
from rocsweep.results.report import Report


def evaluate_counts(
    metrics: MetricsLike = None,
    *,
    tp: int,
    fp: int,
    fn: int,
    tn: int,
    confidence_level: float | None = 0.95,
    method: Method = "auto",
    stratified: bool = False,
) -> Report[float]:
    """The threshold metrics of a 2 x 2 table, with their intervals.

    The cells are passed by name, since papers lay the table out in every order.

    Parameters
    ----------
    metrics : str, Metric or a list of them, optional
        By default the prevalence, accuracy, sensitivity, specificity, predictive values, likelihood ratios and
        diagnostic odds ratio.
    tp, fp, fn, tn : int
        The true positives, false positives, false negatives and true negatives.
    confidence_level : float or None
        That of the intervals. None leaves them out.
    method : str
        As in `evaluate`. `"wilson"` and `"clopper_pearson"` reproduce the intervals that papers give for proportions.
    stratified : bool
        Whether the sizes of the classes were fixed by design, as in a case-control study.

    Returns
    -------
    Report

    Examples
    --------
    >>> found = evaluate_counts(tp=81, fp=40, fn=19, tn=360)["sensitivity"]
    >>> found.value, round(found.low, 3), round(found.high, 3)
    (0.81, 0.722, 0.875)
    """
    cells = [options.whole_number(name, count, 0) for name, count in {"tp": tp, "fp": fp, "fn": fn, "tn": tn}.items()]
    if not any(cells):
        raise ValueError("The table must hold at least one observation, but tp, fp, fn and tn are all 0.")
    return evaluate(
        [1, 0, 1, 0],
        [1, 1, 0, 0],
        DIAGNOSTIC_METRICS if metrics is None else metrics,
        counts=cells,
        score_type="label",
        confidence_level=confidence_level,
        method=method,
        stratified=stratified,
        rng=0,
    )
