"""The limits that a default is held to, and how it stands beside the standard methods on the same samples."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from bench.coverage.study import DEFAULT, Finding

MIN_COVERAGE, MAX_ONE_SIDE, MAX_WIDTH_RATIO = 0.93, 0.05, 1.2
MAX_FALSE_REJECTIONS, MAX_POWER_LOST = 0.06, 0.05
ERRORS_ALLOWED = 2  # a share misses its limit only if it is past it by so many simulation errors


def _error(share, samples):
    return np.sqrt(share * (1 - share) / samples)


class Verdict(NamedTuple):
    default: Finding
    rival: Finding | None  # the narrowest standard interval that covers, or the best test that keeps its level

    @property
    def width_ratio(self):
        return self.default.width / self.rival.width if self.rival and 0 < self.rival.width < np.inf else np.nan

    @property
    def power_lost(self):
        return self.rival.power - self.default.power if self.rival else np.nan

    def misses(self, errors=ERRORS_ALLOWED):
        """A phrase for each limit that is missed."""
        return [*self.too_sure(errors), *self.too_cautious(errors)]

    def too_sure(self, errors=ERRORS_ALLOWED):
        one, n = self.default, self.default.samples
        if one.coverage < MIN_COVERAGE - errors * _error(MIN_COVERAGE, n):
            yield f"covers {100 * one.coverage:.1f}"
        for side, share in (("low", one.too_low), ("high", one.too_high)):
            if share > MAX_ONE_SIDE + errors * _error(MAX_ONE_SIDE, n):
                yield f"too {side} in {100 * share:.1f}"
        if one.false_rejections > MAX_FALSE_REJECTIONS + errors * _error(MAX_FALSE_REJECTIONS, n):
            yield f"falsely rejects {100 * one.false_rejections:.1f}"

    def too_cautious(self, errors=ERRORS_ALLOWED):
        one = self.default
        if round(self.width_ratio, 2) > MAX_WIDTH_RATIO:
            yield f"width {self.width_ratio:.2f}"
        if self.power_lost > MAX_POWER_LOST + errors * _error(one.power, one.samples):
            yield f"power {100 * one.power:.0f} against {100 * self.rival.power:.0f}"


def _rival(default, others):
    if np.isnan(default.coverage):
        valid = [one for one in others if one.false_rejections <= MAX_FALSE_REJECTIONS and one.power >= 0]
        return max(valid, key=lambda one: one.power, default=None)
    covering = [one for one in others if one.coverage >= MIN_COVERAGE and max(one[3:5]) <= MAX_ONE_SIDE]
    return min(covering, key=lambda one: one.width, default=None)


def verdicts(findings):
    """For each default among one cell's findings."""
    others = defaultdict(list)
    for one in findings:
        if one.method != DEFAULT:
            others[one.quantity].append(one)
    return [
        Verdict(one, _rival(one, others[one.quantity])) for one in findings if one.method == DEFAULT and one.samples
    ]
