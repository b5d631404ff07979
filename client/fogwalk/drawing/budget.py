"""Spreads a burst of arrivals over several frames."""

import math

from fogwalk_format.pictures import Pixels

UPLOAD_BYTES = 1_250_000  # per frame: two usual chunks, or about a third of a millisecond


class Budget:
    """What one frame may upload. The first picture always fits, or a large one would never show."""

    def __init__(self, limit: float = UPLOAD_BYTES) -> None:
        self._limit, self._spent = limit, 0

    @property
    def is_unlimited(self) -> bool:
        return self._limit == math.inf

    def spend(self, pixels: Pixels) -> bool:
        if self._spent and self._spent + pixels.nbytes > self._limit:
            return False
        self._spent += pixels.nbytes
        return True
