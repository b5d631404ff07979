"""The player and the creatures. All of one kind are kept and drawn together, as arrays."""

from functools import cache, partial
from typing import Any

import numpy as np
import pyglet
from numpy.typing import ArrayLike, NDArray

from fogwalk_format.geometry import Point, Rect

from .. import Actor, Camera
from .quads import CORNERS, TINY, art, draw_quads, picture

# A sheet has a row for each facing, and in it a standing frame and then a walk cycle.
DOWN, LEFT, RIGHT, UP = range(4)
COLUMNS = 8
FEET = (48, 12)  # px from a frame's bottom left corner
SHEET_SCALE = 0.5  # Sheets are drawn at twice their size on the map, for HiDPI screens.
BODY = (20, 40)  # px
FRAMES_PER_SECOND = 13

Numbers = NDArray[np.intp]


@cache
def _frame(name: str, facing: int, column: int) -> Any:
    sheet = art(name)
    width, height = sheet.width // COLUMNS, sheet.height // 4
    frame = sheet.get_region(column * width, (3 - facing) * height, width, height)
    frame.anchor_x, frame.anchor_y = FEET
    return frame


@cache
def _middle_of_body(name: str) -> Point:
    """Where in its sheet a figure has the colour for its dot, as shares from the bottom left."""
    standing = np.asarray(picture(name))[:, :, 3] == 255
    height, width = standing.shape
    y, x = np.argwhere(standing[: height // 4, : width // COLUMNS]).mean(axis=0)
    return x / width, 1 - y / height


def is_tiny(camera: Camera, scale: float) -> bool:
    return BODY[1] * scale * camera.zoom < TINY


class Figures:
    """Animated sprites of one kind, which face the way they move."""

    def __init__(self, name: str, positions: ArrayLike, scale: float = 1) -> None:
        self.name, self.scale = name, scale
        self.positions = np.array(positions, float).reshape(-1, 2)
        self._facing = np.full(len(self.positions), DOWN)
        self._walked = np.zeros(len(self.positions))  # seconds
        self._sprite = pyglet.sprite.Sprite(_frame(name, DOWN, 0), subpixel=True)
        self._colour_at = _middle_of_body(name)

    def within(self, area: Rect) -> Numbers:
        x, y = self.positions.T
        return np.flatnonzero((x >= area.x) & (x < area.right) & (y >= area.y) & (y < area.bottom))

    def move(self, which: Numbers, positions: ArrayLike, dt: float) -> None:
        dx, dy = (positions - self.positions[which]).T
        self.positions[which] = positions
        self._walked[which] = (self._walked[which] + dt) * ((dx != 0) | (dy != 0))
        sideways = abs(dx) > 0.9 * abs(dy)  # The bias keeps a diagonal walk from flickering between two facings.
        turns = [sideways & (dx > 0), sideways, dy > 0, dy < 0]
        self._facing[which] = np.select(turns, [RIGHT, LEFT, DOWN, UP], self._facing[which])

    def actors(self, which: Numbers, camera: Camera) -> list[Actor]:
        actors, frames = [], zip(self._facing[which].tolist(), self._columns(which).tolist(), strict=True)
        body = BODY[0] * self.scale, BODY[1] * self.scale
        for (x, y), (facing, column) in zip(self.positions[which].tolist(), frames, strict=True):
            draw = partial(self._draw, camera, x, y, _frame(self.name, facing, column))
            actors.append(Actor.at((x, y), body, draw, fades=self.name == "player"))
        return actors

    def draw_together(self, which: Numbers, camera: Camera) -> None:
        """In one draw, and so sorted only among themselves."""
        if not len(which):
            return
        frame = _frame(self.name, DOWN, 0)
        if is_tiny(camera, self.scale):
            draw_quads(self.name, camera, self.positions[which, None], self._colour_at)
            return
        which = which[self.positions[which, 1].argsort()]
        offsets = (CORNERS * (frame.width, frame.height) - FEET) * (SHEET_SCALE, -SHEET_SCALE) * self.scale
        frames = np.stack([self._columns(which), 3 - self._facing[which]], axis=1)
        parts = (frames[:, None] + CORNERS) / (COLUMNS, 4)
        draw_quads(self.name, camera, self.positions[which, None] + offsets, parts)

    def _columns(self, which: Numbers) -> Numbers:
        walked = self._walked[which]
        return np.where(walked > 0, 1 + (walked * FRAMES_PER_SECOND).astype(np.intp) % (COLUMNS - 1), 0)

    def _draw(self, camera: Camera, x: float, y: float, frame: Any, opacity: float) -> None:
        self._sprite.image = frame
        x, y = (round(each * camera.screen.density) / camera.screen.density for each in camera.to_window((x, y)))
        self._sprite.update(x, y, scale=SHEET_SCALE * self.scale * camera.zoom)
        self._sprite.opacity = round(255 * opacity)
        self._sprite.draw()
