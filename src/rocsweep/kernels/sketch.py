"""Merge and coarsen the nodes of a sketch.

A node covers the keys from `low` to `low | span`, where `span` is one less than a power of two and shares no bit
with `low`. So two nodes are either nested or apart. They are sorted by `low`, a wider one before those inside it.
"""

import numpy as np

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.keys import LOWEST, sort_key

# lows, spans (both uint64), negative weights, positive weights
Nodes = tuple[Array, Array, Floats, Floats]


@kernel
def unsigned_keys(scores: Array, keys: Array) -> None:
    for i in range(len(scores)):
        keys[i] = sort_key(scores[i]) ^ LOWEST


@kernel
def merge_nodes(old: Nodes, new: Nodes, scales: tuple[float, float], light: float, out: Nodes) -> int:
    """The nodes of both, in order, and how many there are.

    A new node is absorbed by an equal one, or by a childless one around it whose share stays within `light`. A
    share is the sum of the two weights times their `scales`.
    """
    j = size = 0
    for i in range(len(old[0]) + 1):
        more = i < len(old[0])
        low, span = (old[0][i], old[1][i]) if more else (~np.uint64(0), np.uint64(0))
        while j < len(new[0]) and (not more or new[0][j] < low or (new[0][j] == low and new[1][j] > span)):
            size, j = _append(new, j, out, size), j + 1
        if not more:
            break
        size, high, end = _append(old, i, out, size), low | span, j
        negative = positive = 0.0
        if i + 1 == len(old[0]) or old[0][i + 1] > high:
            while end < len(new[0]) and new[0][end] <= high:
                negative, positive, end = negative + new[2][end], positive + new[3][end], end + 1
        if end == j or (old[2][i] + negative) * scales[0] + (old[3][i] + positive) * scales[1] > light:
            if j == len(new[0]) or new[0][j] != low or new[1][j] != span:
                continue
            negative, positive, end = new[2][j], new[3][j], j + 1
        out[2][size - 1] += negative
        out[3][size - 1] += positive
        j = end
    return size


@helper
def _append(nodes: Nodes, i: int, out: Nodes, size: int) -> int:
    source, at = np.uint64(i), np.uint64(size)
    out[0][at], out[1][at] = nodes[0][source], nodes[1][source]
    out[2][at], out[3][at] = nodes[2][source], nodes[3][source]
    return size + 1


@kernel
def joint_spans(lows: Array, spans: Array, joints: Array) -> None:
    """The span of the narrowest node that would hold each node and the next."""
    for i in range(len(joints)):
        bits = (lows[i] ^ lows[i + 1]) | spans[i] | spans[i + 1]
        for shift in range(6):
            bits |= bits >> np.uint64(1 << shift)
        joints[i] = bits


@kernel
def joint_shares(joints: Array, before: Floats, firsts: Ints, lasts: Ints, shares: Floats) -> None:
    """The share of all that lies within each joint's span. `before[i]` is the share of the nodes before node `i`.

    The span reaches to the nearest wider joint on each side, which is found by hopping over the spans between.
    """
    for i in range(len(joints)):
        first = i
        while first > 0 and joints[np.uint64(first - 1)] <= joints[i]:
            first = firsts[np.uint64(first - 1)]
        firsts[i] = first
    for i in range(len(joints) - 1, -1, -1):
        last = i + 1
        while last < len(joints) and joints[np.uint64(last)] <= joints[i]:
            last = lasts[np.uint64(last)]
        lasts[i] = last
        shares[i] = before[np.uint64(last + 1)] - before[np.uint64(firsts[i])]


@kernel
def dissolve_joints(nodes: Nodes, joints: Array, shares: Floats, limit: float) -> int:
    """Join, in place, the neighbours whose joint's share is within `limit`. Returns how many nodes are left."""
    size = 1
    for i in range(len(joints)):
        if shares[i] > limit:
            size = _append(nodes, i + 1, nodes, size)
        else:
            at = np.uint64(size - 1)
            nodes[1][at] |= joints[i]
            nodes[0][at] &= ~joints[i]
            nodes[2][at] += nodes[2][i + 1]
            nodes[3][at] += nodes[3][i + 1]
    return size
