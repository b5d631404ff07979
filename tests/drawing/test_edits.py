"""A new version of the map takes over between two frames."""

import numpy as np
import pytest

from tests.support import PATIENCE, solid, wait_until


@pytest.mark.parametrize("fog", ["smooth", "tiles", "off"])
def test_no_frame_differs_where_the_map_does_not(show, tile_server, tmp_path, monkeypatch, fog):
    monkeypatch.setattr("fogwalk.client.handover.WAIT_SECONDS", PATIENCE)
    options = {"items": {"oak": solid((9, 99, 9, 255), (40, 60))}, "toml": 'occluder = [{item="oak", at=[330, 200]}]'}
    painting = tile_server.add_map(**options)
    screen = show(at=(150, 150), fog=fog, sight=120, save_dir=tmp_path / "saves")
    screen.settled()
    screen.view.focus = 320, 180
    screen.idle()
    before = screen.settled()
    painting[700:, 1200:] = 255
    tile_server.add_map(painting=painting, walls=[(1300, 800, 50, 50)], **options)
    tile_server.set_link("20mbit,100ms")
    screen.view.refresh()

    def is_as_before(frame):
        assert screen.view.world
        assert np.abs(frame - before).max() <= 2

    screen.until(lambda: screen.events.count("ready") == 2, is_as_before)
    is_as_before(screen.frame())


def test_what_is_done_while_the_save_is_fitted_comes_along(show, tile_server):
    door = "door = [{ area = [100, 0, 20, 100] }]"
    tile_server.add_map(toml=door)
    screen = show(at=(50, 50), sight=30)
    screen.sharp()
    view, old = screen.view, screen.view.world
    tile_server.add_map(toml=f"{door}\ncell = 5")
    view.refresh()
    played = []

    def play():
        if view.world is old:
            played.append((20 * len(played) % 1400 + 25, 20 * (len(played) // 70) + 405))
            view.reveal(played[-1], 1)
            old.set_door(old.manifest.doors[0], closed=len(played) % 2 == 0)
        screen.frame()
        return view.world is not old

    wait_until(play)
    assert view.world.is_closed(view.manifest.doors[0]) == (len(played) % 2 == 0)
    assert view.vision.sees([(y // 5, x // 5) for x, y in played], ever=True).all()
