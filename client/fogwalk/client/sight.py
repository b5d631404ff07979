"""What the fog is drawn from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.geometry import Cell
from fogwalk_format.grids import Grid

from ..fog import Vision


class Sight(NamedTuple):
    """A vision, which may cover only a part of the map. The rest is unexplored."""

    vision: Vision
    origin: Cell = (0, 0)
    """The cell of the map that is the vision's first. It is on the corner of a tile."""

    def sees(self, cells: NDArray[np.intp], team: int, *, ever: bool) -> Grid:
        return self.vision.sees(cells - self.origin, team, ever=ever)
