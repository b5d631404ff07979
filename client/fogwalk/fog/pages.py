"""Each team's visible and explored cells, kept only for the tiles that it has seen.

A tile is 32 cells square. One team's tile has an address, `team slot * tiles + tile`, and a table leads
from each address to a page of 32 words. All the rest lead to page 0, which stays blank.
"""

import numpy as np

from fogwalk_format.geometry import Block

from .arrays import Indices, grown
from .bits import WIDTH, Words, tiles_under


class Pages:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.rows, self.cols = (span.stop for span in tiles_under(Block.whole(shape)))
        self.tiles = self.rows * self.cols
        self.table = np.zeros((1, self.tiles), np.int32)
        """The page of each [team slot, tile]."""
        self.visible: Words = np.zeros((1, WIDTH), np.uint32)
        self.explored: Words = np.zeros((1, WIDTH), np.uint32)
        self._count = 1

    def layer(self, ever: bool) -> Words:
        return self.explored if ever else self.visible

    def tiles_in(self, block: Block) -> Indices:
        """The numbers of the tiles under a block of cells, as [row of tiles, column of tiles]."""
        rows, cols = (np.arange(span.start, span.stop) for span in tiles_under(block))
        tiles: Indices = rows[:, None] * self.cols + cols
        return tiles

    def tiles_of(self, team: int) -> Indices:
        """The tiles for which a team has pages."""
        return np.flatnonzero(self.table[team])

    def read(self, team: int, tiles: Indices, ever: bool) -> Words:
        pages: Indices = self.table[team].take(tiles)
        return self.layer(ever).take(pages, axis=0)

    def open(self, addresses: Indices) -> Indices:
        """The pages to write for these distinct addresses."""
        pages = self.table.take(addresses).astype(np.intp)
        missing = (pages == 0).nonzero()[0]
        if len(missing):
            pages[missing] = np.arange(self._count, self._count + len(missing))
            self.table.put(addresses, pages)
            self._count += len(missing)
            self.visible = grown(self.visible, self._count)
            self.explored = grown(self.explored, self._count)
        return pages
