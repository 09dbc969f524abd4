"""The one bootstrap: any metrics of any models, on the same replicates."""

from collections.abc import Callable, Sequence
from threading import Event

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats
from rocsweep.data.dataset import Dataset
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.resampling import draws
from rocsweep.inference.resampling.draws import Draw
from rocsweep.inference.resampling.lanes import Stopped, drawn_sums
from rocsweep.inference.resampling.progress import Progress
from rocsweep.inference.resampling.reweighting import ReweightedView
from rocsweep.inference.resampling.units import Units, units_of
from rocsweep.inference.settings import Settings
from rocsweep.metrics.measurement import measure, needs_by_view
from rocsweep.metrics.metric import Metric
from rocsweep.summaries.sums import ignore_float_errors

# The values under a batch of draws, with the replicates as the last axis.
Statistic = Callable[[Draw], Floats]
MakeDraw = Callable[[Units, int, int, int], Draw]  # from the units, the seed, the batch's number and its lanes

_THINNED_LANES = 256


class Resampler:
    """Resamples the units of some rows, for any models of those rows. They have no groups."""

    def __init__(self, units: Units, settings: Settings, *, threaded: bool = True) -> None:
        """Unless `threaded`, a statistic gets one replicate at a time, on the calling thread."""
        self.units, self.settings, self.threaded = units, settings, threaded
        self._stop = Event()

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings, *, threaded: bool = True) -> "Resampler":
        return cls(units_of(dataset, settings.stratified), settings, threaded=threaded)

    def sums(self, categories: Array, count: int, values: Floats | None = None) -> Statistic:
        """The rows' weights, times any `values`, summed by category. Its axes are category and replicate."""
        places, units = self.units.of_rows(np.arange(len(categories)))
        if self.units.row_weights is not None:
            values = self.units.row_weights if values is None else self.units.row_weights * values
        categories, values = categories[places], None if values is None else values[places]
        return lambda draw: drawn_sums(draw, units, categories, count, values, self._stop)

    def statistic(self, rows: MemoryEngine, metrics: Sequence[Metric], per_class: bool = False) -> Statistic:
        """Its first axis has each metric's overall value, followed with `per_class` by those of its classes."""
        # Most metrics sweep a whole batch at once. Those that read the tally may take only a few replicates at a time.
        slow = [metric for metric in metrics if "tally" in metric.needs]
        fast = [metric for metric in metrics if metric not in slow]
        parts = [self._values(rows, some, per_class) for some in (fast, slow) if some]

        def of_draw(draw: Draw) -> Floats:
            found = {metric: values for part in parts for metric, values in part(draw).items()}
            return np.concatenate([found[metric] for metric in metrics])

        return of_draw

    def _values(
        self, rows: MemoryEngine, metrics: Sequence[Metric], per_class: bool
    ) -> Callable[[Draw], dict[Metric, Floats]]:
        needs = needs_by_view(metrics, rows.plan, per_class)
        views = {view: ReweightedView(rows, view, own, self.units, self._stop) for view, own in needs.items() if own}
        max_lanes = min((view.max_lanes for view in views.values() if view.max_lanes), default=None)
        feels_size = any(m.definition.scales_with_n or m.definition.kind == "top of the list" for m in metrics)

        def of_lanes(draw: Draw, scale: Floats) -> list[Floats]:
            if self._stop.is_set():
                raise Stopped
            summaries = {view: reweighted.summary(draw, scale) for view, reweighted in views.items()}
            found = measure(metrics, rows.plan, summaries, per_class)
            return [np.concatenate([part.value for part in one.estimands]).reshape(-1, draw.lanes) for one in found]

        def of_draw(draw: Draw) -> dict[Metric, Floats]:
            scale = self.scale(draw) if feels_size else np.ones(draw.lanes)
            slabs = threads.slices(draw.lanes, max_lanes or draw.lanes)
            by_metric = zip(*(of_lanes(draw.part(slab), scale[slab]) for slab in slabs), strict=True)
            return dict(zip(metrics, map(np.hstack, by_metric), strict=True))

        return of_draw

    def scale(self, draw: Draw) -> Floats:
        """What brings each replicate to the sample's size, which Poisson weights and the jackknife let vary."""
        if draw.sized:
            return np.ones(draw.lanes)
        numbers, turns = self.units.in_turns
        sizes = drawn_sums(draw, numbers, turns, 4, None, self._stop).sum(axis=0)
        return np.asarray(self.units.observations / np.maximum(sizes, 1))

    def replicates(self, statistic: Statistic, make_draw: MakeDraw = draws.resampled) -> Floats:
        with Progress(self.settings.n_resamples, "replicates", self.settings.progress) as progress:
            return self._run(statistic, make_draw, self.settings.n_resamples, progress.advance)

    def acceleration(self, statistic: Statistic) -> Floats:
        """BCa's acceleration: a sixth of the skewness of the sum of the observations' influences."""
        units = self.units
        with ignore_float_errors():
            if units.size > tuning.FEW_UNITS:
                values = self._run(statistic, draws.thinned, _THINNED_LANES, lambda _: None)
                shares = np.isfinite(values) / np.isfinite(values).sum(axis=-1, keepdims=True)
                influence = np.nan_to_num(_weighted_mean(values, shares) - values)
                weights = shares / draws.THINNING
            else:
                influence, weights = self._jackknife(statistic)
            influence /= np.abs(influence).max(axis=-1, keepdims=True)
            second, third = ((weights * influence**power).sum(axis=-1) for power in (2, 3))
            return np.asarray(np.nan_to_num(third / (6 * second**1.5)))

    def _jackknife(self, statistic: Statistic) -> tuple[Floats, Floats]:
        units = self.units
        draw, steps = draws.each_left_out(units)
        counts = np.ones(units.size) if units.counts is None else units.counts.astype(np.float64)
        whole = statistic(Draw.of_matrix(counts[:, None]))
        influence = (whole - statistic(draw)) / steps
        weights = np.where(np.isfinite(influence), counts, 0.0)
        for members in units.members:
            size, here = counts[members].sum(), influence[..., members]
            influence[..., members] = (here - _weighted_mean(here, weights[..., members])) * (size - 1) / size
        return np.where(weights > 0, influence, 0.0), weights

    def _run(self, statistic: Statistic, make_draw: MakeDraw, count: int, advance: Callable[[int], None]) -> Floats:
        batches = threads.slices(count, draws.lanes_for(self.units))

        def run_batch(number: int) -> Floats:
            draw = make_draw(self.units, self.settings.seed, number, batches[number].stop - batches[number].start)
            values = []
            for lanes in threads.slices(draw.lanes, draw.lanes if self.threaded else 1):
                values.append(statistic(draw.part(lanes)))
                advance(values[-1].shape[-1])
            return np.concatenate(values, axis=-1)

        try:
            work = self.units.size * count // 16 if self.threaded else 0
            return np.concatenate(threads.run(run_batch, range(len(batches)), rows=work), axis=-1)
        except BaseException:
            self._stop.set()
            raise


def _weighted_mean(values: Floats, weights: Floats) -> Floats:
    total = np.where(weights > 0, values * weights, 0.0).sum(axis=-1, keepdims=True)
    return np.asarray(total / weights.sum(axis=-1, keepdims=True))
