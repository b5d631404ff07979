"""The map client, with no GL."""

import subprocess
import sys
import threading
import time
import weakref

import numpy as np
import pytest
from PIL import Image

from fogwalk import ChunkState, InvalidValue, Look, MapClient, NotFound, Streaming, Unavailable, build, load_world
from fogwalk.testing import Flip, Login, Status, make_map
from tests.support import PATIENCE, ROOT, dead_url, wait_until

NO_CACHE = Streaming(cache_dir=None)


def test_a_folder_plays_with_no_gl_no_server_and_no_connection():
    code = """if True:
        import sys, fogwalk
        def refuse(event, arguments):
            assert event not in ("socket.connect", "socket.bind", "subprocess.Popen"), event
        if sys.platform != "win32":  # There, asyncio wakes itself through a loopback connection.
            sys.addaudithook(refuse)
        with fogwalk.MapClient("res") as client:
            while not client.is_sharp:
                client.update(0.01)
        print(*{name.split(".")[0] for name in sys.modules})"""
    modules = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT, timeout=PATIENCE).split()
    assert "fogwalk_format" in modules
    assert not {"pyglet", "aiohttp", "fogwalk_server", "pyvips"} & set(modules)


@pytest.mark.parametrize("kind", ["url", "folder", "text"])
def test_events_come_in_order_from_any_source(bot, tile_server, kind):
    tile_server.add_map()
    tile_server.add_map("next")
    player = bot({"url": tile_server.url, "folder": tile_server.res, "text": str(tile_server.res)}[kind])
    player.sharp().open("next", (10, 10))
    assert player.sharp().is_visible((20, 20))
    assert player.events == ["test", "open", "ready", "next", "open", "ready"]


def test_mistakes_are_named(bot, tmp_path):
    with pytest.raises(InvalidValue, match=r"nowhere does not exist.*fogwalk build"):
        MapClient(tmp_path / "nowhere")
    make_map(tmp_path)
    player = bot(tmp_path, "tset")
    with pytest.raises(InvalidValue, match="'on_opne' is not one of the events"):
        player.client.push_handlers(on_opne=print)
    player.until(lambda: player.errors)
    [(error, vital)] = player.errors
    assert vital and isinstance(error, NotFound) and "it has: test" in str(error)
    with pytest.raises(NotFound, match="no map 'tset'"):
        load_world(tmp_path, "tset")
    player.client.close()
    assert not [thread for thread in threading.enumerate() if "fogwalk" in thread.name]


def test_what_could_not_be_saved_or_placed_is_refused_where_it_is_given(bot, tmp_path):
    make_map(tmp_path)
    client = bot(tmp_path).sharp()
    with pytest.raises(InvalidValue, match="printable"):
        client.terrain.paint("\ud800", (5, 5))
    with pytest.raises(InvalidValue, match="nan"):
        client.reveal((float("nan"), 0), 5)
    with pytest.raises(InvalidValue, match=r"32\.5"):
        Look(terrain_tile=32.5)


@pytest.mark.parametrize("event", ["on_map_change", "on_open", "on_progress", "on_ready"])
def test_any_handler_may_change_map_or_close(bot, tmp_path, event):
    make_map(tmp_path), make_map(tmp_path, "next", (600, 400))
    player = bot(tmp_path, "test")

    def leave(*_):
        (player.client.close if player.client.map_id == "next" else lambda: player.client.open("next"))()

    player.client.push_handlers(**{event: leave})
    client = player.until(lambda: player.client.map_id == "next" and "fogwalk-loader" not in str(threading.enumerate()))
    assert client.manifest is None


