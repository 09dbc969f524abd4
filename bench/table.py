"""Turns timings into the tables of docs/performance.md."""

import functools
import importlib
import statistics
from pathlib import Path

from bench.workload import OURS, READING

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
HEADER = "| Work | rocsweep | Against | Its time | Ratio | Target | Met |\n|---|--:|---|--:|--:|--:|---|"
CORNERS_SHOWN = 12

_ORDER = ("ranking", "functions", "reports", "intervals", "streams", "seeing", "frameworks")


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
    scaled = f" (timed on 1/{workload.scales[peer]:g} of the work)" if peer in workload.scales else ""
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
    with_peers = [w for w in ranked if w.at_most is None]
    leads = [_lead(workload, timings[workload.name]) for workload in with_peers] or [float("nan")]
    parts = [
        f"Of {len(with_peers)} cells with a peer, {sum(lead < 2 for lead in leads)} are under 2x its speed, and the "
        f"median is {statistics.median(leads):.1f}x. The least leads:",
        _table(_row(w, timings[w.name]) for w in with_peers[:most]),
        "The slowest of the calls that have no peer:",
        _table([_row(w, timings[w.name]) for w in ranked if w.at_most is not None][:most]),
    ]
    return "\n\n".join(parts)


def write_page(command, text):
    """Replace the part of the page that `command` owns."""
    start, end = f"<!-- `{command}` writes from here -->", "<!-- to here -->"
    before, rest = PAGE.read_text(encoding="utf-8").split(start)
    PAGE.write_text(f"{before}{start}\n\n{text}\n\n{rest[rest.index(end) :]}", encoding="utf-8")
