"""Every metric of the catalogue. `value` takes the rows of `tests.naive.ranking.rows`."""

import math
from fractions import Fraction
from functools import partial
from itertools import combinations, pairwise

import numpy as np

from tests.naive import ranking, smooth_calibration
from tests.naive.ranking import cells, roc_points, share, thresholds, totals

EPSILON = Fraction(2) ** -52


def value(name, data, threshold=0.5, **parameters):
    try:
        if name in AT_THRESHOLD:
            risk = {"risk": Fraction(threshold)} if "net_benefit" in name else {}
            return of_cells(name, cells(data, threshold), **risk, **parameters)
        return OF_ROWS[name](data, **parameters)
    except ZeroDivisionError:
        return None


def of_cells(name, counts, **parameters):
    try:
        return AT_THRESHOLD[name](*map(Fraction, counts), **parameters)
    except ZeroDivisionError:
        return None


def _predictive(hit, miss, other_hit, other_miss, rate):
    """Bayes' rule: of those given a verdict, the share for whom it is right, if their class has this rate."""
    if rate is None:
        return hit / (hit + other_miss)
    right, wrong = hit / (hit + miss) * Fraction(rate), other_miss / (other_hit + other_miss) * (1 - Fraction(rate))
    return right / (right + wrong)


def _kappa(tp, fp, fn, tn):
    n = tp + fp + fn + tn
    chance = ((tp + fn) * (tp + fp) + (tn + fp) * (tn + fn)) / n**2
    return ((tp + tn) / n - chance) / (1 - chance)


def _net_benefit(a, b, c, d, risk):
    return (a - (b * risk / (1 - risk) if b else 0)) / (a + b + c + d)


# a, b, c, d are tp, fp, fn, tn.
AT_THRESHOLD = {
    "tp": lambda a, b, c, d: a,
    "fp": lambda a, b, c, d: b,
    "fn": lambda a, b, c, d: c,
    "tn": lambda a, b, c, d: d,
    "accuracy": lambda a, b, c, d: (a + d) / (a + b + c + d),
    "baseline_accuracy": lambda a, b, c, d: max(a + c, b + d) / (a + b + c + d),
    "balanced_accuracy": lambda a, b, c, d: (a / (a + c) + d / (b + d)) / 2,
    "sensitivity": lambda a, b, c, d: a / (a + c),
    "specificity": lambda a, b, c, d: d / (b + d),
    "precision": lambda a, b, c, d, prevalence=None: _predictive(a, c, d, b, prevalence),
    "npv": lambda a, b, c, d, prevalence=None: _predictive(d, b, a, c, prevalence and 1 - Fraction(prevalence)),
    "fpr": lambda a, b, c, d: b / (b + d),
    "fnr": lambda a, b, c, d: c / (a + c),
    "f1": lambda a, b, c, d: a / (a + (b + c) / 2),
    "fbeta": lambda a, b, c, d, beta: a / (a + (b + c * Fraction(beta) ** 2) / (1 + Fraction(beta) ** 2)),
    "kappa": lambda a, b, c, d, weights=None: _kappa(a, b, c, d),  # two classes have one distance
    "top_k_accuracy": lambda a, b, c, d, k: (a + d + (k > 1) * (b + c)) / (a + b + c + d),
    "mcc": lambda a, b, c, d: (a * d - b * c) / Fraction(math.sqrt((a + b) * (a + c) * (d + b) * (d + c))),
    "jaccard": lambda a, b, c, d: a / (a + b + c),
    "youden": lambda a, b, c, d: a / (a + c) + d / (b + d) - 1,
    "topleft_distance": lambda a, b, c, d: math.sqrt((c / (a + c)) ** 2 + (b / (b + d)) ** 2),
    "lr_plus": lambda a, b, c, d: (a / (a + c)) / (b / (b + d)),
    "lr_minus": lambda a, b, c, d: (c / (a + c)) / (d / (b + d)),
    "diagnostic_odds_ratio": lambda a, b, c, d: a * d / (b * c),
    "prevalence": lambda a, b, c, d: (a + c) / (a + b + c + d),
    "flagged": lambda a, b, c, d: a + b,
    "flagged_rate": lambda a, b, c, d: (a + b) / (a + b + c + d),
    "cost": lambda a, b, c, d, fp, fn: b * Fraction(fp) + c * Fraction(fn),
    "net_benefit": _net_benefit,
    "standardized_net_benefit": lambda a, b, c, d, risk: _net_benefit(a, b, c, d, risk) * (a + b + c + d) / (a + c),
    "net_benefit_all": lambda a, b, c, d, risk: _net_benefit(a + c, b + d, 0, 0, risk),
}


def _needs_both(function):
    return lambda data, **parameters: function(data, **parameters) if all(totals(data)) else None


def _needs_positives(function):
    return lambda data, **parameters: function(data, **parameters) if totals(data)[0] else None