def test_panning_explores_nothing_and_loads_what_shows(bot, tile_server):
    tile_server.add_map(size=(6000, 900), toml="spawn = [300, 300]")
    player = bot(tile_server.url, size=(640, 360))
    explored = player.sharp().vision.explored().copy()
    assert not tile_server.requests("*/1/10.jpg")
    player.client.camera_at = (5250, 450)
    client = player.sharp()
    assert client.camera.view.centre == (5250, 450)
    assert client.chunk_states()[1, 10] is ChunkState.LOADED
    assert np.array_equal(client.vision.explored(), explored)
    assert client.is_visible((300, 300)) and not client.is_visible((5250, 450))
    client.camera_at = None
    assert player.sharp().camera.view.contains((300, 300))


@pytest.mark.parametrize("map_id", ["vale", "vault"])
def test_a_server_sees_exactly_what_a_client_does(bot, map_id):
    client, world = bot(ROOT / "res", map_id).sharp(), load_world(ROOT / "res", map_id)
    vision, dice = world.new_vision(), np.random.default_rng(0)
    points = dice.uniform((0, 0), world.manifest.size, (400, 2))
    for point in points[world.walls.can_walk(points)][:60]:
        for door in world.manifest.doors:
            closed = dice.random() < 0.5
            world.set_door(door, closed=closed), client.world.set_door(door, closed=closed)
        client.focus = point
        client.update(0)
        vision.place([0], world.cells_at([point]), 480 / world.manifest.cell)
        assert np.array_equal(vision.visible(), client.vision.visible())


async def test_a_world_loads_within_an_event_loop_and_fetches_no_picture(tile_server):
    tile_server.add_map(toml="door = [{ area = [100, 0, 10, 900] }]")
    world = load_world(tile_server.url)
    assert [each.path for each in tile_server.log] == ["/map/index.json", "/map/test/map.json", "/map/test/walk.png"]
    vision = world.new_vision()
    vision.place([0], [(5, 5)], 20)
    assert not vision.sees([(5, 15)])
    world.set_door(world.manifest.doors[0], closed=False)
    assert vision.sees([(5, 15)])


@pytest.mark.parametrize("at", [None, (2030, 2060), (300, 1500), (5, 5)])
def test_the_first_light_comes_before_the_grids_and_shows_what_they_will(bot, tile_server, tmp_path, at):
    dice = np.random.default_rng(1)
    Image.new("RGB", (2600, 2400), "green").save(tmp_path / "map.jpg")
    for name, share in [("sight", 0.01), ("brush", 0.1), ("height", 0.01)]:
        Image.fromarray(dice.random((120, 130)) > share).save(tmp_path / f"{name}.png")
    build(tmp_path, tile_server.res, "test")
    with tile_server.holding("*.png"):
        player = bot(tile_server.url, at=at)
        client = player.until(lambda: player.client.stats.time_to_first_picture)
        points = np.mgrid[-70:70, -70:70].reshape(2, -1).T * 10 + client.focus
        first = client.is_visible(points)
        assert first.sum() > 500 and client.world is None
    assert np.array_equal(player.sharp().is_visible(points), first)


def test_the_first_light_passes_no_door(bot, tile_server):
    tile_server.add_map(toml="spawn = [50, 50]\ndoor = [{ area = [100, 0, 10, 900], open = true }]")
    with tile_server.holding("*.png"):
        player = bot(tile_server.url)
        client = player.until(lambda: player.client.stats.time_to_first_picture)
        assert client.is_visible([(60, 50), (150, 50)]).tolist() == [True, False]


def test_a_lost_chunk_leaves_it_ready_and_not_sharp(bot, tmp_path):
    make_map(tmp_path)
    (tmp_path / "map/test/1/1.jpg").unlink()
    player = bot(tmp_path)
    assert not player.until(lambda: "ready" in player.events).is_sharp
    assert [(type(error), vital) for error, vital in player.errors] == [(NotFound, False)]


