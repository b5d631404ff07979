"""The viewer's paint mode."""

import math

import numpy as np
from pyglet.window import key, mouse

from fogwalk_format.geometry import Point

from .. import MapView
from ..fog import Sheet

COLOURS = {"sand": (214, 190, 132), "water": (62, 142, 182), "snow": (236, 242, 248)}
MAX_RADIUS = 5


def terrain_sheets() -> dict[str, Sheet]:
    return {name: _textured(Sheet.blobs(colour, 0.72, 0.8)) for name, colour in COLOURS.items()}


def _textured(sheet: Sheet) -> Sheet:
    """Add grain, and a darker rim that reads as a bank."""
    pixels = sheet.pixels.astype(float)
    grain = np.random.default_rng(0).normal(0, 4, (len(pixels) // 8,) * 2).repeat(2, axis=0).repeat(2, axis=1)
    pixels[..., :3] = pixels[..., :3] * (0.55 + 0.45 * (pixels[..., 3:] / 255) ** 3) + np.tile(grain, (4, 4))[..., None]
    return Sheet(pixels.clip(0, 255).astype(np.uint8), sheet.convention)


class Easel:
    """While it is among the window's handlers, the mouse paints and erases."""

    def __init__(self, view: MapView) -> None:
        self._view = view
        self._kind, self._radius = next(iter(COLOURS)), 1
        self._last: Point | None = None

    @property
    def help(self) -> str:
        kinds = "  ".join(f"{number}: {name}" for number, name in enumerate(COLOURS, 1))
        brush = f"Painting {self._kind}, size {self._radius + 1}"
        return f"{brush}    Left: paint    Right: erase    {kinds}    - +: size    T: done"

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if 0 <= symbol - key._1 < len(COLOURS):
            self._kind = list(COLOURS)[symbol - key._1]
        change = (symbol in (key.PLUS, key.EQUAL, key.NUM_ADD)) - (symbol in (key.MINUS, key.NUM_SUBTRACT))
        self._radius = min(max(self._radius + change, 0), MAX_RADIUS)

    def on_mouse_press(self, x: float, y: float, button: int, modifiers: int) -> bool:
        self._last = self._view.camera.to_map((x, y))
        return self.on_mouse_drag(x, y, 0, 0, button, modifiers)

    def on_mouse_drag(self, x: float, y: float, dx: float, dy: float, buttons: int, modifiers: int) -> bool:
        end = self._view.camera.to_map((x, y))
        start, self._last = self._last or end, end
        if terrain := self._view.terrain:
            radius = self._radius * 1.5 * terrain.tile  # A little over, so that small brushes are round.
            for at in np.linspace(start, end, int(2 * math.dist(start, end) / terrain.tile) + 2).tolist():
                if buttons & mouse.LEFT:
                    terrain.paint(self._kind, at, radius)
                elif buttons & mouse.RIGHT:
                    terrain.erase(at, radius)
        return True
