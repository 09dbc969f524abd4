"""The one bootstrap engine: any metrics of any models, on the same replicates."""

from collections.abc import Callable, Sequence
from threading import Event

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats
from rocsweep.inference import draws
from rocsweep.inference.draws import Draw
from rocsweep.inference.progress import Progress
from rocsweep.inference.reweighting import Reweighted, Stopped, drawn_sums
from rocsweep.inference.settings import Settings
from rocsweep.inference.units import Units, units_of
from rocsweep.metrics.counts import ignore_float_errors
from rocsweep.metrics.metric import Metric
from rocsweep.problems.measuring import measurements, needs_by_view
from rocsweep.problems.problem import Problem
from rocsweep.summaries.summary import ENTRIES

# The values under a batch of draws, with the replicates as the last axis.
Statistic = Callable[[Draw], Floats]
MakeDraw = Callable[[Units, int, int, int], Draw]  # from the units, the seed, the batch's number and its lanes

_MAX_TALLY_ENTRIES = 1 << 18  # held at once by one thread, unless a single replicate has more
_THINNED_LANES = 256


class Engine:
    """Resamples the units of some rows, for any problems on those rows that have no groups."""

    def __init__(self, units: Units, settings: Settings, *, threaded: bool = True) -> None:
        """Unless `threaded`, a statistic gets one replicate at a time, on the calling thread."""
        self.units, self.settings, self.threaded = units, settings, threaded
        self._stop = Event()

    @classmethod
    def of(cls, problem: Problem, settings: Settings, *, threaded: bool = True) -> "Engine":
        return cls(units_of(problem, settings.stratified), settings, threaded=threaded)

    def sums(self, categories: Array, count: int, values: Floats | None = None) -> Statistic:
        """The rows' masses, times any `values`, summed by category. Its axes are category and replicate."""
        places, units = self.units.of_rows(np.arange(len(categories)))
        if self.units.masses is not None:
            values = self.units.masses if values is None else self.units.masses * values
        categories, values = categories[places], None if values is None else values[places]
        return lambda draw: drawn_sums(draw, units, categories, count, values, self._stop)

    def statistic(self, problem: Problem, metrics: Sequence[Metric]) -> Statistic:
        """Its values have the axes metric, class and replicate. Class 0 is the whole; a binary problem has no more."""
        # Most metrics sweep a whole batch at once. The rest need each replicate's own tally, a few at a time.
        slow = [metric for metric in metrics if metric.needs & ENTRIES]
        fast = [metric for metric in metrics if metric not in slow]
        parts = [self._statistic(problem, some) for some in (fast, slow) if some]
        order = [(fast + slow).index(metric) for metric in metrics]
        return lambda draw: np.concatenate([part(draw) for part in parts])[order]

    def _statistic(self, problem: Problem, metrics: Sequence[Metric]) -> Statistic:
        views = {
            v: Reweighted(v, needs, self.units, self._stop) for v, needs in needs_by_view(problem, metrics).items()
        }
        entries = sum(len(view.units) for view in views.values() if view.needs & ENTRIES)
        feels_size = any(m.definition.scales_with_n or m.definition.kind == "top of the list" for m in metrics)

        def of_lanes(draw: Draw, scale: Floats) -> Floats:
            if self._stop.is_set():
                raise Stopped
            summaries = {view: reweighted.summary(draw, scale) for view, reweighted in views.items()}
            found = measurements(problem, metrics, summaries)
            return np.array([[one.value, *(one.per_class if one.is_multiclass else ())] for one in found])

        def of_draw(draw: Draw) -> Floats:
            scale = self.scale(draw) if feels_size else np.ones(draw.lanes)
            slabs = threads.slices(draw.lanes, max(_MAX_TALLY_ENTRIES // entries, 1) if entries else draw.lanes)
            return np.concatenate([of_lanes(draw.part(slab), scale[slab]) for slab in slabs], axis=-1)

        return of_draw

    def scale(self, draw: Draw) -> Floats:
        """What brings each replicate to the sample's size, which Poisson weights and the jackknife let vary."""
        if draw.sized:
            return np.ones(draw.lanes)
        size = self.units.size
        sizes = drawn_sums(draw, np.arange(size), np.zeros(size, np.uint8), 1, None, self._stop)
        return np.asarray(self.units.observations / np.maximum(sizes[0], 1))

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
                advance(lanes.stop - lanes.start)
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
