"""What the player sees while the map's grids are still on their way, from the patches that have come."""

import math

import numpy as np

from fogwalk_format.geometry import Block, Cell
from fogwalk_format.patches import Patch
from fogwalk_format.records import Manifest

from ..fog import Vision
from ..world.world import door_cells
from .sight import Sight

MAX_REACH = 60  # cells; the manifest has a few more than this round the spawn
MARGIN = 32  # cells of darkness, beyond the reach of any blur or of light in walls


def first_light(
    manifest: Manifest, patches: list[Patch], cell: Cell, radius: float, team: int, tile: int
) -> Sight | None:
    """None if some cell in range is not known. It shows no more than the whole grids will: every door is closed.

    Its corner falls on a corner of the fog's tiles, which are `tile` px a side.
    """
    radius = min(radius, MAX_REACH)
    in_range = Block.around(cell, math.ceil(radius), manifest.cells.shape)
    rows, cols = in_range.grown(MARGIN, manifest.cells.shape)
    step = math.lcm(tile, manifest.cell) // manifest.cell
    block = Block(slice(rows.start // step * step, rows.stop), slice(cols.start // step * step, cols.stop))

    known, opaque = np.zeros(block.shape, bool), np.zeros(block.shape, bool)
    brush, height = np.zeros(block.shape, bool), np.zeros(block.shape, np.uint8)
    for patch in patches:
        if patch.block.overlaps(block):
            part = patch.part(patch.block.clipped(block))
            where = part.block.within(block)
            known[where], opaque[where] = True, part.sight
            brush[where] = False if part.brush is None else part.brush
            height[where] = 0 if part.height is None else part.height
    if not known[in_range.within(block)].all():
        return None

    doors = np.zeros(manifest.cells.shape, bool)  # Only the pages of it that are touched cost anything.
    for door in manifest.doors:
        if manifest.cells.under(door.rect).overlaps(block):
            doors[door_cells(door, manifest.cells)] = True
    origin = block.rows.start, block.cols.start
    vision = Vision(opaque | doors[block], height=height, brush=brush)
    vision.place([0], [np.subtract(cell, origin)], radius, team)
    return Sight(vision, origin)
