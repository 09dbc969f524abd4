"""Groups as samples of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rocsweep.inference.influence import cell_numbers
from rocsweep.inference.profiled import Profiled
from rocsweep.inference.progress import Progress
from rocsweep.inference.settings import Settings
from rocsweep.inference.spreads import cell_units
from rocsweep.problems.measuring import Measurement
from rocsweep.problems.problem import BinaryProblem, Problem


def each_group(problem: Problem, settings: Settings) -> Iterator[tuple[Problem, Settings]]:
    """Each group's rows, and settings with a seed of its own."""
    assert problem.groups is not None
    codes, whole = problem.groups.codes, replace(problem, groups=None)
    ends = np.cumsum(np.bincount(codes.astype(np.intp)))
    with Progress(len(ends), "groups", settings.progress) as progress:
        for number, rows in enumerate(np.split(np.argsort(codes, kind="stable"), ends[:-1])):
            yield whole.take(rows), replace(settings, progress=False, seed=settings.seed + number)
            progress.advance()


def profiles_by_group(
    problem: Problem, measured: Sequence[Measurement], stratified: bool
) -> Iterator[tuple[Measurement, Profiled]]:
    """The metrics whose spread follows from the cells, for all the groups at once."""
    counted = [one for one in measured if one.metric.definition.kind == "threshold"]
    if not counted or not isinstance(problem, BinaryProblem) or problem.clusters or not problem.groups:
        return
    (weights, _, masses), size = problem.weighting, len(problem.groups.classes)
    units = np.ones((4, size))
    if weights is not None and masses is not None:
        cells = cell_numbers(problem.spec.flagged(problem.rows.scores), problem.positive).astype(np.intp)
        units = cell_units(cells * size + problem.groups.codes.astype(np.intp), weights, masses, size)
    for one in counted:
        yield one, Profiled(one.metric, problem.spec, np.array(one.summaries[0].cells), units, stratified)
