"""The player and the creatures. All of one kind move together, as arrays."""

from functools import cache, partial
from typing import Any

import numpy as np
import pyglet
from numpy.typing import ArrayLike, NDArray

from fogwalk_format.geometry import Point, Rect

from .. import Actor, Camera, Walls
from .quads import CORNERS, TINY, art, draw_quads, picture

CREATURE_SPEEDS = {"slime": 40, "bat": 90, "ally": 110}  # px a second, by the kind of marker that spawns one
ROAM = 160  # px from its marker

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
        """In one draw, and so not sorted among the occluders."""
        if not len(which):
            return
        frame = _frame(self.name, DOWN, 0)
        if is_tiny(camera, self.scale):
            draw_quads(self.name, camera, self.positions[which, None], self._colour_at)
            return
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


class Creatures(Figures):
    """Each wanders round its marker, with a rest between strolls."""

    def __init__(self, kind: str, homes: ArrayLike, scale: float) -> None:
        super().__init__(kind, homes, scale)
        self._homes = self.positions.copy()
        self._dice = np.random.default_rng(list(kind.encode()))
        self._velocities = np.zeros_like(self._homes)
        self._seconds_left = np.zeros(len(self._homes))

    def wander(self, area: Rect, walls: Walls, dt: float) -> None:
        """Move those within an area. One that meets a wall stands until its next stroll."""
        if not len(awake := self.within(area)):
            return
        self._seconds_left[awake] -= dt
        if len(due := awake[self._seconds_left[awake] <= 0]):
            self._seconds_left[due] = self._dice.uniform(0.8, 2.2, len(due))
            ways = self._homes[due] + self._dice.uniform(-ROAM, ROAM, (len(due), 2)) * self.scale - self.positions[due]
            speeds = CREATURE_SPEEDS[self.name] * self.scale * ~self._velocities[due].any(axis=1)
            self._velocities[due] = ways * (speeds / np.hypot(*ways.T))[:, None]
        starts, steps = self.positions[awake], self._velocities[awake] * dt
        on_the_way = starts + steps * np.array([(0.5, 0.5), (1, 0), (0, 1), (1, 1)])[:, None]
        self.move(awake, starts + steps * walls.can_walk(on_the_way).all(axis=0)[:, None], dt)
