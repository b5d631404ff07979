"""Going through portals, whatever lies beyond them."""

import pytest

from fogwalk import InvalidValue, NotFound, Streaming, Unavailable
from fogwalk.testing import Status, make_map

PORTAL = 'portal = [{ area = [0, 0, 20, 20], to = "cave", arrive = [70, 80] }]'


def step_into_portal(player):
    client = player.sharp()
    client.focus = 25, 10
    client.update(0.02)
    client.focus = 15, 10
    client.enter(client.world.portal_entered((25, 10), client.focus))
    return client


def test_a_portal_leads_to_its_arrival(bot, tmp_path):
    make_map(tmp_path, "cave")
    make_map(tmp_path, toml=PORTAL)
    player = bot(tmp_path, "test")
    step_into_portal(player)
    client = player.sharp()
    assert (client.map_id, client.focus, player.errors) == ("cave", (70, 80), [])
    with pytest.raises(InvalidValue, match="a portal"):
        client.enter("test")


@pytest.mark.parametrize("lost", ["map.json", "walk.png"])
def test_the_player_comes_back_once_from_a_map_that_cannot_be_played(bot, tile_server, lost):
    tile_server.add_map("cave", (300, 200))
    tile_server.add_map(toml=PORTAL)
    (tile_server.res / "map/cave" / lost).unlink()
    player = bot(tile_server.url, "test")
    with tile_server.holding("/map/cave/*"):
        client = step_into_portal(player)
    world = player.until(lambda: player.errors and client.world).world
    assert (client.map_id, client.focus) == ("test", (25, 10))
    assert not client.enter(world.manifest.portals[0])
    client.update(0.02)
    assert client.world is world
    assert [(type(error), vital) for error, vital in player.errors] == [(NotFound, False)] * 2


@pytest.mark.parametrize("lost", ["map.json", "walk.png"])
def test_a_portal_that_is_known_to_lead_nowhere_is_refused_until_its_map_is_there(bot, tmp_path, lost):
    make_map(tmp_path, "cave", (300, 200))
    make_map(tmp_path, toml=PORTAL)
    aside = (tmp_path / "map/cave" / lost).rename(tmp_path / "aside")
    player = bot(tmp_path, "test", at=(25, 10))
    client = player.until(lambda: player.client.world and player.client._feed.status.dead_ends)
    [portal] = client.manifest.portals
    assert not client.enter(portal)
    player.until(lambda: player.errors)
    assert player.events.count("open") == 1
    aside.rename(tmp_path / "map/cave" / lost)
    player.until(lambda: client.enter(portal))
    assert player.sharp().map_id == "cave"


def test_a_server_that_is_down_is_waited_for_beyond_the_portal(bot, tile_server):
    tile_server.add_map("cave")
    tile_server.add_map(toml=PORTAL)
    tile_server.set_faults(Status(503, path="/map/cave/*"))
    player = bot(tile_server.url, "test", streaming=Streaming(cache_dir=None))
    client = step_into_portal(player)
    player.until(lambda: player.errors)
    [(error, vital)] = player.errors
    assert isinstance(error, Unavailable) and vital
    tile_server.set_faults()
    assert player.sharp() is client and client.map_id == "cave"
