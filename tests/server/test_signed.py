"""Signed URLs, S3's ways, and certificates."""

import asyncio
import ssl
import sys
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import unquote_plus
from urllib.request import ProxyHandler, build_opener

import pytest
from aiohttp import web

from fogwalk import InvalidValue, MapClient, NotFound, Refused, Streamer, Streaming, Unavailable
from fogwalk.testing import make_map
from fogwalk_format.tls import system_trust
from fogwalk_server.child import ChildServer
from fogwalk_server.server import MapServer, listening
from tests import support
from tests.support import assert_fails, dead_url, fogwalk, listening_securely, self_signed, snapshot, until, wait_until

QUERY = "Policy=a%2fb%7E~_&Signature=SECRET%2B+%3D=&flag"
MAP = "Inn+Cellar 100%"
NO_CACHE = Streaming(cache_dir=None)


@pytest.fixture
async def bucket(tmp_path):
    """Like S3 behind a CDN that wants a signature, with no right to list."""
    make_map(tmp_path / "res", MAP, (700, 300))
    server = MapServer(tmp_path / "res")
    bucket = SimpleNamespace(res=tmp_path / "res", query=QUERY, asked=[])

    async def handle(request):
        path, _, query = request.raw_path.partition("?")
        if path.startswith("/old/"):
            return web.Response(status=302, headers={"Location": f"{path[4:].replace('%20', ' ')}?{QUERY}"})
        bucket.asked.append(query)
        response = await server.handle(request, unquote_plus(path))
        if response.status == 404 or not query.endswith(bucket.query):
            return web.Response(
                status=403, text="<Error><Code>AccessDenied</Code></Error>", content_type="application/xml"
            )
        return response

    async with listening(handle) as bucket.origin:
        bucket.url = f"{bucket.origin}/?{QUERY}"
        yield bucket


async def read(url, map_id=None):
    async with Streamer(url, NO_CACHE) as streamer:
        await streamer.open(map_id)
        return await streamer.read((0, 0, 700, 300))


async def test_the_query_goes_with_every_request_as_it_was_encoded(bucket, link_proxy):
    assert (await read(bucket.url)).any()
    assert (await read(link_proxy(bucket.url).url)).any()
    assert (await read(f"{bucket.origin}/old")).any()
    with closing(ChildServer(bucket.url, "cable")) as child:  # As `fogwalk play --net` has it.
        assert (await read(child.url)).any()
    assert (await asyncio.to_thread(fogwalk, "check", bucket.url)).returncode == 0
    assert {query.removesuffix(QUERY)[:2] for query in bucket.asked} == {"", "v="}
    assert all(query.count(QUERY) == 1 for query in bucket.asked)


async def test_a_new_token_finds_the_old_cache_and_saves_and_neither_holds_one(bucket, tmp_path):
    async def play():
        settings = Streaming(cache_dir=tmp_path / "kept/cache")
        with MapClient(
            f"{bucket.origin}?{bucket.query}", streaming=settings, save_dir=tmp_path / "kept/saves"
        ) as client:
            await until(lambda: client.update(1 / 60) or (client.world and client.is_sharp))
        return {path.parts[:2] for path in snapshot(tmp_path / "kept")}

    names = await play()
    assert {name[0] for name in names} == {"cache", "saves"}
    bucket.query = "Signature=SECRET2"
    assert await play() == names
    assert "SECRET" not in repr(snapshot(tmp_path / "kept"))


async def test_a_403_is_a_missing_file_only_while_the_credentials_hold(bucket):
    with pytest.raises(NotFound, match=r"no map 'Inn' at http://[\d.:]+; it has: Inn\+Cellar"):
        await read(bucket.url, "Inn")
    (bucket.res / "map" / MAP / "0/1.jpg").unlink()
    await asyncio.sleep(1)  # The server's own cache.
    assert_fails(await asyncio.to_thread(fogwalk, "check", bucket.url), "0/1.jpg: it is missing")
    bucket.query = "expired"
    with pytest.raises(Refused, match=r"^http://[\d.:]+ answered 403.*credentials$"):
        await read(bucket.url, MAP)


async def test_no_message_shows_the_query():
    with dead_url() as url:
        for source in (f"{url}?t=SECRET", "ftp://host/?t=SECRET", "host/maps?t=SECRET", "http://:x/?t=a@SECRET"):
            with pytest.raises((InvalidValue, Unavailable)) as raised:
                await read(source)
            assert "SECRET" not in str(raised.value)
    for command in ("play", "proxy"):
        result = fogwalk(command, "host/maps?t=SECRET")
        assert_fails(result, "host", "maps")
        assert "SECRET" not in result.stderr


def test_the_access_log_has_no_query(tmp_path):
    make_map(tmp_path, size=(64, 64))
    with support.listening("serve", tmp_path, "--access-log", tmp_path / "log") as url:
        opener = build_opener(ProxyHandler({}))
        opener.addheaders = [("Referer", f"{url}/?{QUERY}")]
        opener.open(f'{url}/health?a="&{QUERY}').close()
        wait_until((tmp_path / "log").read_text)
    line = (tmp_path / "log").read_text()
    assert '"GET /health HTTP/1.1" 200' in line and f'"{url}/"' in line and "SECRET" not in line


async def test_macos_trusts_its_keychain_unless_a_file_is_named(tmp_path, monkeypatch, link_proxy):
    context, certificate = self_signed(tmp_path)
    make_map(tmp_path, size=(700, 300))
    keychain = SimpleNamespace(SSLContext=lambda protocol: ssl.create_default_context(cafile=certificate))
    monkeypatch.setitem(sys.modules, "truststore", keychain)
    monkeypatch.setattr("fogwalk_format.tls.sys", SimpleNamespace(platform="darwin"))
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    async with listening_securely(tmp_path, context) as url:
        assert (await read(url)).any()
        assert (await read(link_proxy(url).url)).any()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert system_trust() is None
