from unittest import mock

import pytest
import torch

from rocsweep.engines.torch import gather, tensors
from tests.gpu.pretend import Pretend


@pytest.fixture(params=["pretend", "cuda"] if torch.cuda.is_available() else ["pretend"])
def to_device(request):
    """Puts arrays on a pretended device, and on a real one if there is one. Even a few rows then stay there."""

    def move(*arrays):
        tensors = [None if array is None else torch.as_tensor(array) for array in arrays]
        return [t if t is None else t.cuda() if request.param == "cuda" else t.as_subclass(Pretend) for t in tensors]

    with (
        mock.patch.object(tensors, "MIN_ROWS", 1),
        mock.patch.object(gather, "BLOCK_SCORES", 5000),
    ):
        yield move
