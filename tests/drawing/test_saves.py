import shutil

import numpy as np
import pytest

from fogwalk import Look, Streaming
from fogwalk.fog import WARCRAFT, Sheet
from tests.support import ROOT, solid, stitched

TOML = "spawn = [300, 180]\ndoor = [{ area = [100, 150, 10, 60] }]"


@pytest.fixture
def visit(tile_server, show, tmp_path):
    """Opens the map with saves on."""
    tile_server.add_map(painting=solid((240, 240, 240), (1000, 600)), toml=TOML)

    def opened(**options):
        screen = show(fog="smooth", sight=100, save_dir=tmp_path, **options)
        screen.sharp()
        return screen

    return opened


def walked(screen, *places):
    for screen.view.focus in places:
        screen.frame()
    screen.view.close()


def test_starting_over_forgets_exploration_and_keeps_terrain(visit):
    screen = visit()
    screen.view.terrain.paint("sand", (64, 64))
    walked(screen, (450, 180))
    screen = visit()
    assert screen.frame()[180, 470].any()
    screen.view.forget()
    assert not screen.frame()[180, 470].any()
    screen.view.close()
    view = visit().view
    assert np.array_equal(view.vision.explored(), view.vision.visible())
    assert view.terrain.kinds["sand"].vertices.sum() == 1


def quarters(colour):
    """A Warcraft III sheet whose frames are filled in the quarters of their painted corners."""
    pixels = np.zeros((8, 8, 4), np.uint8)
    for number in range(16):
        for (y, x), weight in np.ndenumerate([[2, 1], [8, 4]]):
            pixels[number % 4 * 2 + y, number // 4 * 2 + x] = (*colour, 255 * bool(number & weight))
    return Sheet(pixels.repeat(16, 0).repeat(16, 1), WARCRAFT)


def test_terrain_is_stacked_in_order_erased_and_comes_back(visit):
    look = Look(terrain={"sand": quarters((200, 0, 0)), "water": quarters((0, 0, 200))})
    screen = visit(look=look)
    screen.view.fog = "off"
    expected = screen.frame()
    screen.view.terrain.paint("water", (320, 160))
    screen.frame()
    screen.view.terrain.paint("sand", (325, 155), radius=32)
    screen.view.terrain.erase((352, 160))
    expected[112:208, 304:336] = expected[144:176, 272:304] = (200, 0, 0)
    expected[144:176, 304:336] = (0, 0, 200)
    assert np.abs(screen.frame() - expected).max() <= 1
    screen.view.close()

    other_game = visit()
    other_game.view.terrain.paint("lava", (900, 500))
    other_game.view.close()
    screen = visit(look=look)
    screen.view.fog = "off"
    assert np.abs(screen.frame() - expected).max() <= 1


def test_importing_progress_shows_at_once(visit):
    screen = visit(look=Look(terrain={"sand": quarters((200, 0, 0))}))
    screen.view.terrain.paint("sand", (320, 160))
    before, slot = screen.frame(), screen.view.export_progress()
    screen.view.terrain.erase((320, 160))
    screen.view.terrain.paint("sand", (288, 224))
    screen.view.reveal((500, 100), 60)
    assert not np.array_equal(screen.frame(), before)
    screen.view.import_progress(slot)
    assert np.array_equal(screen.frame(), before)


def test_the_frozen_samples_of_format_1_still_open(show, tile_server, tmp_path):
    samples = ROOT / "tests/samples/format-1"
    shutil.copytree(samples / "map", tile_server.res / "map", dirs_exist_ok=True)
    shutil.copytree(samples / "saves", tmp_path, dirs_exist_ok=True)
    screen = show(None, save_dir=tmp_path, sight=0, streaming=Streaming(home="sample"), at=(0, 0))
    frame, view = screen.sharp(), screen.view
    assert np.array_equal(frame[200:220, :640], stitched(samples / "map/sample")[60:80, :640])
    assert frame[155, 25].tolist() == [200, 30, 30]
    assert (view.manifest.name, view.manifest.portals[0].to, view.manifest.markers[0].kind) == (
        "Sample",
        "next",
        "tour",
    )
    assert np.argwhere(view.world.walls.blocked).tolist() == [[2, 30]]
    assert np.argwhere(view.vision.explored()).tolist() == [[1, 50]]
    assert np.argwhere(view.terrain.kinds["sand"].vertices).tolist() == [[1, 2]]
    view.vision.place([0], [(6, 5)], 20)
    assert view.vision.sees([(6, 7), (6, 8), (6, 9), (6, 12)]).tolist() == [True, False, True, False]
