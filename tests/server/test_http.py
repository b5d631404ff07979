import asyncio
import gzip
import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from functools import partial
from html.parser import HTMLParser
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp import web
from prometheus_client.parser import text_string_to_metric_families

from fogwalk import Streamer, Streaming, mount
from fogwalk.testing import make_map
from fogwalk_format.records import Stamp
from fogwalk_server.server import MapServer, listening, store
from tests import support
from tests.netsim.test_sockets import connect
from tests.support import FOGWALK, PATIENCE, address_of, assert_fails, fogwalk, running

CHUNK = "/map/test/0/0.jpg"


@pytest.fixture
def server(tmp_path):
    """As `fogwalk serve` runs it."""
    make_map(tmp_path, size=(700, 300))
    with support.listening("serve", tmp_path) as url:
        content = (tmp_path / CHUNK[1:]).read_bytes()
        yield SimpleNamespace(url=url, res=tmp_path, content=content, add_map=partial(make_map, tmp_path))


def ask(server, path=CHUNK, method="GET", **headers):
    with connect(getattr(server, "url", server)) as connection:
        connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        with connection.getresponse() as response:
            return response.status, response.headers, response.read()


def test_validators_come_from_content(server):
    status, headers, body = ask(server)
    assert (status, body, headers["ETag"]) == (200, server.content, f'"{Stamp.of(body).hash}"')
    for known in (headers["ETag"], f'"other", W/{headers["ETag"]}', "*"):
        assert ask(server, If_None_Match=known)[::2] == (304, b"")
    assert ask(server, If_None_Match='"other"')[0] == 200
    assert ask(server, If_Match='"other"')[0] == 412
    status, head, nothing = ask(server, method="HEAD")
    assert (status, head["Content-Length"], head["ETag"], nothing) == (200, str(len(body)), headers["ETag"], b"")


def test_ranges(server):
    content = server.content
    for asked, part in [("2-5", content[2:6]), ("-3", content[-3:]), ("9-", content[9:]), ("5-99999999", content[5:])]:
        assert ask(server, Range=f"bytes={asked}")[::2] == (206, part)
    assert ask(server, Range="bytes=2-5")[1]["Content-Range"] == f"bytes 2-5/{len(content)}"
    for asked in ("bytes=99999999-", "bytes=-0"):
        assert ask(server, Range=asked)[0] == 416
    for ignored in ({"Range": "bytes=0-1,4-5"}, {"Range": "lines=x"}, {"Range": "bytes=0-1", "If_Range": '"old"'}):
        assert ask(server, **ignored)[::2] == (200, content)


def test_types_compression_and_cors(server):
    for name, kind in [
        ("0/0.jpg", "image/jpeg"),
        ("walk.png", "image/png"),
        ("region/0/0.bin", "application/octet-stream"),
    ]:
        _, headers, _ = ask(server, f"/map/test/{name}", Accept_Encoding="gzip")
        assert (headers["Content-Type"], headers["Content-Encoding"], headers["Access-Control-Allow-Origin"]) == (
            kind,
            None,
            "*",
        )
    _, plain, text = ask(server, "/map/test/map.json", Accept_Encoding="br, gzip;q=0")
    _, zipped, squeezed = ask(server, "/map/test/map.json", Accept_Encoding="br, gzip;q=0.5")
    assert gzip.decompress(squeezed) == text
    assert (plain["Content-Type"], plain["Vary"]) == ("application/json", "Accept-Encoding")
    assert plain["ETag"] != zipped["ETag"]
    assert ask(server, method="OPTIONS")[1]["Access-Control-Allow-Methods"] == "GET, HEAD, OPTIONS"


def test_every_file_of_every_format_is_served():
    for res in (support.ROOT / "tests/samples").glob("format-*"):
        with support.listening("serve", res) as url:
            for file in res.glob("map/**/[!.]*.*"):
                _, headers, content = ask(url, f"/{file.relative_to(res).as_posix()}")
                assert content == file.read_bytes()
                assert headers["Content-Type"] == "image/webp" or file.suffix != ".webp"


