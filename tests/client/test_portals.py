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
def test_the_player_comes_back_from_a_map_that_cannot_be_played(bot, tmp_path, lost):
    make_map(tmp_path, "cave", (300, 200))
    make_map(tmp_path, toml=PORTAL)
    (tmp_path / "map/cave" / lost).unlink()
    player = bot(tmp_path, "test")
    client = step_into_portal(player)
    player.until(lambda: player.errors and client.world)
    assert (client.map_id, client.focus) == ("test", (25, 10))
    [(error, vital)] = player.errors
    assert isinstance(error, NotFound) and not vital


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
