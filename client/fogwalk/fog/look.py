"""How fog and terrain look."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.errors import InvalidValue

from .sheets import Sheet

Colour = tuple[int, int, int, int]


@dataclass(frozen=True, kw_only=True)
class Look:
    """Colours are RGBA from 0 to 255, and tile sizes are in map pixels."""

    unexplored: Colour = (0, 0, 0, 255)
    unseen: Colour = (4, 7, 18, 148)
    """Over ground that is explored and not now visible."""
    lasting: bool = False
    """Fog never returns once it has lifted."""
    fog_tile: int = 32
    fog_sheet: Sheet | None = None
    """For tile fog. Its opaque pixels are fog or, if it has no transparency, its dark ones."""
    terrain: Mapping[str, Sheet] = field(default_factory=dict)
    """A sheet for each kind of terrain, from the bottom up."""
    terrain_tile: int = 32

    def __post_init__(self) -> None:
        for colour in (self.unexplored, self.unseen):
            if len(colour) != 4 or not all(0 <= channel <= 255 for channel in colour):
                raise InvalidValue(f"a colour must be four numbers from 0 to 255, not {colour}")
        for tile in (self.fog_tile, self.terrain_tile):
            if tile not in range(8, 513):
                raise InvalidValue(f"a tile must be a whole number of px from 8 to 512, not {tile}")

    @property
    def fog_colours(self) -> NDArray[np.float64]:
        """Unexplored and unseen, premultiplied, from 0 to 1."""
        colours: NDArray[np.float64] = np.array([self.unexplored, self.unseen]) / 255
        colours[:, :3] *= colours[:, 3:]
        return colours
