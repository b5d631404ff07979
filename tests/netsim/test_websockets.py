"""A game's own socket, through the proxy."""

import asyncio
from contextlib import asynccontextmanager, suppress

import aiohttp
import pytest
from aiohttp import WSMsgType, web

from fogwalk.testing import Cut, Status
from fogwalk_server.netsim.network import Network
from fogwalk_server.netsim.proxy import proxying
from fogwalk_server.server import listening
from tests.support import PATIENCE, run_on_idle_clock, until

CLOSE_CODES = []


async def echo(request):
    socket = web.WebSocketResponse(protocols=["game.v2"], max_msg_size=0)
    await socket.prepare(request)
    with suppress(ConnectionError):
        if request.path == "/greeting":
            await socket.send_str("hello")
        while request.path == "/flood":
            await socket.send_bytes(bytes(2**16))
        while (message := await socket.receive()).type in (WSMsgType.TEXT, WSMsgType.BINARY):
            if message.data == "kick me":
                await socket.close(code=4001, message=b"kicked")
            else:
                await (socket.send_str if message.type is WSMsgType.TEXT else socket.send_bytes)(message.data)
        CLOSE_CODES.append(message.data)
    return socket


@pytest.fixture
async def proxy(link_proxy):
    CLOSE_CODES.clear()
    async with listening(echo) as url:
        yield link_proxy(url)


@pytest.fixture
async def connect(proxy):
    async with aiohttp.ClientSession() as session:
        yield lambda path="/game", **options: session.ws_connect(proxy.url + path, **options)


@asynccontextmanager
async def on_one_loop(link, path):
    """A socket whose proxy and server share the caller's clock."""
    async with (
        listening(echo) as origin,
        proxying(origin, Network(link)) as url,
        aiohttp.ClientSession() as session,
        session.ws_connect(url + path) as socket,
    ):
        yield socket


def now():
    return asyncio.get_running_loop().time()


async def echo_time(socket, *messages):
    started = now()
    for message in messages:
        await socket.send_bytes(message)
        await asyncio.sleep(0.002)
    assert tuple([await socket.receive_bytes(timeout=PATIENCE) for _ in messages]) == messages
    return now() - started


@pytest.mark.parametrize("compress", [0, 15])
async def test_every_kind_of_frame_gets_through(proxy, connect, compress):
    proxy.set_link("100mbit,10ms,jitter=9ms")
    async with connect(protocols=["game.v1", "game.v2"], autoping=False, compress=compress) as socket:
        assert (socket.protocol, socket.compress) == ("game.v2", compress)
        await socket.send_str("héllo")
        assert await socket.receive_str() == "héllo"
        await echo_time(socket, b"", bytes(range(256)) * 4000, *(b"%d" % number for number in range(30)))
        await socket.ping(b"there?")
        assert (await socket.receive())[:2] == (WSMsgType.PONG, b"there?")
        await socket.send_str("kick me")
        assert tuple(await socket.receive()) == (WSMsgType.CLOSE, 4001, "kicked")


async def test_a_socket_is_one_line_of_the_log(proxy, connect):
    proxy.set_link("cable")
    async with connect("/game?token=secret") as socket:
        await echo_time(socket, bytes(100))
        [entry] = proxy.log
        assert (entry.path, entry.status, entry.outcome, entry.bytes_up, entry.bytes) == (
            "/game",
            101,
            "open",
            106,
            102,
        )
        await socket.close(code=4002)
    await until(lambda: entry.outcome == "done" and CLOSE_CODES == [4002])


def test_messages_travel_together_and_each_pays_the_delay_once():
    async def play():
        async with on_one_loop("1gbit,300ms", "/game") as socket:
            return await echo_time(socket, b"one"), await echo_time(socket, *[b"many"] * 40)

    one, many = run_on_idle_clock(play())
    assert 0.295 < one < many < 0.59


def test_a_greeting_arrives_with_the_handshake():
    async def greeted():
        async with on_one_loop("1gbit,600ms", "/greeting") as socket:
            return now(), await socket.receive_str(), now()

    connected_at, greeting, greeted_at = run_on_idle_clock(greeted())
    assert greeting == "hello"
    assert 1.195 < connected_at <= greeted_at < connected_at + 0.25


@pytest.mark.parametrize("link", ["800kbit", "1gbit,up=800kbit", "1gbit,outage=0s+300ms"])
async def test_each_way_has_its_rate_and_the_outages(proxy, connect, link):
    async with connect() as socket:
        proxy.set_link(link)
        assert await echo_time(socket, bytes(30_000)) > 0.295


async def test_a_new_link_and_the_plug_reach_messages_under_way(proxy, connect):
    async with connect() as socket:
        proxy.set_link("1gbit,600s")
        echoing = asyncio.create_task(echo_time(socket, b"slow"))
        await until(lambda: proxy.log[0].bytes_up)
        with proxy.unplugged():
            proxy.set_link("cable")
            await asyncio.sleep(0.2)
            assert not proxy.log[0].bytes
        await echoing


async def test_a_client_that_does_not_read_holds_up_the_server(proxy, connect):
    async with connect("/flood") as socket:
        await until(lambda: proxy.log[0].bytes)
        sent = 0
        while sent < (sent := proxy.log[0].bytes) < 50e6:
            await asyncio.sleep(0.2)
        assert sent < 50e6
        while proxy.log[0].bytes == sent:
            await socket.receive_bytes()
        socket._response.close()
    await until(lambda: proxy.log[0].outcome == "cancelled")


async def test_faults_strike_the_handshake_or_what_the_server_sends(proxy, connect):
    proxy.set_faults(Status(503))
    with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
        await connect()
    proxy.set_faults(Cut())
    async with connect("/greeting") as socket:
        assert (await socket.receive()).type is WSMsgType.CLOSED
    await until(lambda: proxy.log[-1].end)
    assert [each.outcome for each in proxy.log] == ["done", "cut"]