def _pr_points(data):
    return [(share(cells(data, t)[0], totals(data)[0]), ranking.precision(data, t)) for t in thresholds(data)]


def _eer(data):
    for (x0, y0), (x1, y1) in pairwise(roc_points(data)):
        if x1 >= 1 - y1:
            return x0 + (x1 - x0) * (1 - y0 - x0) / (x1 - x0 + y1 - y0)
    raise AssertionError("the curve ends at (1, 1)")


def _best_given(points, floor, interpolate=False):
    """The highest second coordinate where the first is at least `floor`, which is read as the decimal it prints as."""
    floor = Fraction(str(floor))
    found = [y for x, y in points if x >= floor]
    for (x0, y0), (x1, y1) in pairwise(points) if interpolate else ():
        if min(x0, x1) < floor < max(x0, x1):
            found.append(y0 + (y1 - y0) * (floor - x0) / (x1 - x0))
    return max(found, default=0)


def _min_dcf(data, p_target, c_miss=1, c_fa=1):
    miss, false_alarm = Fraction(c_miss) * Fraction(p_target), Fraction(c_fa) * (1 - Fraction(p_target))
    return min(miss * (1 - y) + false_alarm * x for x, y in roc_points(data)) / min(miss, false_alarm)


def _ties(data):
    """(positives, size) of each tie, the highest first."""
    return [
        (sum(w for p, s, w in data if p and s == t), sum(w for _, s, w in data if s == t)) for t in thresholds(data)
    ]


def _chances(data):
    """The chance that each rank holds a positive, for whole weights."""
    return [Fraction(hits, size) for hits, size in _ties(data) for _ in range(int(size))]


def _hits_in_top(data, depth):
    found, left = 0, Fraction(depth)
    for hits, size in _ties(data):
        found, left = found + hits * min(left, size) / size, max(left - size, 0)
    return found


def _ndcg(data, k=None):
    def gain(chances):
        return math.fsum(chance / math.log2(rank + 2) for rank, chance in enumerate(chances[: k and int(k)]))

    return gain(_chances(data)) / gain([1] * int(totals(data)[0]))


def _reciprocal_rank(data):
    before = 0
    for hits, size in _ties(data):
        hits, size = int(hits), int(size)
        if hits:  # count the placements of the positives in which the first stands at each place
            ways = sum(Fraction(math.comb(size - at, hits - 1), before + at) for at in range(1, size + 1))
            return ways / math.comb(size, hits)
        before += size
    return None


def _mean(data, term):
    return sum(w * Fraction(term(p, Fraction(s))) for p, s, w in data) / sum(totals(data))


def _clipped(probability):
    return min(max(Fraction(probability), EPSILON), 1 - EPSILON)


def _brier(data):
    return _mean(data, lambda p, s: (s - p) ** 2)


def _scaled_brier(data):
    return 1 - _brier(data) / _brier([(p, share(totals(data)[0], sum(totals(data))), w) for p, _, w in data])


def _spiegelhalter_z(data):
    excess = _brier(data) - _mean(data, lambda _, s: s * (1 - s))
    square = sum(totals(data)) * excess**2 / _mean(data, lambda _, s: (1 - 2 * s) ** 2 * s * (1 - s))
    return math.copysign(math.isqrt(int(square * 4**100)) / 2**100, excess)


def _log(fraction):
    return math.log1p(fraction - 1) if fraction > 0.5 else math.log(fraction)


def _log_loss(data):
    return _mean(data, lambda p, s: -_log(_clipped(s if p else 1 - s)))


def _normalized_entropy(data):
    return _log_loss(data) / _log_loss([(p, share(totals(data)[0], sum(totals(data))), w) for p, _, w in data])


