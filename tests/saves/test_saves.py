"""Each way in which progress could be lost, through a MapClient."""

import gc
import shutil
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
from fogwalk.testing import wait_until
from tests.support import ROOT, running, snapshot, solid

DOORS = "door = [{ area = [100, 100, 10, 40] }, { area = [100, 140, 10, 40] }]"
SAMPLES = ROOT / "tests/samples"


@pytest.fixture(autouse=True)
def publish(tile_server):
    def published(map_id="test", size=(600, 400), *, cell=10, doors=DOORS, **options):
        tile_server.add_map(map_id, size, toml=f"cell = {cell}\nspawn = [50, 120]\n{doors}", **options)

    published()
    published("cave")
    return published


def play(client, at=(300, 200), door=0):
    client.reveal(at, 60)
    client.terrain.paint("sand", at, 40)
    client.world.set_door(client.manifest.doors[door], closed=False)
    return state(client)


def state(client):
    explored = {team: np.argwhere(client.vision.explored(team)).tolist() for team in client.vision.teams}
    terrain = {kind: np.argwhere(grid.vertices).tolist() for kind, grid in client.terrain.kinds.items()}
    return [{key: cells for key, cells in part.items() if cells} for part in (explored, terrain)] + client.open_doors()


BLANK = [{}, {}, False, False]


def played(client, **options):
    with client.entered():
        return play(client, **options)


def found(client):
    with client.entered():
        return state(client)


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
def hung(monkeypatch, method):
    released, real = threading.Event(), getattr(Folder, method)
    monkeypatch.setattr(Folder, method, lambda *arguments: released.wait() and real(*arguments))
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
    client.until(lambda: list(save_dir.rglob("*.save")), dt=1)
    assert found(start()) == expected


def test_a_failure_at_close_is_told_and_leaves_no_thread(start, save_dir):
    threads = set(threading.enumerate())
    client = start().entered()
    play(client)
    with broken(save_dir):
        client.close()
    assert "progress is lost" in client.errors[-1]
    assert not [each for each in set(threading.enumerate()) - threads if each.name.startswith("fogwalk")]


def test_a_hung_write_holds_up_neither_frames_nor_a_change_of_map(start, monkeypatch):
    monkeypatch.setattr(saves, "READ_SECONDS", 0.05)
    cave = played(start("cave"), door=1)
    client = start().entered()
    expected = play(client)
    with hung(monkeypatch, "write"):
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


def test_a_hung_disk_does_not_hold_up_closing_for_ever(start, monkeypatch):
    client = start().entered()
    play(client)
    monkeypatch.setattr(saves, "READ_SECONDS", 0.05)
    monkeypatch.setattr(saves, "WAIT_SECONDS", 0.05)
    with hung(monkeypatch, "write"):
        client.close()
    assert "has not answered" in client.errors[-1]


def test_a_save_that_comes_late_does_not_undo_forgetting(start, monkeypatch):
    played(start())
    monkeypatch.setattr(saves, "READ_SECONDS", 0.05)
    with hung(monkeypatch, "read"):
        client = start().entered()
        client.vision.forget()
    client.until(lambda: any(client.open_doors()))
    assert not client.vision.explored().any()


