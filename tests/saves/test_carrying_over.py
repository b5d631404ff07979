"""Progress follows a changed map, a new address and an export, unless it is forgotten."""

import numpy as np
import pytest

from fogwalk import FogwalkError, Look
from tests.saves.playing import BLANK, DOORS, found, play, played, state
from tests.support import snapshot, solid

pytestmark = pytest.mark.usefixtures("publish")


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
