"""Haze on slow links, beside Leaflet. It needs Xvfb, npm and Chromium, and takes five minutes a source.

    python -m tests.benchmarks.haze [SOURCE] [--links LINK...] [--strip FILE]

Each client follows the same routes in a real 1280x720 window, through the same simulated link, while the screen is
filmed ten times a second. Haze is how far each shot's SSIM falls short of that of a quality-80 JPEG of the finished
picture, summed over time from the first request: a black screen gains about 1 a second. Leaflet is given the finished
picture as such JPEGs, with a minimap underneath. The default source is the demo's, which is painted if need be.
"""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import numpy as np
from aiohttp import web
from PIL import Image, ImageDraw, ImageGrab

from fogwalk import Rect, build
from fogwalk.route import Route
from fogwalk.testing import TileServer
from fogwalk_format.pyramid import Pyramid
from fogwalk_server.server import listening
from fogwalk_server.sources import read_source
from tests.benchmarks.pictures import as_file, painting_of, similarity, with_occluders
from tests.benchmarks.report import heading, row
from tests.benchmarks.routes import random_route
from tests.support import ROOT, fogwalk, manifest_of, running, xvfb

VIEW = Rect(0, 0, 1280, 720)
SEEDS = [1000, 1002]  # The tuning uses neither. The first has a jump.
ROUTE_SECONDS = 12
SHOT_SECONDS = 0.1
LAG = 0.25  # seconds by which the screen may be behind a client's own list of views
HEAD_BYTES = 200  # counted for each response
STEP = 0.005  # seconds between the places that Leaflet is given
STRIP_SECONDS = [1, 2, 4]
BROWSER = """--kiosk --test-type --disable-gpu --disable-quic --no-first-run --disable-sync --window-position=0,0
    --window-size=1400,900 --disable-background-networking --disable-component-update"""


