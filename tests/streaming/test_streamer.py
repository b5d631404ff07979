"""The loader on real sockets, through the asyncio API."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
from aiohttp import web

from fogwalk import Damaged, InvalidValue, NotFound, Refused, Streamer, Streaming, Unavailable
from fogwalk.route import Route
from fogwalk.streaming.downloads import Download
from fogwalk.streaming.hosts import connect
from fogwalk.streaming.planner import Planner
from fogwalk.testing import Cut, Flip, Login, Status, make_map, simulate_walk
from fogwalk.testing.walks import follow
from fogwalk_format.geometry import Rect
from fogwalk_server.netsim.network import Network
from fogwalk_server.netsim.sockets import simulating
from fogwalk_server.netsim.virtual import run_virtually
from fogwalk_server.server import MapServer, listening, mount
from tests.support import (
    JPEG_ERROR,
    ROOT,
    assert_no_byte_twice,
    dead_url,
    difference,
    listening_securely,
    run_on_idle_clock,
    self_signed,
    shut_down,
    stitched,
    until,
)

pytestmark = pytest.mark.usefixtures("no_stalls")

NO_CACHE = Streaming(cache_dir=None)
WHOLE = (0, 0, 1000, 600)


def make_app(res, *middlewares):
    mount(app := web.Application(middlewares=middlewares), "/", res)
    return app


async def read_small(url, streaming=NO_CACHE):
    async with Streamer(url, streaming) as streamer:
        await streamer.open("small")
        return await streamer.read(WHOLE)


def behind(res, network):
    """A tile server on the caller's own loop."""
    return listening(simulating(MapServer(res).handle, network))


async def test_an_area_comes_as_an_array_and_is_black_beyond_the_map(tile_server):
    painting = tile_server.add_map("a 地图 #1 100%", walls=[(20, 10, 10, 10)])
    async with Streamer(tile_server.url) as streamer:
        assert (await streamer.open()).size == (1500, 900)
        area = await streamer.read((1400, -10, 200, 400))
        walls, _ = await streamer.grids()
    assert difference(area[10:, :100], painting[:390, 1400:]) < JPEG_ERROR
    assert not area[:10].any()
    assert not area[:, 100:].any()
    assert np.argwhere(walls).tolist() == [[1, 2]]


@pytest.mark.parametrize("bound", [3, 9])
async def test_the_server_never_sees_more_than_the_bound(server, bound):
    server.set_link("1gbit,30ms")
    async with Streamer(server.url, Streaming(cache_dir=None, max_requests=bound)) as streamer:
        await streamer.open("usual")
        with server.holding("*.jpg"):  # On a link that seems slow, it would not use every slot.
            reading = asyncio.create_task(streamer.read((0, 0, 4000, 2400)))
            await until(lambda: server.peak_in_flight >= bound)
        await reading
    assert server.peak_in_flight == bound
    assert_no_byte_twice(server.log, server.res)


async def test_any_number_of_reads_may_be_under_way_at_once(server, res):
    areas, truth = [(x, y, 700, 400) for x in (0, 2300, 4700) for y in (0, 3500)], stitched(res / "map/usual")
    async with Streamer(server.url, Streaming(cache_dir=None, ram_budget=0)) as streamer:
        await streamer.open("usual")
        for (x, y, width, height), pixels in zip(areas, await asyncio.gather(*map(streamer.read, areas)), strict=True):
            assert np.array_equal(pixels, truth[y : y + height, x : x + width])


def test_small_chunks_are_not_planned_again_for_each_that_arrives(tmp_path, monkeypatch):
    painting, plans, plan = make_map(tmp_path, size=(640, 640), toml="chunk = [32, 32]"), [], Planner.plan
    monkeypatch.setattr(Planner, "plan", lambda *arguments, **options: plans.append(1) or plan(*arguments, **options))

    async def read():
        async with Streamer(tmp_path) as streamer:
            await streamer.open()
            return await streamer.read((0, 0, 640, 640))

    assert difference(run_virtually(read()), painting) < JPEG_ERROR
    assert len(plans) < 20


