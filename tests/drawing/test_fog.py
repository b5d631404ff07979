import numpy as np
import pytest

from tests.drawing.test_occluders import HERO, actor
from tests.support import solid

WHITE = (240, 240, 240)
HOUSE = (400, 130, 100, 100)


@pytest.fixture
def town(tile_server):
    toml = "spawn = [300, 180]\ndoor = [{ area = [100, 150, 10, 60] }]"
    walls = [HOUSE, (100, 0, 10, 150), (100, 210, 10, 690)]
    tile_server.add_map(painting=solid(WHITE, (2000, 900)), walls=walls, toml=toml)


def unexplored_floor(screen):
    """As a mask over the screen's pixels."""
    view, (width, height) = screen.view, screen.pixels
    if view.vision is None:
        return np.ones((height, width), bool)
    x, y, *_ = view.camera.view
    hidden = ~view.vision.explored() & ~view.world.opaque
    rows, cols = (
        (start + (np.arange(count) + 0.5) / view.camera.scale) // 10
        for start, count in ((y, height), (x, width))
    )
    return hidden.take(rows.astype(int), 0, mode="clip").take(cols.astype(int), 1, mode="clip")


@pytest.mark.parametrize("fog", ["smooth", "tiles"])
def test_ground_is_visible_explored_or_unexplored_by_line_of_sight(town, show, fog):
    screen = show(fog=fog, sight=400)
    frame = screen.settled()[..., 0]
    assert min(frame[180, 300], frame[300, 300]) > 235
    assert frame[180, 560] == frame[180, 50] == 0  # Behind the house, and behind the door.
    assert frame[180, 430] > 200  # The house itself is lit.
    screen.view.focus = (300, 20)
    screen.frame()
    screen.view.focus = (570, 180)
    screen.frame()
    screen.view.focus = (300, 180)
    assert 80 < screen.settled()[180, 590, 0] < 120


@pytest.mark.parametrize(
    ("fog", "density"), [("smooth", 1), ("smooth", 1.25), ("smooth", 2), ("tiles", 1), ("tiles", 2)]
)
def test_no_frame_shows_unexplored_floor(town, show, tile_server, fog, density):
    def check(frame):
        assert not frame[unexplored_floor(screen)].any()

    with tile_server.holding("*/walk.png"):
        screen = show(fog=fog, density=density, sight=150)
        screen.until(lambda: screen.view.stats.time_to_sharp, check)
    screen.sharp(check)
    for step in range(40):
        screen.view.focus = (300 + 9 * step, 180 + 4 * step)
        screen.view.zoom_by(0.97 if step < 25 else 1.2, (100, 100))
        check(screen.frame())
    assert screen.frame().max() > 200
    screen.view.open("test", (1500, 500))
    check(screen.frame())
    screen.sharp(check)


def test_the_minimap_is_fogged_too(town, show):
    screen = show(fog="smooth", sight=200)
    screen.settled()
    frame = screen.frame(draw=lambda: screen.view.draw_minimap(40, 70, 200, 90))
    minimap = frame[200:290, 40:240]
    assert (frame[199] == (255, 0, 255)).all()
    assert minimap[18, 30, 0] > 235
    assert not minimap[~screen.view.vision.explored() & ~screen.view.world.opaque].any()


def test_fog_eases_at_the_same_pace_at_any_frame_rate(town, show):
    def after(frames):
        screen = show(fog="smooth", at=(1000, 450))
        screen.settled()
        screen.view.focus = (1700, 450)
        return [screen.frame(0.3 / frames) for _ in range(frames)][-1].astype(int)

    slow, fast = after(1), after(30)
    assert 100 < slow[180, 400, 0] < 220
    assert np.abs(slow - fast).max() <= 2


def test_fog_hides_creatures_and_a_door_changes_what_is_seen(town, show):
    screen = show(fog="smooth")
    screen.actors = [actor(screen, 40, 190)]
    assert not screen.settled()[180, 45].any()
    [door] = screen.view.manifest.doors
    screen.view.world.set_door(door, closed=False)
    assert screen.settled()[180, 45] == pytest.approx(HERO, abs=12)
    screen.view.world.set_door(door, closed=True)
    red, green, _ = screen.settled()[180, 45]
    assert 70 < red < 120
    assert green == pytest.approx(red, abs=3)


def test_exploration_and_doors_outlast_a_map_change_and_a_change_of_style(town, show, tile_server):
    tile_server.add_map("other")
    screen = show(fog="smooth")
    screen.sharp()
    screen.view.world.set_door(screen.view.manifest.doors[0], closed=False)
    screen.view.focus = (600, 300)
    screen.frame()
    screen.view.focus = (300, 180)
    before = screen.settled()
    for screen.view.fog, map_id in [("tiles", "other"), ("off", "test")]:
        screen.view.open(map_id)
        screen.sharp()
    screen.view.fog = "smooth"
    assert np.abs(screen.settled().astype(int) - before).max() <= 1


def test_chunks_under_unexplored_fog_go_last(tile_server, show):
    from fogwalk import Streaming

    tile_server.add_map(size=(2500, 900), walls=[(1480, 0, 20, 900)])
    tile_server.set_link("1gbit,40ms")
    screen = show(size=(1280, 720), fog="smooth", sight=1200, streaming=Streaming(max_requests=1))
    screen.view.focus = (1470, 450)
    screen.idle()
    columns = [int(each.path[-5]) for each in tile_server.requests("*/?/?.jpg")]
    assert columns == sorted(columns, key=lambda column: column > 2)
    assert {1, 3} <= set(columns)
