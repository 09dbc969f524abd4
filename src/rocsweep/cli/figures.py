"""The plots of the page, each with a caption on how to read it."""

import base64
import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.figure import Figure

from rocsweep import plot
from rocsweep.cli.analysis import Analysis
from rocsweep.plot.models import MAX_CURVES, Model, Models
from rocsweep.plot.style import plain

# The page looks the same whatever the user's matplotlibrc says, and the browser's fonts draw any script's letters.
_STYLE: Any = ["default", {"svg.fonttype": "none", "svg.hashsalt": "rocsweep"}]
_SIZE = (5.4, 4.7)


class Picture(NamedTuple):
    title: str
    caption: str
    source: str  # a data URL


def _draw(title: str, caption: str, function: Callable[..., Any], models: list[Model]) -> Picture:
    with matplotlib.style.context(_STYLE):
        figure = Figure(_SIZE, layout="constrained")
        function(None, Models(models), ax=figure.subplots())
        figure.savefig(image := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return Picture(title, caption, f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}")


def pictures(analysis: Analysis) -> Iterator[Picture]:
    """Those that the types of the scores allow."""
    several = len(analysis.models) > 1
    models = [
        Model(plain(found.name) if several else None, found.engine, analysis.settings, dict(found.report.entries))
        for found in analysis.models[:MAX_CURVES]
    ]
    ranking = [model for model in models if model.dataset.spec.score_type != "label"]
    risks = [model for model in ranking if model.dataset.spec.has_probabilities]
    if ranking and 0 < analysis.prevalence < 1:
        yield _draw(
            "ROC curve",
            "Each point is a threshold: the positives it finds against the false alarms it raises. Nearer the top left "
            "is better, and the shading is the uncertainty at each point."
            + " Where two curves cross, which model is better depends on the threshold."
            * (len(ranking) > 1),
            partial(plot.roc, crossings=True),
            ranking,
        )
        yield _draw(
            "Precision and recall",
            "How many of the flagged cases are positive, as more of the positives are found. Unlike the ROC curve, it "
            "falls when positives are rare.",
            plot.pr,
            ranking,
        )
        one_scale = all(model.dataset.spec.score_type == "probability" for model in ranking) and len(ranking) <= 4
        for together in [ranking] if one_scale else [[model] for model in ranking]:
            yield _draw(
                "Scores of each class",
                "The less the two classes overlap, the higher the AUC. No threshold can separate the overlap.",
                plot.risk_distributions,
                together,
            )
        for model in ranking:
            yield _draw(
                "Choice of threshold",
                "What each threshold would give: a stricter one raises specificity at the price of sensitivity.",
                plot.thresholds,
                [Model(model.name, model.engine)],
            )
    if risks:
        yield _draw(
            "Calibration",
            "On the diagonal, the probabilities can be taken at face value. Points below it are predictions that are "
            "too high, and points above it too low.",
            partial(plot.calibration, strategy="quantile"),
            risks,
        )
        yield _draw(
            "Decision curve",
            "Choose the risk at which acting is worth its cost. A model helps there if it lies above both flagging "
            "everyone and flagging nobody.",
            plot.decision_curve,
            [Model(model.name, model.engine) for model in risks],
        )
    for model in models:
        if model.dataset.spec.threshold is not None:
            caption = "The counts at the threshold. Top right are false positives, and bottom left false negatives."
            yield _draw("Confusion matrix", caption, plot.confusion, [model])
