"""One run of a command: read, compute, write. Whatever goes wrong becomes one message in the user's terms."""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from rocsweep.cli import records, tables, terminal
from rocsweep.cli.analysis import Analysis
from rocsweep.cli.calls import Calls
from rocsweep.cli.check import Check
from rocsweep.cli.findings import findings
from rocsweep.cli.reading.predictions import read_predictions
from rocsweep.cli.request import Gate, Request
from rocsweep.cli.tables import Section
from rocsweep.files import write_atomically
from rocsweep.results.display import cell


def run_report(request: Request, style: str, page: Path | None) -> None:
    with _one_message(), tempfile.TemporaryDirectory(prefix="rocsweep-") as scratch:
        with terminal.progress() as announce:
            analysis = Analysis(_read(request, scratch, announce), announce)
            sections = _report_sections(analysis) if style == "text" else []
            if page is not None:
                announce("Drawing")
                _write_page(analysis, page)
        if style == "text":
            _print_text(sections)
        else:
            _print_records(style, records.report_records(analysis), [*analysis.statements(), *analysis.calls.remarks()])


def run_check(request: Request, gate: Gate, style: str) -> bool:
    """Whether the model passes."""
    with _one_message(), tempfile.TemporaryDirectory(prefix="rocsweep-") as scratch:
        with terminal.progress() as announce:
            calls = _read(request, scratch, announce)
            announce("Checking")
            check = Check(calls, gate)
        if style == "text":
            _print_text(check.sections())
        else:
            remarks = [*check.verdict(), *check.statements(), *calls.remarks()]
            _print_records(style, records.check_records(check), remarks)
    return not check.failures


def _read(request: Request, scratch: str, announce: Callable[[str], None]) -> Calls:
    announce("Reading")
    return Calls(request, read_predictions(request, Path(scratch)))


@contextmanager
def _one_message() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()  # so that a full disk is reported here
    except BrokenPipeError:
        raise  # Click ends quietly when the reader, such as `head`, has had enough
    except (ValueError, OSError) as error:
        raise click.ClickException(cell(str(error))) from None
    except (RuntimeError, SystemError) as error:  # how DuckDB and Numba pass on a Ctrl-C
        if str(error) == "Query interrupted" or isinstance(error.__cause__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
    except MemoryError:
        message = "There is not enough memory for the columns of these files. Try fewer files at once."
        raise click.ClickException(message) from None


def _report_sections(analysis: Analysis) -> list[Section]:
    return [
        Section("Findings", findings(analysis)),
        Section("Data", analysis.statements()),
        tables.metrics_section(analysis),
        tables.differences_section(analysis),
        tables.classes_section(analysis),
        *tables.matrix_sections(analysis),
        tables.groups_section(analysis),
        Section("Notes", analysis.calls.remarks()),
    ]


def _write_page(analysis: Analysis, path: Path) -> None:
    from rocsweep.cli.page import render

    page = render(analysis).encode(errors="replace")
    if path.exists() and not path.is_file():  # a pipe or a device has no old content to lose
        path.write_bytes(page)
    else:
        write_atomically(path, [page])


def _print_text(sections: Iterable[Section]) -> None:
    if hasattr(sys.stdout, "reconfigure"):  # a label may have letters that the terminal's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    terminal.show(sections)


def _print_records(style: str, rows: Iterable[records.Record], remarks: Iterable[str]) -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
    (records.write_json if style == "json" else records.write_csv)(rows, sys.stdout)
    for line in remarks:
        print(line, file=sys.stderr, flush=True)
