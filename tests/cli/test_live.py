"""Following an artist's edits."""

import os
import signal
import subprocess
import time
from contextlib import closing

import pytest
from PIL import Image

from fogwalk import MapClient, build
from fogwalk_format.files import patiently
from fogwalk_server.live import ChildBuilder
from tests.support import (
    FOGWALK,
    PATIENCE,
    listening,
    manifest_of,
    needs_signals,
    picture,
    running,
    snapshot,
    solid,
    wait_until,
    write_tiled,
)


def paint(file, colour):
    """Save by renaming, as many editors do."""
    file.parent.mkdir(exist_ok=True)
    Image.fromarray(solid(colour, (64, 64))).save(draft := file.with_name("draft~"), "PNG")
    patiently(lambda: draft.replace(file))


def unless_swapping(check):
    try:
        return check()
    except (FileNotFoundError, PermissionError):
        return False


def shows(folder, colour):
    return unless_swapping(lambda: abs(picture(folder / "mini.jpg")[0, 0].astype(int) - colour).max() < 9)


def is_named(folder, name):
    return unless_swapping(lambda: manifest_of(folder).name == name)


def until_told(builder, words):
    """Wait for a round of builds whose errors have these words or, with none, that has no errors."""
    wait_until(lambda: (told := builder.take()) is not None and (words in "".join(told) if words else not told))


def test_every_file_of_a_tiled_map_and_of_those_it_leads_to_is_followed(tmp_path):
    (maps := tmp_path / "maps").mkdir()
    paint(sheet := tmp_path / "art/sheet.png", (200, 0, 0))
    town = write_tiled(maps / "town.tmx", "../art/sheet.png", 16)
    with closing(ChildBuilder(town, None)) as builder:
        assert builder.wait() == []
        folder = builder.res / "map/town"
        paint(sheet, (0, 200, 0))
        wait_until(lambda: shows(folder, (0, 200, 0)))

        (maps / "town.toml").write_text("name = ")
        until_told(builder, "town.toml is not valid TOML")
        assert shows(folder, (0, 200, 0))
        (maps / "town.toml").write_text('name = "Hamlet"')
        until_told(builder, "")
        wait_until(lambda: is_named(folder, "Hamlet"))
        (maps / "town.toml").unlink()
        wait_until(lambda: is_named(folder, "town"))

        to_cave = '<properties><property name="dest_map" value="cave.tmx"/></properties>'
        portal = f'<objectgroup><object x="0" y="0" width="16" height="16">{to_cave}</object></objectgroup>'
        write_tiled(town, "../art/sheet.png", 16, more=portal)
        wait_until(lambda: unless_swapping(lambda: manifest_of(folder).portals))
        write_tiled(maps / "cave.tmx", "../elsewhere/rock.png", 16)
        until_told(builder, "rock.png is missing")
        for colour in [(0, 0, 200), (90, 90, 90)]:
            paint(tmp_path / "elsewhere/rock.png", colour)
            wait_until(lambda colour=colour: shows(builder.res / "map/cave", colour))
    assert not builder.res.exists()


@needs_signals
def test_a_viewer_that_stands_still_follows_a_watched_build_which_ends_as_a_plain_one(tmp_path):
    source, res = tmp_path / "glade", tmp_path / "res"
    paint(source / "map.png", (200, 0, 0))
    with running(*FOGWALK, "build", source, "--out", res, "--watch", stdout=subprocess.PIPE, stderr=-1) as watcher:
        assert watcher.stdout.readline().startswith("Built")
        with listening("serve", res) as url, MapClient(url) as client:

            def until(condition):
                wait_until(lambda: client.update(0.01) or condition())

            until(lambda: client.is_sharp)
            assert client.world.walls.can_walk((5, 5))
            wall = Image.new("1", (64, 64), 1)
            wall.paste(0, (0, 0, 10, 10))
            wall.save(source / "wall.png")
            until(lambda: not client.world.walls.can_walk((5, 5)))

            whole = (source / "map.png").read_bytes()
            (source / "map.png").write_bytes(whole[:60])
            assert any("map.png is not a whole" in line for line in watcher.stderr)  # Half of wall.png may come first.
            watcher.send_signal(signal.SIGINT)
            assert watcher.wait(PATIENCE) == 0
            until(lambda: not client.manifest.live)
    (source / "map.png").write_bytes(whole)
    build(source, tmp_path / "plain")
    assert snapshot(res) == snapshot(tmp_path / "plain")


def test_a_watched_build_that_is_killed_ends_as_a_plain_one_too(tmp_path):
    paint(source := tmp_path / "glade.png", (200, 0, 0))
    with running(*FOGWALK, "build", source, "--out", tmp_path / "res", "--watch", stdout=subprocess.PIPE) as watcher:
        assert watcher.stdout.readline().startswith("Built")
        assert manifest_of(tmp_path / "res/map/glade").live
        watcher.kill()
        watcher.stdout.read()  # Whatever it has left running holds the pipe open.
    build(source, tmp_path / "plain")
    assert snapshot(tmp_path / "res") == snapshot(tmp_path / "plain")


@needs_signals
def test_a_watched_build_that_fails_once_it_has_published_is_not_left_live(tmp_path):
    paint(source := tmp_path / "glade.png", (200, 0, 0))
    options = "--out", tmp_path, "--watch", "--preview", tmp_path / "preview.jpg"
    with running(*FOGWALK, "build", source, *options, stderr=subprocess.PIPE) as watcher:
        assert "a preview is a PNG" in watcher.stderr.readline()
    assert not manifest_of(tmp_path / "map/glade").live


def test_a_map_that_is_not_live_is_looked_at_only_when_asked(tile_server):
    tile_server.add_map(size=(200, 200))
    with MapClient(tile_server.url, "test") as client:
        wait_until(lambda: client.update(0.01) or client.is_sharp)
        looks = len(tile_server.requests("*/map.json"))
        tile_server.add_map(size=(200, 200), toml='name = "Edited"')
        time.sleep(0.7)
        assert len(tile_server.requests("*/map.json")) == looks
        client.refresh()
        wait_until(lambda: client.update(0.01) or client.manifest.name == "Edited")


@needs_signals
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM", "SIGINT", "SIGKILL"])
def test_nothing_is_left_behind(tmp_path, new_window, name):
    import psutil

    paint(tmp_path / "field.png", (200, 0, 0))
    (scratch := tmp_path / "tmp").mkdir()
    (tmp_path / "route.json").write_text('{"points": [[0, 9, 9], [60, 9, 9]]}')
    options = "--headless --size 64x64 --route route.json --trace trace"
    command = [*FOGWALK, "play", "field.png", *options.split()]
    with running(*command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(scratch)}, start_new_session=True) as viewer:
        wait_until((tmp_path / "trace").exists)
        children = psutil.Process(viewer.pid).children()
        assert (len(children), len(list(scratch.iterdir()))) == (2, 1)
        os.killpg(viewer.pid, signal.Signals[name])
        viewer.wait(PATIENCE)
    wait_until(lambda: not any(scratch.iterdir()))
