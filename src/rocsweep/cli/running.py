"""One run of `rocsweep report`: read, compute, write. Whatever goes wrong becomes one message in the user's terms."""

import re
import sys
import tempfile
import warnings
from pathlib import Path

from rocsweep.cli import records, terminal
from rocsweep.cli.analysis import Analysis, analyse
from rocsweep.cli.reading.predictions import Predictions, read_predictions
from rocsweep.cli.request import ReportRequest
from rocsweep.cli.wording import in_options
from rocsweep.files import write_atomically
from rocsweep.results.display import cell
from rocsweep.undefined import UndefinedMetricWarning


class Failure(Exception):
    """Its message is safe to print."""


def run(request: ReportRequest, style: str, page: Path | None) -> None:
    try:
        with terminal.progress() as announce, tempfile.TemporaryDirectory(prefix="rocsweep-") as scratch:
            announce("Reading")
            table = read_predictions(request, Path(scratch))
            try:
                analysis = analyse(request, table, announce)
            except (ValueError, TypeError) as error:
                raise ValueError(_with_place(in_options(str(error)), table)) from None
            if page is not None:
                announce("Drawing")
                _write_page(analysis, page)
        _print(analysis, style)
        sys.stdout.flush()  # so that a full disk is reported here
    except BrokenPipeError:
        raise  # Click ends quietly when the reader, such as `head`, has had enough
    except (ValueError, OSError) as error:
        raise Failure(cell(str(error))) from None
    except (RuntimeError, SystemError) as error:  # how DuckDB and Numba pass on a Ctrl-C
        if str(error) == "Query interrupted" or isinstance(error.__cause__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
    except MemoryError:
        raise Failure("There is not enough memory for the columns of these files. Try fewer files at once.") from None


def _with_place(message: str, table: Predictions) -> str:
    """The library counts rows from 0 across all the files."""
    return re.sub(r"(?<=first at )row (\d+)|(?<=but )row (\d+)", lambda m: table.place(int(m[1] or m[2])), message)


def _write_page(analysis: Analysis, path: Path) -> None:
    from rocsweep.cli.page import render

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedMetricWarning)  # the analysis already says what is undefined
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        page = render(analysis).encode(errors="replace")
    if path.exists() and not path.is_file():  # a pipe or a device has no old content to lose
        path.write_bytes(page)
    else:
        write_atomically(path, [page])


def _print(analysis: Analysis, style: str) -> None:
    if hasattr(sys.stdout, "reconfigure"):  # a label may have letters that the terminal's encoding lacks
        sys.stdout.reconfigure(**{"errors": "backslashreplace"} if style == "text" else {"encoding": "utf-8"})
    if style == "text":
        terminal.show(analysis)
        return
    (records.write_json if style == "json" else records.write_csv)(analysis, sys.stdout)
    for line in analysis.remarks():
        print(line, file=sys.stderr, flush=True)