class Trial:
    """One source, published for both clients."""

    def __init__(self, source, scratch):
        self.scratch, self.res = scratch, scratch / "res"
        folder, read = build(source, self.res, "ours").folder, read_source(source)
        self.manifest = manifest_of(folder)
        self.finished = with_occluders(painting_of(read), read, folder)
        self.original = self.finished.convert("L")
        self.good = Image.open(as_file(self.finished, "JPEG", quality=80)).convert("RGB").convert("L")
        self._cut_for_leaflet(self.res / "map/theirs")
        subprocess.run(["npm", "install", "--silent", "--prefix", scratch, "leaflet@1.9.4"], check=True)
        shutil.copy(Path(__file__).with_name("leaflet.html"), scratch)

    def routes(self):
        x, y = VIEW.centred_on(self.manifest.spawn).slid_into(self.manifest.cells.bounds).centre
        yield "from the spawn", [(0, x, y), (5, x, y), (ROUTE_SECONDS, *np.divide(self.manifest.size, (1.4, 2.5)))]
        for seed in SEEDS:
            yield f"route {seed}", random_route(seed, self.manifest.size, ROUTE_SECONDS)

    def fogwalk(self, url, points, env):
        route, trace = self.scratch / "route.json", self.scratch / "trace"
        route.write_text(json.dumps({"points": points}))
        with tempfile.TemporaryDirectory() as cache:
            options = ["--route", route, "--trace", trace, "--cache-dir", cache, "--fog", "off", "--no-hud"]
            fogwalk("play", url, "--map", "ours", "--occluders", "solid", *options, env=env, check=True)
        return list(map(json.loads, trace.read_text().splitlines()))

    def leaflet(self, url, points, env):
        route = Route(points)
        centres = [list(map(round, route.at(seconds))) for seconds in np.arange(0, route.seconds, STEP)]
        job = {"base": f"{url}/map/theirs", "size": self.manifest.size, "chunk": self.manifest.chunk}
        (self.scratch / "job.json").write_text(json.dumps(job | {"centres": centres, "step": STEP}))
        return asyncio.run(asyncio.wait_for(self._browse(env), route.seconds + 60))

    def film(self, client, points, link):
        """The haze, the bytes, and the shots by their seconds from the first request."""
        with xvfb() as env, TileServer(self.res, link) as server, filming(env["DISPLAY"], server.log) as shots:
            frames = client(server.url, points, env)
        started = server.log[0].start + time.time() - time.monotonic()
        shots = {when - started: shot for when, shot in shots if when < frames[-1]["t"] - SHOT_SECONDS}
        shortfalls = [self._shortfall(shot, started + seconds, frames) for seconds, shot in shots.items()]
        haze = np.trapezoid([1, *shortfalls], [0, *shots])
        return float(haze), sum(each.bytes + HEAD_BYTES for each in server.log), shots

    def _shortfall(self, shot, when, frames):
        """Against the place, of those that the client has lately shown, that the shot is most like."""
        recent = [frame for frame in frames if when - LAG <= frame["t"] <= when + 0.02] or frames[:1]
        corners = {(round(frame["view"][0]), round(frame["view"][1])) for frame in recent}
        boxes = [(x, y, x + VIEW.width, y + VIEW.height) for x, y in corners]
        sample = np.asarray(shot.convert("L"))[::9, ::9].astype(int)
        box = min(boxes, key=lambda box: np.abs(np.asarray(self.original.crop(box))[::9, ::9] - sample).sum())
        original = self.original.crop(box)
        return max(1 - similarity(shot, original) / similarity(self.good.crop(box), original), 0)

    def _cut_for_leaflet(self, folder):
        pyramid, (width, height) = Pyramid(self.manifest.size, self.manifest.chunk), self.manifest.chunk
        for chunk in pyramid.under(pyramid.bounds, 0):
            (folder / pyramid.path(chunk)).parent.mkdir(parents=True, exist_ok=True)
            x, y, _, _ = pyramid.rect(chunk)  # Those at the edges are padded, or Leaflet would stretch them.
            self.finished.crop((x, y, x + width, y + height)).save(
                folder / pyramid.path(chunk), quality=80, optimize=True
            )
        (mini := self.finished.copy()).thumbnail((320, 320))
        mini.save(folder / "mini.jpg", quality=80, optimize=True)
        (folder / "map.json").touch()  # The server gives only the files of a map that has one.

    async def _browse(self, env):
        traces = asyncio.Queue()

        async def take_trace(request):
            await traces.put(await request.json())
            return web.Response()

        app = web.Application()
        app.add_routes([web.post("/trace", take_trace), web.static("/", self.scratch)])
        flags = [*BROWSER.split(), f"--user-data-dir={tempfile.mkdtemp(dir=self.scratch)}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        async with listening(app) as page:
            with running("chromium", *flags, f"{page}/leaflet.html", stderr=subprocess.DEVNULL, env=env):
                return await traces.get()


@contextmanager
def filming(display, log):
    """Gives a list that fills with (Unix time, shot), from the log's first request on."""
    shots, over = [], threading.Event()

    def film():
        while not over.wait(SHOT_SECONDS - (time.monotonic() - log[0].start + 0.05) % SHOT_SECONDS if log else 0.005):
            if log:
                shots.append((time.time(), ImageGrab.grab(VIEW, xdisplay=display)))

    (camera := threading.Thread(target=film)).start()
    try:
        yield shots
    finally:
        over.set()
        camera.join()


def save_strip(films, file):
    """The screen at half size, in a row for each client."""
    width, height, gap = VIEW.width // 2, VIEW.height // 2, 8
    strip = Image.new("RGB", (len(STRIP_SECONDS) * (width + gap) - gap, len(films) * (height + gap) - gap), "white")
    for (down, (name, shots)), (across, seconds) in product(enumerate(films.items()), enumerate(STRIP_SECONDS)):
        shot = shots[min(shots, key=lambda when, seconds=seconds: abs(when - seconds))]
        part = shot.reduce(2)
        ImageDraw.Draw(part).text((10, 8), f"{name}, {seconds} s", font_size=36, stroke_width=3, stroke_fill="black")
        strip.paste(part, (across * (width + gap), down * (height + gap)))
    strip.save(file, quality=88)


def main(source, links, strip):
    if source is None and not (source := ROOT / "res/source/vale").exists():
        subprocess.run([sys.executable, "-m", "res.paint"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        trial, hazes, sizes = Trial(source, Path(scratch)), Counter(), Counter()
        heading(f"Haze on {source.stem}", "Fogwalk", "Leaflet", "ratio")
        for (name, points), link in product(trial.routes(), links):
            case, films = {}, {}
            for client, run in [("Fogwalk", trial.fogwalk), ("Leaflet", trial.leaflet)]:
                case[client], size, films[client] = trial.film(run, points, link)
                sizes[client] += size / 1e6
            hazes.update(case)
            row(f"{name}, {link}", *case.values(), case["Fogwalk"] / case["Leaflet"])
            if strip:
                save_strip(films, strip)
                strip = None
    for name, sums in [("sum", hazes), ("MB", sizes)]:
        row(name, *sums.values(), sums["Fogwalk"] / sums["Leaflet"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("source", nargs="?", type=Path)
    parser.add_argument("--links", nargs="+", default=["3g", "slow-4g", "cable"])
    parser.add_argument("--strip", type=Path, help="a JPEG of the first case, at 1, 2 and 4 s")
    main(**vars(parser.parse_args()))
