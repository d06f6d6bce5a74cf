"""How the region of disagreement grows round one hypothesis, measured on a pool."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats

_CUTS_TRIED = 41


class Profile(NamedTuple):
    """The hypotheses within `radii[i]` of the centre dispute at least `masses[i]` of the pool."""

    radii: Floats
    masses: Floats

    @classmethod
    def of_points(cls, radii: Floats, masses: Floats) -> "Profile":
        """From each point's mass, and the distance to the nearest hypothesis that labels it otherwise."""
        order = np.argsort(radii)
        return cls(radii[order], masses[order].cumsum())


def coefficient(profiles: Iterable[Profile], floor: float) -> float:
    """The worst case over these centres."""
    return max(
        float((masses / np.maximum(radii, max(floor, 1e-300))).max(initial=0)) for radii, masses in profiles
    )


def model_profile(differs: NDArray[np.bool_]) -> Profile:
    """`differs` says, models by rows, where each model differs from the one at the centre."""
    packed, rows = np.packbits(differs, axis=1), differs.shape[1]
    distances = np.bitwise_count(packed).sum(axis=1)
    order = np.argsort(distances)
    disputed = np.bitwise_count(np.bitwise_or.accumulate(packed[order])).sum(axis=1)
    return Profile(distances[order] / rows, disputed / rows)


class Line:
    """Points on a line. Gap i lies just below the i-th distinct value, and the last gap above them all."""

    def __init__(self, points: Floats) -> None:
        self.values, counts = np.unique(points, return_counts=True)
        self.masses = counts / len(points)
        self.below = np.concatenate(([0], counts.cumsum())) / len(points)

    def gap(self, cut: float) -> int:
        return int(self.values.searchsorted(cut))

    def spread_gaps(self, count: int = _CUTS_TRIED) -> list[int]:
        return np.unique(self.below.searchsorted(np.linspace(0, 1, count))).tolist()

    def cut_radii(self, gap: int) -> Floats:
        """For each value, the mass that a cut must move past, from `gap`, to change its label."""
        return np.maximum(self.below[gap] - self.below[:-1], self.below[1:] - self.below[gap])

    def cut_profile(self, gap: int) -> Profile:
        return Profile.of_points(self.cut_radii(gap), self.masses)

    def interval_profile(self, start: int, stop: int) -> Profile:
        radii = np.minimum(self.cut_radii(start), self.cut_radii(stop))
        # A value outside can also be reached by giving up the interval for one that holds it alone.
        alone = self.below[stop] - self.below[start] + self.masses
        return Profile.of_points(np.minimum(radii, alone), self.masses)
