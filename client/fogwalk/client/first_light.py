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


def first_light(manifest: Manifest, patches: list[Patch], cell: Cell, radius: float, team: int) -> Sight | None:
    """None if some cell in range is not known. It shows no more than the whole grids will: every door is closed."""
    radius = min(radius, MAX_REACH)
    in_range = Block.around(cell, math.ceil(radius), manifest.cells.shape)
    around = in_range.grown(MARGIN, manifest.cells.shape)
    block = around.scaled(1 / Vision.TILE).scaled(Vision.TILE).grown(0, manifest.cells.shape)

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
        if not door.window and manifest.cells.under(door.rect).overlaps(block):
            doors[door_cells(door, manifest.cells)] = True
    origin = block.rows.start, block.cols.start
    vision = Vision(opaque | doors[block], height=height, brush=brush)
    vision.place([0], [np.subtract(cell, origin)], radius, team)
    return Sight(vision, origin)
