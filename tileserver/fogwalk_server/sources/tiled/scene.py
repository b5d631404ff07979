"""A Tiled map's art as sprites, each of which lies on the ground, stands up, or hangs overhead."""

from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fogwalk_format.errors import BuildError
from fogwalk_format.grids import Grid

from .cells import MAX_TILES, Integers
from .drawing import Picture, Sprites
from .fringe import fringe_things
from .layers import Flat, Layers, Tint
from .meanings import is_named, is_true
from .placing import moved, warped
from .records import Object
from .tilesets import Sheet
from .walls import Walls

GROUND, OVERHEAD = -1, -2
TALL = 1.25  # tiles; art that is higher than this rises above its cell
BROAD = 12  # tiles; an object that is wider than this is a backdrop


class Staged(NamedTuple):
    sprites: Sprites
    things: Integers
    """For each sprite: GROUND, OVERHEAD, or a number that it shares with the rest of the thing that stands there."""
    feet: NDArray[np.float64]
    """For each sprite that stands, the y of its own foot."""


class Scene:
    def __init__(self, layers: Layers, walls: Walls) -> None:
        self._layers, self._walls, self._lattice, self._placer = layers, walls, layers.lattice, layers.placer
        self._sheets = {
            flat: Sheet(f"the layer {flat.layer.name!r}", flat.layer.image, None, flat.layer.transparentcolor)
            for flat in layers.drawn
            if flat.layer.image
        }
        self._picture = cache(self._make_picture)

    @cached_property
    def staged(self) -> Staged:
        """The first overhead layer and all above it are overhead, but for objects that stand clear of them."""
        parts, roofs, count = [_lying(Sprites.joined([]))], list[Sprites](), 0
        for flat in self._layers.drawn:
            stage = self._image if flat.layer.image else self._objects if flat.objects else self._tiles
            sprites, things, feet = stage(flat)
            if roofs or "overhead" in flat.roles:
                is_over = np.ones(len(sprites), bool)
                if flat.objects and "overhead" not in flat.roles:
                    is_over = (things == GROUND) | _touch(sprites, Sprites.joined(roofs))
                things[is_over] = OVERHEAD
                roofs.append(sprites[is_over])
            is_shown = sprites.boxes[:, 2] > sprites.boxes[:, 0]
            things[things >= 0] += count
            parts.append(Staged(sprites[is_shown], things[is_shown], feet[is_shown]))
            count += len(sprites)
        all_sprites, all_things, all_feet = zip(*parts, strict=True)
        return Staged(Sprites.joined(all_sprites), np.concatenate(all_things), np.concatenate(all_feet))

    def _tiles(self, flat: Flat) -> Staged:
        """Those of a fringe layer stand, and so do walls that are higher than their cells."""
        lattice, cells = self._lattice, flat.cells.where(self._lattice.draw_order(flat.cells))
        distinct, numbers = np.unique(cells.gids, return_inverse=True)
        gids = distinct.tolist()
        pictures = [self._tile(gid, flat.tint) for gid in gids]
        sprites = Sprites.of(pictures, numbers, lattice.corners(cells.cols, cells.rows) + flat.offset)

        is_tall = np.array([each.box[1] < (1 - TALL) * lattice.tile[1] for each in pictures], bool)
        if "fringe" in flat.roles:
            can_stand = [each.image.width > 0 for each in pictures]
        else:
            may_stand = is_tall & ("ground" not in flat.roles)
            can_stand = [may and self._walls.is_wall(gid, flat) for gid, may in zip(gids, may_stand, strict=True)]
        stands = np.array(can_stand, bool)[numbers]
        _, things, feet = _lying(sprites)
        if lattice.is_orthogonal:
            boxes, tall = sprites.boxes[stands], is_tall[numbers[stands]]
            things[stands] = fringe_things(cells.where(stands), boxes, tall)
        else:
            things[stands] = np.flatnonzero(stands)
            feet = lattice.middles(cells.cols, cells.rows)[:, 1] + flat.offset[1]
        return Staged(sprites, things, feet)

    def _objects(self, flat: Flat) -> Staged:
        shown = [each for each in flat.objects if each.gid and each.visible and self._layers.tilesets.face(each.gid)]
        if flat.layer.draworder != "index":
            shown.sort(key=lambda thing: self._placer.anchor(thing)[1])
        pictures, places, matrices = [], [], list(map(self._placer.as_object, shown))
        for thing, matrix in zip(shown, matrices, strict=True):
            matrix[:2, 2] += flat.offset
            places.append(np.floor(matrix[:2, 2]))  # Copies that are whole pixels apart share a picture.
            within_pixel = matrix.copy()
            within_pixel[:2, 2] %= 1
            tint = (*flat.tint[:3], flat.tint[3] * thing.opacity)
            pictures.append(self._picture(thing.gid, tint, within_pixel.tobytes()))

        staged = _lying(Sprites.of(pictures, range(len(pictures)), places))
        for number, (thing, picture, matrix) in enumerate(zip(shown, pictures, matrices, strict=True)):
            if self._stands(thing, picture, flat):
                staged.things[number] = number
                # Nobody walks in a thing's collision shapes, so their middle parts those behind from those in front.
                if bases := [moved(shape, matrix).bounds.centre[1] for shape in self._placer.own_shapes(thing.gid)]:
                    staged.feet[number] = max(bases)
        return staged

    def _stands(self, thing: Object, picture: Picture, flat: Flat) -> bool:
        if "flat" in thing.properties:
            return not is_true(thing.properties["flat"])
        if "fringe" in flat.roles:
            return True
        if "ground" in flat.roles or is_named("ground", self._layers.names, thing.name, thing.kind):
            return False
        width, height = np.divide(picture.image.size, self._lattice.tile)
        is_upright = abs((thing.rotation + 180) % 360 - 180) < 30
        return bool(is_upright and height > TALL and width <= BROAD)

    def _image(self, flat: Flat) -> Staged:
        sheet, layer = self._sheets[flat], flat.layer
        corner = self._lattice.from_screen(flat.offset)
        axes = zip((layer.repeatx, layer.repeaty), corner, sheet.size, self._lattice.size, strict=True)
        xs, ys = (np.arange(at % step - step, end, step) if repeats else [at] for repeats, at, step, end in axes)
        if len(xs) * len(ys) > MAX_TILES // 16:
            raise BuildError(f"the picture of the layer {layer.name!r} is repeated too often; make it larger")
        places = list(product(xs, ys))
        return _lying(Sprites.of([Picture(_tinted(sheet.picture, flat.tint))], [0] * len(places), places))

    def _tile(self, gid: int, tint: Tint) -> Picture:
        if not self._layers.tilesets.face(gid):
            return Picture(Image.new("RGBA", (1, 1)))
        return self._picture(gid, tint, self._placer.in_cell(gid).tobytes())

    def _make_picture(self, gid: int, tint: Tint, packed_matrix: bytes) -> Picture:
        face, matrix = self._layers.tilesets.face(gid), np.frombuffer(packed_matrix).reshape(3, 3)
        assert face
        left, top, image = warped(_tinted(face.picture(), tint), matrix)
        return Picture(image, left, top)


def _lying(sprites: Sprites) -> Staged:
    return Staged(sprites, np.full(len(sprites), GROUND), sprites.boxes[:, 3].astype(float))


def _touch(these: Sprites, those: Sprites) -> Grid:
    return np.array([len(those.within(box)) > 0 for box in these.boxes.tolist()], bool)


def _tinted(picture: Image.Image, tint: Tint) -> Image.Image:
    if tint == (1, 1, 1, 1):
        return picture
    return picture.point([min(max(round(value * share), 0), 255) for share in tint for value in range(256)])
