"""Share out a map's chunks, occluders and cells among its regions."""

import math
from collections import defaultdict

from fogwalk_format.geometry import Block, Cell, Size, Tiling
from fogwalk_format.layout import region_path
from fogwalk_format.occluders import Occluder, Occluders
from fogwalk_format.patches import Patch
from fogwalk_format.pyramid import Pyramid
from fogwalk_format.records import DEFAULT_REGION, Stamp
from fogwalk_format.regions import encode_region

from .publish import Output

USUAL_CHUNKS = 64  # A region with more is slow to arrive,
USUAL_CELLS = 512  # and so is one with more of these along a side.


def choose_squares(size: Size, chunk: Size, cell: int) -> Tiling:
    """Smaller ones for tiny chunks, until listing them would make the manifest longer than a region.

    >>> [choose_squares((10_000, 10_000), chunk, 10).tile[0] for chunk in [(500, 300), (128, 128), (32, 32)]]
    [2048, 1024, 512]
    """
    side = min(DEFAULT_REGION, USUAL_CELLS * cell)
    while True:
        squares = Tiling(size, (side, side))
        chunks = squares.rect((0, 0)).area / math.prod(chunk)
        if chunks <= max(USUAL_CHUNKS, 4 * math.prod(squares.shape)):
            return squares
        side //= 2


def write_regions(
    squares: Tiling, pyramid: Pyramid, occluders: Occluders, cells: Tiling, grids: Patch, output: Output
) -> list[Stamp]:
    """The chunks must have been written. `grids` is the whole map's."""
    overlapping = defaultdict[Cell, list[Occluder]](list)
    for occluder in occluders.all:
        # One that is off the map goes in the nearest, so that the build's report can tell of it.
        for square in list(squares.under(occluder.rect).cells()) or [squares.at(occluder.rect.centre)]:
            overlapping[square].append(occluder)
    stamps = []
    for square in Block.whole(squares.shape).cells():
        area = squares.rect(square)
        chunks = [output.files[pyramid.path(chunk)].stages for chunk in pyramid.starting_in(area)]
        content = encode_region(chunks, overlapping[square], grids.part(cells.under(area)))
        stamps.append(output.write(region_path(*square), content))
    return stamps
