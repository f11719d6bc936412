"""Compile hot loops with numba, which is loaded only when one of them first runs."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any, TypeVar, overload

_Function = TypeVar("_Function", bound=Callable[..., Any])


@overload
def compiled(function: _Function, /) -> _Function: ...
@overload
def compiled(**options: Any) -> Callable[[_Function], _Function]: ...
def compiled(function: Any = None, /, **options: Any) -> Any:
    """Stand for ``numba.njit(cache=True, nogil=True, **options)``, with or without brackets."""
    return partial(compiled, **options) if function is None else _Compiled(function, options)


class _Compiled:
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self._function = function
        self._options: dict[str, Any] = {"nogil": True} | options

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        try:
            return numba.njit(self._function, cache=True, **self._options)
        except RuntimeError:  # Neither the installation nor the home folder can hold the cache.
            return numba.njit(self._function, **self._options)

    @property
    def _numba_type_(self) -> Any:
        """What numba sees when one compiled function calls another."""
        return self._dispatcher._numba_type_

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._dispatcher(*arguments, **keywords)
