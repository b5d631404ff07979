"""Every command and public call, start-up included, on a tiny, a usual and a tenfold map.

There is no peer here: the last column shows how each grows with ten times the area.
"""

import asyncio
import json
import shutil
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pyvips

from fogwalk import Streamer, Streaming
from fogwalk.fog import Vision, field_of_view
from fogwalk.movement import find_path
from fogwalk.viewer.window import open_window
from tests.benchmarks.report import heading, row
from tests.support import fogwalk, listening

SIZES = [(640, 470), (5452, 4000), (17240, 12650)]
times = defaultdict(list)


@contextmanager
def timed(name):
    started = time.perf_counter()
    yield
    times[name].append((time.perf_counter() - started) * 1000)


def make_source(folder, size):
    """Clouds for a painting, with lakes of wall, and a door."""
    folder.mkdir()
    clouds = pyvips.Image.perlin(*size, cell_size=90, uchar=True, seed=3)
    clouds.bandjoin([clouds.rot180(), clouds.fliphor()]).copy(interpretation="srgb").jpegsave(str(folder / "map.jpg"))
    lakes = pyvips.Image.perlin(size[0] // 10, size[1] // 10, cell_size=25, uchar=True, seed=4)
    (lakes < 160).pngsave(str(folder / "wall.png"))
    (folder / "map.toml").write_text("door = [{ area = [300, 200, 20, 60] }]")


def commands(folder, res):
    with timed("fogwalk --help"):
        fogwalk("--help", check=True)
    with timed("fogwalk build"):
        fogwalk("build", folder, "--out", res, check=True)
    with timed("fogwalk build, with nothing changed, --preview"):
        fogwalk("build", folder, "--out", res, "--preview", res / "preview.png", check=True)
    with timed("fogwalk check RES"):
        fogwalk("check", res, check=True)
    (res / "route").write_text(json.dumps({"points": [[0, 300, 300]]}))
    with timed("fogwalk play, to its first frame and out"):
        fogwalk("play", res, "--headless", "--route", res / "route", check=True)
    for command in (["serve", res], ["proxy", "http://127.0.0.1:1"]):
        with timed(f"fogwalk {command[0]}, up and down"), listening(*command):
            pass


async def stream(url):
    async with Streamer(url, Streaming(cache_dir=None)) as streamer:
        with timed("Streamer.open"):
            await streamer.open()
        with timed("Streamer.read, 1280x720"):
            await streamer.read((0, 0, 1280, 720))


def calls(window, url, saves):
    from fogwalk import MapView

    with timed("MapView, until sharp"):
        view, longest = MapView(window, url, streaming=Streaming(cache_dir=None), save_dir=saves), 0
        while not view.is_sharp:
            started = time.perf_counter()
            view.update(0.1)
            longest = max(longest, time.perf_counter() - started)
            view.draw()
    times["  its longest update"].append(longest * 1000)
    walls, size = view.world.walls, view.manifest.size
    points = np.random.default_rng(0).uniform((0, 0), size, (100_000, 2))
    for name, call in {
        "can_walk, 100,000 points": lambda: walls.can_walk(points),
        "is_visible, 100,000 points": lambda: view.is_visible(points),
        "find_path, 400 px": lambda: find_path(walls, view.focus, (view.focus[0] + 400, view.focus[1])),
        "find_path, to a far corner": lambda: find_path(walls, view.focus, (0, 0)),
        "set_door": lambda: view.world.set_door(view.manifest.doors[0], closed=False),
        "reveal, 300 px, and a frame": lambda: (view.reveal((99, 99), 300), view.update(0.01)),
        "terrain.paint, and a frame": lambda: (view.terrain.paint("sand", (99, 99), 64), view.update(0.01)),
        "a change of fog style": lambda: (setattr(view, "fog", "tiles"), view.update(0.01)),
        "Vision()": lambda: Vision(view.world.opaque),
        "field_of_view, radius 32": lambda: field_of_view(view.world.opaque, (20, 20), 32),
        "MapView.close, with saves": view.close,
    }.items():
        with timed(name):
            call()


def main():
    with closing(open_window((1280, 720), headless=True)) as window, tempfile.TemporaryDirectory() as scratch:
        folder, res = Path(scratch, "source"), Path(scratch, "res")
        for size in SIZES:
            make_source(folder, size)
            commands(folder, res)
            with listening("serve", res) as url:
                with timed("fogwalk check URL"):
                    fogwalk("check", url, check=True)
                asyncio.run(stream(url))
                calls(window, url, res / "saves")
            shutil.rmtree(folder), shutil.rmtree(res)
    heading("Milliseconds, one run each", "tiny", "usual", "tenfold", "tenfold/usual")
    for name, (tiny, usual, tenfold) in times.items():
        row(name, tiny, usual, tenfold, tenfold / usual)


if __name__ == "__main__":
    main()
