"""Streaming against itself: first frames, small chunks, frames while chunks pour in, a tenfold map and bad networks.

python -m tests.benchmarks.streaming [TRACE]...
"""

import asyncio
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pyglet

from fogwalk import MapClient, Streamer, Streaming, build
from fogwalk.route import Route
from fogwalk.testing import make_map, simulate_walk
from fogwalk.viewer.window import open_window
from fogwalk_server.netsim.spec import parse_link
from tests.benchmarks.commands import make_source
from tests.benchmarks.report import heading, row
from tests.benchmarks.routes import random_route
from tests.support import ROOT, listening, stitched

DEMO = ROOT / "res"
GALLOP = Route([(0, 700, 700), (5, 4700, 900), (5.001, 800, 3200), (10, 4700, 3000), (13, 2400, 2100)])


def frame_times(window, view):
    """The frame thread's own time in each frame, at 60 frames a second: no waiting for GL to finish."""
    times = []
    for frame in range(int(GALLOP.seconds * 60)):
        started, view.focus = time.perf_counter(), GALLOP.at(frame / 60)
        view.update(1 / 60)
        view.draw()
        times.append(time.perf_counter() - started)
        pyglet.gl.glFinish()
        time.sleep(max(started + 1 / 60 - time.perf_counter(), 0))
    return np.percentile(times[5:], 99) * 1000


def smoothness(window):
    from fogwalk import MapView

    heading("Frame thread, 99th percentile, ms", "pouring in", "all loaded", "ratio")
    for link in ("off", "cable"):
        with listening("serve", DEMO, "--net", link) as url, tempfile.TemporaryDirectory() as cache:
            settings = Streaming(cache_dir=cache, ram_budget=2**30)
            with closing(MapView(window, url, "vale", at=GALLOP.at(0), streaming=settings)) as view:
                while not view.is_sharp:
                    view.update(1 / 60)
                    view.draw()
                pouring, _, loaded = (frame_times(window, view) for _ in range(3))
        row(f"link {link}", pouring, loaded, pouring / loaded)


def first_frames(url, map_id, at):
    """Seconds until the first lit frame, until play can start, and until the view is sharp."""
    started, times = time.perf_counter(), {}
    with MapClient(url, map_id, at=at, streaming=Streaming(cache_dir=None)) as client:
        while len(times) < 3:
            time.sleep(1 / 60)
            client.update(1 / 60)
            for name, has_come in enumerate([client.stats.time_to_first_picture, client.world, client.is_sharp]):
                if has_come:
                    times.setdefault(name, time.perf_counter() - started)
    return [times[name] for name in range(3)]


def opening():
    heading("With fog on 3g, seconds", "first lit", "playable", "sharp")
    with tempfile.TemporaryDirectory() as scratch:
        make_source(Path(scratch, "huge"), (65_500, 16_000))  # As wide as a JPEG can be.
        build(Path(scratch, "huge"), scratch)
        for res, name, map_id, at in [
            (DEMO, "the demo", "vale", None),
            (DEMO, "the demo, not named", None, None),
            (DEMO, "the demo, away from the spawn", "vale", (4000, 2200)),
            (scratch, "65,500x16,000", "huge", None),
            (scratch, "65,500x16,000, away from the spawn", "huge", (8200, 4100)),
        ]:
            with listening("serve", res, "--net", "3g") as url:
                row(name, *first_frames(url, map_id, at))


def small_chunks():
    async def read(url, map_id):
        async with Streamer(url, Streaming(cache_dir=None)) as streamer:
            await streamer.open(map_id)
            started = time.perf_counter()
            await streamer.read((0, 0, *size))
            return time.perf_counter() - started

    heading("One read in chunks of 32 px, on loopback", "chunks", "seconds", "ms a chunk")
    with tempfile.TemporaryDirectory() as res:
        make_map(res, "small", (4096, 2304), toml="chunk = [32, 32]")
        with listening("serve", res) as url:
            for size in [(1280, 720), (4096, 2304)]:
                count, seconds = size[0] * size[1] // 32**2, asyncio.run(read(url, "small"))
                row("{}x{}".format(*size), str(count), seconds, 1000 * seconds / count)


def tenfold(window):
    from fogwalk import MapView

    painting = stitched(DEMO / "map/vale")
    with tempfile.TemporaryDirectory() as res:
        make_map(res, "tenfold", painting=np.tile(painting, (4, 4, 1))[:12650, :17240])
        heading("An hour of walking at 260 px/s, in virtual time", "MB", "requests")
        for name, place, size in [
            ("the demo", (DEMO, "vale"), (5452, 4000)),
            ("a tenfold map", (res, "tenfold"), (17240, 12650)),
        ]:
            stats = simulate_walk(*place, random_route(1, size, 3600, speed=260), "cable").stats
            row(name, stats.bytes / 1e6, str(stats.requests))

        heading("Sweeping the tenfold map", "RSS, MB", "files open", "threads")
        process = psutil.Process()
        with (
            listening("serve", res) as url,
            closing(MapView(window, url, "tenfold", streaming=Streaming(cache_dir=None))) as view,
        ):
            for sweep, y in enumerate(range(400, 12400, 750), 1):
                for x in range(600, 17000, 1200):
                    view.focus = x, y
                    view.update(1)
                    while not view.is_sharp:
                        view.update(1)
                        time.sleep(0.002)
                    view.draw()
                if sweep % 4 == 0:
                    row(
                        f"after {sweep // 4} of 4 quarters",
                        process.memory_info().rss / 1e6,
                        str(process.num_fds()),
                        str(process.num_threads()),
                    )


def ends_well(links, seed):
    points = random_route(seed, (5452, 4000), seconds=10)
    points.append((points[-1][0] + 90, *points[-1][1:]))
    faults = () if (link := links[seed % len(links)]) == "flaky" else parse_link("flaky").faults
    walk = simulate_walk(DEMO, "vale", points, link, faults=faults, seed=seed)
    return walk.is_sharp and walk.stats.in_flight == 0


def main(traces=()):
    with ProcessPoolExecutor() as pool:
        links = ["flaky", *(f"{trace},80ms" for trace in traces)]
        heading("Walks with flaky's faults, in virtual time", "runs", "ended sharp")
        row(
            ", ".join(Path(link).name[:11] for link in links),
            "1000",
            str(sum(pool.map(partial(ends_well, links), range(1000)))),
        )
    opening()
    small_chunks()
    with closing(open_window((1280, 720), headless=True)) as window:
        smoothness(window)
        tenfold(window)


if __name__ == "__main__":
    main(sys.argv[1:])
