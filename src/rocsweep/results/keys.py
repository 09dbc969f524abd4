"""Group keys as the columns of a table."""

from collections.abc import Collection
from typing import Any

import numpy as np

from rocsweep.arrays import Array


def key_columns(groups: Array, names: tuple[Any, ...] | None, taken: Collection[str]) -> dict[str, Array]:
    """Crossed keys get a column each, whose title avoids those that are `taken`. None stands for all the groups."""
    if names is None:
        return {"group": groups}
    titles = [f"by_{name}" if name in taken else name for name in map(str, names)]
    if len(names) == 1:
        return {titles[0]: groups}
    return {title: np.fromiter((keys and keys[i] for keys in groups), object) for i, title in enumerate(titles)}
