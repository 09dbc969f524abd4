"""The one bootstrap engine: any metrics of any models, on the same replicates."""

from collections.abc import Callable, Sequence
from threading import Event

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Floats
from rocsweep.inference import draws
from rocsweep.inference.draws import Draw
from rocsweep.inference.progress import Progress
from rocsweep.inference.reweighting import Reweighted, Stopped, aligned_zeros
from rocsweep.inference.settings import Settings
from rocsweep.inference.units import Units, units_of
from rocsweep.kernels.resampling import category_sums
from rocsweep.metrics.counts import quietly
from rocsweep.metrics.metric import Metric
from rocsweep.problems.measuring import measurements, needs_by_view
from rocsweep.problems.problem import Problem
from rocsweep.summaries.summary import ENTRIES

# The values under a batch of draws, with the replicates as the last axis.
Statistic = Callable[[Draw], Floats]

_MAX_TALLY_ENTRIES = 1 << 18  # held at once by one thread, unless a single replicate has more
_THINNED_LANES = 256


class Engine:
    """Resamples the rows of `problem`, which has no groups, and of any other problem on the same rows."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.settings = settings
        self.units = units_of(problem, settings.stratified)
        self._stop = Event()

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
        feels_size = any(m.definition.in_mass or m.definition.kind == "top of the list" for m in metrics)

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
        sizes = aligned_zeros(1, draw.lanes)
        for block in threads.slices(self.units.size, tuning.BLOCK_ROWS):
            units = np.arange(block.start, block.stop)
            category_sums(np.zeros(len(units), np.uint8), None, draw.pool, draw.offsets(units), sizes)
        return np.asarray(self.units.observations / np.maximum(sizes[0], 1))

    def replicates(self, statistic: Statistic, *, threaded: bool = True) -> Floats:
        with Progress(self.settings.n_resamples, "replicates", self.settings.progress) as progress:
            return self._run(statistic, draws.resampled, self.settings.n_resamples, threaded, progress.advance)

    def acceleration(self, statistic: Statistic, *, threaded: bool = True) -> Floats:
        """BCa's acceleration: a sixth of the skewness of the sum of the observations' influences."""
        units = self.units
        with quietly():
            if units.size > tuning.FEW_UNITS:
                values = self._run(statistic, draws.thinned, _THINNED_LANES, threaded, lambda _: None)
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

    def _run(
        self,
        statistic: Statistic,
        make_draw: Callable[[Units, int, int, int], Draw],
        count: int,
        threaded: bool,
        advance: Callable[[int], None],
    ) -> Floats:
        batches = threads.slices(count, draws.lanes_for(self.units))

        def run_batch(number: int) -> Floats:
            lanes = batches[number].stop - batches[number].start
            values = statistic(make_draw(self.units, self.settings.seed, number, lanes))
            advance(lanes)
            return values

        try:
            work = self.units.size * count // 16 if threaded else 0
            return np.concatenate(threads.run(run_batch, range(len(batches)), rows=work), axis=-1)
        except BaseException:
            self._stop.set()
            raise


def _weighted_mean(values: Floats, weights: Floats) -> Floats:
    total = np.where(weights > 0, values * weights, 0.0).sum(axis=-1, keepdims=True)
    return np.asarray(total / weights.sum(axis=-1, keepdims=True))
