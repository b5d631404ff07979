"""Better pictures fade in over worse ones, so that nothing pops."""

import math

FADE_SECONDS = 0.15


def faded_in(opacity: float, dt: float) -> float:
    """The opacity `dt` seconds on. It rises fast and ends gently.

    >>> faded_in(0, FADE_SECONDS / 2), faded_in(0.75, FADE_SECONDS)
    (0.75, 1)
    """
    return 1 - max(math.sqrt(1 - opacity) - dt / FADE_SECONDS, 0) ** 2
