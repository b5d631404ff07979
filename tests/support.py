"""What many tests share."""

import os
import shutil
import socket
import ssl
import subprocess
import sys
from collections import Counter
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path
from selectors import SelectSelector
from unittest.mock import patch

import numpy as np
import pytest
from aiohttp import web
from PIL import Image

from fogwalk import testing
from fogwalk_format.occluders import Occluders
from fogwalk_format.records import Manifest, parse
from fogwalk_format.regions import Regions
from fogwalk_server.netsim import virtual
from fogwalk_server.server import MapServer

ROOT = Path(__file__).parents[1]
FOGWALK = [sys.executable, "-m", "fogwalk"]
JPEG_ERROR = 4  # Mean levels of 255 by which a chunk may differ from a test painting.
PATIENCE = 120  # Seconds to wait for what is sure to come. Only a test that fails uses them up.
ON_WINE = os.name == "nt" and "WINEPREFIX" in os.environ

wait_until, until = partial(testing.wait_until, timeout=PATIENCE), partial(testing.until, timeout=PATIENCE)
needs_signals = pytest.mark.skipif(os.name == "nt", reason="Windows sends no signal to one process")


def lacking(what):
    """Skip where the machine lacks something, but never under CI."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must have {what}")
    pytest.skip(f"needs {what}")


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or lacking(name)


def shared(path):
    """Other people's files, which are not part of the project."""
    found = ROOT.parent / "shared" / path
    if not found.exists():
        pytest.skip(f"needs ../shared/{path}")
    return found


def fogwalk(*arguments, **options):
    # With -B, since under a test's limit on file size Python would cache half of a module, and break every later run.
    command = [sys.executable, "-B", "-m", "fogwalk", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)


def assert_fails(result, *words, status=1):
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    for word in words:
        assert word in result.stderr


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def listening(*arguments, **options):
    """Run `fogwalk serve` or `fogwalk proxy`, and give its URL."""
    with running(*FOGWALK, *arguments, "--port", 0, stdout=subprocess.PIPE, **options) as process:
        yield process.stdout.readline().split()[-1]


@contextmanager
def xvfb():
    """Run a virtual display, and give an environment that uses it. Windows and macOS use the desktop."""
    if sys.platform != "linux":
        yield dict(os.environ)
        return
    command = [program("Xvfb"), "-displayfd", 1, "-screen", 0, "1400x900x24", "-noreset", "-nolisten", "tcp"]
    with running(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}


def xdotool(words, env):
    subprocess.run([program("xdotool"), *words.split()], env=env, check=True, capture_output=True)


@contextmanager
def dead_url():
    """A loopback port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def shut_down(server):
    """Close a server, and keep its port from any other program."""
    server.close()
    with socket.socket() as held:
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(address_of(server.url))
        yield


def address_of(url):
    return "127.0.0.1", int(url.rpartition(":")[2])


def free_port():
    """It is left in TIME_WAIT, so that for a minute it goes only to a server that asks for it by number."""
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()):
        server.accept()[0].close()
        return server.getsockname()[1]


def wait_for_port(port):
    def is_open():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(is_open)


@contextmanager
def nginx(folder, server):
    """Run nginx with these lines in a server block, and give its URL."""
    port = free_port()
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{ worker_connections 4096; }}"
        f"http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; {server} }} }}"
    )
    with running(program("nginx"), "-e", folder / "error.log", "-c", folder / "nginx.conf"):
        wait_for_port(port)
        yield f"http://127.0.0.1:{port}"


def self_signed(folder):
    """A TLS context for a server on loopback, and the file of its certificate."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    (config := folder / "openssl.cnf").write_text("[req]\ndistinguished_name = name\n[name]")  # Windows has none.
    command = [program("openssl"), *request.split(), "-config", config, "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    return context, certificate


@asynccontextmanager
async def listening_securely(res, context):
    """Serve a res folder over TLS, and give the URL."""
    runner = web.ServerRunner(web.Server(MapServer(res).handle))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
    try:
        yield f"https://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        for connection in runner.server.connections:
            if connection.transport:  # A polite close waits for the client's, which may come after the loop has ended.
                connection.transport.abort()
        await runner.cleanup()


def run_on_idle_clock(main):
    """Like `asyncio.run`, with real sockets. Time passes only while the loop waits, so load changes no timing."""
    leap = virtual._Clock.select
    with patch.object(virtual._Clock, "select", lambda *given: SelectSelector.select(*given) or leap(*given)):
        return virtual.run_virtually(main)


def picture(file):
    with Image.open(file) as image:
        return np.asarray(image.convert("RGB"))


def difference(a, b):
    assert a.shape[:2] == b.shape[:2]
    return np.abs(a[..., :3].astype(float) - b[..., :3]).mean()


def manifest_of(folder):
    return parse((folder / "map.json").read_bytes(), Manifest)


def regions_of(folder):
    """Each of a published map's regions, verified and decoded, by its file."""
    files = Regions(manifest_of(folder)).all()
    assert all(file.stamp.matches((folder / file.path).read_bytes()) for file in files)
    return {file: file.decode((folder / file.path).read_bytes()) for file in files}


def occluders_of(folder):
    return Occluders({each for region in regions_of(folder).values() for each in region.occluders.all}).all


def stitched(folder, level=""):
    """A published map's chunks, joined again."""
    rows = sorted((each for each in (folder / level).iterdir() if each.name.isdigit()), key=lambda each: int(each.name))
    return np.vstack(
        [np.hstack([picture(file) for file in sorted(row.iterdir(), key=lambda f: int(f.stem))]) for row in rows]
    )


def assert_no_byte_twice(log, res):
    sent = Counter()
    for each in log:
        if each.status in (200, 206) and not each.path.endswith(".json"):  # One that is still open has no status.
            sent[each.path] += each.bytes
    assert sent.total()
    assert not [path for path, size in sent.items() if size and size > (res / path[1:]).stat().st_size]


def snapshot(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def solid(colour, size):
    return np.full((size[1], size[0], len(colour)), colour, np.uint8)


def pixel_art(size, seed=0):
    """Speckles of a few strong colours."""
    dice = np.random.default_rng(seed)
    return dice.integers(0, 256, (8, 3), np.uint8)[dice.integers(0, 8, size[::-1])]


def write_tiled(file, sheet, tile, shape=(20, 30), more=""):
    """A map that repeats the first tile of a picture, which is named relative to the map."""
    rows, cols = shape
    sizes = f'tilewidth="{tile}" tileheight="{tile}"'
    file.write_text(
        f'<map orientation="orthogonal" width="{cols}" height="{rows}" {sizes}>'
        f'<tileset firstgid="1" {sizes}><image source="{sheet}"/></tileset>'
        f'<layer name="Ground" width="{cols}" height="{rows}"><data encoding="csv">{",".join("1" * rows * cols)}</data>'
        f"</layer>{more}</map>"
    )
    return file
