"""An estimator that another release of scikit-learn saved, built anew from its class and parameters."""

import inspect
import re
import warnings
from typing import Any

import sklearn
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.utils._param_validation import validate_parameter_constraints

from tiebreak.errors import TiebreakWarning


def rebuilt(saved: Any, description: str) -> Any:
    """`description` is the repr that it had. That names the parameters which its user chose.

    The others take today's defaults, since an old default may no longer be allowed.
    """
    if type(saved) in (list, tuple):
        return type(saved)(rebuilt(each, description) for each in saved)
    if type(saved) is dict:
        return {key: rebuilt(each, description) for key, each in saved.items()}
    if isinstance(saved, FrozenEstimator):
        _complete(saved)
        return saved
    if not isinstance(saved, BaseEstimator):
        return saved

    kind, parameters, private = type(saved), {}, {}
    for name, value in vars(saved).items():
        if name in ("_sklearn_output_config", "_metadata_request"):  # as `clone` keeps them
            private[name] = value
        elif not _may_be_chosen(name, value, description):
            continue
        elif _accepts(kind, name, value):
            parameters[name] = rebuilt(value, description)
        elif value is not None or f"{name}=None" in description:
            warnings.warn(
                f"scikit-learn {sklearn.__version__} does not take {name}={value!r} for {kind.__name__}, so "
                "the study goes on without it. To choose otherwise: tiebreak.load(path, estimator=...).",
                TiebreakWarning,
                stacklevel=2,
            )
    estimator = kind(**parameters)
    vars(estimator).update(private)
    return estimator


def _complete(fitted: Any) -> None:
    """What a model has learned is not in its parameters, so it is only given those that it lacks."""
    if isinstance(fitted, BaseEstimator):
        for name, parameter in inspect.signature(type(fitted)).parameters.items():
            if parameter.default is not parameter.empty:
                vars(fitted).setdefault(name, parameter.default)
        fitted = list(vars(fitted).values())
    if isinstance(fitted, list | tuple):
        for each in fitted:
            _complete(each)


def _may_be_chosen(name: str, value: Any, description: str) -> bool:
    if name.startswith("_") or (isinstance(value, str) and value in ("deprecated", "warn")):
        return False
    shortened = "..." in description
    return shortened or re.search(rf"\b{re.escape(name)}=", description) is not None


def _accepts(kind: type, name: str, value: Any) -> bool:
    try:
        validate_parameter_constraints(getattr(kind, "_parameter_constraints", {}), {name: value}, "")
    except ValueError:
        return False
    return name in inspect.signature(kind).parameters
