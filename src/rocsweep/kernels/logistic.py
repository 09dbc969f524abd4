"""Logistic regression of the outcome on a logit, by Newton's method, halving any step that raises the loss.

`size` counts the free coefficients: 1 holds the slope, 2 is a line, and more are a restricted cubic spline with as many
knots. `fits` has a row for each segment, with the columns below. An infinite logit is left out.
"""

import math

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.kernels.exponentials import exp_of_negative, log1p_to_one
from rocsweep.kernels.jit import helper, kernel, summing_kernel
from rocsweep.kernels.machine import STAGE_ROWS, stage, use_widest_vectors

MAX_SIZE = 5
UNIT = 0  # a power of two that brings the sum of the weights near 1
LOSS = 1  # before the latest step
MOVING = 2  # 1 until the fit settles or fails
CENTRE = 3
WIDTH = 4  # the range of the logits
COEFFICIENTS = 5  # the log odds at the centre, the slope, and the change of slope over each three knots
STEPS = COEFFICIENTS + MAX_SIZE
KNOTS = STEPS + MAX_SIZE
COLUMNS = KNOTS + MAX_SIZE

# The rows of `scratch`, after those of the design matrix.
_FITTED, _RESIDUAL, _CURVATURE, _PRODUCT = range(MAX_SIZE, MAX_SIZE + 4)
SCRATCH = (MAX_SIZE + 4, STAGE_ROWS)

_SETTLED = 1e-8  # the relative size of the last step; the error after it is about its square
_SINGULAR = 1e-12  # the share of a coefficient's information that the others must leave to it


@kernel
def first_sums(x: Floats, positive: Floats, negative: Floats, starts: Ints, units: Floats, sums: Floats) -> None:
    """By segment and in its unit: the negative and positive weight, the weighted sum of the logits, and the entries."""
    for segment in range(len(units)):
        negatives = positives = moment = 0.0
        for i in range(np.uint64(starts[segment]), np.uint64(starts[segment + 1])):
            if math.isfinite(x[i]):
                down, up = negative[i] * units[segment], positive[i] * units[segment]
                negatives, positives, moment = negatives + down, positives + up, moment + (down + up) * x[i]
        sums[0, segment], sums[1, segment], sums[2, segment] = negatives, positives, moment
        sums[3, segment] = starts[segment + 1] - starts[segment]


@kernel
def extremes(x: Floats, positive: Floats, negative: Floats, starts: Ints, found: Floats) -> None:
    """`found[class, end, segment]`: the highest logit, and the lowest one negated."""
    for segment in range(len(starts) - 1):
        for label, weights in ((0, negative), (1, positive)):
            first, last = starts[segment], starts[segment + 1] - 1
            while first <= last and not (weights[first] > 0 and math.isfinite(x[first])):
                first += 1
            while first <= last and not (weights[last] > 0 and math.isfinite(x[last])):
                last -= 1
            found[label, 0, segment] = x[first] if first <= last else -np.inf
            found[label, 1, segment] = -x[last] if first <= last else -np.inf


@kernel
def design(x: Floats, fit: Floats, size: int, terms: Floats, fitted: Floats) -> None:
    """A row of `terms` for each coefficient, and the `fitted` log odds. An infinite logit is taken as the centre."""
    use_widest_vectors()
    centre, level, slope, ones, offsets = fit[CENTRE], fit[COEFFICIENTS], fit[COEFFICIENTS + 1], terms[0], terms[1]
    for i in range(len(x)):
        offset = x[i] - centre if abs(x[i]) < np.inf else 0.0
        ones[i], offsets[i], fitted[i] = 1.0, offset, level + slope * offset
    for j in range(2, size):  # each term is 0 below its three knots, and has a slope of 1 above them
        first, middle, last = fit[KNOTS + j - 2] - centre, fit[KNOTS + j - 1] - centre, fit[KNOTS + j] - centre
        of_first, of_middle = 1 / (3 * (middle - first) * (last - first)), 1 / (3 * (middle - first) * (last - middle))
        coefficient, term = fit[COEFFICIENTS + j], terms[j]
        for i in range(len(x)):
            within = offsets[i] if offsets[i] < last else last
            a, b = within - first if within > first else 0.0, within - middle if within > middle else 0.0
            value = a * a * a * of_first - b * b * b * of_middle + (offsets[i] - within)
            term[i], fitted[i] = value, fitted[i] + coefficient * value


