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
from pathlib import Path

import aiohttp
import psutil

from fogwalk_format.pyramid import ChunkIndex, Pyramid
from fogwalk_server.server.running import make_room
from tests.benchmarks.report import heading, row
from tests.support import FOGWALK, ROOT, free_port, manifest_of, nginx, running, wait_for_port

RES = ROOT / "res"
STATIC = "import sys; from aiohttp import web; app = web.Application(); app.add_routes([web.static('/', sys.argv[1])])"
STATIC += "; web.run_app(app, host='127.0.0.1', port=int(sys.argv[2]), access_log=None, print=None)"
WALKERS, WALK_SECONDS = 1000, 60


def chunk_paths():
    manifest = manifest_of(RES / "map/vale")
    pyramid = Pyramid(manifest.size, manifest.chunk)
    index = ChunkIndex((RES / "map/vale/chunks.bin").read_bytes(), pyramid)
    return [f"/map/vale/{chunk.path}?v={index[chunk].hash}" for chunk in pyramid.under(pyramid.bounds, 0)]


@contextmanager
def started(*command):
    port = free_port()
    with running(*command, port, stdout=subprocess.DEVNULL) as process:
        wait_for_port(port)
        yield f"http://127.0.0.1:{port}", psutil.Process(process.pid)


def requests_a_second(url, script):
    """The server has inherited the first core, and wrk takes the last."""
    command = ["taskset", "-c", str(os.cpu_count() - 1), "wrk", "-t1", "-c64", "-d3s", "-s", script, url]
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


def main():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [0])
    with tempfile.TemporaryDirectory() as scratch:
        script = Path(scratch, "random.lua")
        listed = ",".join(f'"{path}"' for path in chunk_paths())
        script.write_text(
            f"local all = {{{listed}}}\n"
            'function init() for i, path in ipairs(all) do all[i] = wrk.format("GET", path) end end\n'
            "function request() return all[math.random(#all)] end\n"
        )
        with started(sys.executable, "-c", STATIC, RES) as (url, _):
            static = requests_a_second(url, script)
        with nginx(Path(scratch), f"root {RES}; sendfile on; tcp_nopush on; keepalive_requests 1000000;") as url:
            fastest = requests_a_second(url, script)
        heading("Chunks of the demo at random", "a second", "x web.static", "x nginx")
        row("aiohttp's web.static", static, 1, static / fastest)
        row("nginx", fastest, fastest / static, 1)
        for name, options in [("fogwalk serve", []), ("  with a cache a tenth of the map's size", ["--cache", "0.5"])]:
            with started(*FOGWALK, "serve", RES, *options, "--port") as (url, _):
                ours = requests_a_second(url, script)
            row(name, ours, ours / static, ours / fastest)
    os.sched_setaffinity(0, cores)
    make_room()
    with started(*FOGWALK, "serve", RES, "--port") as (url, process):
        asyncio.run(crowd(url, process))


if __name__ == "__main__":
    main()
