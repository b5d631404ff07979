"""A timed route for the player, as `--route` reads it."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from fogwalk_format.errors import FogwalkError, InvalidValue
from fogwalk_format.geometry import Point
from fogwalk_format.records import Coordinate, explain

FORM = '{"points": [[seconds, x, y], ...]}'


class _File(msgspec.Struct):
    points: list[tuple[float, Coordinate, Coordinate]]

    def __post_init__(self) -> None:
        if not self.points:
            raise ValueError("there are no points")
        for (earlier, *_), (later, *_) in pairwise(self.points):
            if later < earlier:
                raise ValueError(f"the time goes back from {earlier} to {later}")


class Route:
    """Straight lines through (seconds, x, y) points.

    >>> Route([(0, 0, 0), (2, 100, 50)]).at(1)
    (50.0, 25.0)
    """

    def __init__(self, points: Sequence[tuple[float, float, float]]) -> None:
        if np.shape(points)[1:] != (3,):
            raise InvalidValue(f"a route's points must each be (seconds, x, y), not {points[:1]}")
        self._times, self._xs, self._ys = np.array(points, float).T.copy()
        self.seconds = float(self._times[-1])

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls(msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=_File).points)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise FogwalkError(f"{file} is not a route of the form {FORM}: {explain(error)}") from None

    def at(self, seconds: float) -> Point:
        return float(np.interp(seconds, self._times, self._xs)), float(np.interp(seconds, self._times, self._ys))
