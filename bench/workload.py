"""One row of the benchmark table."""

from collections.abc import Callable
from dataclasses import dataclass, field

OURS = "rocsweep"
READING = "reading the input"


@dataclass(frozen=True)
class Workload:
    """`data()` makes the arguments. Each contender takes them and returns the call to time.

    What a contender does before returning that call is not timed, so that peers get their input in the form
    that suits them best. The calls' results must agree with ours to `tolerance`; None skips that check, for
    calls that do different work.
    """

    name: str
    data: Callable[[], tuple]
    ours: Callable[..., Callable]
    peers: dict[str, Callable[..., Callable]]
    at_least: float | None = None  # times faster than the fastest peer
    at_most: float | None = None  # times as long as the fastest "peer", which is then a call of our own
    tolerance: float | None = 1e-6
    answer: Callable = lambda result: result  # turns any contender's result into numbers to compare
    reading: Callable[..., Callable] | None = None  # reads the input once: within 1.5x of that, any target is met
    scales: dict[str, float] = field(default_factory=dict)  # for slow peers that are timed on a part of the work

    @property
    def contenders(self):
        return {OURS: self.ours, **self.peers, **({READING: self.reading} if self.reading else {})}
