from dataclasses import replace

import numpy as np
import pyglet
import pytest

from fogwalk import Streaming
from tests.old_maps import make_old_map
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
        pyglet.shapes.Rectangle(
            *corner, 10 * screen.view.zoom, 30 * screen.view.zoom, color=(*HERO, round(255 * opacity))
        ).draw()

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


@pytest.mark.parametrize("size", [(1e9, 1e9), (0, 0), (-300, 20)])
def test_an_actor_of_an_odd_size_is_drawn(screen, size):
    from fogwalk import Actor

    screen.settled()
    screen.actors = [Actor.at((230, 150), size, (opacities := []).append)]
    screen.frame()
    assert opacities == [1]


def test_an_actor_can_choose_not_to_fade_what_hides_it(screen):
    screen.actors = [replace(actor(screen, 210, 170), fades=False)]
    assert np.abs(screen.settled()[102:198, 202:248] - PILLAR).max() < 5


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_in_a_wood_is_drawn_as_by_sorting_everything(tile_server, show, seed):
    dice = np.random.default_rng(seed)
    colours, sizes = dice.integers(0, 256, (12, 3)), dice.integers(10, 90, (12, 2))
    sizes[:3] = [(1100, 20), (700, 15), (15, 700)]  # They take more than one page, and are cut into quads.
    items = {str(number): solid((*colours[number], 255), sizes[number]) for number in range(12)}
    trees = [(int(dice.integers(12)), *dice.integers(-20, (640, 360)).tolist()) for _ in range(120)]
    trees.sort()  # On one foot line, they are drawn item by item.
    toml = "".join(f'[[occluder]]\nitem = "{item}"\nat = [{x}, {y}]\n' for item, x, y in trees)
    tile_server.add_map(painting=solid(GROUND, (1500, 900)), items=items, toml=toml)
    screen = show(at=(0, 0), occluders="solid")
    screen.actors = [actor(screen, *feet) for feet in dice.integers(0, (640, 390), (150, 2)).tolist()]

    things = [(x, y, *sizes[item], colours[item]) for item, x, y in trees]
    things += [(*each.body, HERO) for each in screen.actors]
    expected = solid(GROUND, (640, 360))
    for x, y, width, height, colour in sorted(things, key=lambda thing: thing[1] + thing[3]):
        expected[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = colour
    assert np.abs(screen.settled() - expected).max() < 4


def test_occluders_go_in_one_draw_and_a_thicket_is_left_to_the_zoomed_out_chunks(tile_server, show, monkeypatch):
    items = {name: solid((*PILLAR, 255), (side, side)) for name, side in [("bush", 20), ("fern", 24), ("oak", 90)]}
    places = [(("bush", "fern")[x % 60 // 30], x, y) for x in range(0, 1500, 30) for y in range(0, 900, 30)]
    toml = "".join(f'[[occluder]]\nitem = "{item}"\nat = [{x}, {y}]\n' for item, x, y in [*places, ("oak", 99, 99)])
    tile_server.add_map(painting=solid(GROUND, (1500, 900)), items=items, toml=toml)
    screen, counts, draw = show(at=(0, 0)), [], pyglet.gl.glDrawArrays
    monkeypatch.setattr(pyglet.gl, "glDrawArrays", lambda *given: (counts.append(given[2] // 6), draw(*given)))
    for zoom, quads in [(1, 22 * 12 + 1), (0.5, 1)]:
        screen.view.zoom = zoom
        screen.settled()
        counts.clear()
        assert screen.frame()[round(310 * zoom), round(310 * zoom)] == pytest.approx(PILLAR, abs=50)
        assert [count for count in counts if count] == [quads]


def test_pictures_that_are_left_behind_are_freed(tile_server, show, live_textures):
    items = {str(number): solid((20 * number, 0, 0, 255), (600, 600)) for number in range(10)}
    toml = "".join(f'[[occluder]]\nitem = "{name}"\nat = [{900 * int(name)}, 0]\n' for name in items)
    tile_server.add_map(painting=solid(GROUND, (9000, 400)), items=items, toml=toml)
    before = live_textures()
    screen = show(streaming=Streaming(cache_dir=None, gpu_budget=0))
    for number in [*range(10), 0]:
        screen.view.focus = (900 * number + 320, 0)
        assert screen.settled()[100, 320] == pytest.approx((20 * number, 0, 0), abs=3)
        assert live_textures() - before <= 5


def test_a_crowded_map_of_format_1_is_thinned_when_zoomed_out_and_still_covered(tmp_path, show):
    corners = [[x, y] for x in range(0, 1240, 8) for y in range(0, 680, 8)]
    items = {"bush": solid((255, 0, 0, 255), (40, 40)), "tower": solid((0, 0, 255, 255), (60, 60))}
    make_old_map(tmp_path, "old", (1280, 720), items, [("tower", [600, 660]), *(("bush", at) for at in corners)])
    screen = show("old", url=tmp_path, zoom=0.5)
    frame = screen.settled()
    files = screen.view.map.files
    assert len(files.occluders(files.pyramid.bounds, 1)) == len(corners) + 1
    assert len(files.occluders(files.pyramid.bounds, 0.5)) <= 640 * 360 / 12**2
    assert (frame[12:320, 12:620] == (255, 0, 0)).all()
    assert frame[350, 315].tolist() == [0, 0, 255]