async def test_a_folder_is_read_with_no_server_and_no_cache(res, tmp_path):
    assert np.array_equal(await read_small(res, Streaming(cache_dir=tmp_path)), stitched(res / "map/small"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("cheat", ["ignores the range", "starts elsewhere"])
async def test_a_host_that_mishandles_ranges_never_spoils_the_picture(res, cheat):
    cheated = set()

    @web.middleware
    async def mishandle(request, handler):
        if "Range" in request.headers and (cheat == "ignores the range" or request.path not in cheated):
            cheated.add(request.path)
            request = request.clone(headers={} if cheat == "ignores the range" else {"Range": "bytes=7-"})
        return await handler(request)

    async with listening(make_app(res, mishandle)) as url, Streamer(url, NO_CACHE) as streamer:
        await streamer.open("small")
        streamer.look(WHOLE)
        await until(lambda: streamer.stats.time_to_sharp)
        assert np.array_equal(await streamer.read(WHOLE), stitched(res / "map/small"))
    assert cheated


def test_a_chunk_that_was_cached_in_part_is_finished_and_not_fetched_again(res, tmp_path):
    log = []

    async def visit_twice():
        async with behind(res, Network("1mbit,20ms", log=log)) as url:
            async with Streamer(url, Streaming(cache_dir=tmp_path)) as streamer:
                await streamer.open("small")
                streamer.look(WHOLE)
                await until(lambda: streamer.stats.bytes > 30_000)
            await asyncio.sleep(0.05)  # The server takes in the last requests.
            log.clear()
            cached = sum(file.stat().st_size for file in tmp_path.glob("*/*"))
            return cached, await read_small(url, Streaming(cache_dir=tmp_path))

    first, pixels = run_on_idle_clock(visit_twice())
    assert np.array_equal(pixels, stitched(res / "map/small"))
    whole = sum(file.stat().st_size for file in (res / "map/small").glob("?/*.jpg"))
    assert first > 10_000
    assert 0 < sum(each.bytes for each in log if each.path.endswith(".jpg")) < whole - first / 2


async def test_a_map_change_cancels_all_of_the_old_map(server, res):
    async with Streamer(server.url, NO_CACHE) as streamer:
        await streamer.open("usual")
        with server.holding("/map/usual/*"):
            streamer.look((0, 0, 3000, 2000))
            await until(lambda: len(server.requests("/map/usual/*/*.jpg")) >= 2)
            await streamer.open("small")
            assert np.array_equal(await streamer.read(WHOLE), stitched(res / "map/small"))
            await until(lambda: {each.outcome for each in server.requests("/map/usual/*/*.jpg")} == {"cancelled"})
    assert server.peak_in_flight <= 9


async def test_changing_map_at_every_await_point_leaves_the_last_view_right(server, res):
    truth = {name: stitched(res / "map" / name)[:600, :1000] for name in ("usual", "small")}
    async with Streamer(server.url, Streaming(cache_dir=None, ram_budget=0)) as streamer:
        for turns in range(60):
            first, second = ("usual", "small")[:: 1 if turns % 2 else -1]
            opening = asyncio.create_task(streamer.open(first))
            await asyncio.sleep(0)
            streamer.look(WHOLE)
            for _ in range(turns):
                await asyncio.sleep(turns // 30 * 0.0002)
            await streamer.open(second)
            assert np.array_equal(await streamer.read(WHOLE), truth[second])
            with suppress(InvalidValue):
                await opening


async def test_200_map_changes_leave_tasks_sockets_and_memory_flat(server):
    async with Streamer(server.url, Streaming(cache_dir=None, ram_budget=8 * 2**20)) as streamer:
        sockets = psutil.Process().net_connections
        most = len(sockets()) + 18  # Both ends of nine idle connections.
        for change in range(200):
            await streamer.open(("usual", "small")[change % 2])
            await streamer.read((change * 20 % 900 if change % 2 else change * 20, 100, 50, 50))
            if change in (39, 199):
                await until(lambda: len(asyncio.all_tasks()) == 1 and len(sockets()) <= most)
                assert streamer._loader.memory.used <= 8 * 2**20


async def test_the_memory_budget_never_evicts_what_is_on_screen(server):
    async with Streamer(server.url, Streaming(cache_dir=None, ram_budget=0)) as streamer:
        await streamer.open("usual")
        assert (await streamer.read((0, 0, 2000, 1200))).any()
        await streamer.read((4000, 3000, 100, 100))
        await until(lambda: streamer._loader.memory.used < 10 * 600_000)
    assert_no_byte_twice(server.log, server.res)


async def test_a_guess_that_the_stamps_overtake_keeps_all_its_bytes(server):
    async with Streamer(server.url, Streaming(cache_dir=None)) as streamer:
        await streamer.open("usual")
        await streamer.read((0, 0, 10, 10))
        files, download = streamer._feed.files, Download()
        file = files.chunk(files.pyramid.under(Rect(0, 0, 10, 10), 0)[0])
        download.expect(file)
        stop = file.size_at(1) + 10
        await download.fetch(streamer._loader._host, files.address(file.path), stop, lambda size: None)
    assert (len(download.content), download.stage) == (stop, 1)


async def test_a_second_visit_fetches_no_chunk_and_with_the_server_down_still_plays(server, tmp_path):
    cached = Streaming(cache_dir=tmp_path)
    first = await read_small(server.url, cached)
    server.log.clear()
    assert np.array_equal(await read_small(server.url, cached), first)
    assert [each.path for each in server.log] == ["/map/small/map.json"]
    for file in tmp_path.rglob("*"):
        os.utime(file, (0, 0))
    with shut_down(server):
        assert np.array_equal(await read_small(server.url, cached), first)


@pytest.mark.parametrize("fault", [Login, Cut, Flip])
async def test_a_spoilt_response_is_never_shown_or_cached(server, res, tmp_path, fault):
    server.set_faults(fault(path="*.[jpb][pni]?", first=1))
    assert np.array_equal(await read_small(server.url, Streaming(cache_dir=tmp_path)), stitched(res / "map/small"))
    published = {file.read_bytes() for file in (res / "map/small").rglob("*.*")}
    cached = [file.read_bytes() for file in tmp_path.glob("*/*")]
    assert len(cached) > 4
    assert all(any(whole.startswith(part) for whole in published) for part in cached)


async def test_a_damaged_or_unusable_cache_does_not_stop_the_game(server, res, tmp_path):
    await read_small(server.url, Streaming(cache_dir=tmp_path))
    for file in tmp_path.glob("*/*"):
        file.write_bytes(file.read_bytes()[:-7])
    (tmp_path / "not a folder").touch()
    for folder in (tmp_path, tmp_path / "not a folder"):
        assert np.array_equal(await read_small(server.url, Streaming(cache_dir=folder)), stitched(res / "map/small"))


def test_a_full_disk_does_not_stop_the_game(server, tmp_path):
    pytest.importorskip("resource")
    code = f"""if True:
        import asyncio, resource
        from tests.streaming.test_streamer import Streaming, read_small
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        print(asyncio.run(read_small({server.url!r}, Streaming(cache_dir={str(tmp_path)!r}))).shape)"""
    command = [sys.executable, "-B", "-c", code]  # Under the limit, Python would cache half of a module.
    assert subprocess.check_output(command, cwd=ROOT) == b"(600, 1000, 3)\n"
    assert all(file.stat().st_size < 1000 for file in tmp_path.glob("*/*"))


async def test_two_clients_share_a_bounded_cache(server, res, tmp_path):
    async def sweep():
        async with Streamer(server.url, Streaming(cache_dir=tmp_path, disk_budget=10**6)) as streamer:
            await streamer.open("usual")
            return await streamer.read((0, 0, 5452, 1800))

    for area in await asyncio.gather(sweep(), sweep()):
        assert np.array_equal(area, stitched(res / "map/usual")[:1800])
    assert 0.5 * 10**6 < sum(file.stat().st_size for file in tmp_path.glob("*/*")) <= 1.05 * 10**6


async def test_a_republished_map_is_followed_and_only_what_changed_is_fetched(tile_server):
    painting = tile_server.add_map(size=(4000, 600))
    async with Streamer(tile_server.url, NO_CACHE) as streamer:
        await streamer.open("test")
        await streamer.read((0, 0, 1400, 600))
        painting[:100, :100] = painting[:100, 3900:] = 255
        tile_server.add_map(painting=painting)
        tile_server.log.clear()
        assert difference(await streamer.read((0, 0, 4000, 600)), painting) < JPEG_ERROR
    assert [each.path for each in tile_server.requests("/map/test/?/[012].jpg")] == ["/map/test/0/0.jpg"]


async def test_errors_name_their_cause(tile_server):
    tile_server.add_map("small")
    with dead_url() as url, pytest.raises(Unavailable, match=f"cannot reach {url} .connection refused"):
        await read_small(url.replace("//", "//me:secret@"))
    async with Streamer(tile_server.url, NO_CACHE) as streamer:
        with pytest.raises(NotFound, match=r"no map 'smal' at .*; it has: small"):
            await streamer.open("smal")
        tile_server.set_faults(Status(401))
        with pytest.raises(Refused, match=r"401.*credentials"):
            await streamer.open("small")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3, "size": "new"}, "format 3.*upgrade"),
        ({"size": [10**9, 5]}, r"size\[0\]"),
        ({"portals": [{"area": [0, 0, 9, 9], "to": "//elsewhere/x"}]}, "a name that"),
        ({"size": [1490, 900]}, "walk.png.*150x90.*149x90"),
    ],
)
async def test_a_broken_manifest_is_refused(tile_server, change, message):
    tile_server.add_map("small")
    file = tile_server.res / "map/small/map.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(Damaged, match=message):
        await read_small(tile_server.url)


