"""How closely the simulated link keeps to its settings, on real sockets, and how fast virtual time runs."""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import aiohttp

from fogwalk.testing import simulate_walk
from tests.benchmarks.report import heading, row
from tests.benchmarks.routes import random_route
from tests.support import ROOT, listening

SECONDS = 4


async def fetch(session, url):
    started = time.perf_counter()
    async with session.get(f"{url}/map/m/0/0.jpg") as response:
        async for _ in response.content.iter_any():
            pass
    return time.perf_counter() - started


async def together(url, connections):
    async with aiohttp.ClientSession() as session:
        return max(await asyncio.gather(*(fetch(session, url) for _ in range(connections))))


async def in_turn(url):
    async with aiohttp.ClientSession() as session:
        return [await fetch(session, url) * 1000 for _ in range(8)]


def main():
    with tempfile.TemporaryDirectory() as res:
        file = Path(res, "map/m/0/0.jpg")
        file.parent.mkdir(parents=True)
        Path(res, "map/m/map.json").touch()

        def error(kbit, connections, *command):
            file.write_bytes(bytes(size := kbit * 125 * SECONDS // connections))
            with listening(*command, "--net", f"{kbit}kbit") as url:
                return f"{size * connections / 125 / asyncio.run(together(url, connections)) / kbit - 1:+.1%}"

        heading("Delivered rate, off the setting by", "serve, 1", "serve, 64", "proxy, 1", "proxy, 64")
        for kbit in (100, 1000, 10_000, 100_000):
            direct = [error(kbit, connections, "serve", res) for connections in (1, 64)]
            proxied = []
            for connections in (1, 64):
                with listening("serve", res) as origin:
                    proxied.append(error(kbit, connections, "proxy", origin))
            row(f"{kbit:,} kbit/s", *direct, *proxied)

        heading("Delay, ms over the setting", "kept alive", "new")
        file.write_bytes(b"x")
        for delay in (5, 28, 150, 840):
            with listening("serve", res, "--net", f"100mbit,{delay}ms") as url:
                asyncio.run(together(url, 1))  # A server's very first answer is slower, with or without a link.
                new, *kept = asyncio.run(in_turn(url))
            row(f"{delay} ms", statistics.median(kept) - delay, new - 2 * delay)

    heading("Virtual time", "seconds")
    route = random_route(1, (5452, 4000), seconds=60)
    started = time.perf_counter()
    simulate_walk(ROOT / "res", "vale", route, "3g")
    row(f"a walk of {route[-1][0]:.0f} s on 3g", time.perf_counter() - started)


if __name__ == "__main__":
    main()
