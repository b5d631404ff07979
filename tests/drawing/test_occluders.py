import numpy as np
import pyglet
import pytest

from tests.support import solid

GROUND, PILLAR, HERO = np.array([(0, 0, 200), (200, 0, 0), (0, 200, 0)])


@pytest.fixture
def screen(tile_server, show):
    """A 100 px picture at (200, 100), whose right half is clear, with its foot line at y = 180."""
    pillar = solid((*PILLAR, 255), (100, 100))
    pillar[:, 50:] = 0
    toml = 'occluder = [{ item = "pillar", at = [200, 100], foot = 180 }, { item = "far", at = [2800, 100] }]'
    tile_server.add_map(painting=solid(GROUND, (3000, 600)), items={"pillar": pillar, "far": pillar}, toml=toml)
    return show(at=(0, 0))


def actor(screen, x, feet):
    from fogwalk import Actor, Rect

    def draw(opacity):
        corner = screen.view.camera.to_window((x, feet))
        pyglet.shapes.Rectangle(*corner, 10, 30, color=(*HERO, round(255 * opacity))).draw()

    return Actor(Rect(x, feet - 30, 10, 30), draw)


@pytest.mark.parametrize(
    ("mode", "on_actor", "elsewhere"),
    [
        ("solid", PILLAR, PILLAR),
        ("fade", 0.45 * PILLAR + 0.55 * HERO, 0.45 * PILLAR + 0.55 * GROUND),
        ("ghost", 0.55 * PILLAR + 0.45 * HERO, PILLAR),
    ],
)
def test_an_actor_behind_an_occluder(screen, mode, on_actor, elsewhere):
    screen.view.occluders, screen.actors = mode, [actor(screen, 210, 170), actor(screen, 230, 190)]
    frame = screen.settled()
    assert frame[160, 215] == pytest.approx(on_actor, abs=4)
    assert frame[110, 215] == pytest.approx(elsewhere, abs=4)
    assert frame[175, 235] == pytest.approx(HERO, abs=4)  # The one in front.


@pytest.mark.parametrize(("x", "feet"), [(270, 170), (210, 180), (210, 100)])
def test_clear_pixels_and_the_foot_line_do_not_count_as_behind(screen, x, feet):
    screen.actors = [actor(screen, 210, 170)]
    screen.settled()
    screen.actors = [actor(screen, x, feet)]
    frame = screen.settled()
    assert frame[110, 240] == pytest.approx(PILLAR, abs=4)
    assert frame[feet - 5, x + 5] == pytest.approx(HERO, abs=4)


def test_a_picture_loads_only_when_it_nears_the_view(screen, tile_server):
    screen.idle()
    assert [each.path for each in tile_server.requests("*/item/*")] == ["/map/test/item/pillar.webp"]
    screen.view.focus = (2400, 0)
    screen.idle()
    assert screen.view.camera.view.right < 2800
    assert len(tile_server.requests("*/item/far.webp")) == 1


def test_an_occluder_is_never_a_hole_and_its_picture_fades_in(tile_server, show):
    house = solid((*PILLAR, 255), (200, 200))
    house[::2] = (255, 200, 200, 255)
    toml = 'occluder = [{ item = "house", at = [99, 99] }]'
    tile_server.add_map(painting=solid(GROUND, (1500, 900)), items={"house": house}, toml=toml)
    middles = []
    with tile_server.holding("*/item/*"):
        screen = show(at=(0, 0))
        screen.until(lambda: screen.view.stats.time_to_sharp, lambda frame: middles.append(frame[180:220, 180:220]))
        assert not screen.view.is_sharp
    screen.until(lambda: screen.view.is_sharp, lambda frame: middles.append(frame[180:220, 180:220]), dt=0.02)
    shown = [middle for middle in middles if middle.any()]
    assert min(middle[..., 0].mean() for middle in shown) > 150
    assert len({round(middle[..., 1].std()) for middle in shown}) >= 4
