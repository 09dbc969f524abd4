"""Seeded inputs for the workloads."""

import numpy as np

from rocsweep import threads


def binary(rows, positive_rate=0.3, seed=1):
    """int64 labels, and float64 logits that are normal within each class, with an AUC near 0.8."""
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < positive_rate).astype(np.int64)
    return y, 1.2 * (rng.normal(size=rows) + 1.2 * (y - 0.5)) + np.log(positive_rate / (1 - positive_rate))


def probabilities(rows, positive_rate=0.3, dtype=np.float64, seed=1):
    y, logits = binary(rows, positive_rate, seed)
    return y, (1 / (1 + np.exp(-logits))).astype(dtype)


def weights(rows, seed=2):
    return np.random.default_rng(seed).uniform(0.1, 2, rows)


def read_once(*arrays):
    """The floor under any metric: a maximum over each array, on all cores."""

    def read():
        for array in arrays:
            flat = array.ravel(order="K")
            threads.run(lambda part, flat=flat: flat[part].max(), threads.slices(len(flat), 1 << 20), rows=len(flat))

    return read
