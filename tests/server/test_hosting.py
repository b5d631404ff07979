"""A res folder on other people's servers."""

import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from fogwalk import MapClient, Streamer, Streaming
from fogwalk.testing import make_map
from tests.support import (
    JPEG_ERROR,
    ROOT,
    assert_no_byte_twice,
    difference,
    fogwalk,
    free_port,
    nginx,
    running,
    until,
    wait_for_port,
)

MAP = "大 Inn+Cellar"

request = build_opener(ProxyHandler({})).open


@contextmanager
def with_nginx(res):
    """With the very lines of the manual."""
    [rules] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text("utf-8"), re.S)
    with nginx(res, rules.replace("/srv/res", str(res))) as url:
        yield url, lambda: None


@contextmanager
def with_python(res):
    command = sys.executable, "-u", "-m", "http.server", 0, "-b", "127.0.0.1", "-d", res
    with running(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield re.search(r"http://[\d.:]+", server.stdout.readline())[0], lambda: None


@contextmanager
def with_seaweedfs(res):
    weed = shutil.which("weed") or pytest.skip("needs SeaweedFS's weed on PATH")
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    (res / "store").mkdir()
    (res / "s3.json").write_text('{"identities": [{"name": "anonymous", "actions": ["Admin", "Read", "Write"]}]}')
    options = [
        f"-dir={res}/store",
        "-ip=127.0.0.1",
        f"-s3.config={res}/s3.json",
        "-s3.port.iceberg=0",
        "-master.volumeSizeLimitMB=64",
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    url = f"http://127.0.0.1:{ports['s3.port']}/bucket"

    def put(path, content):
        request(Request(url + quote(path), content, {"Content-Type": "application/octet-stream"}, method="PUT")).close()

    def upload():
        """In the manual's order."""
        for file in sorted(
            res.glob("map/**/[!.]*.*"), key=lambda file: (file.name == "index.json", file.name == "map.json")
        ):
            put(f"/{file.relative_to(res).as_posix()}", file.read_bytes())

    with running(
        weed, "server", "-s3", *options, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL, cwd=res
    ) as process:
        try:
            wait_for_port(ports["s3.port"])
            put("", b"")
            yield url, upload
        finally:
            process.kill()  # It lingers for a long time when asked to stop.


async def walk_in_ranges(watched, res, *, has_ranges):
    """On a slow link, chunks are asked for a stage at a time."""
    watched.set_link("2mbit,20ms")
    with MapClient(watched.url, at=(2000, 300), streaming=Streaming(cache_dir=None)) as client:
        await until(lambda: client.update(1 / 60) or (client.world and client.is_sharp))
    watched.set_link("off")
    chunks = [each for each in watched.requests("*/[0-9]/*.jpg") if each.outcome == "done"]
    assert_no_byte_twice(watched.log, res)
    if has_ranges:
        assert max(Counter(each.path for each in chunks if each.status == 206).values()) > 1
    else:
        assert {each.status for each in chunks} == {200}


def test_the_manuals_nginx_lines_forbid_changes_on_the_way(tmp_path):
    make_map(tmp_path, size=(64, 64))
    ranged = {"Range": "bytes=0-9"}
    with with_nginx(tmp_path) as (url, _), request(Request(f"{url}/map/test/0/0.jpg", headers=ranged)) as response:
        assert (response.status, response.headers["Cache-Control"]) == (206, "no-cache, no-transform")


@pytest.mark.parametrize("host", [with_nginx, with_python, with_seaweedfs])
async def test_a_map_is_walked_and_republished_in_mid_walk(host, tmp_path, link_proxy, no_stalls):
    painting = make_map(tmp_path, MAP, (4000, 600))
    with host(tmp_path) as (url, upload):
        upload()
        assert fogwalk("check", url).returncode == 0
        watched = link_proxy(url)
        await walk_in_ranges(watched, tmp_path, has_ranges=host is not with_python)
        async with Streamer(watched.url) as streamer:
            await streamer.open()
            assert difference(await streamer.read((0, 0, 1400, 600)), painting[:, :1400]) < JPEG_ERROR
            painting[:100, :100] = painting[:100, 3900:] = 255
            make_map(tmp_path, MAP, painting=painting)
            upload()
            watched.log.clear()
            area = await streamer.read((0, 0, 4000, 600))
    assert min(area[:90, :90].min(), area[:90, 3910:].min()) > 240
    assert [each.path[-7:] for each in watched.requests("*/?/[012].jpg")] == ["0/0.jpg"]
