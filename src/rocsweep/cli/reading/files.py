"""Open a file or standard input as the kind of sheet that its content shows it to be."""

import contextlib
import gzip
import io
import re
import shutil
import sys
import zlib
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from rocsweep.cli.reading.database import can_name
from rocsweep.cli.reading.delimited import DelimitedSheet
from rocsweep.cli.reading.names import SPACES
from rocsweep.cli.reading.sheet import JsonSheet, ParquetSheet, Sheet, chunks

STANDARD_INPUT = "-"
MAX_TITLE_LINES = 200


def open_sheet(file: str, copy: Path, wanted: Sequence[str], encoding: str, quoting: str | None) -> Sheet:
    """Text is written to `copy` as UTF-8 with plain line ends, so that one reader serves every source."""
    name = "standard input" if file == STANDARD_INPUT else file
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if file == STANDARD_INPUT else open(file, "rb") as source:
            stream: Any = io.BufferedReader(source)
            if zipped := stream.peek(2).startswith(b"\x1f\x8b"):
                stream = gzip.GzipFile(fileobj=stream)
            magic = stream.peek(4)[:4]
            if magic == b"PAR1":
                path = Path(file).resolve()
                if file != STANDARD_INPUT and not zipped and path.is_file() and can_name(path):
                    return ParquetSheet(name, path)
                with copy.open("wb") as target:
                    shutil.copyfileobj(stream, target)
                return ParquetSheet(name, copy)
            if magic == b"PK\x03\x04":
                raise ValueError(f"{name} is a workbook or a zip archive. Save the predictions in it as CSV.")
            return _text_sheet(name, io.TextIOWrapper(stream, encoding), copy, wanted, quoting)
    except UnicodeError as error:
        raise ValueError(
            f"{name} is not {encoding.removesuffix('-sig')} text: {getattr(error, 'reason', error)}. Name its encoding "
            "with --encoding, such as cp1252 for CSV from Excel on Windows, or utf-16 for its Unicode text."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{name} is a damaged or incomplete gzip file: {error}.") from None


def _text_sheet(name: str, text: TextIO, copy: Path, wanted: Sequence[str], quoting: str | None) -> Sheet:
    lines = list(islice(text, MAX_TITLE_LINES + 1))
    start = "".join(lines).lstrip(SPACES)
    if not start:
        raise ValueError(f"{name} is empty.")
    if re.match(r'(\[\s*)?\{\s*["}]', start):
        with copy.open("w", encoding="utf-8", newline="\n") as target:
            target.writelines(chain(lines, chunks(text)))
        return JsonSheet(name, copy, is_array=start[0] == "[")
    return DelimitedSheet(name, copy, lines, text, wanted, quoting)