def test_only_a_file_asked_for_by_its_current_hash_is_immutable(server):
    def caching(path):
        return ask(server, path)[1]["Cache-Control"]

    assert (
        caching(f"{CHUNK}?x=1&v={Stamp.of(server.content).hash}") == "public, max-age=31536000, immutable, no-transform"
    )
    manifest = Stamp.of(ask(server, "/map/test/map.json")[2]).hash
    assert (
        caching(CHUNK)
        == caching(f"/map/test/map.json?v={manifest}")
        == caching("/map/index.json")
        == "public, no-cache, no-transform"
    )
    assert (
        caching(f"{CHUNK}?v=0123456789abcdef")
        == caching("/map/test/7/7.jpg?v=0123456789abcdef")
        == "no-store, no-transform"
    )


def test_new_replaced_and_removed_files_show_within_a_second(server):
    file = server.res / CHUNK[1:]
    assert ask(server, "/map/new/map.json")[0] == 404
    ask(server), ask(server, "/map/test/mini.jpg")
    server.add_map("new", (9, 9))
    assert ask(server, "/map/new/map.json")[0] == 200
    before = file.stat()
    file.write_bytes(server.content[::-1])
    if os.name != "nt":  # Python tells of no other time of change there.
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    (server.res / "map/test/mini.jpg").unlink()
    time.sleep(1)
    assert (ask(server)[2], ask(server, "/map/test/mini.jpg")[0]) == (server.content[::-1], 404)
    file.write_bytes(b"newest")
    assert ask(server, f"{CHUNK}?v={Stamp.of(b'newest').hash}")[2] == b"newest"


def test_only_published_files_are_served(server):
    maps = server.res / "map"
    (server.res / "secret.jpg").write_text("secret")
    for path in (
        "half/0/0.jpg",
        ".fogwalk-new/map.json",
        "test/notes.txt",
        "test/item/.hidden.png",
        "../outside/map.json",
    ):
        (maps / path).parent.mkdir(parents=True, exist_ok=True)
        (maps / path).write_text("secret")
    if os.name == "posix":  # Windows has no FIFOs, and keeps links for administrators.
        (maps / "test/0/7.jpg").symlink_to(server.res / "secret.jpg")
        (maps / "test/0/8.jpg").symlink_to(maps / "test/notes.txt")
        (maps / "linked").symlink_to(server.res / "outside")
        (maps / "alias").symlink_to(maps / "test")
        os.mkfifo(maps / "test/0/9.jpg")
        assert ask(server, "/map/alias/0/0.jpg")[2] == server.content
    paths = """half/0/0.jpg .fogwalk-new/map.json test/notes.txt test/.built.json test/item/.hidden.png
        test/0/7.jpg test/0/8.jpg test/0/9.jpg linked/map.json test/ test ../secret.jpg
        %2e%2e/outside/map.json test/..%2f..%2fsecret.jpg test/item/..%5c..%5cx.png
        test/0/0.jpg%00 test/0/0.jpg%0a %ff%fe/map.json /etc/passwd"""
    for path in [*paths.split(), "", "a" * 5000, "%E5%9C%B0" * 80 + "/map.json"]:
        assert ask(server, f"/map/{path}")[0] == 404, path


def test_odd_requests_get_a_4xx_and_a_stop_is_clean(server):
    odd = [
        b"POST /map/test/0/0.jpg HTTP/1.1\r\nContent-Length: 2",
        b"CONNECT a:1 HTTP/1.1",
        b"BREW / HTTP/1.1",
        b"GET * HTTP/1.1",
        b"GET //[ HTTP/1.1",
        b"GET http://[x/ HTTP/1.1",
        b"GET /map/\xff\xfe HTTP/1.1",
        b"GET /" + b"a" * 20_000 + b" HTTP/1.1",
        b"GET /x HTTP/1.1\r\nContent-Length: -1",
        b"GET /map/test/0/0.jpg HTTP/1.1\r\nRange: bytes=" + b"9" * 300 + b"-",
        b"\x16\x03\x01\x02\x00",
    ]
    for stop in [signal.SIGTERM] if os.name == "nt" else [signal.SIGINT, signal.SIGTERM]:  # Windows can only kill.
        command = [*FOGWALK, "serve", server.res, "--port", 0, "--access-log", "-"]
        with running(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            url = process.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            address = address_of(url)
            for request in odd:
                with socket.create_connection(address, PATIENCE) as client:
                    client.sendall(request + b"\r\nHost: x\r\n\r\n")
                    assert client.recv(10)[-1:] == b"4", request[:40]
            assert ask(url, "/", Host='\xff"><b>')[0] < 500
            ask(url)
            assert_fails(fogwalk("serve", server.res, "--port", address[1]), "already in use", "--port")
            with socket.create_connection(address):
                process.send_signal(stop)
                log, errors = process.communicate(timeout=PATIENCE)
        assert errors == ""
        assert process.returncode == 0 or os.name == "nt"
        assert f'"GET {CHUNK} HTTP/1.1" 200' in log
    assert_fails(fogwalk("serve", server.res / "map"), "has no map folder")


def test_idle_and_slow_connections_cannot_starve_the_rest(server):
    resource = pytest.importorskip("resource")
    few_files = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))}
    with support.listening("serve", server.res, **few_files) as url, ExitStack() as stack:
        for number in range(300):
            hog = stack.enter_context(socket.create_connection(address_of(url), PATIENCE))
            hog.sendall([b"", b"GET /ma", f"GET {CHUNK} HTTP/1.1\r\nHost: x\r\n\r\n".encode() * 20][number % 3])
            if number % 10 == 0:
                assert ask(url)[2] == server.content


