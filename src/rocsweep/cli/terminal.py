"""The analysis in a terminal. Rich is only ever handed `Text`, so that no label is read as markup."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from rocsweep.cli.analysis import Analysis
from rocsweep.results.display import MAX_ROWS, Table, cell


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yields a function that names the current step beside a spinner, if a person is watching."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    with Console(stderr=True).status("") as status:
        yield lambda step: status.update(Text(cell(step)))


def show(analysis: Analysis) -> None:
    console = Console()

    def write(*parts: str | Table) -> None:
        for part in parts:
            if isinstance(part, str):
                console.print(Text(part), soft_wrap=True)
            else:
                console.print(_rich_table(part), crop=False)
            console.print()

    write("\n".join(analysis.statements()))
    for title, sections in analysis.chapters():
        console.print(Text(title, style="bold"), soft_wrap=True)
        write(*sections)
    if any(model.by_group and len(model.by_group.groups) > MAX_ROWS for model in analysis.models):
        write("Only the first and last groups are shown. --format csv lists them all.")


def _rich_table(table: Table) -> RichTable:
    """As wide as its cells need: a narrow terminal must never cut digits off."""
    widths = [max(map(cell_len, column)) for column in zip(table.header, *table.rows, strict=True)]
    rich = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, width=sum(widths) + 3 * (len(widths) - 1))
    for i, name in enumerate(table.header):
        rich.add_column(Text(name), justify="left" if i == 0 or name == "method" else "right", no_wrap=True)
    for row in table.rows:
        rich.add_row(*map(Text, row))
    return rich
