"""A copy of what one team knows, from which all of its fog's pictures are worked out."""

import numpy as np

from fogwalk_format.geometry import Block, Cell
from fogwalk_format.grids import Grid

from .arrays import Indices
from .bits import WIDTH, Words, pack, put_tiles, tiles_under
from .changes import Changes
from .spreading import widened
from .vision import Vision

NEARBY = 3  # tiles round any news whose walls must be known, since light reaches right across a building


class Known:
    """The floor, explored and visible cells, as bits. Only tiles on or near any news are filled in.

    Being a copy, it is a frame behind until `follow` is called, which gives a new picture something to ease
    from. It also outlasts a change of vision, as from a first light to the whole map's.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        cell_size: int,
        team: int = 0,
        *,
        lasting: bool = False,
        upright: bool = False,
        scale: float = 1,
    ) -> None:
        self.shape, self.cell_size, self.upright, self.scale = shape, cell_size, upright, scale
        self._team, self._lasting = team, lasting
        self._tiles = rows, cols = tiles_under(Block.whole(shape)).shape
        self._words: Words = np.zeros((3, rows * cols, WIDTH), np.uint32)
        self._rows_on_map = (np.arange(rows * WIDTH) < shape[0]).reshape(rows, WIDTH) * np.uint32(0xFFFFFFFF)
        self._cols_on_map = pack((np.arange(cols * WIDTH) < shape[1]).reshape(cols, 1, WIDTH))
        self.revision = 0
        self._revised = np.zeros(self._tiles, np.int32)
        """The revision at which each tile was last copied."""
        self._source: tuple[Vision, Changes] | None = None

    def follow(self, vision: Vision, origin: Cell = (0, 0)) -> None:
        """Copy what has changed. The vision's first cell is the map's `origin`, on the corner of a tile."""
        is_new = self._source is None or self._source[0] is not vision
        if self._source is None or is_new:
            self._source = vision, vision.watch(self._team)
        if not (is_new or self._source[1]):
            return
        self.revision += 1
        stale = self._revised > 0 if is_new else np.zeros(self._tiles, bool)
        if is_new:
            self._words[:, stale.ravel()] = 0
            self._revised[stale] = self.revision

        top, left = origin[0] // WIDTH, origin[1] // WIDTH
        height, width = tiles_under(Block.whole(vision.opaque.shape)).shape
        covered = np.s_[top : top + height, left : left + width]
        changed = np.zeros((height, width), bool)
        changed.put(self._source[1].take_numbers(), True)
        nearby = changed
        for _ in range(NEARBY):
            nearby = widened(nearby)
        changed |= nearby & (self._revised[covered] == 0) | stale[covered]
        self._revised[covered][changed] = self.revision

        tiles = np.flatnonzero(changed)
        rows, cols = np.divmod(tiles, width)
        self._put(rows + top, cols + left, *vision.words(tiles, self._team))

    def changed_since(self, revision: int, tiles: Block) -> Grid:
        return self._revised[tiles] > revision

    def words(self, rows: Indices, cols: Indices) -> Words:
        """The floor, explored and visible cells of these tiles, along the first axis. None lies off the map."""
        return self._words.take(rows * self._tiles[1] + cols, axis=1)

    def _put(self, rows: Indices, cols: Indices, opaque: Words, explored: Words, visible: Words) -> None:
        on_map = self._rows_on_map.take(rows, axis=0) & self._cols_on_map.take(cols, axis=0)
        layers = ~opaque, explored, explored if self._lasting else visible
        for kept, layer in zip(self._words, layers, strict=True):
            put_tiles(kept, rows * self._tiles[1] + cols, layer & on_map)
