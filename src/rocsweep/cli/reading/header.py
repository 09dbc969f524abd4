"""Find the header of a text file. It is the line that names the required columns, which also shows the delimiter."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from rocsweep.cli.reading.names import SPACES, folded
from rocsweep.cli.reading.nested import split_path

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 200
MAX_LINE_BYTES = 1 << 23
NUMBER = re.compile(r"\s*[+-]?\d*[.,]?\d+(e[+-]?\d+)?\s*", re.IGNORECASE)

_MAX_HEADER_LINES = 10  # a quoted name may have line breaks
_EXTRA_SPACES = re.compile(r'("[^"\n]*")|^ +| +$|( ) +', re.MULTILINE)


class TextHeader(NamedTuple):
    names: list[str]
    delimiter: str
    first_line: int  # from 0
    end_line: int  # where the rows start


def split_lines(lines: Iterable[str], delimiter: str, quoting: str | None, *, strict: bool = False) -> Any:
    csv.field_size_limit(_MAX_HEADER_LINES * MAX_LINE_BYTES)
    quotes: Any = csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL
    if delimiter == " ":
        lines = map(single_spaced, lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", quoting=quotes, strict=strict)


def single_spaced(text: str) -> str:
    """Whole lines of aligned columns, with one space between their values."""
    if "  " in text or "\n " in text or " \n" in text or text.strip(" ") != text:  # far quicker than the pattern
        return _EXTRA_SPACES.sub(r"\1\2", text)
    return text


def count_found(required: Sequence[str], names: Sequence[str]) -> int:
    known = set(map(folded, names))
    return sum(split_path(column, known) is not None for column in required)


def numbered_names(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def find_header(lines: Sequence[str], required: Sequence[str], quoting: str | None) -> TextHeader:
    """The first line with all the `required` names. Failing that, the one whose names best explain what is wrong."""
    nearest = []
    for header in _candidates(lines, quoting):
        found = count_found(required, header.names)
        if found == len(required) and len(header.names) > 1:
            return _with_row_names(header, lines, quoting)
        # A row with decimal commas splits into many fields, but few of them are words.
        words = sum(any(map(str.isalpha, name)) for name in header.names)
        nearest.append(((found, words), header))
    return max(nearest, key=lambda candidate: candidate[0])[1]


def _candidates(lines: Sequence[str], quoting: str | None) -> Iterator[TextHeader]:
    """Comments and spaces are tried last, since a title may well have the columns' names among its words."""
    # numpy.savetxt writes its header as a comment.
    bare = {start: line.removeprefix("#") for start, line in enumerate(lines)}
    comments = {start: line for start, line in bare.items() if lines[start].startswith("#")}
    for delimiters, first_lines in ((DELIMITERS, dict(enumerate(lines))), (DELIMITERS, comments), (" ", bare)):
        for (start, line), delimiter in product(first_lines.items(), delimiters):
            reader = split_lines([line, *lines[start + 1 : start + _MAX_HEADER_LINES]], delimiter, quoting)
            header = TextHeader(next(reader), delimiter, start, start + reader.line_num)
            if delimiter != " " or _fits_first_row(header, lines, quoting):
                yield header


def _first_row(header: TextHeader, lines: Sequence[str], quoting: str | None) -> tuple[str, list[str]]:
    line = next((line for line in lines[header.end_line :] if line.strip(SPACES)), "")
    return line, next(split_lines([line], header.delimiter, quoting))


def _fits_first_row(header: TextHeader, lines: Sequence[str], quoting: str | None) -> bool:
    fields = _first_row(header, lines, quoting)[1]
    return len(fields) - len(header.names) in (0, 1) and any(map(NUMBER.fullmatch, fields))


def _with_row_names(header: TextHeader, lines: Sequence[str], quoting: str | None) -> TextHeader:
    """R's write.table starts each row with its number in quotes, and gives that column no name."""
    line, fields = _first_row(header, lines, quoting)
    is_quoted = lines[header.first_line].startswith('"') and re.match(r'"\d+"', line)
    if is_quoted and len(fields) == len(header.names) + 1 and fields[-1].strip(SPACES):
        return header._replace(names=["", *header.names])
    return header


def number_columns(lines: Sequence[str], quoting: str | None) -> TextHeader:
    """For a file with no header. The delimiter is one that splits every row alike, or else the first row."""
    start = next((i for i, line in enumerate(lines) if line.strip(SPACES) and not line.startswith("#")), 0)
    # A comma may be a decimal mark beside any other delimiter, and a space may follow it.
    counts = {
        delimiter: [len(fields) for fields in split_lines(lines[start:], delimiter, quoting) if fields]
        for delimiter in "\t;|, "
    }
    delimiter = max(counts, key=lambda d: (counts[d][0] > 1, len(set(counts[d])) == 1))
    return TextHeader(numbered_names(counts[delimiter][0]), delimiter, start, start)


def skip_titles(rows: Sequence[Sequence[str]], names: Sequence[str], required: Sequence[str], file: str) -> list[str]:
    """A note on the `rows` above the header. Sorting a file, for one, leaves rows of data there, which is an error."""
    where, wanted = f"the header is on line {len(rows) + 1}", set(map(folded, required))
    places = [i for i, name in enumerate(names) if folded(name) in wanted]
    for number, fields in enumerate(rows, 1):
        cells = [fields[place] for place in places] if len(fields) == len(names) and len(places) == len(wanted) else []
        if all(cells) and any(map(NUMBER.fullmatch, cells)) and not "".join(fields).startswith("#"):
            raise ValueError(
                f"{file}: line {number} looks like a row, but {where}. Move the header above the rows, or remove the "
                "line if it is a title."
            )
    titles = sum(bool("".join(fields).strip(SPACES + DELIMITERS)) for fields in rows)
    return [f"{file}: {where}; lines of titles skipped: {titles}."] if titles else []
