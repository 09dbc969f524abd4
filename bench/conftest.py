import pytest

from bench import table

_TIMINGS = {}


@pytest.fixture
def timings():
    """The best time of each contender, by workload."""
    return _TIMINGS


def pytest_terminal_summary(terminalreporter, exitstatus):
    rows = table.finished_rows(_TIMINGS)
    if rows:
        terminalreporter.section("ratios")
        terminalreporter.write_line("\n".join([table.HEADER, *rows.values()]))
    if rows and exitstatus == 0 and not terminalreporter.config.getoption("--keep-docs"):
        table.write_page(rows)


def pytest_addoption(parser):
    parser.addoption("--keep-docs", action="store_true", help="print the ratios, but leave docs/ as it is")
