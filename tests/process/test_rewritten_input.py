"""Another thread may rewrite the input between two passes. The result is a number or an error, never a stray write."""

import numpy as np
import pytest

import rocsweep as rs
from tests.process.running import CHECKOUT, run
from tests.support.paths import PATHS, tuned


def test_no_kernel_leaves_its_bounds():
    script = f"""
        import sys
        sys.path.insert(0, {str(CHECKOUT)!r})
        from tests.process.rewriting import between_kernels, within_kernels

        failed, rewrites = between_kernels()
        print(*failed, rewrites > 500, *within_kernels())
    """
    assert run(script, NUMBA_BOUNDSCHECK=1) == ["True"]


@pytest.mark.parametrize("sample_weight", [None, np.ones(40)], ids=["plain", "weighted"])
def test_rows_that_move_between_ranges_are_reported(sample_weight, monkeypatch):
    from rocsweep.sorting.partition import Placement

    scores, scatter = np.arange(40.0), Placement.scatter

    def rewrite_and_scatter(*arguments):
        scores[:] = 0
        scatter(*arguments)

    monkeypatch.setattr(Placement, "scatter", rewrite_and_scatter)
    with tuned(**PATHS["ranges"]), pytest.raises(RuntimeError, match="changed while it was being read"):
        rs.roc_auc_score(np.arange(40) % 2, scores, sample_weight=sample_weight)
