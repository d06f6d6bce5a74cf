"""A difference between two models or cuts, in the words that a reader gets: points ahead or behind."""

import math
from typing import NamedTuple

from tiebreak.phrases import decimal, rounded


def shown_bound(bound: float, target: float) -> float:
    """The one rule for showing a bound: up to three digits, but never past a target that it meets."""
    shown = rounded(bound, 3)
    return target if bound <= target < shown else shown


class Yardstick(NamedTuple):
    """A *gap* is how far one is behind another, as a share of the scale. Below 0 it is ahead."""

    of: str
    """What is compared, such as "pass rate"."""
    span: float | None = None
    """From the worst grade to the best, if those are numbers. Otherwise a point is 1% of the scale."""
    in_points: bool = True
    """False for a cost or a loss per row."""
    widest: float = 1
    """No gap is larger, so a limit that reaches this says nothing."""

    @property
    def title(self) -> str:
        return f"points of {self.of}" if self.in_points else f"{self.of} per row"

    @property
    def of_what(self) -> str:
        """What follows an amount."""
        return f"{'of' if self.in_points else 'in'} {self.of}"

    @property
    def _factor(self) -> float:
        return self.span or (100 if self.in_points else 1)

    def number(self, gap: float) -> str:
        return decimal(gap * self._factor + 0.0)

    def amount(self, gap: float) -> str:
        number = self.number(gap)
        return f"{number} {'per row' if not self.in_points else 'point' if number == '1' else 'points'}"

    def in_full(self, gap: float) -> str:
        return f"{self.amount(gap)} {self.of_what}"

    def score(self, value: float) -> str:
        """An estimate of a model's own, in the scale's units."""
        return f"{value:.{max(3 - math.ceil(math.log10(self.span)), 0)}f}" if self.span else f"{value:.1%}"

    def up(self, gap: float, target: float = math.inf) -> float:
        """An upper limit as it is shown."""
        shown = shown_bound(gap * self._factor, target * self._factor)
        return target if shown == target * self._factor else shown / self._factor

    def down(self, gap: float, target: float = -math.inf) -> float:
        return 0.0 - self.up(-gap, -target)

    def exact(self, gap: float) -> float:
        """A known gap as it is shown."""
        return float(f"{round(gap, 8) * self._factor:.3g}") / self._factor

    def rough(self, gap: float, low: float, high: float) -> float:
        """An estimate as it is shown, which is never outside what is proved."""
        return min(max(float(f"{gap * self._factor:.2g}") / self._factor, low), high)

    def side(self, gap: float) -> str:
        """For a table whose heading has the unit."""
        return f"{self.number(abs(gap))} {'behind' if gap > 0 else 'ahead'}" if gap else "level"

    def between(self, low: float, high: float) -> str:
        """The same for two limits, of which any that says nothing is left out."""
        if low <= -self.widest and high >= self.widest:
            return "nothing yet"
        if low <= -self.widest or high >= self.widest:
            gap, is_upper = (high, True) if low <= -self.widest else (low, False)
            if not gap:
                return "not behind" if is_upper else "not ahead"
            return f"at {'most' if (gap > 0) == is_upper else 'least'} {self.side(gap)}"
        if low * high > 0 and low != high:
            near, far = sorted((low, high), key=abs)
            return f"{self.number(abs(near))} to {self.side(far)}"
        return " to ".join(dict.fromkeys(map(self.side, (low, high))))

    def stands(self, gap: float, rival: str = "") -> str:
        """Such as "2 points behind 'prod'". Only with a rival does it say of what."""
        if not gap:
            return f"level with {rival}" if rival else "level"
        side = "behind" if gap > 0 else "ahead of" if rival else "ahead"
        return f"{self.in_full(abs(gap))} {side} {rival}" if rival else f"{self.amount(abs(gap))} {side}"

    def no_worse_than(self, gap: float, rival: str = "") -> str:
        if not gap:
            return f"not behind {rival}".strip()
        return f"at {'most' if gap > 0 else 'least'} {self.stands(gap, rival)}"

    def no_better_than(self, gap: float, rival: str = "", *, strictly: bool = False) -> str:
        if not gap:
            return f"{'behind' if strictly else 'level with or behind'} {rival}".strip()
        limits = ("more than", "less than") if strictly else ("at least", "at most")
        return f"{limits[gap < 0]} {self.stands(gap, rival)}"
