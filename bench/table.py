"""Turns timings into the tables of docs/performance.md."""

import importlib
import pkgutil
from pathlib import Path

from bench import workloads
from bench.workload import OURS, READING

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
START, END = "<!-- `make bench` writes from here -->", "<!-- to here -->"
HEADER = "| Work | rocsweep | Against | Its time | Ratio | Target | Met |\n|---|--:|---|--:|--:|--:|---|"

_NAMES = sorted((found.name for found in pkgutil.iter_modules(workloads.__path__)), key=lambda n: n != "ranking")
_MODULES = [importlib.import_module(f"bench.workloads.{name}") for name in _NAMES]
SECTIONS = {module.__doc__.splitlines()[0]: module.WORKLOADS for module in _MODULES}


def duration(seconds):
    value, unit = (
        (seconds, "s") if seconds >= 1 else (seconds * 1e3, "ms") if seconds >= 1e-3 else (seconds * 1e6, "µs")
    )
    return f"{value:.{1 if value < 100 else 0}f} {unit}"


def _row(workload, times):
    peer = min(workload.peers, key=times.get)
    ours, theirs = times[OURS], times[peer]
    if workload.at_most is not None:
        ratio, target, met = (
            f"{ours / theirs:.2f}x as long",
            f"≤ {workload.at_most:g}x",
            ours / theirs <= workload.at_most,
        )
    else:
        least = workload.at_least or 2
        ratio, target, met = f"{theirs / ours:,.1f}x faster", f"≥ {least:g}x", theirs / ours >= least
    verdict = "yes" if met else "**no**"
    if not met and READING in times:
        floor = ours / times[READING]
        verdict = f"{'yes' if floor <= 1.5 else '**no**'}: {floor:.1f}x {READING}"
    scaled = f" (timed on 1/{workload.scales[peer]:g} of the work)" if peer in workload.scales else ""
    return (
        f"| {workload.name} | {duration(ours)} | {peer}{scaled} | {duration(theirs)} | {ratio} | {target} | {verdict} |"
    )


def finished_rows(timings):
    """The row of each workload whose contenders all ran."""
    return {
        workload.name: _row(workload, timings[workload.name])
        for section in SECTIONS.values()
        for workload in section
        if timings.get(workload.name, {}).keys() == workload.contenders.keys()
    }


def write_page(rows):
    """Replace these rows, and keep those of the workloads that did not run."""
    before, rest = PAGE.read_text(encoding="utf-8").split(START)
    old, after = rest.split(END)
    rows = {line.split(" | ")[0][2:]: line for line in old.splitlines() if line.startswith("| ")} | rows
    tables = [
        "\n".join([f"### {title}", "", HEADER, *(rows[w.name] for w in section if w.name in rows)])
        for title, section in SECTIONS.items()
    ]
    PAGE.write_text("\n\n".join([before + START, *tables, END + after]), encoding="utf-8")
