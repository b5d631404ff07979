"""Faults as a client on a real socket meets them, and the test kit that steers them."""

import asyncio
import socket
import subprocess
import sys
import time
from asyncio.selector_events import _SelectorTransport
from contextlib import closing, suppress
from http.client import HTTPConnection, IncompleteRead

import aiohttp
import pytest

from fogwalk import InvalidValue
from fogwalk.testing import Cut, Drip, Flip, Login, Reset, Stall, Status
from tests.support import ON_WINE, PATIENCE, dead_url, listening, nginx, program, until, wait_until

CHUNK = "/map/test/0/0.jpg"


@pytest.fixture(params=["server", "proxy"])
def steered(request, tile_server, link_proxy):
    tile_server.add_map(size=(600, 300))
    return tile_server if request.param == "server" else link_proxy(tile_server.url)


@pytest.fixture
def content(steered, tile_server):
    return (tile_server.res / CHUNK[1:]).read_bytes()


def connect(url):
    return closing(HTTPConnection(url.removeprefix("http://"), timeout=PATIENCE))


def get(url, path=CHUNK, method="GET"):
    with connect(url) as connection:
        connection.request(method, path)
        with connection.getresponse() as response:
            return response, response.read()


def test_with_nothing_set_the_file_arrives_and_is_logged(steered, content):
    before = time.monotonic()
    assert get(steered.url)[1] == content
    [entry] = steered.log
    assert (entry.path, entry.status, entry.bytes, entry.outcome) == (CHUNK, 200, len(content), "done")
    assert before <= entry.start <= entry.end <= time.monotonic()
    assert get(steered.url, "/map/test/9/9.jpg")[0].status == 404
    assert get(steered.url, method="HEAD")[0].headers["Content-Length"] == str(len(content))
    assert [(each.outcome, each.bytes) for each in steered.log][-1] == ("done", 0)


def test_a_status_is_aimed_by_path_and_attempt(steered):
    steered.set_faults(Status(429, retry_after=7, path="*/0.jpg", first=2))
    assert get(steered.url, "/map/test/0/1.jpg")[0].status == 200
    answers = [get(steered.url, f"{CHUNK}?try={number}")[0] for number in range(3)]
    assert [(each.status, each.headers["Retry-After"]) for each in answers] == [(429, "7"), (429, "7"), (200, None)]


@pytest.mark.skipif(ON_WINE, reason="Wine closes every socket cleanly")
@pytest.mark.parametrize("like_windows", [False, True])
def test_a_reset_is_a_real_one(steered, monkeypatch, like_windows):
    close = _SelectorTransport._call_connection_lost

    def shut_down_and_close(transport, error):
        """As the proactor does."""
        with suppress(OSError):
            transport._sock.shutdown(socket.SHUT_RDWR)
        close(transport, error)

    if like_windows:
        monkeypatch.setattr(_SelectorTransport, "_call_connection_lost", shut_down_and_close)
    steered.set_faults(Reset())
    with pytest.raises(ConnectionResetError) as raised:
        get(steered.url)
    assert raised.type is ConnectionResetError  # A mere close would raise a subclass.
    assert steered.log[0].outcome == "reset"


def test_a_cut_body_and_flipped_bytes_combine(steered, content):
    steered.set_faults(Flip(count=3))
    flipped = get(steered.url)[1]
    assert sum(a != b for a, b in zip(flipped, content, strict=True)) == 3
    steered.set_faults(Flip(count=3), Cut(0.999))
    with pytest.raises(IncompleteRead) as raised:
        get(steered.url)
    assert raised.value.partial == flipped[: int(len(content) * 0.999)] != content[: int(len(content) * 0.999)]
    assert (steered.log[1].outcome, steered.log[1].faults) == ("cut", ("flip", "cut"))


def test_a_login_page_comes_with_status_200(steered):
    steered.set_faults(Login())
    response, body = get(steered.url)
    assert (response.status, response.headers["Content-Type"], body[:9]) == (200, "text/html", b"<!DOCTYPE")


@pytest.mark.parametrize("at", [None, 0.5])
def test_a_stall_lasts_until_the_client_gives_up(steered, content, at):
    steered.set_faults(Stall(at=at))
    sent = int(len(content) * (at or 0))
    with connect(steered.url) as connection:
        connection.request("GET", CHUNK)
        wait_until(lambda: steered.log and steered.log[0].bytes >= sent)
        connection.sock.settimeout(0.3)
        with pytest.raises(TimeoutError), connection.getresponse() as response:
            response.read()
    wait_until(lambda: steered.log[0].outcome == "cancelled")
    assert steered.log[0].bytes == sent
    steered.set_faults(Stall(0.01, at))
    assert get(steered.url)[1] == content


