"""Sections in a terminal. Rich is only ever handed `Text`, so that no label is read as markup."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from rocsweep.cli.tables import Section, is_numeric
from rocsweep.results.display import Table, cell


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yields a function that names the current step beside a spinner, if a person is watching."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    with Console(stderr=True).status("") as status:
        yield lambda step: status.update(Text(cell(step)))


def show(sections: Iterable[Section]) -> None:
    console = Console()
    for title, parts in sections:
        if not parts:
            continue
        if title:
            console.print(Text(title, style="bold"), soft_wrap=True)
        for part in parts:
            if isinstance(part, str):
                console.print(Text(part), soft_wrap=not console.is_terminal)  # a log keeps each sentence on one line
            else:
                console.print(_rich_table(part), crop=False)
        console.print()


def _rich_table(table: Table) -> RichTable:
    """As wide as its cells need: a narrow terminal must never cut digits off."""
    columns = list(zip(table.header, *table.rows, strict=True))
    width = sum(max(map(cell_len, column)) for column in columns) + 3 * (len(columns) - 1)
    rich = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, width=width)
    for i, (name, *cells) in enumerate(columns):
        rich.add_column(Text(name), justify="right" if i and is_numeric(cells) else "left", no_wrap=True)
    for row in table.rows:
        rich.add_row(*map(Text, row))
    return rich
