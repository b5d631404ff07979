"""Terrain that a game paints over the map, on corner tiles."""

from fogwalk_format.errors import InvalidValue, expect
from fogwalk_format.geometry import Block, Point, Size, Tiling, as_point
from fogwalk_format.grids import Grid

from .corners import CornerGrid


class Terrain:
    """One grid of corners for each kind that has been painted. Points and radii are in map pixels."""

    def __init__(self, size: Size, tile: int) -> None:
        self.tile = tile
        self.shape = Tiling(size, (tile, tile)).shape
        self.kinds: dict[str, CornerGrid] = {}
        self.revision = 0
        self._changes: list[Block] = []

    def paint(self, kind: str, at: Point, radius: float = 0) -> None:
        """Paint the corner nearest to a point, and all within `radius` of that corner."""
        self._brush(self._grid(kind), at, radius, True)

    def erase(self, at: Point, radius: float = 0, kind: str | None = None) -> None:
        """Erase one kind, or by default all."""
        for name, grid in self.kinds.items():
            if kind in (None, name):
                self._brush(grid, at, radius, False)

    def add(self, kind: str, corners: Grid) -> None:
        """Paint the marked corners, given an array shaped like a kind's `vertices`."""
        self._grid(kind).vertices |= corners
        self._note(Block.whole(self.shape))

    def clear(self) -> None:
        for grid in self.kinds.values():
            grid.vertices[:] = False
        self._note(Block.whole(self.shape))

    def take_changes(self) -> list[Block]:
        """The tiles that may have changed since the last call."""
        changes, self._changes = self._changes, []
        return changes

    def _grid(self, kind: str) -> CornerGrid:
        expect("a kind of terrain", kind, str)
        if kind not in self.kinds:
            if not kind.isprintable():  # It could not be saved.
                raise InvalidValue(f"a kind of terrain must be printable text, not {kind!r}")
            self.kinds[kind] = CornerGrid(self.shape)
        return self.kinds[kind]

    def _brush(self, grid: CornerGrid, at: Point, radius: float, value: bool) -> None:
        at = as_point(at)
        vertices = grid.circle((round(at[1] / self.tile), round(at[0] / self.tile)), radius / self.tile, value)
        self._note(vertices.grown(1, self.shape))

    def _note(self, tiles: Block) -> None:
        self._changes = _merged(self._changes, tiles)
        self.revision += 1


def _merged(blocks: list[Block], new: Block) -> list[Block]:
    """The blocks with one more, joined wherever they overlap."""
    while overlapped := next(filter(new.overlaps, blocks), None):
        blocks = [block for block in blocks if block is not overlapped]
        new = new.joined(overlapped)
    return [*blocks, new]