def test_a_dripping_body_comes_a_little_at_a_time(steered, content):
    steered.set_faults(Drip(size=10, seconds=0.2))
    with connect(steered.url) as connection:
        connection.request("GET", CHUNK)
        with connection.getresponse() as response:
            assert response.read(20) == content[:20]
            assert steered.log[0].bytes <= 10 + 10 * (time.monotonic() - steered.log[0].start + 0.05) / 0.2


def test_a_new_connection_pays_the_round_trip_again(steered, monkeypatch):
    paid, pay = [], steered._network.round_trips
    monkeypatch.setattr(steered._network, "round_trips", lambda count: paid.append(count) or pay(count))
    steered.set_link("1gbit,200ms")
    with connect(steered.url) as connection:
        for _ in range(2):
            connection.request("GET", CHUNK)
            connection.getresponse().read()
    assert paid == [2, 1]
    assert all(each.end - each.start > 0.195 * count for each, count in zip(steered.log, paid, strict=True))


@pytest.mark.parametrize("block", ["holding", "unplugged"])
async def test_responses_wait_until_they_are_released(steered, content, block):
    async def fetch():
        async with session.get(steered.url + CHUNK) as response:
            return await response.read()

    async with aiohttp.ClientSession() as session:
        with getattr(steered, block)():
            fetching = asyncio.gather(*(fetch() for _ in range(5)))
            await until(lambda: steered.peak_in_flight == 5)
            await asyncio.sleep(0.05)
            assert {(each.outcome, each.bytes) for each in steered.log} == {("open", 0)}
        assert await fetching == [content] * 5


def test_the_proxy_stands_before_nginx_with_curl_as_the_client(tmp_path):
    (tmp_path / "a b.txt").write_bytes(text := b"0123456789" * 10_000)
    rules = f"root {tmp_path}; gzip on; gzip_types *; dav_methods PUT; location /old {{ return 302 /a%20b.txt; }}"

    def curl(*arguments):
        return subprocess.run([program("curl"), "-sS", "--noproxy", "*", *arguments], capture_output=True)

    with (
        nginx(tmp_path, rules) as origin,
        listening("proxy", origin, "--net", "4mbit,50ms", "--fault", "cut,path=/copy") as url,
    ):
        timed = curl(f"{url}/a%20b.txt", "-w", "%{stderr}%{time_total}")
        assert timed.stdout == text
        assert float(timed.stderr) >= 0.29
        assert curl(f"{url}/a%20b.txt", "-r", "3-6").stdout == b"3456"
        zipped = curl(f"{url}/a%20b.txt", "--compressed", "-w", "%{stderr}%{size_download}")
        assert zipped.stdout == text
        assert int(zipped.stderr) < 2000
        assert curl(f"{url}/old", "-L", "-w", "%{stderr}%{url_effective}").stderr.decode() == f"{url}/a%20b.txt"
        assert curl(f"{url}/upload", "-T", tmp_path / "a b.txt").returncode == 0
        assert (tmp_path / "upload").read_bytes() == text
        (tmp_path / "copy").write_bytes(text)
        assert curl(f"{url}/copy").returncode == 18  # A partial file.


def test_the_proxy_says_when_its_server_is_down(link_proxy):
    with dead_url() as url:
        response, body = get(link_proxy(url).url)
    assert response.status == 502
    assert url in body.decode()


def test_the_pytest_plugin_imports_nothing_heavy():
    code = "import sys, fogwalk.pytest_plugin; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "fogwalk.pytest_plugin" in modules
    assert not {"numpy", "aiohttp", "pyglet", "pyvips", "PIL", "msgspec"} & set(modules)


def test_faults_may_be_typed_and_a_wrong_one_is_refused_at_once(steered):
    steered.set_faults("status,code=500,path=0/0.jpg")
    for mistake in (
        lambda: steered.set_faults(Reset),
        lambda: steered.set_faults([Reset()]),
        lambda: steered.set_link(700),
    ):
        with pytest.raises(InvalidValue, match="must be a"):
            mistake()
    assert get(steered.url)[0].status == steered.requests("0.jpg")[0].status == 500