@pytest.mark.parametrize("fault", [Status(403), Status(503), Login(), Flip(path="*.jpg")], ids=str)
def test_one_trouble_is_one_event(bot, tile_server, fault):
    tile_server.add_map(size=(3500, 900), toml="spawn = [0, 0]")
    player = bot(tile_server.url, streaming=NO_CACHE)
    player.sharp().focus = (3500, 450)
    tile_server.set_faults(fault)
    player.until(lambda: player.errors)
    since = time.monotonic()
    player.until(lambda: time.monotonic() > since + 1)
    tile_server.set_faults()
    player.sharp()
    assert [vital for _, vital in player.errors] == [False]


def test_an_outage_near_a_portal_leaves_no_error_for_the_map_beyond(bot, tile_server):
    tile_server.add_map(toml='spawn = [20, 20]\nportal = [{ area = [50, 50, 50, 50], to = "there" }]')
    tile_server.add_map("there")
    tile_server.set_faults(Status(403, path="/map/there/*"))
    player = bot(tile_server.url, "test", streaming=NO_CACHE)
    player.until(lambda: tile_server.requests("/map/there/*") and player.client.is_sharp)
    tile_server.set_faults()
    player.until(lambda: tile_server.requests("/map/there/*.jpg")).open("there")
    player.sharp()
    assert not player.errors


def test_a_trouble_that_is_over_by_the_next_update_is_not_told(bot, tile_server):
    tile_server.add_map()
    tile_server.set_faults(Status(403, path="*/map.json", first=1))
    player = bot(tile_server.url, "test")
    wait_until(lambda: tile_server.requests("*/walk.png"))
    player.sharp()
    assert not player.errors


def test_a_dead_server_is_one_vital_error(bot):
    with dead_url() as url:
        player = bot(url)
        player.until(lambda: player.errors)
    assert [(type(error), vital) for error, vital in player.errors] == [(Unavailable, True)]


def test_a_map_that_is_left_is_freed_without_the_cycle_collector(bot, tmp_path, no_gc):
    for name in ("a", "b"):
        make_map(tmp_path, name, toml="door = [{ area = [100, 0, 10, 90] }]")
    player, left = bot(tmp_path, "a", streaming=Streaming(ram_budget=0), save_dir=tmp_path / "saves"), []
    for name in "babab":
        client = player.sharp()
        client.terrain.paint("sand", (50, 50))
        parts = client.world, client.world.walls.blocked, client.vision, client.terrain, client.map.files
        left += map(weakref.ref, [*parts, client.map.files.overview])
        del parts
        client.open(name)
    player.sharp()
    player.until(lambda: all(each() is None for each in left))  # The loader's threads let go in their own time.


def test_sight_and_zoom_follow_the_scale_only_if_asked_to(tile_server, bot):
    tile_server.add_map("small", toml="scale = 0.5")
    tile_server.add_map("large", (4000, 3000), toml="scale = 4")
    plain = bot(tile_server.url, "small").sharp()
    assert (plain.scale, plain.sight_range, plain.zoom) == (0.5, 480, 1)
    follower = bot(tile_server.url, "small", at=(500, 400), sight=None, zoom=None)
    client = follower.sharp()
    assert (client.zoom, client.is_visible([(730, 400), (760, 400)]).tolist()) == (2, [True, False])
    client.zoom = 3
    tile_server.add_map("small", toml='scale = 0.5\nname = "Edited"')
    client.refresh()
    assert follower.until(lambda: client.manifest.name == "Edited").zoom == 3
    client.open("large", (100, 100))
    assert (follower.sharp().zoom, client.is_visible([(1950, 100), (2100, 100)]).tolist()) == (0.5, [True, False])


def test_pixel_art_loads_though_its_chunks_are_first_guessed_to_be_jpeg(tile_server, bot):
    tile_server.add_map(toml="pixel_art = true")
    tile_server.set_link("20mbit,200ms")
    player = bot(tile_server.url, "test", at=(700, 400))
    player.sharp()
    guesses = [each.path for each in tile_server.requests("*/[0-9].jpg")]
    assert 0 < len(guesses) == len(set(guesses)) <= 8
    assert not player.errors
