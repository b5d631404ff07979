"""Files, names and pipes as Windows and macOS have them. On any other system, their ways are imitated."""

import builtins
import errno
import io
import os
import shutil
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.request import urlopen

import psutil
import pytest
from PIL import Image

from fogwalk import BuildError, MapClient, Streamer, Streaming, build
from fogwalk.streaming.disk import DiskCache
from fogwalk.testing import make_map
from fogwalk_format import files, layout
from fogwalk_server import swaps
from fogwalk_server.child import ChildServer
from tests.support import PATIENCE, fogwalk, manifest_of, snapshot, solid, wait_until


def refuse(monkeypatch, module, name, is_refused):
    real = getattr(module, name)

    def refusing(*arguments, **options):
        if is_refused(*arguments, **options):
            raise PermissionError(errno.EACCES, "Access is denied")
        return real(*arguments, **options)

    monkeypatch.setattr(module, name, refusing)


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(files, "PATIENCE", PATIENCE)


@pytest.fixture
def hold(monkeypatch):
    """Keep a file open as a virus scanner would: until its stream is closed or, `briefly`, until it is waited for."""
    streams, brief = {}, []

    def sleep(seconds):
        while brief:
            brief.pop().close()
        time.sleep(seconds)

    def held():
        return [file for file, stream in streams.items() if not stream.closed]

    def is_moved(*ends):
        return any(file.is_relative_to(end) for file in held() for end in ends)

    def is_deleted(name, dir_fd=None):
        return any(os.path.samestat(os.stat(name, dir_fd=dir_fd), file.stat()) for file in held())

    monkeypatch.setattr(files, "time", SimpleNamespace(monotonic=time.monotonic, sleep=sleep))
    refuse(monkeypatch, os, "rename", is_moved)  # Wine, too, would let a folder go.
    if os.name != "nt":
        refuse(monkeypatch, os, "replace", is_moved)
        refuse(monkeypatch, os, "unlink", is_deleted)

    with ExitStack() as stack:

        def hold(file, briefly=False):
            streams[file] = stack.enter_context(file.open("rb"))
            if briefly:
                brief.append(streams[file])
            return streams[file]

        yield hold


@contextmanager
def being_renamed(file):
    """The first attempt to open it fails."""
    tries = []

    def is_first(name, *_, **__):
        tries.extend([name] if str(file) == os.path.normpath(str(name)) else [])
        return tries == [name]

    with pytest.MonkeyPatch.context() as monkeypatch:
        refuse(monkeypatch, io, "open", is_first)
        refuse(monkeypatch, builtins, "open", is_first)
        yield
    assert tries


def around_the_swap(monkeypatch, before=lambda staged: None, after=lambda: None):
    def swap_in(staged, folder):
        before(staged)
        swaps.swap_in(staged, folder)
        after()

    monkeypatch.setattr(sys.modules["fogwalk_server.builder.build"], "swap_in", swap_in)


def listed(res):
    return [(each.id, each.size) for each in swaps.read_table(res / "map").maps]


def leftovers(res):
    return [each.name for each in res.glob("map/.*") if each.name != swaps.LOCK]


@pytest.mark.parametrize("file", ["test/0/0.jpg", ".fogwalk-new/0/0.jpg", "index.json"])
def test_a_build_waits_for_a_file_that_is_open(tmp_path, hold, monkeypatch, file):
    make_map(tmp_path, size=(9, 9))
    around_the_swap(monkeypatch, before=lambda staged: hold(tmp_path / "map" / file, briefly=True))
    was_published, sleep = [], files.time.sleep
    files.time.sleep = lambda seconds: was_published.append((tmp_path / "map/test").exists()) or sleep(seconds)
    make_map(tmp_path, size=(20, 20))
    assert was_published and all(was_published)
    assert manifest_of(tmp_path / "map/test").size == (20, 20)
    assert (listed(tmp_path), leftovers(tmp_path)) == ([("test", (20, 20))], [])


@pytest.mark.parametrize("file", ["test/0/0.jpg", ".fogwalk-new/0/0.jpg"])
def test_a_file_that_stays_open_is_a_clear_error_and_costs_no_map(tmp_path, hold, monkeypatch, file):
    make_map(tmp_path, size=(9, 9))
    before = snapshot(tmp_path / "map/test")
    with monkeypatch.context() as patch:
        patch.setattr(swaps, "SWAP_SECONDS", 0.2)
        around_the_swap(patch, before=lambda staged: hold(tmp_path / "map" / file))
        with pytest.raises(BuildError, match=r"cannot replace .*test .*close any program"):
            make_map(tmp_path, size=(20, 20))
    assert snapshot(tmp_path / "map/test") == before
    make_map(tmp_path, "other", (9, 9))
    assert fogwalk("check", tmp_path).returncode == 0


def test_an_old_file_that_cannot_be_deleted_stops_no_build_and_never_comes_back(tmp_path, hold, monkeypatch):
    make_map(tmp_path, size=(9, 9))
    streams = []
    with monkeypatch.context() as patch:
        around_the_swap(patch, after=lambda: streams.append(hold(tmp_path / "map/.fogwalk-old/test/map.json")))
        make_map(tmp_path, size=(20, 20))
    make_map(tmp_path, size=(30, 30))
    assert (listed(tmp_path), leftovers(tmp_path)) == ([("test", (30, 30))], [".fogwalk-old"])
    shutil.rmtree(tmp_path / "map/test")
    make_map(tmp_path, "other", (9, 9))
    assert listed(tmp_path) == [("other", (9, 9))]
    streams[0].close()
    swaps.recover(tmp_path / "map")
    assert not leftovers(tmp_path)


