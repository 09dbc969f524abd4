import pytest

from tests.contract import routes
from tests.support.spark import spark  # noqa: F401


@pytest.fixture(autouse=True)
def _spark_for_its_route(request):
    if getattr(request.node, "callspec", None) and request.node.callspec.params.get("route") is routes.spark:
        request.getfixturevalue("spark")
