"""Imports run down the table of layers in docs/architecture.md."""

import re
from pathlib import Path

import rocsweep

PACKAGE = Path(rocsweep.__file__).parent
PAGE = Path(__file__).parents[1] / "docs" / "architecture.md"


def test_no_folder_imports_one_above_it():
    rows = re.findall(r"^\| (`\w+/`.*?) \|", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    depth = {folder: i for i, row in enumerate(rows) for folder in re.findall(r"`(\w+)/`", row)}
    assert depth.keys() == {marker.parent.name for marker in PACKAGE.glob("*/__init__.py")}
    upward = [
        f"{folder}/{file.name} imports {imported}"
        for folder in depth
        for file in (PACKAGE / folder).rglob("*.py")
        for imported in re.findall(r"(?:from|import) rocsweep\.(\w+)", file.read_text(encoding="utf-8"))
        if depth.get(imported, len(rows)) < depth[folder]
    ]
    assert upward == []
