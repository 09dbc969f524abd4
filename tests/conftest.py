import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.paths import PATHS, tuned

# The frameworks in the examples must not use the network.
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,  # the first call of a kernel compiles it
    max_examples=int(os.environ.get("EXAMPLES", 40)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=PATHS)
def path(request):
    """Runs a test once for each setting of the size limits, so that small inputs reach every path."""
    with tuned(**PATHS[request.param]):
        yield request.param
