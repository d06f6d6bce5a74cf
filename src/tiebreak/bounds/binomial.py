"""Confidence limits for the chance of an event, from how often it was seen."""

import math
from typing import Any

import numpy as np
from scipy.special import betainccinv, betaincinv, betaln, xlog1py, xlogy


def lower_limit(count: Any, size: int, delta: Any) -> Any:
    """The Clopper-Pearson limit that is too high with probability at most `delta`."""
    return np.where(count > 0, betaincinv(np.maximum(count, 1), size - count + 1, delta), 0.0)


def upper_limit(count: Any, size: int, delta: Any) -> Any:
    """The Clopper-Pearson limit that is too low with probability at most `delta`."""
    return np.where(count < size, betainccinv(count + 1, np.maximum(size - count, 1), delta), 1.0)


def anytime_upper_limit(count: int, size: int, delta: float) -> float:
    """An upper limit that holds at every `size` at once, by Ville's inequality for a uniform mixture."""
    if count == size:
        return 1.0
    least_likelihood = betaln(count + 1, size - count + 1) + math.log(delta)
    low, high = count / size, 1.0
    while high - low > 1e-4 * high:
        middle = (low + high) / 2
        if xlogy(count, middle) + xlog1py(size - count, -middle) > least_likelihood:
            low = middle
        else:
            high = middle
    return high


def nth_share(delta: float, use: int) -> float:
    """δ/(k(k+1)) for the k-th use of a bound. These sum to δ."""
    return delta / (use * (use + 1))
