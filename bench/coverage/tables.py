"""The study's results as Markdown."""

from typing import NamedTuple

import numpy as np

from bench.coverage.populations import Cell
from bench.coverage.studies import BOOTSTRAPS, DIFFERENCE, METRICS, RESAMPLED, SIZE, WALD

FLOOR, CEILING, MOST_REJECTED = 0.93, 0.97, 0.06
_COVERED = (*METRICS, DIFFERENCE)
_COLUMNS = (*_COVERED, SIZE, WALD + "roc_auc", WALD + DIFFERENCE, WALD + SIZE)


class Row(NamedTuple):
    cell: Cell
    samples: int
    rates: dict

    @property
    def name(self):
        return f"{self.cell.positives:,}, {self.cell.rate:.0%}, {self.cell.auc}, {self.cell.shape}"

    @property
    def has_ceiling(self):
        """Both classes have 200 rows, and ten errors are expected at the threshold."""
        return bool(self.cell.positives >= 200 and self.cell.rows * self.cell.models[0].truth["errors"] >= 10)

    def error(self, rate):
        return np.sqrt(rate * (1 - rate) / self.samples)


def _table(header, rows):
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *rows])


def _percent(rate):
    return f"{100 * rate:.1f}"


def _summary(rows):
    def span(name, some):
        rates = [row.rates[name] for row in some]
        return f"{_percent(min(rates))} to {_percent(max(rates))}"

    large = [row for row in rows if row.has_ceiling]
    header = ["", f"All {len(rows)} cells", "Mean", f"The {len(large)} cells with a ceiling"]
    mean = {name: _percent(np.mean([row.rates[name] for row in rows])) for name in _COLUMNS}
    return _table(header, [[name, span(name, rows), mean[name], span(name, large)] for name in _COLUMNS])


def _misses(rows):
    lines = []
    for row in rows:
        limits = [(name, FLOOR, -1) for name in _COVERED] + [(SIZE, MOST_REJECTED, 1)]
        for name, limit, side in limits + [(name, CEILING, 1) for name in _COVERED] * row.has_ceiling:
            if (past := side * (row.rates[name] - limit)) > 1e-9:
                lines.append(
                    [row.name, name, _percent(row.rates[name]), f"{limit:.0%}", f"{past / row.error(limit):.1f}"]
                )
    header = ["Cell", "", "Found", "Limit", "Simulation errors past it"]
    return _table(header, lines) if lines else "No figure is past a limit."


def sections(defaults, bootstraps, catalogue):
    """By the name of each one's marker in the page."""
    every = [[row.name, f"{row.samples:,}", *(_percent(row.rates[name]) for name in _COLUMNS)] for row in defaults]
    drawn = [
        [row.name, name, *(_percent(row.rates[name, method]) for method in BOOTSTRAPS)]
        for row in bootstraps
        for name in RESAMPLED
    ]
    others = [[name, *(_percent(row.rates[name]) for row in catalogue)] for name in catalogue[0].rates]
    return {
        "summary": _summary(defaults),
        "misses": _misses(defaults),
        "bootstraps": _table(["Cell", "Metric", *BOOTSTRAPS], drawn),
        "catalogue": _table(["Metric", *(row.name for row in catalogue)], others),
        "cells": _table(["Cell", "Samples", *_COLUMNS], every),
    }