async def test_the_cache_is_bounded_and_a_slow_disk_holds_up_nobody_else(tmp_path, monkeypatch):
    make_map(tmp_path, size=(3000, 900))
    released, read = threading.Event(), store.Store._read
    monkeypatch.setattr(
        store.Store,
        "_read",
        lambda self, path, before: (
            (path.endswith("mini.jpg") and not released.wait(PATIENCE)) or read(self, path, before)
        ),
    )
    async with listening(MapServer(tmp_path, cache_bytes=100_000).handle) as url, aiohttp.ClientSession(url) as session:

        async def get(path):
            async with session.get(path) as response:
                return await response.read()

        slow = asyncio.gather(get("/map/test/mini.jpg"), get("/map/test/mini.jpg"))
        for file in tmp_path.glob("map/test/?/*.jpg"):
            assert await get(f"/{file.relative_to(tmp_path).as_posix()}") == file.read_bytes()
        assert not slow.done()
        released.set()
        await slow
        await get("/nothing")
        assert await get("/health") == b"ok\n"
        families = text_string_to_metric_families((await get("/metrics")).decode())
    figures = {(each.name, each.labels.get("status")): each.value for family in families for each in family.samples}
    assert 40_000 < figures["fogwalk_cache_bytes", None] <= 100_000
    assert (figures["fogwalk_disk_reads_total", None], figures["fogwalk_responses_total", "404"]) == (19, 1)


def test_names_stay_text_in_the_page(server):
    server.add_map("it's $HOME & #1", (9, 9), toml='name = "<script>alert(1)</script>"')
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = (
        lambda tag, attributes: tags.append((tag, dict(attributes))),
        texts.append,
    )
    parser.feed(ask(server, "/")[2].decode())
    assert "<script>alert(1)</script>" in texts
    assert "script" not in dict(tags)
    assert f"fogwalk play {server.url} --map 'it'\"'\"'s $HOME & #1'" in texts
    assert [ask(server, "/" + attributes["src"])[0] for tag, attributes in tags if tag == "img"] == [200, 200]


async def test_it_can_be_mounted_behind_someones_authentication(server):
    @web.middleware
    async def guard(request, handler):
        return await handler(request) if request.headers.get("Key") == "open" else web.Response(status=401)

    mount(app := web.Application(middlewares=[guard]), "/game/tiles", server.res)
    async with listening(app) as url:
        async with Streamer(f"{url}/game/tiles", Streaming(headers={"Key": "open"})) as streamer:
            await streamer.open()
            assert (await streamer.read((0, 0, 99, 99))).any()
        path = f"/game/tiles{CHUNK}?v={Stamp.of(server.content).hash}"
        assert (await asyncio.to_thread(ask, url, path))[0] == 401
        _, headers, _ = await asyncio.to_thread(ask, url, path, Key="open")
        assert (headers["Cache-Control"].split(",")[0], headers["Access-Control-Allow-Origin"]) == ("private", None)
        assert (
            f"play {url}/game/tiles --map"
            in (await asyncio.to_thread(ask, url, "/game/tiles/", Key="open"))[2].decode()
        )


@pytest.mark.parametrize("turns", range(5))
async def test_a_connection_that_comes_as_the_server_stops_is_closed(no_gc, turns):
    async with listening(web.Application()) as url:
        client = socket.create_connection(address_of(url), PATIENCE)
        for _ in range(turns):
            await asyncio.sleep(0)
    with client, suppress(ConnectionResetError):
        assert await asyncio.to_thread(client.recv, 1) == b""
