"""A curve with its confidence band."""

from dataclasses import dataclass

from rocsweep.arrays import Array, Floats, Ints
from rocsweep.results.display import MAX_ROWS, Result, Table, abridged, cell

_AXES = {
    "roc": ("fpr", "tpr"),
    "pr": ("recall", "precision"),
    "calibration": ("predicted", "observed"),
    "net_benefit": ("risk", "net benefit"),
}


@dataclass(frozen=True, eq=False, repr=False)
class CurveBand(Result):
    """A curve with its confidence band.

    Attributes
    ----------
    x, y : ndarray
        The points of the curve.
    low, high : ndarray
        The band at each `x`.
    curve : str
        Which curve it is.
    simultaneous : bool
        Whether the band holds the curve at all the points at once, rather than at each.
    confidence_level : float
        The band's.
    n_undefined : ndarray
        The replicates that had no value at each point.
    """

    x: Floats
    y: Floats
    low: Floats
    high: Floats
    curve: str
    simultaneous: bool
    confidence_level: float
    n_undefined: Ints

    def to_dict(self) -> dict[str, Array]:
        """Columns ready for a data frame."""
        return {"x": self.x, "y": self.y, "low": self.low, "high": self.high}

    def sections(self) -> list[str | Table]:
        columns = self.to_dict().values()
        rows = [["..." if i is None else cell(c[i]) for c in columns] for i in abridged(len(self.x), MAX_ROWS)]
        kind = "simultaneous" if self.simultaneous else "pointwise"
        note = f"A {kind} {100 * self.confidence_level:g}% band at {len(self.x):,} points."
        if self.n_undefined.any():
            note += f" Up to {self.n_undefined.max():,} replicates had no value at a point, and are left out there."
        return [Table([*_AXES[self.curve], "low", "high"], rows), note]