def test_a_build_leaves_no_source_open(tmp_path):
    (tmp_path / "item").mkdir()
    for name in ("map.tif", "wall.png", "item/oak.webp"):
        Image.new("RGB", (64, 64), "white").save(tmp_path / name)
    (tmp_path / "map.toml").write_text('occluder = [{ item = "oak", at = [0, 0] }]')
    build(tmp_path, tmp_path / "res", "test")
    if os.name != "nt":
        assert not [file for file in psutil.Process().open_files() if Path(file.path).is_relative_to(tmp_path)]
    for name in ("map.tif", "wall.png", "item/oak.webp"):
        (tmp_path / name).unlink()


@contextmanager
def playing(res, **options):
    with MapClient(res, streaming=Streaming(cache_dir=None), **options) as client:
        wait_until(lambda: client.update(0.1) or client.is_sharp)
        yield client


def test_a_save_waits_for_its_file_both_to_write_and_to_read(tmp_path, hold):
    make_map(tmp_path, size=(1500, 200))
    with playing(tmp_path, save_dir=tmp_path / "saves", at=(50, 50), sight=100) as client:
        client.save()
        [file] = tmp_path.glob("saves/*/*.save")
        client.focus = 1400, 50
        client.update(0.1)
        hold(file, briefly=True)
    with being_renamed(file), playing(tmp_path, save_dir=tmp_path / "saves", at=(50, 50), sight=100) as client:
        assert client.vision.explored()[client.manifest.cells.at((1400, 50))]


def test_the_disk_cache_waits_for_a_file_and_trims_round_it(tmp_path, hold):
    cache = DiskCache(tmp_path, 1000)
    cache.put("a", b"old")
    [file] = tmp_path.glob("*/*")
    hold(file, briefly=True)
    cache.put("a", b"new")
    assert cache.get("a") == b"new"
    hold(file)
    for key in range(50):
        cache.put(str(key), bytes(100))
    assert sum(map(len, snapshot(tmp_path).values())) <= 1000


async def test_readers_wait_for_a_file_that_is_being_renamed(tile_server):
    tile_server.add_map(size=(9, 9))
    table = tile_server.res / "map/index.json"
    with being_renamed(table), urlopen(f"{tile_server.url}/map/index.json") as response:
        assert response.read() == table.read_bytes()
    with being_renamed(table):
        async with Streamer(tile_server.res) as streamer:
            assert (await streamer.open()).size == (9, 9)
    with being_renamed(tile_server.res / "map/test/map.json"):
        tile_server.add_map("other", size=(9, 9))
    assert [map_id for map_id, _ in listed(tile_server.res)] == ["test", "other"]


@pytest.mark.parametrize(
    ("map_id", "words"),
    [
        ("con", "reserves"),
        ("Aux.cave", "reserves"),
        ("LPT1", "reserves"),
        ("Café", "one folder"),
        ("cafe\u0301", "one"),
    ],
)
def test_an_id_that_another_system_could_not_keep_is_refused(tmp_path, map_id, words):
    make_map(tmp_path, "café", (9, 9))
    before = snapshot(tmp_path)
    with pytest.raises(BuildError, match=words):
        make_map(tmp_path, map_id, (20, 20))
    assert snapshot(tmp_path) == before


@pytest.mark.skipif(sys.platform != "linux", reason="no other system can hold such files")
def test_maps_that_have_such_ids_already_open_and_build_as_before(tmp_path):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(layout, "check_new_id", lambda map_id, taken: None)
        for map_id in ("vale", "Vale", "aux"):
            make_map(tmp_path, map_id, (9, 9))
    for side, map_id in enumerate(("vale", "Vale", "aux"), 20):
        make_map(tmp_path, map_id, (side, side))
        with playing(tmp_path, map_id=map_id) as client:
            assert client.manifest.size == (side, side)
    with pytest.raises(BuildError, match="Windows reserves the name 'nul'"):
        make_map(tmp_path, items={"nul": solid((9,) * 4, (5, 5))}, toml='occluder = [{ item = "nul", at = [0, 0] }]')


@pytest.mark.skipif(sys.platform != "linux", reason="no other system can serve such a map")
def test_a_map_named_like_a_device_is_saved_under_a_name_that_windows_allows(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "check_new_id", lambda map_id, taken: None)
    make_map(tmp_path, "aux.cave")
    saves = tmp_path / "saves"
    refuse(monkeypatch, io, "open", lambda file, *_, **__: layout.is_device(Path(file).name))
    with playing(tmp_path, save_dir=saves, sight=0) as client:
        client.reveal((50, 50), 30)
    with playing(tmp_path, save_dir=saves, sight=0) as client:
        assert client.vision.explored().any()
        assert b"aux.cave" in client.export_progress()


def test_a_dead_server_takes_a_change_of_link_quietly(tmp_path, monkeypatch):
    class ClosedPipe(io.StringIO):
        def write(self, text):
            written.append(text)
            raise OSError(errno.EINVAL, "Invalid argument")

    make_map(tmp_path, size=(9, 9))
    written = []
    with closing(ChildServer(tmp_path)) as server:
        server._child.kill()
        server._child.wait()
        server.change("3g", plugged=True)
        with monkeypatch.context() as patch:
            patch.setattr(server._child, "stdin", ClosedPipe())
            server.change("3g", plugged=False)
    assert written


def test_no_text_depends_on_the_code_page(tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "地図.png")
    (tmp_path / "地図.toml").write_text('name = "Ærø 谷"', encoding="utf-8")
    strict = {"PYTHONWARNDEFAULTENCODING": "1", "PYTHONWARNINGS": "error::EncodingWarning"}
    result = fogwalk(
        "build", "地図.png", cwd=tmp_path, env=os.environ | strict | {"PYTHONIOENCODING": "cp1252"}, errors="replace"
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert manifest_of(tmp_path / "res/map/地図").name == "Ærø 谷"
