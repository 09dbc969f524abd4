"""The models in a plot: their checked rows, and what is computed from them once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

import numpy as np

from rocsweep.api.bands import band_of
from rocsweep.api.reporting import make_report
from rocsweep.arrays import Data
from rocsweep.cached import cached_property
from rocsweep.data.dataset import BinaryDataset, Dataset, MulticlassDataset, read_datasets, require_binary
from rocsweep.data.labels import PosLabel
from rocsweep.data.options import flag
from rocsweep.data.read_options import Missing, ReadOptions
from rocsweep.data.score_spec import ScoreType
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.settings import Seed, Settings, settings_if_wanted
from rocsweep.metrics.metric import Metric, MetricLike, as_metric, as_metrics, require_support
from rocsweep.plot import style
from rocsweep.plot.thinning import Curve, thinned_curve
from rocsweep.results.band import CurveBand
from rocsweep.results.estimate import Estimate
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.gather import summarize_rows

MAX_CURVES = len(style.COLOURS) * len(style.DASHES)


class DataOptions(TypedDict, total=False):
    """The keywords that every plot of labels and scores takes, as `evaluate` does."""

    threshold: float | None
    pos_label: PosLabel
    higher_is_positive: bool
    sample_weight: Data | None
    counts: Data | None
    missing: Missing
    score_type: ScoreType
    labels: Data | None


class Options(DataOptions, total=False):
    """With those of the intervals."""

    confidence_level: float | None
    n_resamples: int
    stratified: bool
    cluster: Data | None
    rng: Seed


@dataclass(eq=False)
class Model:
    name: str | None  # safe to draw; None for a model on its own
    engine: MemoryEngine  # of two classes
    settings: Settings | None = None  # of the intervals, if any are wanted
    known: dict[Metric, Estimate[Any]] = field(default_factory=dict)

    @property
    def dataset(self) -> BinaryDataset:
        return require_binary(self.engine.dataset, "This plot")

    @cached_property
    def curve(self) -> Curve:
        return thinned_curve(self.dataset.rows, self.dataset.spec.higher_is_positive)

    @cached_property
    def operating_point(self) -> ConfusionCounts | None:
        """The counts at the threshold, if there is one."""
        spec = self.dataset.spec
        return None if spec.threshold is None else summarize_rows(self.dataset.rows, spec, frozenset({"cells"})).cells

    def estimates(self, metrics: Iterable[MetricLike]) -> list[Estimate[Any]]:
        chosen = as_metrics(metrics)
        if new := [metric for metric in chosen if metric not in self.known]:
            self.known |= make_report(self.engine, new, self.settings).entries
        return [self.known[metric] for metric in chosen]

    def intervals_at(self, thresholds: Iterable[float], metrics: Sequence[Metric]) -> Any:
        """The low and the high ends, each by metric and threshold."""
        ends = []
        for threshold in thresholds:
            engine = MemoryEngine(replace(self.dataset, plan=self.dataset.plan.at_threshold(threshold)))
            ends.append([(e.low, e.high) for e in make_report(engine, metrics, self.settings).entries.values()])
        return np.array(ends).T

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


class Models(tuple[Model, ...]):
    """Stands in for `y_score`, so that the command line's plots share the rows and figures of its report."""


def read_named(y_true: Data, y_score: Data, options: Mapping[str, Any]) -> list[tuple[str | None, Dataset]]:
    """Each model's name and problem."""
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"This plot has no keyword {unknown[0]!r}. Style the axes that it returns instead.")
    how = ReadOptions.checked(**{name: options[name] for name in vars(ReadOptions()) if name in options})
    keys = {name: options.get(name) for name in ("sample_weight", "counts", "cluster")}
    if not isinstance(y_score, Mapping):
        return [(None, read_datasets(y_true, {"y_score": y_score}, how, **keys)[0])]
    if not y_score:
        raise ValueError("y_score must name at least one model, but is an empty mapping.")
    datasets = read_datasets(y_true, {f"y_score[{name!r}]": scores for name, scores in y_score.items()}, how, **keys)
    return list(zip(map(style.plain, y_score), datasets, strict=True))


def read_models(y_true: Data, y_score: Data, options: Mapping[str, Any], shows: MetricLike = "roc_auc") -> Models:
    """The models of a plot that needs the same of its scores as the metric it `shows`."""
    if isinstance(y_score, Models):
        return y_score
    given = options.get
    settings = settings_if_wanted(
        given("confidence_level"), "auto", given("n_resamples", 2000), given("stratified", False), given("rng"), None
    )
    named, metric = read_named(y_true, y_score, options), as_metric(shows)
    count = sum(len(p.classes) if isinstance(p, MulticlassDataset) else 1 for _, p in named)
    if count > MAX_CURVES:
        raise ValueError(f"A plot can tell {MAX_CURVES} curves apart, but y_score gives {count:,}. Pass fewer at once.")
    models = []
    for name, dataset in named:
        require_support([metric], dataset.spec)
        if isinstance(dataset, BinaryDataset):
            models.append(Model(name, MemoryEngine(dataset), settings))
        elif isinstance(dataset, MulticlassDataset):
            # The highest score is the prediction, so a class on its own has no threshold.
            plan = replace(dataset.plan.at_threshold(None), classes=None)
            for label, rows in zip(map(style.plain, dataset.classes.tolist()), dataset.columns(), strict=True):
                one = MemoryEngine(
                    BinaryDataset(rows=rows, plan=plan, weighting=rows.weighting, clusters=dataset.clusters)
                )
                models.append(Model(label if name is None else f"{name}, {label}", one, settings))
    return Models(models)


def threshold_text(model: Model) -> str:
    spec = model.dataset.spec
    return f"score {'≥' if spec.higher_is_positive else '≤'} {style.plain(spec.threshold)}"
