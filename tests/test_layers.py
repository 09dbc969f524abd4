"""The rules of docs/architecture.md: imports run down its layers, and a name stands for one thing."""

import ast
import re
from collections import Counter
from pathlib import Path

import rocsweep
from rocsweep.metrics.catalogue import CATALOGUE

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


def trees():
    return {file.relative_to(PACKAGE): ast.parse(file.read_bytes()) for file in PACKAGE.rglob("*.py")}


def test_no_class_name_is_defined_twice():
    names = Counter(node.name for tree in trees().values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    names["ConfusionMatrix"] -= 1  # integrations.torch must use torchmetrics' name for its own
    assert [name for name, count in names.items() if count > 1] == []


def test_only_the_catalogue_branches_on_a_metrics_name():
    """Words that are also kinds of curve, needs or cells are left out."""
    names = {definition.name for definition in CATALOGUE} - {"precision", "net_benefit"}
    branches = [
        f"{file}:{node.lineno}"
        for file, tree in trees().items()
        if file.parts[0] not in ("metrics", "cli") and file.parts != ("sklearn", "report.py")  # whose rows have titles
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare | ast.MatchValue)
        and any(isinstance(part, ast.Constant) and part.value in names for part in ast.walk(node))
    ]
    assert branches == []
