"""Pictures laid one over another, and drawn a part at a time."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fogwalk_format.geometry import Size, Tiling
from fogwalk_format.grids import label
from fogwalk_format.pictures import Pixels
from fogwalk_format.records import Placement

from ..folder import as_png
from ..source import Colour, Cutout

REGION = 1024  # px; overhead pictures are cut apart at multiples of this
GRAIN = 8  # px; parts that are closer than about this make one occluder
HEADROOM = 256  # px from an overhead picture down to its foot line, so that it is over any actor that it touches


class Stamp(NamedTuple):
    x: int
    y: int
    picture: Image.Image


class Drawing:
    def __init__(self, size: Size, stamps: Callable[[], Iterable[Stamp]]) -> None:
        self.size, self._make_stamps = size, stamps

    @cached_property
    def _stamps(self) -> tuple[list[Stamp], NDArray[np.intp]]:
        stamps = list(self._make_stamps())
        return stamps, np.array([(x, y, x + picture.width, y + picture.height) for x, y, picture in stamps]).reshape(
            -1, 4
        ).T

    def part(self, x: int, y: int, width: int, height: int, background: tuple[int, int, int, int]) -> Image.Image:
        stamps, (left, top, right, bottom) = self._stamps
        canvas = Image.new("RGBA", (width, height), background)
        for index in np.flatnonzero((left < x + width) & (right > x) & (top < y + height) & (bottom > y)).tolist():
            at_x, at_y, picture = stamps[index]
            box = (
                max(x - at_x, 0),
                max(y - at_y, 0),
                min(x + width - at_x, picture.width),
                min(y + height - at_y, picture.height),
            )
            canvas.alpha_composite(picture, (max(at_x - x, 0), max(at_y - y, 0)), box)
        return canvas

    def strips(self, height: int, *, over: Colour) -> Iterator[Pixels]:
        for top in range(0, self.size[1], height):
            yield np.asarray(
                self.part(0, top, self.size[0], min(height, self.size[1] - top), (*over, 255)).convert("RGB")
            )


def cut_out(drawing: Drawing) -> Iterable[Cutout]:
    """Each separate part of a drawing as an occluder. Parts that look alike share one picture."""
    cutouts: dict[str, Cutout] = {}
    regions = Tiling(drawing.size, (REGION, REGION))
    for cell in np.ndindex(*regions.shape):
        x, y, width, height = map(int, regions.rect((cell[0], cell[1])))
        region = drawing.part(x, y, width, height, (0, 0, 0, 0))
        parts = label(np.asarray(region.getchannel("A").convert("F").reduce(GRAIN)) > 0)
        for number in np.unique(parts)[int(not parts.all()) :]:
            rows, cols = np.nonzero(parts == number)
            left, top, right, bottom = cols.min(), rows.min(), cols.max() + 1, rows.max() + 1
            own = (parts[top:bottom, left:right] == number).repeat(GRAIN, axis=0).repeat(GRAIN, axis=1)
            box = tuple(int(edge) * GRAIN for edge in (left, top, right, bottom))
            picture = Image.fromarray(np.asarray(region.crop((box[0], box[1], box[2], box[3]))) * own[..., None])
            name = hashlib.sha256(f"{picture.size}".encode() + picture.tobytes()).hexdigest()[:12]
            if name not in cutouts:
                cutouts[name] = Cutout(name, picture.size, as_png(picture), [])
            cutouts[name].placements.append(Placement(name, (x + box[0], y + box[1]), y + box[3] + HEADROOM))
    return cutouts.values()
