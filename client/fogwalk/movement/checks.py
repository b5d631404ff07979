"""What a caller gives, checked and turned into the forms that movement works with."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fogwalk_format.errors import InvalidValue

from ..world.bodies import Numbers, Points


def check_amount(name: str, amount: object) -> None:
    if not (isinstance(amount, int | float | np.number) and 0 <= amount < math.inf):
        raise InvalidValue(f"{name} must be a finite number, 0 or more, not {amount!r}")


def as_amounts(name: str, amounts: ArrayLike, count: int) -> Numbers:
    try:
        array = np.broadcast_to(np.asarray(amounts, float), (count,))
    except (TypeError, ValueError):
        raise InvalidValue(f"{name} must be one number or {count} of them, not {amounts!r}") from None
    if count:
        check_amount(name, float(array.min()))
        check_amount(name, float(array.max()))
    return array


def as_points(name: str, points: ArrayLike, count: int) -> Points:
    try:
        array = np.asarray(points, float)
    except (TypeError, ValueError):
        raise InvalidValue(f"{name} must be numbers, not {points!r}") from None
    if array.shape not in ((2,), (1, 2), (count, 2)) and (count or array.size):
        raise InvalidValue(f"{name} must be one (x, y) or have the shape ({count}, 2), not {array.shape}")
    if not np.isfinite(array).all():
        raise InvalidValue(f"{name} must be finite, unlike {array[~np.isfinite(array)][0]}")
    array = array.reshape(-1, 2)
    return np.broadcast_to(array[:, 0] + 1j * array[:, 1], (count,))
