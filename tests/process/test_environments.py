"""Unusual ways to install the package, and unusual settings and versions of Numba."""

import compileall
import shutil
import zipfile

import pytest

from tests.process.running import NO_CACHE_SETTINGS, SMALL_AUC, run

REPORT = "print(auc(), 'compiled' if compiled() else 'cached')"
# Between them these use every intrinsic, helpers, and Numba's own overloads.
MORE_KERNELS = """
    y, s = np.arange(140_000) % 2, np.arange(140_000.0)
    print(rs.roc_auc_score(y, s) == 70_001 / 140_000, rs.accuracy_score(y, y), rs.roc_curve(y, s)[0][-1])
"""


def zipped(package):
    return shutil.make_archive(package.parent, "zip", package.parent)


def bytecode(package):
    assert compileall.compile_dir(package, quiet=1, legacy=True, ddir="elsewhere")
    for path in package.rglob("*.*"):
        if path.suffix != ".pyc":
            path.unlink()
    return package.parent


def zipped_bytecode(package):
    with zipfile.PyZipFile(package.parent / "package.zip", "w") as archive:
        archive.writepy(package)
    return archive.filename


@pytest.mark.parametrize("pack", [zipped, bytecode, zipped_bytecode])
def test_it_runs_and_caches_without_source_files(pack, installed, tmp_path):
    place = pack(installed)
    checks = f"""
        import warnings
        assert rs.__file__.startswith({str(place)!r}) and all(getattr(rs, name) for name in rs.__all__)
        with warnings.catch_warnings(record=True) as caught:
            rs.roc_auc_score([1, 1], [0.1, 0.2])
        print(caught[0].filename)
    """
    variables = NO_CACHE_SETTINGS | {"PYTHONPATH": place, "HOME": tmp_path / "home"}
    assert run(SMALL_AUC, REPORT, checks, **variables) == ["0.75", "compiled", "<string>"]
    assert run(SMALL_AUC, REPORT, **variables) == ["0.75", "cached"]


def test_disabling_the_jit_applies_to_the_users_functions_only(tmp_path):
    own = "import numba; print(type(numba.njit(lambda: 0)).__name__)"
    printed = run(SMALL_AUC, REPORT, MORE_KERNELS, own, NUMBA_DISABLE_JIT=1, ROCSWEEP_CACHE_DIR=tmp_path)
    assert printed == ["0.75", "compiled", "True", "1.0", "1.0", "function"]


# Numba's own modules have imported these names already, so only rocsweep misses them.
MOVES = {
    "modules": """
        import builtins
        real_import = builtins.__import__

        def without_core(name, globals=None, *arguments, **options):
            if name.startswith("numba.core") and (globals or {}).get("__name__", "").startswith("rocsweep"):
                raise ModuleNotFoundError(name)
            return real_import(name, globals, *arguments, **options)

        builtins.__import__ = without_core
    """,
    "methods": """
        from numba.core.compiler import CompileResult
        del CompileResult._reduce, CompileResult._rebuild
    """,
}


@pytest.mark.parametrize("moved", MOVES)
def test_it_runs_without_its_cache_if_numba_moves_private_names(moved, tmp_path):
    printed = run(MOVES[moved], SMALL_AUC, REPORT, MORE_KERNELS, ROCSWEEP_CACHE_DIR=tmp_path)
    assert printed == ["0.75", "compiled", "True", "1.0", "1.0"]
    assert not list(tmp_path.iterdir())
