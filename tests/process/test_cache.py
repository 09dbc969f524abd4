"""The cache of compiled kernels: never stale, never trusted when damaged, never needed, and bounded."""

import ast
import importlib
import os

from numba.core.dispatcher import Dispatcher

from rocsweep.kernels.cache import MAX_BYTES
from tests.process.running import NO_CACHE_SETTINGS, PACKAGE, SMALL_AUC, output_of, run, start

REPORT = "print(auc(), 'compiled' if compiled() else 'cached')"
KERNEL_FILES = sorted((PACKAGE / "kernels").glob("*.py"))


def test_a_damaged_file_is_compiled_again_and_replaced(tmp_path):
    script = SMALL_AUC, "print(*{auc(dtype) for dtype in 'dfqi'}, compiled())"
    assert run(*script, ROCSWEEP_CACHE_DIR=tmp_path) == ["0.75", str(len(list(tmp_path.iterdir())))]
    cut, flipped, crossed, _intact, *_ = sorted(tmp_path.iterdir())
    crossed.write_bytes(cut.read_bytes())
    cut.write_bytes(cut.read_bytes()[:1000])
    content = bytearray(flipped.read_bytes())
    content[len(content) // 2] ^= 1
    flipped.write_bytes(content)
    assert run(*script, ROCSWEEP_CACHE_DIR=tmp_path) == ["0.75", "3"]
    assert run(*script, ROCSWEEP_CACHE_DIR=tmp_path) == ["0.75", "0"]


def test_eight_processes_compile_at_once(tmp_path):
    cache, ready, dtypes = tmp_path / "cache", tmp_path / "ready", "dfqidfqi"
    ready.mkdir()
    wait_for_all = f"""
        import os, pathlib, time
        pathlib.Path({str(ready)!r}, str(os.getpid())).touch()
        while len(os.listdir({str(ready)!r})) < 8:
            time.sleep(0.01)
    """
    processes = [start(SMALL_AUC, wait_for_all, f"print(auc({code!r}))", ROCSWEEP_CACHE_DIR=cache) for code in dtypes]
    try:
        assert [output_of(process) for process in processes] == [["0.75"]] * 8
    finally:
        for process in processes:
            process.kill()
    assert run(SMALL_AUC, f"print(*set(map(auc, {dtypes!r})), compiled())", ROCSWEEP_CACHE_DIR=cache) == ["0.75", "0"]
    assert {path.suffix for path in cache.iterdir()} == {".kernel"}


def test_a_read_only_install_uses_the_home_folder_and_works_without_one(installed, tmp_path):
    (installed / "kernels" / "__pycache__").touch()  # a file in the folder's place stops even root
    variables = NO_CACHE_SETTINGS | {"PYTHONPATH": installed.parent, "PYTHONDONTWRITEBYTECODE": 1}
    assert run(SMALL_AUC, REPORT, HOME=os.devnull, **variables) == ["0.75", "compiled"]
    assert not list(tmp_path.rglob("*.kernel*"))
    assert run(SMALL_AUC, REPORT, HOME=tmp_path / "home", **variables) == ["0.75", "compiled"]
    assert run(SMALL_AUC, REPORT, HOME=tmp_path / "home", **variables) == ["0.75", "cached"]


def test_an_edit_to_a_callee_in_another_file_is_seen_even_with_the_same_size_and_time(installed):
    def write(name, source):
        path = installed / "kernels" / f"{name}.py"
        path.write_text(f"from rocsweep.kernels.jit import helper, kernel\n{source}\n")
        os.utime(path, (10**9, 10**9))

    def result():
        script = "from rocsweep.kernels.outer import outer; print(outer(), len(outer.stats.cache_misses))"
        return run(script, PYTHONPATH=installed.parent, PYTHONDONTWRITEBYTECODE=1, **NO_CACHE_SETTINGS)

    write("outer", "from rocsweep.kernels.middle import middle\n@kernel\ndef outer(): return middle()")
    write("middle", "from rocsweep.kernels.inner import inner\n@helper\ndef middle(): return inner()")
    write("inner", "@helper\ndef inner(): return 1")
    assert [result(), result()] == [["1", "1"], ["1", "0"]]
    write("inner", "@helper\ndef inner(): return 2")
    assert result() == ["2", "1"]


def test_another_version_of_numba_compiles_afresh(tmp_path):
    assert run(SMALL_AUC, REPORT, ROCSWEEP_CACHE_DIR=tmp_path) == ["0.75", "compiled"]
    upgrade = "import numba; numba.__version__ += '.post1'"
    assert run(upgrade, SMALL_AUC, REPORT, ROCSWEEP_CACHE_DIR=tmp_path) == ["0.75", "compiled"]


def test_the_oldest_files_go_when_the_folder_is_full_and_other_files_stay(tmp_path):
    names = ["notes.kernel", f"a.b-{0:024}.kernel.{0:016}", *(f"a.b-{version:024}.kernel" for version in range(1, 6))]
    for age, name in enumerate(names):
        (tmp_path / name).touch()
        os.truncate(tmp_path / name, MAX_BYTES // 4)
        os.utime(tmp_path / name, (10**9 + age,) * 2)
    assert run(SMALL_AUC, REPORT, ROCSWEEP_CACHE_DIR=tmp_path) == ["0.75", "compiled"]
    assert [name for name in names if (tmp_path / name).exists()] == [names[0], *names[-3:]]
    assert run(SMALL_AUC, REPORT, ROCSWEEP_CACHE_DIR=tmp_path) == ["0.75", "cached"]


def test_kernel_files_import_only_what_the_cache_tracks():
    untracked = []
    for path in KERNEL_FILES:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                line = ast.unparse(node)
                tracked = node.col_offset == 0 and line.startswith(("from rocsweep.kernels.", "from rocsweep.arrays "))
                if not tracked and ("rocsweep" in line or line.startswith("from .")):
                    untracked.append(f"{path.name}: {line}")
    assert untracked == []


def test_no_two_kernels_share_a_name_in_the_cache():
    modules = [importlib.import_module(f"rocsweep.kernels.{path.stem}") for path in KERNEL_FILES]
    kernels = {value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)}
    assert len({kernel._cache._name for kernel in kernels}) == len(kernels) > 0
