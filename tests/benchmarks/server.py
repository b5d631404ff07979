"""`fogwalk serve` beside aiohttp's web.static and nginx, under wrk on loopback, one core each."""

import asyncio
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import aiohttp
import psutil

from fogwalk_format.pyramid import Pyramid
from fogwalk_format.regions import Regions
from fogwalk_server.server.running import make_room
from tests.benchmarks.report import heading, row
from tests.support import FOGWALK, ROOT, free_port, manifest_of, nginx, regions_of, running, wait_for_port

RES = ROOT / "res"
STATIC = """import sys, asyncio, uvloop
from aiohttp import web
app = web.Application()
app.add_routes([web.static("/", sys.argv[1])])
loop = (uvloop if sys.argv[2] == "uvloop" else asyncio).new_event_loop()
web.run_app(app, host="127.0.0.1", port=int(sys.argv[3]), access_log=None, print=None, loop=loop)"""
WALKERS, WALK_SECONDS = 1000, 60


def chunks():
    """The address and the stages of each chunk of the demo."""
    manifest, regions = manifest_of(RES / "map/vale"), regions_of(RES / "map/vale")
    pyramid = Pyramid(manifest.size, manifest.chunk)
    for chunk in pyramid.under(pyramid.bounds, 0):
        stages = regions[Regions(manifest).listing(chunk)].stages(chunk)
        yield f"/map/vale/{pyramid.path(chunk)}?v={stages[-1].hash}", stages


def chunk_paths():
    return [path for path, _ in chunks()]


def chunk_ranges():
    for path, stages in chunks():
        for start, stop in pairwise([0, *(stage.size for stage in stages)]):
            yield path, f"bytes={start}-{stop - 1}"


@contextmanager
def started(*command):
    port = free_port()
    with running(*command, port, stdout=subprocess.DEVNULL):
        wait_for_port(port)
        yield f"http://127.0.0.1:{port}"


def write_script(file, requests):
    """For wrk: each request is one of these paths and ranges, at random."""
    listed = ",".join(f'{{"{path}", {wanted!r}}}' if wanted else f'{{"{path}"}}' for path, wanted in requests)
    file.write_text(
        f"local all = {{{listed}}}\n"
        "function init() for i, each in ipairs(all) do\n"
        '  all[i] = wrk.format("GET", each[1], {Host = wrk.headers.Host, Range = each[2]}) end end\n'
        "function request() return all[math.random(#all)] end\n"
    )
    return file


def requests_a_second(url, script):
    """The server has inherited the first core, and wrk takes the last."""
    command = ["taskset", "-c", str(os.cpu_count() - 1), "wrk", "-t1", "-c64", "-d1s", "-s", script, url]
    reports = [subprocess.check_output(command, text=True) for _ in range(3)]
    assert not any("Non-2xx" in report or "Socket errors" in report for report in reports), reports
    return statistics.median(float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1]) for report in reports)


async def crowd(url, server):
    """Each client asks for four chunks a second, which is about what walking takes."""
    paths, errors, waits, memory = chunk_paths(), [], [], []

    async def walk(number):
        await asyncio.sleep(number / WALKERS)
        async with aiohttp.ClientSession(url, raise_for_status=True) as session:
            for step in range(4 * WALK_SECONDS):
                asked = time.perf_counter()
                try:
                    async with session.get(paths[(number + step) % len(paths)]) as response:
                        await response.read()
                except aiohttp.ClientError as error:
                    errors.append(error)
                waits.append(time.perf_counter() - asked)
                await asyncio.sleep(0.25 - waits[-1])
                if number == 0 and step in (40, 4 * WALK_SECONDS - 1):
                    memory.append(server.memory_info().rss / 1e6)

    await asyncio.gather(*map(walk, range(WALKERS)))
    heading(f"{WALKERS:,} clients for {WALK_SECONDS} s", "requests", "errors", "p99, ms", "MB at 10 s", "MB at end")
    row("", len(waits), str(len(errors)), statistics.quantiles(waits, n=100)[-1] * 1000, *memory)


def compare():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [0])
    with tempfile.TemporaryDirectory() as scratch:
        whole = write_script(Path(scratch, "whole.lua"), [(path, None) for path in chunk_paths()])
        ranges = write_script(Path(scratch, "ranges.lua"), chunk_ranges())
        rules = f"root {RES}; sendfile on; tcp_nopush on; keepalive_requests 1000000;"
        servers = {
            "aiohttp's web.static": started(sys.executable, "-c", STATIC, RES, "asyncio"),
            "  with uvloop": started(sys.executable, "-c", STATIC, RES, "uvloop"),
            "nginx": nginx(Path(scratch), rules),
            "fogwalk serve": started(*FOGWALK, "serve", RES, "--port"),
            "  with a cache a tenth of the map's size": started(*FOGWALK, "serve", RES, "--cache", "0.5", "--port"),
        }
        rates = {}
        for name, server in servers.items():
            with server as url:
                rates[name] = [requests_a_second(url, script) for script in (whole, ranges)]
    os.sched_setaffinity(0, cores)
    for column, title in enumerate(["Whole chunks of the demo at random", "Ranges of them"]):
        heading(title, "a second", "x web.static", "x with uvloop", "x nginx")
        peers = [rate[column] for rate in rates.values()][:3]
        for name, rate in rates.items():
            row(name, rate[column], *(rate[column] / peer for peer in peers))


def main():
    compare()
    make_room()
    with started(*FOGWALK, "serve", RES, "--port") as url:
        asyncio.run(crowd(url, *psutil.Process().children()))


if __name__ == "__main__":
    main()
