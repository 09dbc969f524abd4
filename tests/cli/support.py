import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from click.testing import CliRunner

from rocsweep.cli.commands import rocsweep
from rocsweep.cli.reading.predictions import read_predictions
from rocsweep.cli.request import ReportRequest


def _frame(rows=200):
    rng = np.random.default_rng(5)
    y = (rng.random(rows) < 0.35).astype(int)
    new, old = (1 / (1 + np.exp(1.3 - gap * y - rng.normal(size=rows))) for gap in (2.0, 0.7))
    keys = {"site": rng.choice(["north", "south"], rows), "person": rng.integers(80, size=rows)}
    weights = {"w": rng.uniform(0.5, 2, rows), "k": rng.integers(1, 4, rows)}
    return pd.DataFrame({"y": y, "new": new, "old": old, **keys, **weights})


FRAME = _frame()


def save(path, content):
    """A dict or a table is saved as Parquet."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict | pa.Table):
        pq.write_table(pa.table(content), path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def read_paths(*paths, truth="label", scores=("p",), **options):
    """The columns as lists, with the notes and the number dropped."""
    with tempfile.TemporaryDirectory() as scratch:
        table = read_predictions(ReportRequest(tuple(map(str, paths)), truth, scores, **options), Path(scratch))
    found = {role: column.decoded().tolist() for role, column in table.columns.items()}
    dtype = table.columns["score 0"].values.dtype
    return found | {"p": found["score 0"], "dtype": dtype, "notes": " ".join(table.notes), "dropped": table.dropped}


def read(*contents, names="abc", truth_file=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        paths = [save(Path(folder, name), content) for name, content in zip(names, contents, strict=False)]
        return read_paths(*paths, truth_file=truth_file and save(Path(folder, "truth"), truth_file), **options)


def _invoke(arguments, data):
    content = data if isinstance(data, bytes) else data.to_csv(index=False)
    arguments = arguments.split() if isinstance(arguments, str) else arguments
    return CliRunner().invoke(rocsweep, ["report", *arguments], input=content, catch_exceptions=False)


def report(arguments, data=FRAME):
    """A run that must succeed, with `data` on standard input."""
    result = _invoke(arguments, data)
    assert result.exit_code == 0, result.stderr
    return result


def fails(arguments, data=FRAME):
    """The one message of a run that must fail."""
    result = _invoke(arguments, data)
    assert (result.exit_code != 0, result.stdout, result.stderr.count("Error: ")) == (True, "", 1)
    return result.stderr
