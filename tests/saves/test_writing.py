"""Progress is written whatever the disk and other processes do."""

import subprocess
import sys
import threading
import weakref
from contextlib import contextmanager

import numpy as np
import pytest

from fogwalk import FogwalkError, Look
from fogwalk.saves import saves
from fogwalk.saves.folder import Folder
from tests.saves.playing import BLANK, found, play, played, state
from tests.support import PATIENCE, running, wait_until

pytestmark = pytest.mark.usefixtures("publish")


@contextmanager
def broken(folder):
    """A file stands where the folder was."""
    folder.mkdir(exist_ok=True)
    away = folder.rename(folder.with_name("away"))
    folder.touch()
    yield
    folder.unlink()
    away.rename(folder)


@contextmanager
def hung(method):
    """A method of the folder never returns, and the client soon gives up waiting."""
    released, real = threading.Event(), getattr(Folder, method)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(Folder, method, lambda *arguments: released.wait() and real(*arguments))
        monkeypatch.setattr(saves, "READ_SECONDS", 0.05)
        monkeypatch.setattr(saves, "WAIT_SECONDS", 0.05)
        try:
            yield
        finally:
            released.set()


def test_it_saves_every_few_seconds(start, save_dir):
    client = start().entered()
    expected = play(client)
    client.until(lambda: list(save_dir.rglob("*.save")), dt=1)
    assert found(start()) == expected


@pytest.mark.parametrize("on_disk", [True, False])
def test_every_team_outlasts_a_change_of_map(start, save_dir, on_disk):
    client = start(save_dir=save_dir if on_disk else None).entered()
    client.reveal((50, 50), 30)
    client.team = 1
    expected = play(client)
    assert state(client.visit("cave")) == BLANK
    assert state(client.visit("test")) == expected
    assert expected[0].keys() == {0, 1}
    assert save_dir.exists() == on_disk


def test_a_failed_write_is_reported_and_tried_again_after_leaving_the_map(start, save_dir):
    client = start().entered()
    expected = play(client)
    with broken(save_dir):
        client.until(lambda: client.errors, dt=1)
        with pytest.raises(FogwalkError, match=r"cannot save to .*saves"):
            client.save()
        assert state(client.visit("cave").visit("test")) == expected
        client.visit("cave")
    client.until(lambda: list(save_dir.rglob("test-*.save")), dt=1)
    assert found(start()) == expected


def test_a_failure_at_close_is_told_and_leaves_no_thread(start, save_dir):
    threads = set(threading.enumerate())
    client = start().entered()
    play(client)
    with broken(save_dir):
        client.close()
    assert "progress is lost" in client.errors[-1]
    assert not [each for each in set(threading.enumerate()) - threads if each.name.startswith("fogwalk")]


def test_a_hung_write_holds_up_neither_frames_nor_a_change_of_map(start):
    cave = played(start("cave"), door=1)
    client = start().entered()
    expected = play(client)
    with hung("write"):
        for _ in range(20):
            client.update(1)
        assert state(client.visit("cave")) == BLANK
        client.team = 1
        both = play(client)
    client.until(lambda: all(client.open_doors()))
    assert state(client) == [cave[0] | both[0], cave[1], True, True]
    assert "slow to read" in client.errors[0]
    client.close()
    assert found(start()) == expected


def test_a_hung_disk_does_not_hold_up_closing_for_ever(start):
    client = start().entered()
    play(client)
    with hung("write"):
        client.close()
    assert "has not answered" in client.errors[-1]
    client._saves._worker.stop(PATIENCE)  # Or a later test would find its thread.


def test_a_save_that_comes_late_does_not_undo_forgetting(start):
    played(start())
    with hung("read"):
        client = start().entered()
        client.vision.forget()
    client.until(lambda: any(client.open_doors()))
    assert not client.vision.explored().any()


def test_processes_that_save_at_once_keep_each_other_s_changes(start, tile_server, save_dir):
    code = f"""if True:
        import sys, fogwalk, fogwalk.saves.folder
        fogwalk.saves.folder.LOCK_SECONDS = {PATIENCE}
        number, streaming = int(sys.argv[1]), fogwalk.Streaming(home="home")
        client = fogwalk.MapClient({tile_server.url!r}, "test", save_dir={str(save_dir)!r}, streaming=streaming)
        while not client.world:
            client.update(0.001)
        print(flush=True), input()
        client.world.set_door(client.manifest.doors[number], closed=False)
        for x in range(0, 600, 32):
            client.terrain.paint("sand", (x, 32 * number))
            client.save()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running(sys.executable, "-c", code, 0, **pipes) as one, running(sys.executable, "-c", code, 1, **pipes) as two:
        assert one.stdout.readline() and two.stdout.readline()
        for process in (one, two):
            print(file=process.stdin, flush=True)
        assert one.wait(PATIENCE) == two.wait(PATIENCE) == 0
    _, terrain, *doors = found(start())
    assert (len(terrain["sand"]), doors) == (38, [True, True])


def test_the_draft_of_a_killed_client_is_cleared_away(start, tile_server, save_dir):
    expected = played(start())
    code = f"""if True:
        import os, time, fogwalk
        os.fsync = lambda _: time.sleep(60)
        streaming = fogwalk.Streaming(home="home")
        client = fogwalk.MapClient({tile_server.url!r}, "test", save_dir={str(save_dir)!r}, streaming=streaming)
        while True:
            client.update(1)"""
    with running(sys.executable, "-c", code) as process:
        wait_until(lambda: list(save_dir.rglob(".draft-*")))
        process.kill()
    assert found(start(home="elsewhere")) == expected
    assert not list(save_dir.rglob(".draft-*"))


@pytest.mark.parametrize("damage", [(b"}}", b""), (b'"on":"eA', b'"on":"eAAAAA'), (b'"format":2', b'"format":3')])
def test_a_save_that_cannot_be_used_is_set_aside_with_a_message(start, save_dir, damage):
    played(start())
    [file] = save_dir.rglob("*.save")
    file.write_bytes(content := file.read_bytes().replace(*damage))
    with start().entered() as client:
        assert state(client) == BLANK
        expected = play(client, (50, 50))
    [aside] = save_dir.rglob("*.aside1")
    assert aside.read_bytes() == content
    assert str(aside) in client.errors[0]
    assert found(start()) == expected


def test_a_map_that_was_left_is_freed_without_the_cycle_collector(start, no_gc):
    client = start(sight=100).entered()
    play(client)
    client.update(9)
    left = [weakref.ref(each) for each in (client.world, client.vision, client.terrain)]
    client.visit("cave")
    assert [each() for each in left] == [None] * 3


@pytest.mark.parametrize("tile", [64 / 2, np.int64(32)], ids=repr)
def test_a_terrain_tile_that_is_whole_but_no_int_loses_nothing(start, tile):
    with start(look=Look(terrain_tile=tile)).entered() as client:
        played = play(client)
    assert state(start(look=Look(terrain_tile=tile)).entered()) == played
