import pytest

import rocsweep as rs
from tests.process.running import run


def test_the_common_calls_need_no_kernel_that_warming_up_did_not():
    script = """
        import sys, warnings
        import numpy as np
        from numba.core.dispatcher import Dispatcher
        import rocsweep as rs

        def in_use():
            modules = [module for name, module in sys.modules.items() if name.startswith("rocsweep.kernels.")]
            kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)]
            return {f"{kernel.__name__}{types}".replace(" ", "") for kernel in kernels for types in kernel.signatures}

        with warnings.catch_warnings(action="error"):
            rs.warm_up(score_dtypes=["float64"], label_dtypes="int64")
        warmed, rng = in_use(), np.random.default_rng(7)
        for rows in (50, 3000, 40_000, 700_000):
            y, w = rng.integers(0, 2, rows), rng.random(rows)
            for s in (rng.random(rows), rng.normal(size=rows), rng.random(rows).round(1)):
                s.flags.writeable = y.flags.writeable = rows != 40_000
                rs.roc_auc_score(y, s), rs.average_precision_score(y, s), rs.roc_curve(y, s), rs.evaluate(y, s)
                rs.evaluate(y, s, confidence_level=0.95), rs.delong(y, s), rs.bootstrap(y, s, n_resamples=10)
            y = y.copy()
            rs.f1_score(y, y[::-1]), rs.roc_auc_score(y, rng.random(rows), sample_weight=w)
        print(bool(warmed), *in_use() - warmed)
    """
    assert run(script) == ["True"]


@pytest.mark.parametrize("dtypes", [["int64"], ["decimal"], [], 3])
def test_bad_dtypes_are_refused(dtypes):
    with pytest.raises(TypeError, match="score_dtypes must list float dtypes"):
        rs.warm_up(score_dtypes=dtypes)
