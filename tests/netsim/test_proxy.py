"""The proxy passes on the very bytes that it is given."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest

from fogwalk.testing import Status
from fogwalk_server.server.running import accepting
from tests.support import PATIENCE, address_of, until

GET = b"GET / HTTP/1.1\r\nHost: HOST\r\n\r\n"
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
CHUNKED = (
    b"Transfer-Encoding: chunked\r\nTrailer: Sum\r\n\r\n3;note=1\r\nabc\r\n00A\r\n0123456789\r\n0\r\nSum: 5\r\n\r\n"
)
ODD = b"z-first: caf\xe9 \x85\xa0\r\nSet-Cookie: a\r\nX-EMPTY:\r\nset-cookie:b=2  \r\nX-Fold: a\r\n b\r\n"
LONG = b"Cookie: " + b"x" * 100_000 + b"\r\n" + b"X-Many: 1\r\n" * 500


def post(size):
    return b"POST / HTTP/1.1\r\nHost: HOST\r\nContent-Length: %d\r\n\r\n" % size + bytes(size)


@asynccontextmanager
async def scripted(request, reply, *, closes=False):
    """A server that gives one reply to each request of this one's length. Gives its URL, and what it has heard."""
    heard, writers = [], []

    async def serve(reader, writer):
        writers.append(writer)
        try:
            while not writer.is_closing():
                heard.append((await reader.readexactly(len(request.replace(b"HOST", host)))).replace(host, b"HOST"))
                writer.write(reply.replace(b"HOST", host))
                if closes:
                    writer.close()
        except (EOFError, OSError):
            writer.close()

    async with accepting(lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(), serve), "127.0.0.1", 0) as url:
        host = url.removeprefix("http://").encode()
        yield url, heard
    for writer in writers:
        writer.close()
    await asyncio.sleep(0.01)


@asynccontextmanager
async def connected(proxy):
    reader, writer = await asyncio.open_connection(*address_of(proxy.url))
    try:
        async with asyncio.timeout(PATIENCE):
            yield reader, writer
    finally:
        writer.transport.abort()


CALLS = {
    "no headers": (GET, b"HTTP/1.1 204 No Content\r\n\r\n"),
    "head of chunked": (GET.replace(b"GET", b"HEAD"), b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"),
    "head of unknown": (GET.replace(b"GET", b"HEAD"), b"HTTP/1.1 200\r\n\r\n"),
    "not modified": (GET, b"HTTP/1.1 304 Same\r\nContent-Length: 77\r\n\r\n"),
    "odd headers": (
        b"GET / HTTP/1.1\r\n" + ODD + b"hOsT:HOST\r\n\r\n",
        OK.replace(b"OK\r\n", b"Tr\xe8s bien\r\n" + ODD),
    ),
    "long headers": (GET.replace(b"Host", LONG + b"Host"), OK.replace(b"Content", LONG + b"Content")),
    "own origin": (b"GET / HTTP/1.1\r\nOrigin: http://HOST\r\nHost: HOST\r\n\r\n", OK),
    "other origin": (b"GET / HTTP/1.1\r\nOrigin: http://other\r\nHost: HOST\r\n\r\n", OK),
    "long url": (GET.replace(b"/ ", b"/?" + b"q" * 50_000 + b" "), OK),
    "raw path": (GET.replace(b"GET /", b"BREW //a/../%2f%7e%zz+\xc3\xa9\xff?"), OK),
    "asterisk": (GET.replace(b"GET /", b"OPTIONS *"), OK),
    "chunks and trailers": (b"PUT / HTTP/1.1\r\nHost: HOST\r\n" + CHUNKED, b"HTTP/1.1 200 OK\r\n" + CHUNKED),
    "interim": (GET, b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 102 Wait\r\n\r\n" + OK),
    "bare line feeds": (GET.replace(b"\r", b""), OK.replace(b"\r", b"")),
    "body": (post(700_000), OK),
}


@pytest.mark.parametrize("name", CALLS)
async def test_messages_pass_byte_for_byte_on_one_connection(link_proxy, name):
    request, reply = CALLS[name]
    async with scripted(request, reply) as (url, heard), connected(proxy := link_proxy(url)) as (reader, writer):
        proxy.set_link("1gbit,1ms,up=1gbit")
        writer.write(request * 2)
        assert await reader.readexactly(2 * len(reply)) == reply * 2
    assert heard == [request] * 2
    assert [each.outcome for each in proxy.log] == ["done"] * 2


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (b"HTTP/1.0 200 OK\r\n\r\nto the end", "done"),
        (OK[:-1], "cut"),
        (b"HTTP/1.1 200 OK\r\n" + CHUNKED[:57], "cut"),
        (b"", "cut"),
    ],
)
async def test_a_server_that_closes_is_seen_to(link_proxy, reply, outcome):
    async with scripted(GET, reply, closes=True) as (url, _), connected(proxy := link_proxy(url)) as (reader, writer):
        writer.write(GET)
        assert await reader.read() == reply
    assert proxy.log[0].outcome == outcome


