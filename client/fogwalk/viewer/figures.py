"""The player, the creatures and the doors, as pyglet sprites."""

import math
import random
from functools import cache
from importlib.resources import files
from typing import Any

import pyglet
from PIL import Image

from fogwalk_format.geometry import Point

from .. import Actor, Camera, Door, Walls

CREATURE_SPEEDS = {"slime": 40, "bat": 90, "ally": 110}  # px a second, by the kind of marker that spawns one
ROAM = 160  # px from its marker

# A sheet has a row for each facing, and in it a standing frame and then a walk cycle.
DOWN, LEFT, RIGHT, UP = range(4)
COLUMNS = 8
FEET = (48, 12)  # px from a frame's bottom left corner
SHEET_SCALE = 0.5  # Sheets are drawn at twice their size on the map, for HiDPI screens.
BODY = (20, 40)  # px
FRAMES_PER_SECOND = 13
LEAF = 14  # px thick, for a door that is only a line


@cache
def _texture(name: str) -> Any:
    with files(__package__).joinpath("art", f"{name}.png").open("rb") as file:
        image = Image.open(file).convert("RGBA").transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    return pyglet.image.ImageData(*image.size, "RGBA", image.tobytes()).get_texture()


@cache
def _frame(name: str, facing: int, column: int) -> Any:
    sheet = _texture(name)
    width, height = sheet.width // COLUMNS, sheet.height // 4
    frame = sheet.get_region(column * width, (3 - facing) * height, width, height)
    frame.anchor_x, frame.anchor_y = FEET
    return frame


class Figure:
    """An animated sprite that faces the way it moves."""

    def __init__(self, name: str, position: Point) -> None:
        self.position = position
        self.name = name
        self._facing = DOWN
        self._walked = 0.0  # seconds
        self._sprite = pyglet.sprite.Sprite(_frame(name, DOWN, 0), subpixel=True)

    def move(self, position: Point, dt: float) -> None:
        dx, dy = position[0] - self.position[0], position[1] - self.position[1]
        self.position = position
        self._walked = self._walked + dt if dx or dy else 0
        if abs(dx) > 0.9 * abs(dy):  # The bias keeps a diagonal walk from flickering between two facings.
            self._facing = RIGHT if dx > 0 else LEFT
        elif dy:
            self._facing = DOWN if dy > 0 else UP

    def actor(self, camera: Camera) -> Actor:
        def draw(opacity: float) -> None:
            column = 1 + int(self._walked * FRAMES_PER_SECOND) % (COLUMNS - 1) if self._walked else 0
            self._sprite.image = _frame(self.name, self._facing, column)
            x, y = (
                round(each * camera.screen.density) / camera.screen.density for each in camera.to_window(self.position)
            )
            self._sprite.update(x, y, scale=SHEET_SCALE * camera.zoom)
            self._sprite.opacity = round(255 * opacity)
            self._sprite.draw()

        return Actor.at(self.position, BODY, draw, fades=self.name == "player")


class Creature(Figure):
    """Wanders round its marker, with a rest between strolls."""

    def __init__(self, kind: str, home: Point) -> None:
        super().__init__(kind, home)
        self._home, self._speed = home, CREATURE_SPEEDS[kind]
        self._random = random.Random(str(home))
        self._velocity = (0.0, 0.0)
        self._seconds_left = 0.0

    def wander(self, walls: Walls, dt: float) -> None:
        self._seconds_left -= dt
        if self._seconds_left <= 0:
            self._seconds_left = self._random.uniform(0.8, 2.2)
            x, y = (
                home + self._random.uniform(-ROAM, ROAM) - at
                for home, at in zip(self._home, self.position, strict=True)
            )
            speed = 0 if any(self._velocity) else self._speed / math.hypot(x, y)
            self._velocity = x * speed, y * speed
        self.move(walls.slide(self.position, (self._velocity[0] * dt, self._velocity[1] * dt)), dt)


class DoorLeaf:
    """Draws any closed door, stretched along its line or over its area."""

    def __init__(self) -> None:
        self._leaf = _texture("door")
        self._leaf.anchor_x, self._leaf.anchor_y = self._leaf.width // 2, self._leaf.height // 2
        self._sprite = pyglet.sprite.Sprite(self._leaf)

    def draw(self, door: Door, camera: Camera) -> None:
        rect = door.rect
        (thickness, length), angle = sorted(rect[2:]), 90.0 * (rect.height > rect.width)
        if door.line:
            (x, y), (to_x, to_y) = door.line
            thickness, length, angle = LEAF, math.dist(*door.line), math.degrees(math.atan2(to_y - y, to_x - x))
        scale_x, scale_y = length * camera.zoom / self._leaf.width, thickness * camera.zoom / self._leaf.height
        self._sprite.update(*camera.to_window(rect.centre), rotation=angle, scale_x=scale_x, scale_y=scale_y)
        self._sprite.draw()
