"""How closely the simulated link keeps to its settings, on real sockets, and how fast virtual time runs."""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import aiohttp
from aiohttp import web

from fogwalk.testing import simulate_walk
from fogwalk_server import server
from fogwalk_server.netsim.spec import parse_link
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
        await session.head(f"{url}/map/m/0/0.jpg")  # The server's first reading of a large file is not the link's time.
    async with aiohttp.ClientSession() as session:
        return max(await asyncio.gather(*(fetch(session, url) for _ in range(connections))))


async def in_turn(url):
    async with aiohttp.ClientSession() as session:
        return [await fetch(session, url) * 1000 for _ in range(8)]


async def game_server(request):
    """Takes uploads. On a WebSocket it answers each message with as many bytes as the path says."""
    if request.method == "POST":
        async for _ in request.content.iter_any():
            pass
        return web.Response()
    socket = web.WebSocketResponse(max_msg_size=0)
    await socket.prepare(request)
    async for message in socket:
        for _ in range(int(message.data) if isinstance(message.data, str) else 0):
            await socket.send_bytes(bytes(int(request.path[1:])))
    return socket


async def upload(session, url, size):
    async def pieces():
        for start in range(0, size, 2**16):
            yield bytes(min(size - start, 2**16))

    async with session.post(url, data=pieces(), headers={"Content-Length": str(size)}):
        return size


async def send_messages(session, url, size):
    """In up to 100 messages. What is returned includes the frames' own bytes."""
    length = max(size // 100, 126)
    async with session.ws_connect(f"{url}/0") as socket:
        for _ in range(size // length):
            await socket.send_bytes(bytes(length))
        await socket.send_str("1")
        await socket.receive()
    return size // length * (length + (8 if length < 2**16 else 14)) + 15


async def receive_messages(session, url, size):
    length = max(size // 100, 126)
    async with session.ws_connect(f"{url}/{length}") as socket:
        await socket.send_str(str(size // length))
        for _ in range(size // length):
            await socket.receive_bytes()
    return size // length * (length + (4 if length < 2**16 else 10)) + 4


async def rate_error(url, kbit, connections, transfer):
    async with aiohttp.ClientSession() as session:
        await transfer(session, url, 126)  # The very first is slower, with or without a link.
        started, size = time.perf_counter(), kbit * 125 * SECONDS // connections
        sizes = await asyncio.gather(*(transfer(session, url, size) for _ in range(connections)))
        return f"{sum(sizes) / 125 / (time.perf_counter() - started) / kbit - 1:+.1%}"


async def echo_times(url):
    """For 60 messages at 60 a second, none of which waits for the answer to the last."""

    async def send():
        for _ in range(60):
            sent.append(time.perf_counter())
            await socket.send_str("1")
            await asyncio.sleep(1 / 60)

    sent, times = [], []
    async with aiohttp.ClientSession() as session, session.ws_connect(f"{url}/1") as socket:
        sending = asyncio.create_task(send())
        for number in range(60):
            await socket.receive_bytes()
            times.append(time.perf_counter() - sent[number])
        await sending
    return times


async def game_traffic():
    async with server.listening(game_server) as origin:
        kinds = [(transfer, count) for transfer in (upload, send_messages, receive_messages) for count in (1, 64)]
        heading("Rate, off the setting by", "POST, 1", "POST, 64", "WS up, 1", "WS up, 64", "WS down, 1", "WS down, 64")
        for kbit in (100, 100_000):
            with listening("proxy", origin, "--net", f"{kbit}kbit,up={kbit}kbit") as url:
                row(f"{kbit:,} kbit/s", *[await rate_error(url, kbit, count, transfer) for transfer, count in kinds])

        heading("WebSocket echo, ms over the setting", "median", "worst")
        for name in ("100mbit,5ms,up=100mbit", "cable", "slow-4g", "edge"):
            link = parse_link(name).link
            due = link.round_trip + link.up.time_of(7) + link.capacity.time_of(3)  # The two frames' bytes.
            with listening("proxy", origin, "--net", name) as url:
                late = [(seconds - due) * 1000 for seconds in await echo_times(url)]
            row(name, statistics.median(late), max(late))


def downloads():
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


def main():
    downloads()
    asyncio.run(game_traffic())
    heading("Virtual time", "seconds")
    route = random_route(1, (5452, 4000), seconds=60)
    started = time.perf_counter()
    simulate_walk(ROOT / "res", "vale", route, "3g")
    row(f"a walk of {route[-1][0]:.0f} s on 3g", time.perf_counter() - started)


if __name__ == "__main__":
    main()
