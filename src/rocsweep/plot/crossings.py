"""Where one ROC curve overtakes another."""

import numpy as np

from rocsweep.arrays import Floats

# A lead that never grows past this is lost in the width of the lines, and close curves would have hundreds.
VISIBLE_LEAD = 0.01


def crossings(first: tuple[Floats, Floats], second: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """The (fpr, tpr) of each change of a visible lead between two curves, which are given as (fpr, tpr).

    Turned by 45 degrees, a ROC curve has one height at each place, even where it rises vertically.
    """
    turned = [(fpr + tpr, tpr - fpr) for fpr, tpr in (first, second)]
    along = np.union1d(turned[0][0], turned[1][0])
    heights = [np.interp(along, *curve) for curve in turned]
    lead = heights[0] - heights[1]
    clear = np.flatnonzero(np.abs(lead) > VISIBLE_LEAD)
    places = []
    for turn in np.flatnonzero(np.diff(np.sign(lead[clear]))):
        start, end = clear[turn], clear[turn + 1]
        changes = start + np.flatnonzero(np.diff(lead[start : end + 1] > 0))
        i = changes[len(changes) // 2]  # the curves may touch many times before the other pulls away
        places.append(along[i] + (along[i + 1] - along[i]) * lead[i] / (lead[i] - lead[i + 1]))
    at = np.array(places, float)
    height = np.interp(at, along, heights[0])
    return (at - height) / 2, (at + height) / 2