def _ece(data, bins=10, strategy="uniform"):
    edges = [i * (1 / bins) for i in range(1, bins)] if isinstance(bins, int) else bins[1:-1]
    if strategy == "quantile":  # of the fewest rows that give the same shares
        ties = {t: [int(sum(w for p, s, w in data if (p, s) == (c, t))) for c in (0, 1)] for t in thresholds(data)}
        repeats = math.gcd(*(count for counts in ties.values() for count in counts))
        ordered = sorted(t for t, counts in ties.items() for _ in range(sum(counts) // repeats))
        edges = np.percentile(np.array(ordered, float), np.array(edges) * 100).tolist()
    gaps = [0] * (len(edges) + 1)
    for p, s, w in data:
        gaps[sum(s > edge for edge in edges)] += w * (p - Fraction(s))
    return sum(map(abs, gaps)) / sum(totals(data))


def _miscalibration(data):
    """The isotonic fit by the max-min formula."""
    ties = _ties(data)[::-1]
    rate = {
        (i, j): sum(hits for hits, _ in ties[i:j]) / sum(size for _, size in ties[i:j])
        for i, j in combinations(range(len(ties) + 1), 2)
    }
    fits = [max(min(rate[i, j] for j in range(k + 1, len(ties) + 1)) for i in range(k + 1)) for k in range(len(ties))]
    fitted = dict(zip(thresholds(data)[::-1], fits, strict=True))
    return _brier(data) - _brier([(p, fitted[s], w) for p, s, w in data])


def _root(falling):
    """Where a falling function crosses zero."""
    low, high = -1.0, 1.0
    while falling(low) < 0:
        low *= 2
    while falling(high) > 0:
        high *= 2
    while high - low > 1e-12 * max(1, abs(low)):
        middle = (low + high) / 2
        low, high = (middle, high) if falling(middle) > 0 else (low, middle)
    return low


def _residuals(points, intercept, slope):
    def expit(z):
        return 1 / (1 + math.exp(-z)) if z > -700 else 0.0

    terms = []
    for p, x, w in points:  # in two terms each, so that an exact sum loses nothing of a probability near 1
        z = intercept + slope * x
        terms += [(w * (p - 1), x), (w * expit(-z), x)] if z > 0 else [(w * p, x), (-w * expit(z), x)]
    return terms


def _logit_points(data):
    return [(p, math.log(Fraction(s) / (1 - Fraction(s))), float(w)) for p, s, w in data]


def _intercept(points, slope):
    return _root(lambda a: math.fsum(r for r, _ in _residuals(points, a, slope)))


def _slope(data):
    points = _logit_points(data)
    hits, misses = [x for p, x, _ in points if p], [x for p, x, _ in points if not p]
    if min(hits) >= max(misses) or min(misses) >= max(hits):
        return None
    return _root(lambda b: math.fsum(r * x for r, x in _residuals(points, _intercept(points, b), b)))


def _without_certain(function):
    return lambda data: _needs_both(function)([row for row in data if 0 < row[1] < 1])


def _class_mean(data, positive):
    return _mean([row for row in data if row[0] == positive], lambda _, s: s)


OF_ROWS = {
    "roc_auc": ranking.roc_auc,
    "gini": _needs_both(lambda data: 2 * ranking.roc_auc(data) - 1),
    "mann_whitney_u": _needs_both(ranking.ordered_pairs),
    "partial_auc": ranking.partial_auc,
    "average_precision": ranking.average_precision,
    "pr_auc_trapezoid": _needs_positives(lambda data: ranking.area([(0, 1), *_pr_points(data)])),
    "ks": _needs_both(lambda data: max(abs(y - x) for x, y in roc_points(data))),
    "eer": _needs_both(_eer),
    "sensitivity_at_specificity": _needs_both(
        lambda data, specificity, **how: _best_given([(1 - x, y) for x, y in roc_points(data)], specificity, **how)
    ),
    "specificity_at_sensitivity": _needs_both(
        lambda data, sensitivity, **how: _best_given([(y, 1 - x) for x, y in roc_points(data)], sensitivity, **how)
    ),
    "precision_at_recall": _needs_positives(lambda data, recall: _best_given(_pr_points(data), recall)),
    "recall_at_precision": _needs_positives(
        lambda data, precision: _best_given([point[::-1] for point in _pr_points(data)], precision)
    ),
    "tpr_at_fpr": _needs_both(lambda data, fpr: max(y for x, y in roc_points(data) if x <= Fraction(str(fpr)))),
    "max_f1": _needs_positives(lambda data: max(of_cells("f1", cells(data, t)) for t in thresholds(data))),
    "min_dcf": _needs_both(_min_dcf),
    "precision_at_k": lambda data, k: _hits_in_top(data, k) / k,
    "recall_at_k": lambda data, k: share(_hits_in_top(data, k), totals(data)[0]),
    "ndcg": _needs_positives(_ndcg),
    "reciprocal_rank": _reciprocal_rank,
    "lift": lambda data, fraction: share(
        _hits_in_top(data, Fraction(fraction) * sum(totals(data))), Fraction(fraction) * totals(data)[0]
    ),
    "brier": _brier,
    "scaled_brier": _needs_both(_scaled_brier),
    "spiegelhalter_z": _spiegelhalter_z,
    "log_loss": _log_loss,
    "normalized_entropy": _needs_both(_normalized_entropy),
    "ece": _ece,
    "classwise_ece": _ece,
    "ici": partial(smooth_calibration.gap, level=None),
    "e50": partial(smooth_calibration.gap, level=0.5),
    "e90": partial(smooth_calibration.gap, level=0.9),
    "emax": partial(smooth_calibration.gap, level=1),
    "calibration_intercept": _without_certain(lambda data: _intercept(_logit_points(data), 1)),
    "calibration_slope": _without_certain(_slope),
    "observed_expected": lambda data: _mean(data, lambda p, _: p) / _mean(data, lambda _, s: s),
    "discrimination_slope": _needs_both(lambda data: _class_mean(data, True) - _class_mean(data, False)),
    "miscalibration": _miscalibration,
}
