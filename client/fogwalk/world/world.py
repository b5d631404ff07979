"""One map as a place: its walls, what blocks sight, its doors and its portals."""

from collections.abc import Callable

from fogwalk_format.errors import expect
from fogwalk_format.geometry import Block, Point, Rect
from fogwalk_format.grids import Grid, cells_along
from fogwalk_format.records import Door, Manifest, Portal

from .barriers import Barriers
from .walls import Walls


class World:
    """`walls` says where one can walk, and `opaque` is the grid of what blocks sight. Doors change both."""

    def __init__(self, manifest: Manifest, walk: Grid, sight: Grid) -> None:
        self.manifest = manifest
        self.walls = Walls(walk, manifest.cells)
        self._sight = Barriers(sight)
        self.opaque = self._sight.blocked
        self.sight_watchers: list[Callable[[Block], None]] = []
        """Each is called with the cells of `opaque` that a door has changed."""
        self._closed: set[Door] = set()
        for door in manifest.doors:
            self.set_door(door, closed=not door.open)

    def is_closed(self, door: Door) -> bool:
        expect("a door, from manifest.doors,", door, Door)
        return door in self._closed

    def set_door(self, door: Door, *, closed: bool) -> None:
        """Close or open a door, to both walking and sight."""
        if closed == self.is_closed(door):
            return
        block = self.manifest.cells.under(door.rect)
        if closed:
            cells = cells_along(*door.line, self.manifest.cells) if door.line else block
            self.walls.close_cells(door, cells)
            self._sight.add(door, cells)
        else:
            self.walls.open(door)
            self._sight.remove(door)
        self._closed ^= {door}
        for watcher in self.sight_watchers:
            watcher(block)

    def portal_entered(self, start: Point, end: Point) -> Portal | None:
        """The portal that a step goes into or across. One who arrives in a portal must leave it first."""
        step = Rect.around([start, end])
        for portal in self.manifest.portals:
            if not portal.rect.contains(start) and (portal.rect.contains(end) or portal.rect.overlaps(step)):
                return portal
        return None
