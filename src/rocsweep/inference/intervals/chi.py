"""The interval of a distance from zero, such as a fitted curve's from the diagonal, which noise can only lengthen."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri, ndtr

from rocsweep.arrays import Floats
from rocsweep.inference.intervals.score import ScoreInterval


@dataclass
class ChiInterval(ScoreInterval):
    """The value is taken as a noncentral chi, so noise leaves the lower end in quadrature.

    That end is 0 unless the value, in standard errors, passes the central chi's quantile. It stands in for `bias`,
    which only comparisons still read.
    """

    dimensions: int = 1

    def end(self, quantiles: Floats) -> Floats:
        ends, error = ScoreInterval.end(replace(self, bias=None), quantiles), np.sqrt(self.variance)
        depth = np.clip(-quantiles, 0, 30)
        noise = (np.sqrt(chdtri(self.dimensions, ndtr(-depth))) - depth) * np.minimum(depth, 1) * error
        low = np.maximum(np.minimum(ends, self.value + quantiles * error), noise)
        return np.where(quantiles < 0, np.sqrt(low * low - noise * noise), ends)