async def test_only_the_servers_address_is_put_in_and_taken_out(link_proxy):
    asked = b"GET /maps/a?x=1&sig=%2f+ HTTP/1.1\r\nHost: HOST\r\nAuthorization: Basic bWU6cEBzcw==\r\n\r\n"
    moved = b"HTTP/1.1 302 Found\r\nlocation: http://HOST/maps/b\r\nContent-Length: 0\r\n\r\n"
    async with scripted(asked, moved) as (url, heard):
        proxy = link_proxy(url.replace("//", "//me:p%40ss@") + "/maps/?sig=%2f+")
        async with connected(proxy) as (reader, writer):
            for target in (b"/a?x=1", b"/a?x=1&sig=%2f+", b"http://proxy/a?x=1"):
                writer.write(GET.replace(b"/", target, 1))
                assert await reader.readuntil(b"\r\n\r\n") == moved.replace(b"http://HOST/maps", b"")
    assert heard == [asked] * 3
    assert [each.path for each in proxy.log] == ["/a"] * 3


@pytest.mark.parametrize(
    ("asked", "reply", "status", "cause"),
    [
        (b"hello\r\n", OK, b"400", b"first line"),
        (GET.replace(b"Host", LONG * 3 + b"Host"), OK, b"400", b"256 KiB"),
        (b"GET /" + b"x" * 300_000, OK, b"400", b"256 KiB"),
        (post(1).replace(b": 1", b": 1, 2"), OK, b"400", b"Content-Length"),
        (GET, b"SSH-2.0\r\n", b"502", b"first line"),
        (GET, OK.replace(b": 2", b": -2"), b"502", b"Content-Length"),
    ],
    ids=range(6),
)
async def test_what_is_not_http_is_refused_with_its_cause(link_proxy, asked, reply, status, cause):
    async with scripted(GET, reply) as (url, _), connected(link_proxy(url)) as (reader, writer):
        writer.write(asked)
        assert (await reader.readuntil(b"\r\n\r\n")).split()[1] == status
        assert cause in await reader.readline()


async def test_an_upload_takes_the_uplinks_time_and_is_logged(link_proxy):
    async with scripted(post(30_000), OK) as (url, _), connected(proxy := link_proxy(url)) as (reader, writer):
        proxy.set_link("1gbit,50ms,up=800kbit")
        started = time.monotonic()
        writer.write(post(30_000))
        assert await reader.readexactly(len(OK)) == OK
        assert time.monotonic() - started > 0.39
    assert (proxy.log[0].bytes_up, proxy.log[0].bytes) == (30_000, 2)


async def test_a_fault_that_answers_an_upload_leaves_the_connection_usable(link_proxy):
    async with scripted(GET, OK) as (url, heard), connected(proxy := link_proxy(url)) as (reader, writer):
        proxy.set_faults(Status(599, first=1))
        writer.write(post(2_000_000) + GET)
        assert (await reader.readuntil(OK)).startswith(b"HTTP/1.1 599")
    assert heard == [GET]


async def test_a_cancelled_upload_stops_using_the_uplink(link_proxy):
    async with scripted(post(300_000), OK) as (url, heard):
        async with connected(proxy := link_proxy(url)) as (_, writer):
            proxy.set_link("1gbit,up=40kbit")
            writer.write(post(300_000))
            await until(lambda: proxy.log and proxy.log[0].bytes_up)
        await until(lambda: proxy.log[0].outcome == "cancelled")
    assert proxy.log[0].bytes_up < 300_000
    assert not heard
