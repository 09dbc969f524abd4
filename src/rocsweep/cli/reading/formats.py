"""Open a file or standard input as the kind of sheet that its content shows it to be."""

import os
import re
import shutil
import sys
import zipfile
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from rocsweep.cli.reading.archives import ZIP_SIGNATURE, Unpacker, signature, zipped_format
from rocsweep.cli.reading.columnar import FeatherSheet, NumpySheet, ParquetSheet
from rocsweep.cli.reading.database import can_name
from rocsweep.cli.reading.delimited import DelimitedSheet
from rocsweep.cli.reading.header import MAX_LINE_BYTES, MAX_TITLE_LINES
from rocsweep.cli.reading.json_objects import JsonSheet
from rocsweep.cli.reading.names import SPACES
from rocsweep.cli.reading.sheet import Sheet, chunks
from rocsweep.cli.reading.sources import STANDARD_INPUT, FileOptions, InputFile
from rocsweep.cli.reading.workbook import WorkbookSheet

_BINARY_SHEETS: dict[bytes, type[Sheet]] = {
    b"PAR1": ParquetSheet,
    b"ARROW1": FeatherSheet,
    b"\xff\xff\xff\xff": FeatherSheet,
    b"\x93NUMPY": NumpySheet,
}
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an .xls workbook, or one with a password",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x89HDF": "an HDF5 file",
    rb"\x89ROCSWP": "a saved accumulator",
    rb"SQLite format 3": "an SQLite database",
    rb"Obj\x01": "an Avro file",
    rb"ORC[\x00-\x08\x11]": "an ORC file",
    rb"FEA1": "a file in version 1 of Feather",
    rb"(RD[AX]\d\n)?X\n\x00": "a file of R's objects",
    rb"MATLAB \d": "a MATLAB file",
    rb"<stata_dta>": "a Stata file",
    rb"\$FL[23]": "an SPSS file",
    rb"%PDF-": "a PDF",
    rb"(?i)\s*<(!doctype html|html|\?xml)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer, whose data has not been fetched",
    rb"(?s).{257}ustar[\x00 ]": "a tar archive",
    rb"7z\xbc\xaf": "a 7z archive",
    rb"Rar!\x1a": "a RAR archive",
    rb"\x04\x22\x4d\x18": "compressed with LZ4",
}


def open_sheet(file: InputFile, required: Sequence[str], options: FileOptions, folder: Path) -> Sheet:
    """The `required` columns show which line is the header. Copies go in the empty `folder`."""
    path = Unpacker(file.name, _on_disk(file, folder)).unpack(folder)
    start = signature(path)
    if start.startswith(ZIP_SIGNATURE):
        with zipfile.ZipFile(path) as archive:
            kind = zipped_format(archive)
        if kind == "xlsx":
            return WorkbookSheet(file, folder / "rows", path, required, options)
        if kind == "npz":
            return NumpySheet(file, path)
        raise _unsupported(file, str(kind))
    for first_bytes, sheet in _BINARY_SHEETS.items():
        if start.startswith(first_bytes):
            return sheet(file, path if can_name(path) else Path(shutil.copyfile(path, folder / "copy")))
    for pattern, kind in _OTHER_FORMATS.items():
        if re.match(pattern, start):
            raise _unsupported(file, kind)
    try:
        with path.open(encoding=options.encoding) as text:
            return _text_sheet(file, text, folder / "rows", required, options)
    except UnicodeError as error:
        raise ValueError(
            f"{file.name} is not {options.encoding.removesuffix('-sig')} text: {getattr(error, 'reason', error)}. "
            "Name its encoding with --encoding, such as cp1252 for CSV from Excel on Windows, or utf-16 for its "
            "Unicode text."
        ) from None
    finally:
        if path.parent == folder:
            path.unlink()


def _on_disk(file: InputFile, folder: Path) -> Path:
    """A pipe can be read only once, so it is saved."""
    if file.path != STANDARD_INPUT and os.path.isfile(real := os.path.realpath(file.path)):
        return Path(real)
    with (
        nullcontext(sys.stdin.buffer) if file.path == STANDARD_INPUT else open(file.path, "rb") as pipe,
        (folder / "piped").open("wb") as target,
    ):
        shutil.copyfileobj(pipe, target, 1 << 20)
    return folder / "piped"


def _unsupported(file: InputFile, kind: str) -> ValueError:
    return ValueError(
        f"{file.name} is {kind}. Save the predictions as CSV, Parquet, JSON, Feather, .xlsx or .npz, "
        "with gzip, zip, bzip2, xz or zstd if you like."
    )


def _text_sheet(file: InputFile, text: TextIO, copy: Path, required: Sequence[str], options: FileOptions) -> Sheet:
    """Text is written to `copy` as UTF-8 with plain line ends, so that one reader serves every source."""
    lines = []
    for line in islice(iter(lambda: text.readline(MAX_LINE_BYTES), ""), MAX_TITLE_LINES + 1):
        lines.append(line)
        if len(line) == MAX_LINE_BYTES:
            break
    start = "".join(lines).lstrip(SPACES)
    if not start:
        raise ValueError(f"{file.name} is empty.")
    if not re.match(r'(\[\s*)?\{\s*["}]', start):
        return DelimitedSheet(file, copy, lines, text, required, options)
    with copy.open("w", encoding="utf-8", newline="\n") as target:
        target.writelines(chain(lines, chunks(text)))
    return JsonSheet(file, copy, start)
