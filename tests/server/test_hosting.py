"""A res folder on other people's servers."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from fogwalk import Streamer
from fogwalk.testing import make_map
from tests.support import JPEG_ERROR, ROOT, difference, fogwalk, free_port, nginx, running, wait_for_port

request = build_opener(ProxyHandler({})).open


@contextmanager
def with_nginx(res):
    """With the very lines of the manual."""
    [rules] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text("utf-8"), re.S)
    with nginx(res, rules.replace("/srv/res", str(res))) as url:
        yield url, lambda: None


@contextmanager
def with_python(res):
    port = free_port()
    with running(sys.executable, "-m", "http.server", port, "-b", "127.0.0.1", "-d", res, stderr=subprocess.DEVNULL):
        wait_for_port(port)
        yield f"http://127.0.0.1:{port}", lambda: None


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
            wait_for_port(ports["s3.port"], 60)
            put("", b"")
            yield url, upload
        finally:
            process.kill()  # It lingers for a long time when asked to stop.


@pytest.mark.parametrize("host", [with_nginx, with_python, with_seaweedfs])
async def test_a_map_is_walked_and_republished_in_mid_walk(host, tmp_path, link_proxy):
    painting = make_map(tmp_path, "大 map", (4000, 600))
    with host(tmp_path) as (url, upload):
        upload()
        assert fogwalk("check", url).returncode == 0
        watched = link_proxy(url)
        async with Streamer(watched.url) as streamer:
            await streamer.open()
            assert difference(await streamer.read((0, 0, 1400, 600)), painting[:, :1400]) < JPEG_ERROR
            painting[:100, :100] = painting[:100, 3900:] = 255
            make_map(tmp_path, "大 map", painting=painting)
            upload()
            watched.log.clear()
            area = await streamer.read((0, 0, 4000, 600))
    assert min(area[:90, :90].min(), area[:90, 3910:].min()) > 240
    assert [each.path[-7:] for each in watched.requests("*/?/[012].jpg")] == ["0/0.jpg"]
