"""Buildings as a team last saw them."""

from collections.abc import Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from fogwalk_format.errors import InvalidValue
from fogwalk_format.geometry import Block

from .arrays import Indices
from .bits import WIDTH, pack, tiles_under
from .checks import as_block
from .vision import Vision

State = TypeVar("State")


class _Building(NamedTuple, Generic[State]):
    masks: dict[int, int]
    """Its cells in each tile, as the bits of one number, so that one AND tells whether any is visible."""
    state: State


class Ghosts(Generic[State]):
    """Tell it the truth with `put` and `remove`; `known` is what the team believes.

    The two agree wherever the team sees any cell of a building. States are kept as given, so give a new
    one for each change.

    >>> import numpy as np
    >>> vision = Vision(np.zeros((1, 9)))
    >>> ghosts = Ghosts(vision)
    >>> vision.place([0], [(0, 0)], radius=3)
    >>> ghosts.put("mill", np.s_[0:1, 2:4], "whole")
    >>> vision.remove([0])
    >>> ghosts.put("mill", np.s_[0:1, 2:4], "burnt")
    >>> ghosts.known
    {'mill': 'whole'}
    """

    def __init__(self, vision: Vision, team: int = 0) -> None:
        self._vision, self._team = vision, team
        self._tile_cols = tiles_under(Block.whole(vision.opaque.shape)).cols.stop
        self._real: dict[Hashable, _Building[State]] = {}
        self._seen: dict[Hashable, _Building[State]] = {}
        self._waiting: dict[int, dict[Hashable, int]] = {}
        """By tile, the buildings of which the team is mistaken, with the cells there that would put it right."""
        self._visible: dict[int, int] = {}
        """What the team sees of the tiles that have been read since they last changed."""
        vision.listen(team, self._witness_tiles)

    @property
    def known(self) -> dict[Hashable, State]:
        return {key: building.state for key, building in self._seen.items()}

    def put(self, key: Hashable, cells: tuple[slice, slice], state: State) -> None:
        """Add or change a building that stands on `grid[rows, cols]`."""
        block = as_block(cells, self._vision.opaque.shape)
        if not self._vision.opaque[block].size:
            raise InvalidValue(f"{cells} holds no cell of the grid")
        self._stop_waiting(key)
        self._real[key] = _Building(self._masks(block), state)
        self._witness(key)

    def remove(self, key: Hashable) -> None:
        if key not in self._real:
            raise InvalidValue(f"there is no building with the id {key!r}")
        self._stop_waiting(key)
        del self._real[key]
        self._witness(key)

    def _witness_tiles(self, changed: Indices) -> None:
        tiles = changed.tolist()
        for tile in self._visible.keys() & tiles:
            del self._visible[tile]
        watched = self._waiting.keys() & tiles
        self._read(watched)
        in_view: list[Hashable] = []
        for tile in watched:
            in_view += [key for key, mask in self._waiting[tile].items() if mask & self._visible[tile]]
        for key in dict.fromkeys(in_view):
            self._stop_waiting(key)
            self._witness(key)

    def _witness(self, key: Hashable) -> None:
        real, seen = self._real.get(key), self._seen.get(key)
        if real and self._sees(real):
            self._seen[key] = real
        elif seen and self._sees(seen):
            del self._seen[key]
        for tile, mask in self._in_doubt(key).items():
            self._waiting.setdefault(tile, {})[key] = mask

    def _sees(self, building: _Building[State]) -> bool:
        self._read(building.masks)
        return any(mask & self._visible[tile] for tile, mask in building.masks.items())

    def _read(self, tiles: Iterable[int]) -> None:
        if unread := [tile for tile in tiles if tile not in self._visible]:
            places = np.stack(np.divmod(unread, self._tile_cols), axis=1)
            for tile, words in zip(unread, pack(self._vision.sees_tiles(places, self._team)), strict=True):
                self._visible[tile] = int.from_bytes(words.tobytes(), "little")

    def _stop_waiting(self, key: Hashable) -> None:
        for tile in self._in_doubt(key):
            del self._waiting[tile][key]
            if not self._waiting[tile]:
                del self._waiting[tile]

    def _in_doubt(self, key: Hashable) -> dict[int, int]:
        """By tile, where a building is and where it is believed to be, unless the two agree."""
        real, seen = self._real.get(key), self._seen.get(key)
        masks: dict[int, int] = {}
        if real is not seen:
            for building in filter(None, (real, seen)):
                for tile, mask in building.masks.items():
                    masks[tile] = masks.get(tile, 0) | mask
        return masks

    def _masks(self, block: Block) -> dict[int, int]:
        masks = {}
        for row, col in tiles_under(block).cells():
            rows, cols = _within_tile(block.rows, row), _within_tile(block.cols, col)
            one_row = (1 << cols.stop) - (1 << cols.start)
            masks[row * self._tile_cols + col] = sum(one_row << each * WIDTH for each in rows)
        return masks


def _within_tile(span: slice, tile: int) -> range:
    return range(max(span.start - tile * WIDTH, 0), min(span.stop - tile * WIDTH, WIDTH))
