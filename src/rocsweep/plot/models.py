"""The models in a plot: their checked rows, and what is computed from them once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypedDict

import numpy as np
from matplotlib.axes import Axes

from rocsweep.api.bands import band_of
from rocsweep.api.inputs import Accumulated, ByModel, Keys, Scores, Table, binary_parts, open_models
from rocsweep.api.reporting import make_report
from rocsweep.arrays import Data, Floats
from rocsweep.cached import cached_property
from rocsweep.data.dataset import BinaryDataset, require_binary
from rocsweep.data.labels import PosLabel
from rocsweep.data.options import flag
from rocsweep.data.read_options import Missing
from rocsweep.data.score_spec import ScoreType
from rocsweep.data.shapes import Task
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.settings import Seed, Settings, settings_if_wanted
from rocsweep.inference.thresholds import ThresholdSample
from rocsweep.metrics import counts
from rocsweep.metrics.metric import Metric, MetricLike, as_metric, as_metrics, require_support
from rocsweep.plot import style
from rocsweep.plot.thinning import ThinnedCurve, thinned_curve
from rocsweep.results.band import CurveBand
from rocsweep.results.estimate import Estimate
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.gather import summarize_rows

MAX_CURVES = len(style.COLOURS) * len(style.DASHES)


class DataOptions(TypedDict, total=False):
    """The keywords that every plot of labels and scores takes, as `evaluate` does."""

    threshold: ByModel[float] | None
    by: Keys | None
    data: Table | None
    task: Task | None
    ignore_label: PosLabel
    pos_label: PosLabel
    higher_is_positive: ByModel[bool]
    sample_weight: Data | None
    counts: Data | None
    missing: Missing
    score_type: ByModel[ScoreType]
    labels: Data | None


class Options(DataOptions, total=False):
    """With those of the intervals."""

    confidence_level: float | None
    n_resamples: int
    stratified: bool
    cluster: Data | None
    rng: Seed


@dataclass(eq=False)
class Series:
    """What one curve is drawn from: a model, or one group or class of it."""

    name: str | None  # safe to draw; None for a model on its own
    engine: MemoryEngine  # of two classes
    settings: Settings | None = None  # of the intervals, if any are wanted
    known: dict[Metric, Estimate[Any]] = field(default_factory=dict)
    keys: tuple[Any, ...] = ()  # its model, group and class, as far as it has them

    @property
    def dataset(self) -> BinaryDataset:
        return require_binary(self.engine.dataset, "This plot")

    @cached_property
    def curve(self) -> ThinnedCurve:
        return thinned_curve(self.dataset.rows, self.dataset.spec.higher_is_positive)

    @cached_property
    def operating_point(self) -> ConfusionCounts | None:
        """The counts at the threshold, if there is one."""
        spec = self.dataset.spec
        return None if spec.threshold is None else summarize_rows(self.dataset.rows, spec, frozenset({"cells"})).cells

    @property
    def prevalence(self) -> float:
        return float(counts.prevalence(self.curve.cells)[0])

    def estimates(self, metrics: Iterable[MetricLike]) -> list[Estimate[Any]]:
        chosen = as_metrics(metrics)
        if new := [metric for metric in chosen if metric not in self.known]:
            self.known |= make_report(self.engine, new, self.settings).entries
        return [self.known[metric] for metric in chosen]

    def intervals_at(self, thresholds: Floats, metrics: Sequence[Metric]) -> Floats | None:
        """If intervals are wanted: the low and the high ends, each by metric and threshold."""
        if self.settings is None:
            return None
        return ThresholdSample.of(self.engine, thresholds).ends(metrics, self.settings.level, self.settings.stratified)

    def band(self, curve: Any, simultaneous: bool, **binning: Any) -> CurveBand | None:
        """If intervals are wanted."""
        if self.settings is not None:
            return band_of(self.engine, curve, self.settings, simultaneous=simultaneous, **binning)
        if flag("simultaneous", simultaneous):
            raise ValueError("simultaneous chooses a band, but none is asked for. Pass confidence_level=0.95.")
        return None

    def label(self, text: str) -> str:
        return text if self.name is None else f"{self.name}: {text}"

    def headline(self, title: str, metric: MetricLike) -> str:
        """The legend entry that gives one figure, such as "new: AUC 0.812"."""
        return self.label(f"{title} {style.figure_text(self.estimates([metric])[0])}")


class SeriesList(tuple[Series, ...]):
    """Stands in for `y_score`, so that the panels of one figure read the rows once."""

    def with_looks(self, ax: Axes) -> list[tuple[Series, dict[str, Any]]]:
        return list(zip(self, style.looks(ax, [_flattened(model.keys) for model in self]), strict=True))

    def guide(self, look: dict[str, Any], line: dict[str, Any], ax: Axes, label: str) -> dict[str, Any]:
        """How to draw a `line` that depends on the prevalence: in its curve's colour, if the prevalences differ."""
        if np.allclose([model.prevalence for model in self], self[0].prevalence, rtol=1e-9, atol=0):
            return line | {"label": label}
        ax.plot([], [], label=label, **line)
        return line | {"color": look["color"], "alpha": 0.6, "linewidth": 0.8}

    def threshold_key(self, model: Series, colour: str, line: dict[str, Any]) -> dict[str, Any]:
        """How to key a model's threshold in the legend: once in grey, unless the thresholds differ."""
        if len({threshold_text(one) for one in self if one.dataset.spec.threshold is not None}) == 1:
            return line | {"color": style.GREY, "label": threshold_text(model)}
        return line | {"color": colour, "label": model.label(threshold_text(model))}


def _flattened(keys: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(part for one in keys for part in (one if isinstance(one, tuple) else [one]))


def read_parts(
    y_true: Data | Accumulated, y_score: Scores | None, options: Mapping[str, Any], *, split: bool = True
) -> list[Series]:
    """One for each model, group and label, and if `split` for each of several classes."""
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"This plot has no keyword {unknown[0]!r}. Style the axes that it returns instead.")
    given = options.get
    settings = settings_if_wanted(
        given("confidence_level"), "auto", given("n_resamples", 2000), given("stratified", False), given("rng"), None
    )
    opened = open_models({"y_true": y_true, "y_score": y_score, **options})
    parts = list(islice(binary_parts(opened, "A plot", classes=True, split=split), MAX_CURVES + 1))
    if len(parts) > MAX_CURVES:
        raise ValueError(
            f"A plot can tell {MAX_CURVES} curves apart, but the models, groups and classes make more. Pass fewer at "
            "once, or draw their figures with rocsweep.plot.forest(rocsweep.evaluate(...))."
        )
    key_names = [None] * (opened.names is not None) + [opened.engines[0].plan.schema.key_names, None]
    return [
        Series(", ".join(map(style.key_text, keys, key_names)) if keys else None, engine, settings, keys=keys)
        for keys, engine in parts
    ]


def read_models(
    y_true: Data | Accumulated, y_score: Scores | None, options: Mapping[str, Any], shows: MetricLike = "roc_auc"
) -> SeriesList:
    """The curves of a plot that needs the same of its scores as the metric it `shows`."""
    if isinstance(y_score, SeriesList):
        return y_score
    models = SeriesList(read_parts(y_true, y_score, options))
    for model in models:
        require_support([as_metric(shows)], model.dataset.spec)
    return models


def threshold_text(model: Series) -> str:
    spec = model.dataset.spec
    return f"score {'≥' if spec.higher_is_positive else '≤'} {style.plain(spec.threshold)}"
