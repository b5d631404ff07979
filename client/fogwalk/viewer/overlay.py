"""The debug overlay: each chunk's state, requests in flight, link speed and frame time."""

from statistics import median

import numpy as np
import pyglet
from pyglet.graphics import Batch

from .. import ChunkState, MapView
from .hud import MARGIN, Caption

REFRESH_SECONDS = 0.1
BOX = (10, 6)  # px per chunk, with its gap
COLOURS = {
    ChunkState.ABSENT: ("grey", (70, 70, 80)),
    ChunkState.QUEUED: ("blue", (80, 140, 255)),
    ChunkState.LOADING: ("yellow", (255, 220, 70)),
    ChunkState.WAITING: ("red", (240, 70, 60)),
    ChunkState.LOADED: ("green", (80, 200, 110)),
}
LEGEND = "\n".join(f"{colour}: {state.value}" for state, (colour, _) in COLOURS.items())


class Overlay:
    def __init__(self, view: MapView) -> None:
        self._view = view
        self._batch = Batch()
        self._figures = Caption(self._batch, 10, "left", "top", multiline=True, width=300)
        self._chunks: pyglet.sprite.Sprite | None = None
        self._frame_seconds: list[float] = []
        self._age = REFRESH_SECONDS

    def draw(self, dt: float, frame_seconds: float) -> None:
        self._frame_seconds.append(frame_seconds)
        self._age += dt
        if self._age >= REFRESH_SECONDS:
            self._refresh()
            self._frame_seconds, self._age = [], 0
        self._batch.draw()
        if self._chunks:
            self._chunks.draw()

    def _refresh(self) -> None:
        view, top = self._view, self._view.camera.screen.viewport.height - MARGIN
        stats = view.stats
        lines = [
            f"frame time: {median(self._frame_seconds) * 1000:.1f} ms",
            f"link: {stats.bytes_per_second / 125:,.0f} kbit/s",
            f"requests in flight: {stats.in_flight}",
            f"blur: {stats.blur:.2f} screen-seconds",
            f"first picture: {_seconds(stats.time_to_first_picture)}, sharp: {_seconds(stats.time_to_sharp)}",
            f"loaded: {stats.bytes / 1000:,.0f} kB, wasted: {stats.wasted_bytes / 1000:,.0f} kB",
            LEGEND,
        ]
        self._figures.show("\n".join(lines), MARGIN + 7, top)
        self._chunks = None
        if states := view.chunk_states():
            colours = np.array([(*COLOURS[state][1], 255) for state in states.values()], np.uint8)
            grid = colours.reshape(len({row for row, _ in states}), -1, 4)[::-1]
            pixels = grid.repeat(BOX[1], axis=0).repeat(BOX[0], axis=1)
            pixels[:: BOX[1]] = pixels[:, :: BOX[0]] = (0, 0, 0, 255)
            image = pyglet.image.ImageData(pixels.shape[1], pixels.shape[0], "RGBA", pixels.tobytes())
            self._chunks = pyglet.sprite.Sprite(image, MARGIN, round(self._figures.bottom) - 10 - image.height)


def _seconds(seconds: float | None) -> str:
    return "not yet" if seconds is None else f"{seconds:.2f} s"
