"""The plots of the page, each with a caption on how to read it."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from rocsweep import plot
from rocsweep.cli.analysis import Analysis, ModelReport
from rocsweep.cli.tables import group_order
from rocsweep.cli.wording import group_name, quote
from rocsweep.metrics.metric import Metric
from rocsweep.plot.models import MAX_CURVES
from rocsweep.results.report import Report
from rocsweep.undefined import UndefinedMetricWarning

# The page looks the same whatever the user's matplotlibrc says, and the browser's fonts draw any script's letters.
_STYLE: Any = ["default", {"svg.fonttype": "none", "svg.hashsalt": "rocsweep"}]
_SIZE = (4.6, 4.6)
_FOREST_LINES = 40
_MOST_BANDS = 4  # more would hide the curves
_NOT_FOR_PLOTS = ("average", "undefined", "progress", "folds")


class Picture(NamedTuple):
    title: str
    caption: str
    source: str  # a data URL


def _picture(title: str, caption: str, draw: Callable[..., Any], size: tuple[float, float] = _SIZE) -> Picture:
    with matplotlib.style.context(_STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedMetricWarning)  # the notes already say what is undefined
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(size, layout="constrained")
        draw(ax=figure.subplots())
        figure.savefig(image := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return Picture(title, caption, f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}")


def _of_rows(analysis: Analysis, function: Any, models: Sequence[ModelReport], bands: bool, **more: Any) -> Any:
    """A plot of labels and scores, which only lacks its axes."""
    calls = analysis.calls
    keywords = {name: value for name, value in calls.keywords.items() if name not in _NOT_FOR_PLOTS}
    if not bands or len(models) > _MOST_BANDS:
        keywords = {name: one for name, one in keywords.items() if name not in ("confidence_level", "rng", "cluster")}
    scores = calls.scores([model.name for model in models])
    return partial(function, "truth", scores if len(analysis.models) > 1 else scores.popitem()[1], **keywords, **more)


def _with_legend(entries: int) -> tuple[float, float]:
    """A long legend goes under the axes, which would shrink to make space for it."""
    return _SIZE[0], _SIZE[1] + 0.13 * entries * (entries > 4)


def curves(analysis: Analysis) -> Iterator[Picture]:
    """Those that the types of the scores allow."""
    models, labels = analysis.models[:MAX_CURVES], analysis.models[0].report.labels
    ranking = [model for model in models if "roc_auc" in model.default]
    risks = [model for model in ranking if "brier" in model.default]
    if labels is not None and len(labels) > MAX_CURVES:
        return
    each = " Each class is set against the rest." * (labels is not None)
    pooled = " The folds are pooled here, so the area differs from the table's." * (analysis.request.fold is not None)
    of_rows, bands = partial(_of_rows, analysis), labels is None
    curve_count = len(ranking) if labels is None else len(labels)
    has_both_classes = labels is not None or 0 < analysis.prevalence < 1
    if ranking and has_both_classes:
        yield _picture(
            "ROC curve",
            "Each point is a threshold: the positives it finds against the false alarms it raises. Nearer the top left "
            f"is better, and any shading is the uncertainty at each point.{each}{pooled}"
            + " Where two curves cross, which model is better depends on the threshold."
            * (len(ranking) > 1),
            of_rows(plot.roc, ranking, bands, crossings=len(ranking) == 2),
            _with_legend(curve_count),
        )
        yield _picture(
            "Precision and recall",
            "How many of the flagged cases are positive, as more of the positives are found. Unlike the ROC curve, it "
            f"falls when positives are rare.{each}{pooled}",
            of_rows(plot.pr, ranking, bands),
            _with_legend(curve_count),
        )
    if risks:
        yield _picture(
            "Calibration",
            "On the diagonal, the probabilities can be taken at face value. Below it they are too high, and above it "
            f"too low.{each}",
            of_rows(plot.calibration, risks, bands, strategy="quantile"),
            _with_legend(2 * curve_count),
        )
    if labels is not None:
        return
    if risks:
        yield _picture(
            "Decision curve",
            "Choose the risk at which acting is worth its cost. A model helps there if it lies above both flagging "
            "everyone and flagging nobody.",
            of_rows(plot.decision_curve, risks, False),
        )
    if ranking and has_both_classes:
        one = analysis.subject if analysis.subject in ranking else ranking[0]
        whose = f" of {quote(one.name)}" * (len(analysis.models) > 1)
        caption = "The less the two classes overlap, the higher the AUC. No threshold can separate the overlap."
        yield _picture(f"Scores of each class{whose}", caption, of_rows(plot.risk_distributions, [one], False))
        caption = "What each threshold would give: a stricter one raises specificity at the price of sensitivity."
        yield _picture(f"Choice of threshold{whose}", caption, of_rows(plot.thresholds, [one], False))


def matrices(analysis: Analysis) -> Iterator[Picture]:
    for model in analysis.models[:MAX_CURVES]:
        if (matrix := model.default.confusion) is not None:
            side = float(np.clip(2.5 + 0.45 * len(matrix.labels), 3.6, 8))
            yield _picture(
                "Confusion matrix" + f" of {quote(model.name)}" * (len(analysis.models) > 1),
                "Each row is a true class, shaded by the share of it that each prediction gets. The diagonal is right.",
                partial(plot.confusion, matrix),
                (side + 1, side),
            )


def forests(analysis: Analysis) -> Iterator[Picture]:
    metric, subject = analysis.headline, analysis.subject
    if subject.by_group is None or metric is None:
        return
    models = [model for model in analysis.models if metric in model.report]
    models = models if len(models) <= _MOST_BANDS else [subject]
    places = [i for i in group_order(analysis, _FOREST_LINES // len(models) // 2 * 2) if i is not None]
    report = Report.of_models(
        np.array([model.name for model in models], object),
        [_some_groups(one.by_group, metric, places) for one in models],
    )
    overall, caption = subject.report[metric].value, "Each point is a group's value, and each bar its interval."
    reference = overall if np.isfinite(overall) and not metric.definition.scales_with_n else None
    caption += f" The dashed line is the value of {quote(subject.name)} over all the rows." * (reference is not None)
    if len(places) < (count := len(subject.by_group.groups)):
        caption += f" Shown are {len(places)} of the {count:,} groups: the weakest, and then the strongest."
    longest = max(map(len, report.groups)) + (len(models) > 1) * max(map(len, report.models))
    yield _picture(
        f"{metric} by group",
        caption,
        partial(plot.forest, report if len(analysis.models) > 1 else report.by_model[0], reference=reference),
        (6.2 + 0.075 * min(longest, 96), 1.2 + 0.25 * len(places) * len(models)),
    )


def _some_groups(report: Any, metric: Metric, places: list[int]) -> Any:
    entries = {metric: report[metric].map(lambda array: array[places])}
    names = np.array([group_name(group) for group in report.groups[places]], object)
    return replace(report, entries=entries, groups=names, class_entries=None, key_names=None)
