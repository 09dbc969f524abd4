import shutil

import pytest

from tests.process.running import PACKAGE


@pytest.fixture
def installed(tmp_path):
    """A copy of the package with nothing compiled. Put its parent on PYTHONPATH."""
    return shutil.copytree(PACKAGE, tmp_path / "site" / "rocsweep", ignore=shutil.ignore_patterns("__pycache__"))
