"""Wraps the methods of moto's classes."""

from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def around(cls: Any, method: str) -> Callable[[Function], Function]:
    """Replaces a method with the decorated function, which gets the original as its first argument."""

    def decorate(wrapper: Function) -> Function:
        original = getattr(cls, method)
        setattr(cls, method, lambda *args, **kwargs: wrapper(original, *args, **kwargs))
        return wrapper

    return decorate
