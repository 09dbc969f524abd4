"""The package installs and runs outside the checkout. pip fetches the build backend from the package index."""

import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import rocsweep as rs
from tests.process.running import CHECKOUT, SMALL_AUC, run


def call(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What it takes to build, as it stands now, committed to a new repository."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(CHECKOUT / "src", folder / "src")  # with the compiled kernels, which must be left out
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for arguments in (["init"], ["add", "."], [*author, "commit", "--message=Everything"]):
        call("git", *arguments, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_from_a_new_environment(source, repository, tmp_path):
    pip = (sys.executable, "-m", "pip", "--quiet")
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", repository, cwd=tmp_path)
        (requirement,) = tmp_path.glob("*.whl")
    environment = tmp_path / "environment"
    venv.create(environment)
    scripts, packages = (
        Path(sysconfig.get_path(name, "venv", {"base": environment})) for name in ("scripts", "purelib")
    )
    call(*pip, "--python", scripts / "python", "install", "--no-deps", requirement, cwd=tmp_path)
    # The dependencies are borrowed. A folder named here has its own .pth files ignored, so the checkout stays hidden.
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))

    def files(package):
        return {path.relative_to(package) for path in package.rglob("*.*")}

    sources = {path for path in files(repository / "src" / "rocsweep") if "__pycache__" not in path.parts}
    assert {path for path in files(packages / "rocsweep") if path.suffix != ".pyc"} == sources
    script = """
        from importlib.metadata import version
        print(auc(), version("rocsweep"), rs.__file__.startswith(ENVIRONMENT), all(getattr(rs, n) for n in rs.__all__))
    """
    parts = SMALL_AUC, f"ENVIRONMENT = {str(environment)!r}", script
    printed = run(*parts, file=tmp_path / "user.py", python=scripts / "python", PYTHONPATH=None)
    assert printed == ["0.75", rs.__version__, "True", "True"]
    assert "report" in call(scripts / "rocsweep", "--help", cwd=tmp_path)
