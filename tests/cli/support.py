import numpy as np
import pandas as pd
from click.testing import CliRunner

from rocsweep.cli.commands import rocsweep


def _frame(rows=200):
    rng = np.random.default_rng(5)
    y = (rng.random(rows) < 0.35).astype(int)
    new, old = (1 / (1 + np.exp(1.3 - gap * y - rng.normal(size=rows))) for gap in (2.0, 0.7))
    keys = {"site": rng.choice(["north", "south"], rows), "person": rng.integers(80, size=rows)}
    masses = {"w": rng.uniform(0.5, 2, rows), "k": rng.integers(1, 4, rows)}
    return pd.DataFrame({"y": y, "new": new, "old": old, **keys, **masses})


FRAME = _frame()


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
