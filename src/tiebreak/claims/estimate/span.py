"""An interval's ends, as floats and as they are shown."""

import math
from fractions import Fraction

_SPARE_PLACES = 2


def as_floats(low: float, high: float, widest: float) -> tuple[float, float]:
    """0.87 - 0.83 is over 0.04 in floats, so the low end gives up its last bit."""
    step = math.ulp(max(abs(low), abs(high)))
    for _ in range(4):
        if widest < high - low <= widest + 4 * step:
            low += step
    return low, high


def between(first: str, last: str) -> str:
    """The unit is said once."""
    return last if first == last else f"between {first.split()[0]} and {last}"


def as_shown(low: float, high: float, scale: float, widest: float) -> tuple[float, float]:
    """Rounded outwards. Ends such as thirds may leave no room for that, and then look a last digit wider."""
    ends, room = [Fraction(f"{end:.13g}") for end in (low, high)], Fraction(f"{widest:.12g}")
    places = 4 - math.ceil(math.log10(scale))
    units = [Fraction(10) ** -(places + more) for more in range(_SPARE_PLACES + 1)]
    outwards = [(math.floor(ends[0] / unit) * unit, math.ceil(ends[1] / unit) * unit) for unit in units]
    first, last = next((pair for pair in outwards if pair[1] - pair[0] <= room), outwards[-1])
    return float(first), float(last)
