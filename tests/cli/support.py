import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from click.testing import CliRunner

from rocsweep.cli.commands import rocsweep
from rocsweep.cli.reading.predictions import read_predictions
from rocsweep.cli.request import Request


def _frame(rows=200):
    rng = np.random.default_rng(5)
    y = (rng.random(rows) < 0.35).astype(int)
    new, old = (1 / (1 + np.exp(1.3 - gap * y - rng.normal(size=rows))) for gap in (2.0, 0.7))
    keys = {"site": rng.choice(["north", "south"], rows), "person": rng.integers(80, size=rows)}
    weights = {"w": rng.uniform(0.5, 2, rows), "k": rng.integers(1, 4, rows)}
    return pd.DataFrame({"y": y, "new": new, "old": old, **keys, **weights})


def _three_classes(rows=300):
    """The columns are not in the sorted order of their classes, and their names mislead."""
    rng, classes = np.random.default_rng(6), np.array(["dog", "cat", "owl"])
    codes = rng.integers(3, size=rows)
    odds = np.exp(rng.normal(size=(rows, 3)) + 1.5 * np.eye(3)[codes])
    scores = dict(zip(["p2", "p0", "p1"], (odds / odds.sum(axis=1, keepdims=True)).T, strict=True))
    guesses = {"guess": classes[odds.argmax(axis=1)], "blind": rng.choice(classes, rows)}
    return pd.DataFrame({"y": classes[codes], **scores, **guesses, "site": rng.choice(["north", "south"], rows)})


FRAME, ANIMALS = _frame(), _three_classes()
CLASS_SCORES = "--truth y --class-score Dog=p2 --class-score cat=p0 --class-score owl=p1"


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
        table = read_predictions(Request(tuple(map(str, paths)), truth, scores, **options), Path(scratch))
    found = {role: column.decoded().tolist() for role, column in table.columns.items()}
    dtype = table.columns["score 0"].values.dtype
    return found | {"p": found["score 0"], "dtype": dtype, "notes": " ".join(table.notes), "dropped": table.dropped}


def read(*contents, names="abc", truth_file=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        paths = [save(Path(folder, name), content) for name, content in zip(names, contents, strict=False)]
        return read_paths(*paths, truth_file=truth_file and save(Path(folder, "truth"), truth_file), **options)


def invoke(command, arguments, data=FRAME):
    content = data if isinstance(data, bytes) else data.to_csv(index=False)
    arguments = arguments.split() if isinstance(arguments, str) else arguments
    return CliRunner().invoke(rocsweep, [command, *arguments], input=content, catch_exceptions=False)


def report(arguments, data=FRAME):
    """A run that must succeed, with `data` on standard input."""
    result = invoke("report", arguments, data)
    assert result.exit_code == 0, result.stderr
    return result


def fails(arguments, data=FRAME, command="report"):
    """The one message of a run that must fail."""
    result = invoke(command, arguments, data)
    assert (result.exit_code in (1, 2), result.stdout, result.stderr.count("Error: ")) == (True, "", 1)
    return result.stderr


def records(arguments, frame=FRAME):
    return json.loads(report(f"{arguments} --format json", frame).stdout)


def figures(rows):
    return [(row["metric"], row["value"], row["low"], row["high"], row["method"]) for row in rows]


def expected(result):
    return figures(pd.DataFrame(result.to_dict()).astype(object).replace({np.nan: None}).to_dict("records"))
