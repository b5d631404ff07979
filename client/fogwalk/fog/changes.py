"""How readers learn which of a team's tiles have changed."""

from collections.abc import Callable
from weakref import WeakMethod

import numpy as np

from fogwalk_format.grids import Grid

from .arrays import Indices, distinct
from .bits import WIDTH, unpack
from .pages import Pages

MAX_BATCHES = 32  # More are merged, so that changes which nobody takes need no more memory than the grid has tiles.

Listener = Callable[[Indices], None]


class Listeners:
    """Methods to call with the numbers of changed tiles. They are held weakly, so each ends with its object."""

    def __init__(self) -> None:
        self._methods: list[WeakMethod[Listener]] = []

    def add(self, method: Listener) -> None:
        self._methods = [each for each in self._methods if each()] + [WeakMethod(method)]

    def tell(self, tiles: Indices) -> None:
        for each in self._methods:
            if method := each():
                method(tiles)


class Changes:
    """Collects the tiles in which a team's visible, explored or opaque cells may have changed."""

    def __init__(self, tiles: Indices, cols: int) -> None:
        self._batches = [tiles]
        self._cols = cols

    def __bool__(self) -> bool:
        return any(map(len, self._batches))

    def take(self) -> Indices:
        """The rows and columns of the tiles since the last call, each once, shaped (n, 2)."""
        return np.stack(np.divmod(self.take_numbers(), self._cols), axis=1)

    def take_numbers(self) -> Indices:
        """The same tiles, counted along the rows."""
        batches, self._batches = self._batches, []
        if len(batches) == 1:
            return batches[0]
        return distinct(np.concatenate([np.zeros(0, np.intp), *batches]))

    def note(self, tiles: Indices) -> None:
        self._batches.append(tiles)
        if len(self._batches) > MAX_BATCHES:
            self._batches = [self.take_numbers()]


class WholeGrid:
    """A team's visible or explored cells as one array, unpacked only where it has changed and only when asked for."""

    def __init__(self, shape: tuple[int, ...], pages: Pages, changes: Changes, ever: bool) -> None:
        self._pages, self._changes, self._ever = pages, changes, ever
        cols = pages.cols | 1  # Rows that lie a power of two apart would compete for the processor's cache.
        cells = np.zeros((pages.rows * WIDTH, cols * WIDTH), bool)
        self._tile_row = np.dtype(f"V{WIDTH}")  # Copied as one element, a tile's row moves far faster.
        self._by_tile = cells.view(self._tile_row).reshape(pages.rows, WIDTH, cols)
        self._cells = cells[: shape[0], : shape[1]]
        self._cells.flags.writeable = False

    def read(self, team: int) -> Grid:
        if self._changes:
            tiles = self._changes.take_numbers()
            cells = unpack(self._pages.read(team, tiles, self._ever))
            rows, cols = np.divmod(tiles, self._pages.cols)
            self._by_tile[rows, :, cols] = cells.view(self._tile_row)[..., 0]
        return self._cells