def test_processes_that_save_at_once_keep_each_other_s_changes(start, tile_server, save_dir):
    code = f"""if True:
        import sys, fogwalk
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
        assert one.wait(30) == two.wait(30) == 0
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
        wait_until(lambda: list(save_dir.rglob(".draft-*")), 30)
        process.kill()
    assert found(start(home="elsewhere")) == expected
    assert not list(save_dir.rglob(".draft-*"))


@pytest.mark.parametrize("cell", [4, 7, 16, 25])
def test_another_cell_size_keeps_the_place_of_what_was_explored_and_a_rollback_is_exact(start, publish, cell):
    with start().entered() as client:
        room = np.zeros((40, 60), bool)
        room[5:20, 10:31] = True
        client.vision.explore(room)
        expected = state(client)
    publish(cell=cell)
    with start().entered() as client:
        pixels = client.vision.explored().repeat(cell, 0).repeat(cell, 1)
    slack = cell // 2 + 1
    assert pixels[50 + slack : 200 - slack, 100 + slack : 310 - slack].all()
    pixels[50 - slack : 200 + slack, 100 - slack : 310 + slack] = False
    assert not pixels.any()
    publish()
    assert found(start()) == expected


def test_a_map_that_shrinks_and_grows_again_loses_nothing_and_gains_nothing(start, publish):
    expected = played(start(), at=(500, 300))
    publish(size=(230, 200))
    with start(sight=100, at=(225, 20)).entered() as client:
        expected[0][0] = sorted(expected[0][0] + state(client)[0][0])
    publish(size=(601, 400))
    assert found(start()) == expected


def test_terrain_carries_over_to_another_tile_and_back(start):
    expected = played(start(), at=(320, 192))
    with start(look=Look(terrain_tile=16)).entered() as client:
        sand = client.terrain.kinds["sand"].vertices
        assert sand[12, 18:23].all() and not sand[12, 24:].any()
    assert found(start()) == expected
    with start(look=Look(terrain_tile=16)).entered() as client:
        client.terrain.erase((352, 192))
    expected[1]["sand"].remove([6, 11])
    assert found(start()) == expected


def test_a_door_that_is_moved_stays_open_and_one_that_is_removed_opens_no_other(start, publish):
    played(start())
    publish(doors=DOORS.replace("[100,", "[101,"))
    assert found(start())[2:] == [True, False]
    publish(doors="door = [{ area = [100, 140, 10, 40] }, { area = [400, 100, 10, 40] }]")
    played(start(), door=1)
    assert found(start())[2:] == [False, True]
    publish()
    assert found(start())[2:] == [True, False]


def test_a_new_address_starts_from_the_latest_save_of_the_same_painting(start, publish):
    played(start())
    expected = played(start(home="second"), at=(100, 300))
    assert len(expected[1]["sand"]) == 10
    assert found(start(home="third")) == expected
    publish(painting=solid((9, 9, 9), (600, 400)))
    assert found(start(home="another game")) == BLANK


def test_each_map_comes_from_the_address_where_it_was_played_last(start):
    played(start())
    played(start("cave"))
    for x, home in enumerate(["second", "third", "fourth"]):
        found(start(home=home))
        expected = played(start("cave", home), at=(100 * x, 50))
    assert state(start(home="fifth").entered().visit("cave")) == expected


def test_a_new_address_exports_the_maps_that_it_has_yet_to_visit(start, publish):
    played(start())
    cave = played(start("cave"), door=1)
    slot = start(home="second").entered().export_progress()
    client = start("cave", save_dir=None)
    client.import_progress(slot)
    assert state(client.entered()) == cave

    publish("cave", painting=solid((9, 9, 9), (600, 400)))
    client = start("cave", save_dir=None)
    client.import_progress(slot)
    assert found(client) == found(start("cave", home="second")) == BLANK


@pytest.mark.parametrize("is_open", [True, False])
def test_forgetting_is_not_undone_by_the_save_of_another_address(start, is_open):
    played(start())
    _, terrain, *_ = played(start("cave"))
    with start(home="second") as client:
        if is_open:
            client.entered()
        client.forget()
    for home in ("second", "third"):
        assert found(start(home=home)) == found(start("cave", home=home)) == [{}, terrain, False, False]


def test_forgetting_takes_one_team_and_the_doors_on_every_map(start):
    explored, terrain, *_ = played(start())
    played(start("cave"))
    with start().entered() as client:
        client.team = 1
        client.reveal((50, 50), 30)
        client.forget()
        assert state(client) == state(client.visit("cave")) == [explored, terrain, False, False]
        assert found(start()) == [explored, terrain, False, False]
        client.forget(every_team=True)
    assert found(start()) == [{}, terrain, False, False]


def test_forgetting_keeps_nothing_of_what_was_seen_through_a_door(start):
    client = start(sight=200).entered()
    at_first = state(client)
    client.world.set_door(client.manifest.doors[0], closed=False)
    assert state(client)[0] != at_first[0]
    client.forget()
    assert state(client) == at_first


def test_what_a_vision_forgets_stays_forgotten(start):
    _, *rest = played(start())
    with start().entered() as client:
        client.vision.forget()
    assert found(start()) == [{}, *rest]


@pytest.mark.parametrize("is_open", [True, False])
def test_importing_replaces_all_progress_at_once(start, is_open):
    with start().entered() as client:
        expected, slot = play(client), client.export_progress()
        play(client, (500, 100), door=1)
        play(client.visit("cave"))
    client = start()
    if is_open:
        client.entered()
    client.import_progress(slot)
    assert state(client if is_open else client.entered()) == found(start()) == expected
    assert state(client.visit("cave")) == BLANK


def test_a_slot_gains_nothing_from_where_the_player_stood_before_loading_it(start):
    client = start(sight=60).entered()
    expected, slot, client.focus = state(client), client.export_progress(), (500, 300)
    client.update(0)
    client.import_progress(slot)
    client.focus = client.manifest.spawn
    client.update(0)
    assert state(client) == expected


def test_bad_bytes_are_refused_and_change_nothing(start, save_dir):
    client = start().entered()
    expected, slot = play(client), client.export_progress()
    client.save()
    files = snapshot(save_dir)
    bad = [
        b"",
        "text",
        slot[:-9],
        slot.replace(b'"format":2', b'"format":3'),
        slot.replace(b'"on":"eA', b'"on":"eAAAAA'),
        slot.replace(b'"test-', b'"../test-'),
        next(save_dir.rglob("*.save")).read_bytes(),
    ]
    for data in bad:
        with pytest.raises(FogwalkError, match="export"):
            client.import_progress(data)
    client.save()
    assert (state(client), snapshot(save_dir)) == (expected, files)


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


def test_a_map_that_was_left_is_freed_without_the_cycle_collector(start):
    client = start(sight=100).entered()
    gc.disable()
    try:
        play(client)
        client.update(9)
        left = [weakref.ref(each) for each in (client.world, client.vision, client.terrain)]
        client.visit("cave")
        assert [each() for each in left] == [None] * 3
    finally:
        gc.enable()


@pytest.fixture
def sample(start, tile_server, save_dir):
    """Puts the frozen saves of a format in place, and opens the frozen map."""
    shutil.copytree(SAMPLES / "format-1/map", tile_server.res / "map", dirs_exist_ok=True)

    def opened(version, home="sample"):
        if not save_dir.exists():
            shutil.copytree(SAMPLES / f"format-{version}/saves", save_dir)
        return start("sample", home).entered()

    return opened


def test_saves_of_format_1_open_stay_as_they_are_and_follow_a_move(sample, save_dir):
    expected = [{0: [[1, 50]]}, {"sand": [[1, 2]]}, True]
    assert found(sample(1)) == found(sample(1, home="moved")) == expected
    assert snapshot(SAMPLES / "format-1/saves").items() <= snapshot(save_dir).items()


def test_saves_of_format_1_are_exported_and_forgotten_without_a_visit(start, sample, save_dir):
    shutil.copytree(SAMPLES / "format-1/saves", save_dir)
    client = start(home="sample")
    slot = client.export_progress()
    client.forget()
    assert found(sample(1)) == [{}, {"sand": [[1, 2]]}, False]
    client.import_progress(slot)
    assert found(sample(1)) == [{0: [[1, 50]]}, {"sand": [[1, 2]]}, True]


def test_the_frozen_saves_of_format_2_still_open(sample):
    expected = [{0: [[1, 50]], 3: [[2, 4], [2, 5], [3, 4], [3, 5]]}, {"sand": [[1, 3]]}, True]
    client = sample(2)
    assert (state(client), client.errors) == (expected, [])
    client.forget(every_team=True)
    client.import_progress((SAMPLES / "format-2/saves/exported.json").read_bytes())
    assert (state(client), client.errors) == (expected, [])


@pytest.mark.parametrize("tile", [64 / 2, np.int64(32)], ids=repr)
def test_a_terrain_tile_that_is_whole_but_no_int_loses_nothing(start, tile):
    with start(look=Look(terrain_tile=tile)).entered() as client:
        played = play(client)
    assert state(start(look=Look(terrain_tile=tile)).entered()) == played
