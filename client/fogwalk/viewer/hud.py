"""What lies over the fog: the corner minimap, the map's name, notices and the key help."""

import textwrap
from typing import Any

from pyglet import shapes, text
from pyglet.graphics import Batch, Group

from fogwalk_format.geometry import Point, Rect

from .. import Minimap
from .game import Game

MINIMAP_SIDE = 220  # px
MARGIN = 14  # px
NOTICE_SECONDS = 5
ALERT_WIDTH, ALERT_LETTERS = 4000, 600
LETTER = 9  # px across, or a little more
INK = (240, 232, 212, 255)
BRASS = (196, 164, 104, 255)
SHADE = (12, 12, 18, 190)
HELP = (
    "WASD or click: walk    Wheel: zoom    E: door    F: fog    O: occluders    T: paint    "
    "N: network    P: pull the plug    F3: debug    H: help"
)


class Caption:
    """Text on a dark plate. It is laid out only when it changes, since that is slow."""

    def __init__(self, batch: Batch, size: int, anchor_x: Any = "left", anchor_y: Any = "bottom", **style: Any) -> None:
        self._plate = shapes.Rectangle(0, 0, 1, 1, color=SHADE, batch=batch, group=Group(0))
        self._label = text.Label(
            font_size=size, color=INK, anchor_x=anchor_x, anchor_y=anchor_y, batch=batch, group=Group(1), **style
        )
        self._shown: tuple[str, float, float] | None = None

    @property
    def bottom(self) -> float:
        return self._plate.y

    def show(self, words: str, x: float, y: float) -> None:
        if self._shown != (words, x, y):
            self._shown, label = (words, x, y), self._label
            label.text, label.position = words, (round(x), round(y), 0)
            self._plate.position = label.left - 7, label.bottom - 4
            self._plate.width, self._plate.height = label.content_width + 14, label.content_height + 8
            self._plate.visible = bool(words)


class Hud:
    def __init__(self, game: Game) -> None:
        self._game = game
        self.show_help = True
        self.alert = ""
        """It stays at the top of the window."""
        self._notice, self._notice_seconds = "", 0.0
        self._batch = batch = Batch()
        self._title = Caption(batch, 12, "right", "top")
        self._message = Caption(batch, 13, "center")
        self._alert = Caption(batch, 12, "left", "top", multiline=True, width=ALERT_WIDTH)
        self._help = Caption(batch, 10)
        self._back = shapes.Rectangle(0, 0, 1, 1, color=BRASS)
        self._outline = shapes.Box(0, 0, 1, 1, color=(*INK[:3], 110), batch=batch)
        self._dot = shapes.Circle(0, 0, 3, color=(255, 214, 90), batch=batch)

    def notify(self, words: str) -> None:
        self._notice, self._notice_seconds = words, NOTICE_SECONDS

    def minimap(self) -> Minimap | None:
        if (manifest := self._game.view.manifest) is None:
            return None
        window = self._game.view.camera.screen.viewport
        side = min(MINIMAP_SIDE, window.width / 3, window.height / 3)
        *_, width, height = Minimap.fitted(Rect(0, 0, side, side), manifest.size).box
        box = Rect(round(window.width) - MARGIN - width, round(window.height) - MARGIN - height, width, height)
        return Minimap(box, manifest.size)

    def pick(self, point: Point) -> Point | None:
        """The place on the map that a click on the minimap means."""
        minimap = self.minimap()
        return minimap.to_map(point) if minimap and minimap.box.contains(point) else None

    def draw(self, dt: float, mode_help: str | None = None) -> None:
        view, window = self._game.view, self._game.view.camera.screen.viewport
        self._notice_seconds -= dt
        self._message.show(self._words(), window.width / 2, 70)
        self._show_alert(window)
        self._help.show(mode_help or (HELP if self.show_help else ""), MARGIN + 7, MARGIN)
        minimap = self.minimap()
        self._outline.visible = self._dot.visible = minimap is not None
        if minimap and view.manifest and view.focus:
            self._title.show(view.manifest.name, minimap.box.right - 5, minimap.box.y - 10)
            self._draw_minimap(minimap, view.focus)
        else:
            self._title.show("", 0, 0)
        self._batch.draw()

    def _show_alert(self, window: Rect) -> None:
        """Wrapped here, since pyglet does not break a long path."""
        letters = max(int(window.width * 0.7) // LETTER, 10)
        self._alert.show(textwrap.fill(self.alert[:ALERT_LETTERS], letters), MARGIN + 7, window.height - MARGIN)

    def _draw_minimap(self, minimap: Minimap, player: Point) -> None:
        _lay(self._back, minimap.box.grown(2))
        self._back.draw()
        self._game.view.draw_minimap(*minimap.box)
        _lay(self._outline, minimap.outline(self._game.view.camera.view))
        self._dot.position = minimap.to_window(player)

    def _words(self) -> str:
        world, door = self._game.view.world, self._game.door_in_reach()
        if self._notice_seconds > 0:
            return self._notice
        if world is None:
            return "Loading..."
        if not door:
            return ""
        return f"E: {'open' if world.is_closed(door) else 'close'} the {'window' if door.window else 'door'}"


def _lay(shape: shapes.Rectangle | shapes.Box, rect: Rect) -> None:
    shape.position = rect.x, rect.y
    if (shape.width, shape.height) != rect[2:]:
        shape.width, shape.height = rect[2:]
