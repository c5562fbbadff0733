"""How the library tells its caller what is going on, without printing."""

import logging
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, TypeVar

Step = TypeVar("Step")
Display = Callable[[Iterable[Any], int, str], Iterable[Any]]

log = logging.getLogger("eigenfaces")
display: ContextVar[Display | None] = ContextVar("display", default=None)


def tracked(steps: Iterable[Step], total: int, label: str) -> Iterable[Step]:
    """Pass `steps` through the caller's progress display, if there is one."""
    show = display.get()
    return show(steps, total, label) if show and total > 1 else steps
