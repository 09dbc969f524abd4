"""Runs the study and writes its tables into docs/coverage.md."""

import argparse
import re
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import rocsweep as rs
from bench.coverage import studies, tables
from bench.coverage.populations import SHAPES, Cell

PAGE = Path(__file__).parents[2] / "docs" / "coverage.md"
SEED = 2027

_IN_EVERY_SHAPE = [
    *((15, rate, auc) for rate in (0.5, 0.01) for auc in (0.6, 0.97)),
    (15, 0.1, 0.8),
    (50, 0.5, 0.97),
    (50, 0.1, 0.7),
    (200, 0.5, 0.6),
    (200, 0.5, 0.97),
    (200, 0.1, 0.9),
]
_LARGE = [
    Cell(200, 0.01, 0.6, "normal"),
    Cell(200, 0.01, 0.97, "unequal"),
    Cell(1000, 0.1, 0.97, "skewed"),
    Cell(1000, 0.5, 0.8, "clustered"),
    Cell(5000, 0.5, 0.6, "tied"),
    Cell(5000, 0.01, 0.9, "normal"),
]
_SMALL = [
    Cell(15, 0.5, 0.97, "normal"),
    Cell(20, 0.1, 0.9, "unequal"),
    Cell(50, 0.3, 0.8, "tied"),
    Cell(200, 0.2, 0.8, "skewed"),
]
# Each study's cells, and its samples in a cell that is not too large for so many.
PLAN = {
    "defaults": ([Cell(*size, shape) for size in _IN_EVERY_SHAPE for shape in SHAPES] + _LARGE, 1000),
    "bootstraps": (_SMALL, 500),
    "catalogue": (_SMALL, 400),
}
MAX_ROWS = 10**8  # in all the samples of a cell


def _run(job):
    seed, study, cell, samples = job
    rs.set_num_threads(1)
    warnings.simplefilter("ignore", rs.UndefinedMetricWarning)
    return tables.Row(cell, samples, getattr(studies, study)(cell, samples, np.random.default_rng(seed)))


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.coverage", description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of samples")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--keep-docs", action="store_true", help="print the tables, but leave docs/ as it is")
    asked, found = parser.parse_args(), {}
    with ProcessPoolExecutor() as pool:
        for number, (study, (cells, samples)) in enumerate(PLAN.items()):
            sizes = [max(round(asked.scale * min(samples, MAX_ROWS // cell.rows)), 2) for cell in cells]
            jobs = [([asked.seed, number, i], study, cell, sizes[i]) for i, cell in enumerate(cells)]
            found[study] = list(pool.map(_run, jobs))
    page = PAGE.read_text()
    for name, text in tables.sections(**found).items():
        print(text, end="\n\n")
        page = re.sub(f"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", lambda m, new=text: f"{m[1]}{new}\n{m[2]}", page)
    if not asked.keep_docs:
        PAGE.write_text(page)


if __name__ == "__main__":
    main()
