import pytest

from bench import table

_TIMINGS = {}


def pytest_addoption(parser):
    parser.addoption("--corners", action="store_true", help="time the grid of bench/corners.py instead of the targets")
    parser.addoption("--setting", help="with --corners: time only the areas, under a setting that the Makefile names")
    parser.addoption("--keep-docs", action="store_true", help="print the ratios, but leave docs/ as it is")


def pytest_generate_tests(metafunc):
    workloads = [
        workload for section in table.sections(metafunc.config.option.corners).values() for workload in section
    ]
    if metafunc.config.option.setting:
        workloads = [workload for workload in workloads if workload.name.startswith(("AUC", "Average precision"))]
    pairs = [(workload, contender) for workload in workloads for contender in workload.contenders]
    metafunc.parametrize(("workload", "contender"), pairs, ids=[f"{w.name}-{contender}" for w, contender in pairs])


@pytest.fixture
def timings():
    """The best time of each contender, by the name of the workload."""
    return _TIMINGS


def pytest_terminal_summary(terminalreporter, exitstatus, config):
    if not _TIMINGS:
        return
    corners = config.option.corners
    terminalreporter.section("ratios")
    terminalreporter.write_line(table.corner_tables(_TIMINGS) if corners else table.target_tables(_TIMINGS, False))
    if exitstatus != 0 or config.option.keep_docs:
        return
    if not corners:
        table.write_page("make bench", table.target_tables(_TIMINGS, True))
    elif not config.option.keyword:  # a part of the grid says nothing about its worst cells
        setting = config.option.setting
        shown = table.CORNERS_SHOWN // 2 if setting else table.CORNERS_SHOWN
        table.write_page(f"make corners-{setting}" if setting else "make corners", table.corner_tables(_TIMINGS, shown))
