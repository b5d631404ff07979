"""Blur on slow links, beside Leaflet and OpenLayers. It needs npm and Chromium, and takes ten minutes.

    python -m tests.benchmarks.blur [RES MAP] [--plot FILE]

Every client follows the same routes over the same chunks, through the same simulated link. Blur is worked
out from outside: from the server's log of when each chunk was whole, and the client's list of its views.
"""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from aiohttp import web

from fogwalk import Rect
from fogwalk.route import Route
from fogwalk.testing import TileServer, make_map
from fogwalk_format.pyramid import Pyramid
from fogwalk_server.server import listening
from tests.benchmarks.report import heading, row
from tests.benchmarks.routes import random_route
from tests.support import ROOT, fogwalk, manifest_of, running, stitched

LINKS = ["3g", "slow-4g", "cable"]
SEEDS = [1000, 1001, 1002]  # The tuning uses none of these.
CLIENTS = {"Fogwalk": "#d9822b", "Leaflet": "#7d8b99", "OpenLayers": "#b9c2cb"}
STEP = 0.005
BROWSER = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --disable-background-networking"


def our_frames(url, map_id, manifest, points, scratch, client):
    (scratch / "route.json").write_text(json.dumps({"points": points}))
    with tempfile.TemporaryDirectory() as cache:
        options = ["--route", scratch / "route.json", "--trace", scratch / "trace", "--cache-dir", cache]
        fogwalk("play", url, "--map", map_id, "--headless", "--fog", "off", *options, check=True)
    return list(map(json.loads, (scratch / "trace").read_text().splitlines()))


async def peer_frames(url, map_id, manifest, points, scratch, client):
    route, frames = Route(points), asyncio.Queue()
    job = {"peer": client.lower(), "base": f"{url}/map/{map_id}", "size": manifest.size, "chunk": manifest.chunk}
    centres = [route.at(seconds) for seconds in np.arange(0, route.seconds, STEP)]
    (scratch / "job.json").write_text(json.dumps(job | {"centres": centres, "step": STEP}))

    async def take_trace(request):
        await frames.put(await request.json())
        return web.Response()

    app = web.Application()
    app.add_routes([web.post("/trace", take_trace), web.static("/", scratch)])
    async with listening(app) as page:
        profile = f"--user-data-dir={tempfile.mkdtemp(dir=scratch)}"
        flags = [*BROWSER.split(), profile, "--window-size=1400,900", *["--no-sandbox"] * (os.geteuid() == 0)]
        with running("chromium", *flags, f"{page}/peer.html", stderr=subprocess.DEVNULL):
            return await asyncio.wait_for(frames.get(), route.seconds + 60)


def blur(log, frames, pyramid, map_id):
    """Time from the first request to the first frame counts as a wholly blurred screen."""
    to_unix = time.time() - time.monotonic()
    whole_at = {each.path: each.end + to_unix for each in reversed(log) if each.outcome == "done"}
    total = max(frames[0]["t"] - log[0].start - to_unix, 0)
    for frame, following in pairwise(frames):
        view = Rect(*frame["view"])
        for chunk in pyramid.under(view, 0):
            waited = min(whole_at.get(f"/map/{map_id}/{chunk.path}", np.inf), following["t"]) - frame["t"]
            total += max(waited, 0) * pyramid.rect(chunk).clipped(view).area / view.area
    return total


def plot(blurs):
    parts = []
    for group, link in enumerate(LINKS):
        parts.append(f'<text x="10" y="{group * 84 + 48}" font-weight="bold">{link}</text>')
        for place, (client, colour) in enumerate(CLIENTS.items()):
            y, width = group * 84 + place * 22 + 12, 400 * blurs[link, client] / max(blurs.values())
            parts.append(f'<rect x="80" y="{y}" width="{width:.1f}" height="18" fill="{colour}"/>')
            parts.append(f'<text x="{width + 86:.1f}" y="{y + 14}">{client} {blurs[link, client]:.1f}</text>')
    parts.append('<text x="80" y="268">Screen-seconds of blur over three routes. Shorter is better.</text>')
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="620" height="280" font-family="sans-serif" font-size="13">'
    return "\n".join([head, '<rect width="620" height="280" fill="white"/>', *parts, "</svg>\n"])


def compare(res, map_id, plot_file):
    manifest, blurs, sizes = manifest_of(Path(res, "map", map_id)), Counter(), Counter()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        subprocess.run(["npm", "install", "--silent", "--prefix", scratch, "leaflet@1.9.4", "ol@10.11"], check=True)
        shutil.copy(Path(__file__).with_name("peer.html"), scratch)
        heading(f"Blur on {map_id}, screen-seconds", *CLIENTS)
        for seed, link in product(SEEDS, LINKS):
            figures = []
            for client in CLIENTS:
                with TileServer(res, link) as server:
                    job = server.url, map_id, manifest, random_route(seed, manifest.size, 18), scratch, client
                    frames = our_frames(*job) if client == "Fogwalk" else asyncio.run(peer_frames(*job))
                figures.append(blur(server.log, frames, Pyramid(manifest.size, manifest.chunk), map_id))
                blurs[link, client] += figures[-1]
                sizes[client] += sum(each.bytes for each in server.log) / 1e6
            row(f"route {seed}, {link}", *figures)
    sums = [sum(blurs[link, client] for link in LINKS) for client in CLIENTS]
    row("sum", *sums)
    row("as a share of the better peer's", *(each / min(sums[1:]) for each in sums))
    row("MB", *sizes.values())
    if plot_file:
        plot_file.write_text(plot(blurs))


def main(where, plot_file):
    with tempfile.TemporaryDirectory() as res:
        if not where:  # The demo's painting alone, since the peers would not load its occluders.
            make_map(res, "vale", painting=stitched(ROOT / "res/map/vale"))
        compare(*(where or (res, "vale")), plot_file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("where", nargs="*", metavar="RES MAP")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    main(arguments.where, arguments.plot)
