"""One check for each quantity that the formulas share, by the argument's name."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from numbers import Real
from typing import Any, ParamSpec, TypeVar

from tiebreak.errors import TiebreakError
from tiebreak.limits import between, whole_number

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def _share(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise TiebreakError(f"{name} must be a number from 0 to 1; got {value!r}.")


_CHECKS: dict[str, Callable[[str, Any], object]] = {
    **dict.fromkeys(("epsilon", "delta"), partial(between, low=0, high=1)),
    **dict.fromkeys(("coefficient", "mean"), partial(between, low=0)),
    **dict.fromkeys(("noise", "floor", "quantile", "width", "distance"), _share),
    **dict.fromkeys(("vc", "size", "points", "labels"), partial(whole_number, least=1)),
    **dict.fromkeys(("dimension", "factor"), partial(whole_number, least=2)),
}


def checked(formula: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    signature = inspect.signature(formula)

    @wraps(formula)
    def checked_formula(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            if name in _CHECKS and value is not signature.parameters[name].default:
                _CHECKS[name](name, value)
        return formula(*args, **kwargs)

    return checked_formula