@helper
def _row_terms(z: float, up: float, down: float) -> tuple[float, float, float, float]:
    """The loss, the residual in two parts, and the curvature.

    The parts stay apart, since sure errors of the two kinds cancel and would round away the little that decides a fit.
    """
    tail, weight = exp_of_negative(-abs(z)), up + down
    likely = 1 / (1 + tail)
    wrong, unlikely = -down if z > 0 else up, weight * tail * likely
    return weight * log1p_to_one(tail) - wrong * z, wrong, unlikely if z > 0 else -unlikely, unlikely * likely


@summing_kernel
def _add_stage(
    x: Floats, positive: Floats, negative: Floats, unit: float, size: int, scratch: Floats, sums: Floats
) -> None:
    use_widest_vectors()
    fitted, residuals, curvatures, products = (
        scratch[_FITTED],
        scratch[_RESIDUAL],
        scratch[_CURVATURE],
        scratch[_PRODUCT],
    )
    loss = errors = rest = information = 0.0
    for i in range(len(x)):
        own = unit if abs(x[i]) < np.inf else 0.0
        row_loss, wrong, residual, curvature = _row_terms(fitted[i], positive[i] * own, negative[i] * own)
        loss, errors, rest, information = loss + row_loss, errors + wrong, rest + residual, information + curvature
        residuals[i], curvatures[i] = wrong + residual, curvature
    for place, total in ((0, loss), (1, errors), (2, rest), (3, information)):
        sums[place] += total
    for j in range(1, size):
        term, row = scratch[j], 2 + j * (size + 1)
        gradient = with_level = with_itself = 0.0
        for i in range(len(x)):
            products[i] = product = curvatures[i] * term[i]
            gradient, with_level = gradient + residuals[i] * term[i], with_level + product
            with_itself += product * term[i]
        for place, total in ((row, gradient), (row + 1, with_level), (row + 1 + j, with_itself)):
            sums[place] += total
        for k in range(1, j):
            other, total = scratch[k], 0.0
            for i in range(len(x)):
                total += products[i] * other[i]
            sums[row + 1 + k] += total


@kernel
def newton_sums(
    x: Floats, positive: Floats, negative: Floats, starts: Ints, fits: Floats, size: int, scratch: Floats, sums: Floats
) -> None:
    """Add to the rows of `sums` whose fits are still moving.

    Each holds the loss and the sure errors, and then for each coefficient its gradient and its row of the information.
    Only the lower triangle of that is filled.
    """
    for segment in range(len(fits)):
        if fits[segment, MOVING]:
            for start in range(starts[segment], starts[segment + 1], STAGE_ROWS):
                own = slice(start, min(start + STAGE_ROWS, starts[segment + 1]))
                design(x[own], fits[segment], size, scratch, scratch[_FITTED])
                _add_stage(x[own], positive[own], negative[own], fits[segment, UNIT], size, scratch, sums[segment])


@helper
def _solve(sums: Floats, size: int, steps: Floats) -> None:
    """By symmetric elimination. The steps are NaN if the information is singular, as separation makes it."""
    stride, diagonal = size + 1, stage(np.float64)
    for j in range(size):
        steps[j], diagonal[j] = sums[2 + j * stride], sums[3 + j * stride + j]
    steps[0] += sums[1]
    for j in range(size):
        pivot = sums[3 + j * stride + j]
        if size > 2 and not pivot > _SINGULAR * diagonal[j]:
            steps[j] = np.nan
        for k in range(j + 1, size):
            factor = sums[3 + k * stride + j] / pivot
            steps[k] -= factor * steps[j]
            for m in range(k, size):
                sums[3 + m * stride + k] -= factor * sums[3 + m * stride + j]
    for j in range(size - 1, -1, -1):
        for k in range(j + 1, size):
            steps[j] -= sums[3 + k * stride + j] * steps[k]
        steps[j] /= sums[3 + j * stride + j]