async def test_headers_reach_the_server_under_a_prefix_and_not_the_host_it_redirects_to(res):
    seen = {}

    @web.middleware
    async def spy(request, handler):
        seen[request.path.split("/")[1]] = request.headers.get("X-Key"), request.headers.get("Authorization")
        return await handler(request)

    async def redirect(request):
        raise web.HTTPFound(f"{elsewhere}/{request.match_info['rest']}")

    front = web.Application(middlewares=[spy])
    front.router.add_get("/games/{rest:.*}", redirect)
    settings = Streaming(cache_dir=None, headers={"X-Key": "secret", "Authorization": "Bearer secret"})
    async with listening(make_app(res, spy)) as elsewhere, listening(front) as url:
        assert np.array_equal(await read_small(f"{url}/games/", settings), stitched(res / "map/small"))
    assert seen == {"games": ("secret", "Bearer secret"), "map": (None, None)}
    assert "secret" not in repr(settings)


async def test_the_proxy_variables_are_followed_except_for_loopback(server, res, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("http_proxy", server.url)  # It answers absolute URLs too, so the name is never resolved.
    assert np.array_equal(await read_small("http://maps.invalid"), stitched(res / "map/small"))
    with dead_url() as nowhere:
        monkeypatch.setenv("http_proxy", nowhere)
        assert (await read_small(server.url)).any()


async def test_https_works_with_a_trusted_certificate_only(res, tmp_path):
    context, certificate = self_signed(tmp_path)
    async with listening_securely(res, context) as url:
        with pytest.raises(Unavailable, match="certificate is not trusted"):
            await read_small(url)
        code = f"import asyncio; from tests.streaming.test_streamer import *; asyncio.run(read_small({url!r}))"
        trusting = os.environ | {"SSL_CERT_FILE": str(certificate)}
        await asyncio.to_thread(subprocess.run, [sys.executable, "-c", code], cwd=ROOT, env=trusting, check=True)


def test_virtual_time_agrees_with_real_sockets(res):
    points = [(0, 700, 700), (5, 1500, 700)]

    async def really():
        async with behind(res, Network("3g")) as url, connect(url, {}) as host:
            return await follow(host, "usual", Route(points), (1280, 720), NO_CACHE)

    real, virtual = run_on_idle_clock(really()).stats, simulate_walk(res, "usual", points, "3g").stats
    assert real.blur == pytest.approx(virtual.blur, rel=0.1)
    assert real.bytes == pytest.approx(virtual.bytes, rel=0.1)


async def test_asking_again_after_an_error_asks_the_server_again(server, res):
    async with Streamer(server.url, NO_CACHE) as streamer:
        await streamer.open("small")
        server.set_faults(Status(403, path="*.jpg"))
        for _ in range(2):
            asked = len(server.log)
            with pytest.raises(Refused):
                await streamer.read(WHOLE)
            assert len(server.log) > asked
            await until(lambda: not streamer.stats.in_flight)  # A refusal on its way would fail the next read.
        server.set_faults()
        assert np.array_equal(await streamer.read(WHOLE), stitched(res / "map/small"))


async def test_a_chunk_that_shrinks_between_two_of_its_stages_is_no_error(tile_server):
    painting = tile_server.add_map(size=(1000, 600))
    tile_server.set_link("1mbit,20ms")
    async with Streamer(tile_server.url, NO_CACHE) as streamer:
        await streamer.open("test")
        streamer.look(WHOLE)
        await until(lambda: streamer.stats.bytes > 30_000)
        tile_server.add_map(painting=painting * 0)
        time.sleep(1)  # The loader is held up, until the server has dropped its copies.
        assert not (await streamer.read(WHOLE)).any()


async def test_a_grid_that_has_come_at_last_is_no_obstacle_while_a_chunk_elsewhere_fails(server):
    lost = Status(403, path="/map/usual/0/0.jpg")
    server.set_faults(lost, Status(403, path="*/walk.png", first=1))
    async with Streamer(server.url, NO_CACHE) as streamer:
        with pytest.raises(Refused):
            await streamer.open("usual")
        streamer.look((0, 0, 100, 100))
        await until(lambda: server.requests("*/walk.png")[-1].status == 200)
        assert (await streamer.read((3000, 2000, 800, 400))).any()
