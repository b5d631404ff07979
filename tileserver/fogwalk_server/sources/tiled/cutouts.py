"""What stands up or hangs overhead, as occluders."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product

import numpy as np
import xxhash
from numpy.typing import NDArray
from PIL import Image

from fogwalk_format.geometry import Size
from fogwalk_format.grids import label
from fogwalk_format.occluders import HEADROOM
from fogwalk_format.records import MAX_ITEM_SIDE, Placement

from ..source import Cutout
from .cells import Integers
from .drawing import Box, Picture, Sprites
from .scene import GROUND, OVERHEAD, Staged

GRAIN = 8  # px; overhead parts that are closer than about this make one roof
LARGE, SHRED = 512, 32  # px; an overhead picture that is large may hold many roofs, so it is cut into shreds


def cut_out(staged: Staged, size: Size) -> Iterable[Cutout]:
    """Things that look alike share one picture."""
    cutouts: dict[str, Cutout] = {}
    for number, (own, laid_on, foot) in enumerate([*_standing(staged), *_roofs(staged, size)]):
        boxes = list(_pieces(own.bounds, size))
        for box in boxes:
            piece = own[own.within(box)] if boxes[1:] else own
            if not len(piece):
                continue
            name = _name(box, piece, laid_on)
            if name not in cutouts:
                cutouts[name] = Cutout(name, partial(_picture, box, piece, laid_on), [])
            cutouts[name].placements.append(Placement(name, box[:2], foot, str(number) if boxes[1:] else None))
    return cutouts.values()


def ground_of(staged: Staged, size: Size) -> Sprites:
    """What lies flat, and a copy of each roof that goes on in it.

    Artists often put overhead only the tiles of a roof that one can get behind, and the rest on the ground. Such a
    roof would fade in patches. Over a copy of itself it stays whole, and whoever is behind shows through it.
    """
    ground = staged.sprites[staged.things == GROUND]
    parts = [ground]
    for roof, _, _ in _roofs(staged, size):
        under = ground[ground.within(roof.bounds)]
        if not {each.digest for each in roof.pictures}.isdisjoint(each.digest for each in under.pictures):
            places = [(x - picture.box[0], y - picture.box[1]) for picture, (x, y, _, _) in roof]
            parts.append(Sprites.of([picture.solid for picture in roof.pictures], range(len(roof)), places))
    return Sprites.joined(parts)


def _standing(staged: Staged) -> Iterator[tuple[Sprites, Sprites, float]]:
    """Each thing, what is laid on it, and its foot.

    Tiled draws by layer, and a game draws by foot. Whatever Tiled draws over a thing, and a game would draw under it,
    is also painted onto it, as a sign is on a house. So the picture stays Tiled's.
    """
    if not (stands := staged.things >= 0).any():
        return
    first = stands.argmax()  # Nothing before it can be over anything that stands.
    sprites, things = staged.sprites[np.arange(first, len(stands))], staged.things[first:]
    members = _grouped(things, np.flatnonzero(things >= 0))
    feet = np.where(things == OVERHEAD, sprites.boxes[:, 3] + HEADROOM, -np.inf)
    for own in members:
        feet[own] = staged.feet[first + own].max()
    for own in members:
        near = sprites.within(sprites[own].bounds)
        laid_on = near[(near > own[0]) & (feet[near] <= feet[own[0]]) & (things[near] != things[own[0]])]
        yield sprites[own], sprites[laid_on], float(feet[own[0]])


def _roofs(staged: Staged, size: Size) -> Iterator[tuple[Sprites, Sprites, float]]:
    sprites = _shredded(staged.sprites[staged.things == OVERHEAD])
    sprites = sprites[sprites.within((0, 0, *size))]
    if not len(sprites):
        return
    boxes = sprites.boxes.clip(0, size * 2)
    grains = np.hstack([boxes[:, :2] // GRAIN, -(-boxes[:, 2:] // GRAIN)])
    covered = np.zeros(grains[:, :1:-1].max(axis=0), bool)
    for left, top, right, bottom in grains.tolist():
        covered[top:bottom, left:right] = True
    nothing = Sprites.joined([])
    for own in _grouped(label(covered)[grains[:, 1], grains[:, 0]], np.arange(len(sprites))):
        yield sprites[own], nothing, int(boxes[own, 3].max()) + HEADROOM


def _grouped(numbers: NDArray[np.integer], indices: Integers) -> list[Integers]:
    order = indices[numbers[indices].argsort(kind="stable")]
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def _shredded(sprites: Sprites) -> Sprites:
    pictures, places = [], []
    for picture, (x, y, _, _) in sprites:
        shreds = [picture] if max(picture.image.size) <= LARGE else list(_shreds(picture))
        pictures += shreds
        places += [(x - picture.box[0], y - picture.box[1])] * len(shreds)
    return Sprites.of(pictures, range(len(pictures)), places)


def _shreds(picture: Picture) -> Iterator[Picture]:
    for top, left in product(range(0, picture.image.height, SHRED), range(0, picture.image.width, SHRED)):
        if (shred := picture.image.crop((left, top, left + SHRED, top + SHRED))).getbbox():
            yield Picture(shred, picture.box[0] + left, picture.box[1] + top)


def _pieces(box: Box, size: Size) -> Iterator[Box]:
    """What is on the map of a box, in pieces that an item can hold."""
    right, bottom = min(box[2], size[0]), min(box[3], size[1])
    for y, x in product(range(max(box[1], 0), bottom, MAX_ITEM_SIDE), range(max(box[0], 0), right, MAX_ITEM_SIDE)):
        yield x, y, min(x + MAX_ITEM_SIDE, right), min(y + MAX_ITEM_SIDE, bottom)


def _name(box: Box, own: Sprites, laid_on: Sprites) -> str:
    digest = xxhash.xxh3_64(repr((box[2] - box[0], box[3] - box[1], len(own))).encode())
    for sprites in (own, laid_on):
        digest.update((sprites.boxes[:, :2] - box[:2]).tobytes())
        digest.update(b"".join(picture.digest for picture in sprites.pictures))
    return digest.hexdigest()


def _picture(box: Box, own: Sprites, laid_on: Sprites) -> Image.Image:
    picture = own.picture(box)
    if len(laid_on):
        shape = picture.getchannel("A")
        picture.alpha_composite(laid_on.picture(box))
        picture.putalpha(shape)
        picture.paste(0, mask=shape.point([255] + [0] * 255))
    return picture