@helper
def _step(fit: Floats, sums: Floats, size: int) -> None:
    coefficients, steps = fit[COEFFICIENTS:STEPS], fit[STEPS:KNOTS]
    if not sums[0] <= fit[LOSS] * (1 + 1e-9):
        for j in range(size):
            steps[j] /= 2
            coefficients[j] -= steps[j]
        return
    _solve(sums, size, steps)
    if size == 1 and not abs(steps[0]) < 1 + abs(coefficients[0]):  # a flat tail would throw it far away
        steps[0] = math.copysign(1 + abs(coefficients[0]), sums[1] + sums[2])
    moving = False
    for j in range(size):
        coefficients[j] += steps[j]
        moving |= abs(steps[j]) > _SETTLED * ((1 / fit[WIDTH] if j else 1.0) + abs(coefficients[j]))
    fit[LOSS], fit[MOVING] = sums[0], moving


@kernel
def step(fits: Floats, sums: Floats, size: int) -> bool:
    """Move each fit that has not settled, and tell whether any still has not. One that fails stops, not finite."""
    moving = False
    for segment in range(len(fits)):
        if fits[segment, MOVING]:
            _step(fits[segment], sums[segment], size)
            moving |= fits[segment, MOVING] != 0
    return moving


@kernel
def gaps(
    x: Floats,
    risks: Floats,
    positive: Floats,
    negative: Floats,
    starts: Ints,
    fits: Floats,
    size: int,
    scratch: Floats,
    found: Floats,
) -> None:
    """The fitted risk less the given one. Where the logit is infinite, the observed rate stands for the fit."""
    use_widest_vectors()
    fitted = scratch[_FITTED]
    for segment in range(len(fits)):
        for start in range(starts[segment], starts[segment + 1], STAGE_ROWS):
            own = slice(start, min(start + STAGE_ROWS, starts[segment + 1]))
            logits, given, up, down, out = x[own], risks[own], positive[own], negative[own], found[own]
            design(logits, fits[segment], size, scratch, fitted)
            for i in range(len(logits)):
                tail = exp_of_negative(-abs(fitted[i]))
                part, whole = 1.0 if fitted[i] > 0 else tail, 1 + tail
                if abs(logits[i]) == np.inf:
                    part, whole = up[i], up[i] + down[i]
                out[i] = part / whole - given[i]


@summing_kernel
def information_sums(
    x: Floats,
    negative: Floats,
    positive: Floats,
    negative_squares: Floats,
    positive_squares: Floats,
    starts: Ints,
    lines: Floats,
    units: Floats,
    sums: Floats,
) -> None:
    """By segment: the information's three moments in the regressor, and the score's variance by the model and as seen.

    A line is its intercept, slope, centre and whether the slope is free. `units` are each class's typical weight.
    """
    use_widest_vectors()
    for segment in range(len(sums)):
        intercept, slope, centre, is_free = lines[segment, 0], lines[segment, 1], lines[segment, 2], lines[segment, 3]
        down_unit, up_unit = units[segment, 0], units[segment, 1]
        zeroth = first = second = modelled = seen = 0.0
        for i in range(np.uint64(starts[segment]), np.uint64(starts[segment + 1])):
            finite = abs(x[i]) < np.inf
            z, regressor = intercept + slope * (x[i] if finite else 0.0), x[i] - centre if is_free else 1.0
            power, regressor = exp_of_negative(-abs(z)), regressor if finite else 0.0
            larger = 1 / (1 + power)
            risk, rest = larger if z > 0 else power * larger, power * larger if z > 0 else larger
            information = (positive[i] + negative[i]) * risk * rest if finite else 0.0
            zeroth, first = zeroth + information, first + information * regressor
            second += information * regressor**2
            modelled += information * regressor**2 * (rest * up_unit + risk * down_unit)
            seen += (positive_squares[i] * rest**2 + negative_squares[i] * risk**2) * regressor**2
        sums[segment, 0], sums[segment, 1], sums[segment, 2] = zeroth, first, second
        sums[segment, 3], sums[segment, 4] = modelled, seen
