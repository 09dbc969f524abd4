"""Turns timings into the tables of docs/performance.md."""

import functools
import importlib
import re
import statistics
from collections import defaultdict
from pathlib import Path

from bench.workload import OURS, READING

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
HEADER = "| Work | rocsweep | Against | Its time | Ratio | Target | Met |\n|---|--:|---|--:|--:|--:|---|"
CORNERS_SHOWN = 10

_ORDER = ("ranking", "functions", "reports", "calibration", "intervals", "streams", "tables", "seeing", "frameworks")


@functools.cache
def sections(corners):
    """The workloads under each heading: those of `make bench`, or of `make corners`."""
    names = ["bench.corners"] if corners else [f"bench.workloads.{name}" for name in _ORDER]
    modules = [importlib.import_module(name) for name in names]
    return {module.__doc__.splitlines()[0]: module.WORKLOADS for module in modules}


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
    if workload.at_most == float("inf"):
        target = verdict = ""
    if not met and READING in times:
        floor = ours / times[READING]
        verdict = f"{'yes' if floor <= 1.5 else '**no**'}: {floor:.1f}x {READING}"
    scaled = ", scaled up" if workload.scales.get(peer, 1) != 1 else ""
    return (
        f"| {workload.name} | {duration(ours)} | {peer}{scaled} | {duration(theirs)} | {ratio} | {target} | {verdict} |"
    )


def _lead(workload, times):
    return min(times[peer] for peer in workload.peers) / times[OURS]


def _finished(timings, corners):
    workloads = [workload for section in sections(corners).values() for workload in section]
    return [w for w in workloads if timings.get(w.name, {}).keys() == w.contenders.keys()]


def _table(rows):
    return "\n".join([HEADER, *rows])


def target_tables(timings, keep_others):
    """A table for each section. With `keep_others`, workloads that did not run keep their row on the page."""
    old = PAGE.read_text(encoding="utf-8").splitlines() if keep_others else []
    rows = {line.split(" | ")[0][2:]: line for line in old if line.startswith("| ")}
    rows |= {workload.name: _row(workload, timings[workload.name]) for workload in _finished(timings, False)}
    filled = {title: [rows[w.name] for w in section if w.name in rows] for title, section in sections(False).items()}
    return "\n\n".join(f"### {title}\n\n{_table(found)}" for title, found in filled.items() if found)


def corner_tables(timings, most=None):
    """The cells with the least lead first: those with peers, then those that stand against a sort."""
    ranked = sorted(_finished(timings, True), key=lambda workload: _lead(workload, timings[workload.name]))
    with_peers, without = [w for w in ranked if w.at_most is None], [w for w in ranked if w.at_most is not None]
    parts = []
    if with_peers:
        parts += [_leads_by_size(with_peers, timings), "The least leads:"]
        parts.append(_table(_row(w, timings[w.name]) for w in with_peers[:most]))
    if without:
        parts += ["The slowest of the calls that have no peer:"]
        parts.append(_table(_row(w, timings[w.name]) for w in without[:most]))
    return "\n\n".join(parts)


def _leads_by_size(workloads, timings):
    leads = defaultdict(list)
    for workload in workloads:
        leads[re.search(r", (10(\^\d)?),", workload.name)[1]].append(_lead(workload, timings[workload.name]))
    rows = [
        f"| {size} | {len(found)} | {sum(lead < 2 for lead in found)} | {min(found):.1f}x | "
        f"{statistics.median(found):.1f}x |"
        for size, found in sorted(leads.items())
    ]
    return "\n".join(["| Rows | Cells | Under 2x | Least lead | Median lead |", "|---|--:|--:|--:|--:|", *rows])


def write_page(command, text):
    """Replace the part of the page that `command` owns."""
    start, end = f"<!-- `{command}` writes from here -->", "<!-- to here -->"
    before, rest = PAGE.read_text(encoding="utf-8").split(start)
    PAGE.write_text(f"{before}{start}\n\n{text}\n\n{rest[rest.index(end) :]}", encoding="utf-8")
