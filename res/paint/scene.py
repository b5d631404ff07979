"""A map being painted, and the source folder that it becomes."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from .camera import SHADE, Sprite
from .fields import Array, Box, Fields, Point, grow, picture, rgb
from .materials import Paint, apply

CLEARANCE = 8  # between the player's feet and anything solid
EAVES = 30  # how far behind a roof one can walk


class Scene(Fields):
    def __init__(self, name: str, size: Point, spawn: Point, seed: int) -> None:
        super().__init__(*size, seed)
        self.ground = np.zeros((self.height, self.width, 3), np.float32)
        self.wall, self.sight, self.taken = np.zeros((3, self.height, self.width), bool)
        self.masks: dict[str, Array] = {}
        self._toml = [f'name = "{name}"', f"spawn = {list(spawn)}"]
        self._items: dict[str, Image.Image] = {}
        self._queue: list[tuple[Point, Sprite, bool]] = []

    def brush(self, paint: Paint | Array, opacity: Array) -> None:
        """Lay a colour, a texture or a whole picture over the ground."""
        y, x = where = np.nonzero(opacity > 0.004)
        colours = paint[where] if isinstance(paint, np.ndarray) else apply(paint, x, y)
        under = self.ground[where]
        self.ground[where] = under + (colours - under) * opacity[where][:, None]

    def darken(self, amount: Array) -> None:
        self.ground *= 1 + (SHADE - 1) * amount[..., None]

    def clear(self, *ways: Box) -> None:
        """Open a way for feet and eyes through whatever was placed there."""
        way = self.boxes(*ways)
        self.wall[way] = self.sight[way] = False

    def record(self, table: str, **values: object) -> None:
        lines = (f"{key} = {json.dumps(value, default=int)}" for key, value in values.items())
        self._toml += ["", f"[[{table}]]", *lines]

    def mark(self, **places: list[Point]) -> None:
        for kind, points in places.items():
            for x, y in points:
                self.record("marker", kind=kind, at=(x, y))
                self.taken[y - 60 : y + 60, x - 60 : x + 60] = True

    def scatter(self, density: Array, spacing: int) -> list[Point]:
        """Points of a jittered grid, each kept with the chance that `density` gives there."""
        grid = np.mgrid[0 : self.width : spacing, 0 : self.height : spacing].reshape(2, -1).T
        grid += self.rng.integers(0, spacing * 4 // 5, grid.shape)
        grid = grid.clip(0, (self.width - 1, self.height - 1))
        return [(x, y) for x, y in grid[self.rng.random(len(grid)) < density[grid[:, 1], grid[:, 0]]]]

    def paint(self, sprite: Sprite, *places: Point, solid: bool = True, opaque: bool = False) -> None:
        """Paint a thing into the ground. Nobody can be behind it, so all of a solid one is a wall."""
        self._queue += [(at, sprite, True) for at in places]
        if solid:
            self._block(sprite, places, sprite.alpha > 0.5, opaque)

    def stand(self, name: str, sprite: Sprite, *places: Point, house: bool = False) -> None:
        """Place an occluder, and paint only its shadow and its footprint."""
        image = sprite.image()
        box = image.getbbox() or (0, 0, 0, 0)
        self._items[name] = image.crop(box)
        body = sprite.alpha > 0.5
        widths = body.sum(axis=1)  # the ridge is the first wide row: a chimney does not count
        body[: np.argmax(widths > widths.max() / 3) + EAVES + CLEARANCE] = False
        body = np.outer(body.any(axis=1), body.any(axis=0))  # a nook beside a porch would stay black
        self._block(sprite, places, body if house else sprite.footprint, house)
        for at in places:
            self._queue.append((at, sprite, False))
            self.record("occluder", item=name, at=list(at - sprite.anchor + box[:2]), foot=at[1])

    def strew(self, kinds: Sequence[Sprite], places: list[Point], solid: bool = False) -> None:
        for index, kind in enumerate(kinds):
            self.paint(kind, *places[index :: len(kinds)], solid=solid)

    def flush(self) -> None:
        """Paint what has been placed so far, from back to front."""
        for at, sprite, painted in sorted(self._queue, key=lambda entry: entry[0][1]):
            there, here = self._overlap(sprite, at)
            ground = self.ground[there]
            ground *= 1 + (SHADE - 1) * sprite.shadow[here][..., None]
            if painted:
                ground += (sprite.colour[here] - ground) * sprite.alpha[here][..., None]
            else:
                ground[sprite.footprint[here] & (sprite.alpha[here] == 1) & self.wall[there]] = rgb(0x5A5246)
        self._queue.clear()

    def save(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "item").mkdir(parents=True)
        picture(self.ground).save(folder / "map.png", compress_level=1)
        Image.fromarray(~(self.wall | self.sight)).save(folder / "wall.png")
        Image.fromarray(~self.sight).save(folder / "sight.png")
        for name, mask in self.masks.items():
            Image.fromarray(~mask).save(folder / f"{name}.png")
        for name, image in self._items.items():
            image.save(folder / "item" / f"{name}.png", optimize=True)
        (folder / "map.toml").write_text("\n".join(self._toml) + "\n")

    def _block(self, sprite: Sprite, places: tuple[Point, ...], body: Array, opaque: bool) -> None:
        wall = grow(body, CLEARANCE)
        for at in places:
            there, here = self._overlap(sprite, at)
            self.wall[there] |= wall[here]
            self.sight[there] |= body[here] & opaque
            self.taken[there] |= wall[here] | (sprite.alpha[here] > 0)

    def _overlap(self, sprite: Sprite, at: Point) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
        """The part of the map that a sprite covers, and the part of the sprite that is on the map."""
        corner = (at - sprite.anchor)[::-1]
        start, stop = np.clip([corner, corner + sprite.alpha.shape], 0, self.wall.shape)
        return tuple(map(slice, start, stop)), tuple(map(slice, start - corner, stop - corner))
