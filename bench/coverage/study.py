"""What a study is, and what it finds.

To add one, put a file in `studies/` with a list `STUDIES`. A study's `run(cell, samples, rng)` yields a `Finding` for
each quantity and method, from `interval` or `rejections`. The method `DEFAULT` is held to the limits.
"""

import csv
import importlib
import pkgutil
import warnings
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import trim_mean

import rocsweep as rs

DEFAULT = "default"
RESULTS = Path(__file__).with_name("results")
_GRID_ERROR = 1e-6  # of a population's values


class Finding(NamedTuple):
    """Shares of the samples. What does not apply is NaN."""

    quantity: str
    method: str
    samples: int
    too_low: float = np.nan  # the whole interval lay below the truth
    too_high: float = np.nan
    coverage: float = np.nan
    width: float = np.nan  # a trimmed mean, since some ends are infinite
    false_rejections: float = np.nan
    power: float = np.nan


def interval(quantity, method, value, low, high, truth):
    """From arrays by sample. A sample counts wherever its value is defined, and a NaN interval has then missed.

    For a band, give `low`, `high` and `truth` a second axis: it covers only if it holds at every point.
    """
    defined = ~np.isnan(value)
    low, high, truth = (np.reshape(x, (len(defined), -1))[defined] for x in np.broadcast_arrays(low, high, truth))
    if not defined.any():
        return Finding(str(quantity), method, 0)
    too_low, too_high = (high < truth - _GRID_ERROR).any(axis=1), (low > truth + _GRID_ERROR).any(axis=1)
    with np.errstate(invalid="ignore"):
        widths = (high - low).mean(axis=1)
    covered = ~(too_low | too_high | np.isnan(widths))
    width = trim_mean(np.where(np.isnan(widths), np.inf, widths), 0.1)
    return Finding(str(quantity), method, len(low), too_low.mean(), too_high.mean(), covered.mean(), width)


def rejections(quantity, method, p_if_equal, p_if_different=None):
    """From p-values by sample, where the null hypothesis holds and where it does not. NaN rejects nothing."""
    power = np.nan if p_if_different is None else np.mean(np.less(p_if_different, 0.05))
    false_rejections = np.mean(np.less(p_if_equal, 0.05))
    return Finding(str(quantity), method, len(p_if_equal), false_rejections=false_rejections, power=power)


class Study(NamedTuple):
    name: str
    about: str  # a line for the page
    run: Callable
    cells: Sequence  # each is named by its `str`
    samples: int

    def findings(self, cell, scale=1.0):
        """The seed depends on the names alone, so a cell gives the same figures whatever else is run."""
        rng = np.random.default_rng(zlib.crc32(f"{self.name} {cell}".encode()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rs.UndefinedMetricWarning)
            return list(self.run(cell, max(round(scale * self.samples), 2), rng))

    @property
    def path(self):
        return RESULTS / f"{self.name}.csv"

    def load(self):
        """The saved findings of each cell that is still in the study."""
        found = {str(cell): [] for cell in self.cells}
        lines = self.path.read_text().splitlines()[1:] if self.path.exists() else []
        for cell, quantity, method, samples, *figures in csv.reader(lines):
            if cell in found:
                found[cell].append(Finding(quantity, method, int(samples), *(float(x or "nan") for x in figures)))
        return {cell: findings for cell, findings in found.items() if findings}

    def save(self, cell, findings):
        found = self.load() | {str(cell): findings}
        RESULTS.mkdir(exist_ok=True)
        with self.path.open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["cell", *Finding._fields])
            for name in map(str, self.cells):
                for one in found.get(name, []):
                    writer.writerow([name, *one[:3], *("" if np.isnan(x) else f"{x:.4g}" for x in one[3:])])


def all_studies():
    folder = Path(__file__).with_name("studies")
    modules = [importlib.import_module(f"bench.coverage.studies.{one.name}") for one in pkgutil.iter_modules([folder])]
    return {study.name: study for module in modules for study in module.STUDIES}
