"""Sight, the fog's picture and the minimap together, beside libtcod working out the same viewers' sight alone.

    python -m tests.benchmarks.fog [FOLDER_TO_KEEP_MAPS_IN]

A tick is what a game calls: `vision.place` for 1,000 scattered viewers of radius 12 that all step, `MapView.update`
at 1280x720, and `draw_minimap`, timed until GL has finished. The two sides take turns, and the medians count.
The viewer's frames are then timed with 5,000 doors or creatures, and its first frame with a large save.
"""

import statistics
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyglet
from PIL import Image

import fogwalk
from fogwalk.viewer.window import open_window
from tests.benchmarks.report import heading, row
from tests.benchmarks.sight import dice, milliseconds, moved, with_tcod

VIEWERS, RADIUS, TICKS = 1000, 12, 60
MAPS = {"1024x1024 cells": ((10_240, 10_240), 10), "65,536x16,000 px": ((65_536, 16_000), 8)}
CHUNK = (1024, 640)


def publish(res, map_id, size, cell, toml=""):
    """A plain painting, with a tenth of its cells walled at random."""
    if (res / "map" / map_id).exists():
        return map_id
    with TemporaryDirectory() as scratch:
        source = Path(scratch)
        for down, across in np.ndindex(size[1] // CHUNK[1], size[0] // CHUNK[0]):
            (source / str(down)).mkdir(exist_ok=True)
            Image.new("RGB", CHUNK, (120, 150, 90)).save(source / f"{down}/{across}.jpg")
        Image.fromarray(dice.random((size[1] // cell, size[0] // cell)) > 0.1).save(source / "wall.png")
        (source / "map.toml").write_text(f"cell = {cell}\n{toml}")
        fogwalk.build(source, res, map_id)
    return map_id


def settle(view, update):
    while not view.is_sharp:
        update(1 / 60)
        time.sleep(0.002)


def finished(function, *arguments):
    """Milliseconds until GL has done what the function asks."""
    return milliseconds(lambda: (function(*arguments), pyglet.gl.glFinish()))


def race(window, res, map_id, zoom, fog="smooth"):
    """Milliseconds a tick, for us and for libtcod."""
    with fogwalk.MapView(window, res, map_id, sight=0, fog=fog) as view:
        view.zoom = zoom
        settle(view, view.update)
        clear, ids = ~view.world.opaque, np.arange(VIEWERS)
        cells = dice.choice(np.argwhere(clear), VIEWERS)
        view.focus = (cells[0, ::-1] + 0.5) * view.manifest.cell
        view.update(0)
        settle(view, view.update)
        width, height = (220 * side / max(view.manifest.size) for side in view.manifest.size)

        def ours(cells):
            view.vision.place(ids, cells, RADIUS)
            view.update(1 / 60)
            view.draw_minimap(1040, 480, width, height)

        times = []
        for _ in range(TICKS):
            cells = moved(clear, None, cells, 1, False)
            times.append((finished(ours, cells), milliseconds(with_tcod, clear, cells, RADIUS)))
    in_pairs = np.reshape(times, (-1, 2, 2)).mean(axis=1)  # Light is read in every other frame.
    return np.median(in_pairs, axis=0).tolist()


def viewer_frame(window, res, map_id, zoom):
    """Milliseconds, with the fog lifted so that everything is drawn."""
    from fogwalk.viewer.game import Game
    from fogwalk.viewer.hud import Hud

    with closing(Game(fogwalk.MapView(window, res, map_id, look=fogwalk.Look(lasting=True)))) as game:
        game.view.zoom, hud = zoom, Hud(game)
        settle(game.view, game.update)
        game.view.reveal((0, 0), 1e6)

        def frame(number):
            game.walk(1 / 60, (1 - number // 20 % 2 * 2, 0))
            game.update(1 / 60)
            game.draw()
            hud.draw(1 / 60)

        return statistics.median(finished(frame, number) for number in range(2 * TICKS))


def first_frame(window, res, map_id, saves):
    """Milliseconds for the frame of `on_open`."""
    with fogwalk.MapView(window, res, map_id, save_dir=saves) as view:

        def frame():
            view.update(1 / 60)
            view.draw()
            view.draw_minimap(1040, 480, 220, 54)

        while view.world is None:
            time.sleep(0.02)
            taken = finished(frame)
        return taken


def compare_viewer_frames(window, res):
    size, cell = MAPS["1024x1024 cells"]
    places = dice.uniform(100, size[0] - 100, (5000, 2)).round().tolist()
    kinds = ("slime", "bat", "ally")
    extras = {
        "nothing": "",
        "doors": "".join(f"[[door]]\narea = [{x}, {y}, 20, 60]\n" for x, y in places),
        "creatures": "".join(f'[[marker]]\nkind = "{kinds[n % 3]}"\nat = {at}\n' for n, at in enumerate(places)),
    }
    heading("A frame of the viewer, ms", "Zoom 1", "Right out")
    for name, toml in extras.items():
        map_id = publish(res, name, size, cell, toml)
        row(f"5,000 {name}" if toml else name, *(viewer_frame(window, res, map_id, zoom) for zoom in (1, 1e-3)))


def compare_first_frames(window, res, map_id):
    with TemporaryDirectory() as saves:
        with fogwalk.MapView(window, res, map_id, save_dir=saves) as view:
            settle(view, view.update)
            view.vision.explore(dice.random(view.vision.opaque.shape) < 0.9)
        times = [[first_frame(window, res, map_id, each) for each in (saves, None)] for _ in range(5)]
    saved, fresh = (statistics.median(column) for column in zip(*times, strict=True))
    heading("The first frame on the larger map, ms", "Explored", "No save", "ratio")
    row("", saved, fresh, saved / fresh)


def main(res):
    window = open_window((1280, 720), headless=True)
    from fogwalk.drawing.fog import VIEW_TEXEL

    heading("1,000 viewers step, ms", "Fogwalk", "libtcod", "times faster")
    for name, (size, cell) in MAPS.items():
        map_id = publish(res, str(size[0]), size, cell)
        cases = [("zoom 1", 1), ("zoom 1, tiles", 1, "tiles"), ("zoom 0.25", 0.25), ("right out", 1e-3)]
        # Just before the picture changes to a coarser level, it has the most texels.
        for label, *case in [*cases, ("worst zoom", 1.001 * VIEW_TEXEL / cell)]:
            ours, theirs = race(window, res, map_id, *case)
            row(f"{name}, {label}", ours, theirs, theirs / ours)
    compare_first_frames(window, res, map_id)
    compare_viewer_frames(window, res)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
