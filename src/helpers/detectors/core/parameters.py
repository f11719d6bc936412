"""Declare an estimator's parameter once: as a field, whose type says which values it takes.

This is the one use of scikit-learn's private module of constraints.
"""

from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

from sklearn.utils._param_validation import Interval, StrOptions

__all__ = ["Interval", "StrOptions"]

_Class = TypeVar("_Class", bound=type[Any])
_PLAIN = {bool: "boolean", int: Integral, float: Real, NoneType: None, Any: object}


def whole(least: int, most: int | None = None) -> Any:
    """Return the constraint for the whole numbers from `least` to `most`, both included."""
    return Interval(Integral, least, most, closed="left" if most is None else "both")


Count = Annotated[int, whole(1)]
Seed = Annotated[int, whole(0)] | None
Positive = Annotated[float, Interval(Real, 0, None, closed="neither")]
NonNegative = Annotated[float, Interval(Real, 0, None, closed="left")]
Share = Annotated[float, Interval(Real, 0, 1, closed="both")]
PositiveShare = Annotated[float, Interval(Real, 0, 1, closed="right")]


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def estimator(kind: _Class) -> _Class:
    """Make a dataclass whose fields are keyword parameters, which `fit` checks by their types."""
    dataclass(kind, kw_only=True, eq=False, repr=False)
    declared = {each.name: _constraints(each.type) for each in fields(kind)}
    kind._parameter_constraints = getattr(kind, "_parameter_constraints", {}) | declared
    return kind


def _constraints(hint: Any) -> list[Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return [constraint for each in arguments for constraint in _constraints(each)]
    if origin is Literal:
        return [StrOptions(set(arguments))]
    return list(arguments[1:]) if origin is Annotated else [_PLAIN.get(hint, hint)]
