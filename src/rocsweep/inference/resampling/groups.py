"""Groups as samples of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rocsweep.data.dataset import Dataset
from rocsweep.engines.base import Engine
from rocsweep.engines.memory import MemoryEngine
from rocsweep.engines.stored import StoredEngine
from rocsweep.inference.resampling.progress import Progress
from rocsweep.inference.resampling.replicates import rows_to_resample
from rocsweep.inference.settings import Settings
from rocsweep.metrics.measurement import Measurement, Summaries
from rocsweep.summaries.axes import LABEL


def _each(count: int, settings: Settings) -> Iterator[tuple[int, Settings]]:
    """Each number, and settings with a seed of its own."""
    with Progress(count, "groups", settings.progress) as progress:
        for number in range(count):
            yield number, replace(settings, progress=False, seed=settings.seed + number)
            progress.advance()


def each_group(dataset: Dataset, settings: Settings) -> Iterator[tuple[Dataset, Settings]]:
    groups = dataset.each_group()
    return ((next(groups), own) for _, own in _each(dataset.group_count, settings))


def each_segment(
    engine: Engine, summaries: Summaries, measured: Sequence[Measurement], settings: Settings
) -> Iterator[tuple[Engine, Settings]]:
    """An engine for each group, or for each threshold of a counter."""
    if (rows := rows_to_resample(engine, measured)) is not None:
        yield from ((MemoryEngine(group), own) for group, own in each_group(rows.dataset, settings))
        return
    axes = summaries["classes"].axes.without(LABEL)
    plan = engine.plan.ungrouped()
    for number, own in _each(axes.size, settings):
        held = dict(summaries)
        for name, index in zip(axes.keys, np.unravel_index(number, axes.shape), strict=True):
            held = {view: summary.select(name, int(index)) for view, summary in held.items()}
        yield StoredEngine(replace(plan, spec=held["classes"].spec), held, no_rows=engine.why_no_rows()), own
