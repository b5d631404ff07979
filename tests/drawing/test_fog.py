import numpy as np
import pytest

from fogwalk import Look, Streaming
from fogwalk.fog import MASK_SHEET, Sheet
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
    x, y, *_ = view.camera.view
    hidden = ~view.vision.explored() & ~view.world.opaque
    rows, cols = (
        (start + (np.arange(count) + 0.5) / view.camera.scale) // 10 for start, count in ((y, height), (x, width))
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

    early = []
    with tile_server.holding("*/walk.png"):
        screen = show(fog=fog, density=density, sight=150)
        screen.until(lambda: screen.view.stats.time_to_sharp and screen.last.any(), early.append)
    screen.sharp(early.append)
    for frame in early:
        check(frame)
    for step in range(40):
        screen.view.focus = (300 + 9 * step, 180 + 4 * step)
        screen.view.zoom_by(0.97 if step < 25 else 1.2, (100, 100))
        check(screen.frame())
    assert screen.frame().max() > 200
    screen.view.open("test", (1500, 500))
    early = []
    screen.sharp(early.append)
    for frame in early:
        check(frame)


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
    tile_server.add_map(size=(2500, 900), walls=[(1480, 0, 20, 900)])
    tile_server.set_link("1gbit,40ms")
    with tile_server.holding("*/?/?.jpg"):
        screen = show(size=(1280, 720), fog="smooth", sight=1200, streaming=Streaming(max_requests=1))
        screen.view.focus = (1470, 450)
        screen.until(lambda: "open" in screen.events)
    screen.idle()
    columns = [int(each.path[-5]) for each in tile_server.requests("*/?/?.jpg")]
    assert columns == sorted(columns, key=lambda column: column > 2)
    assert {1, 3} <= set(columns)


def test_colours_can_be_set_and_a_circle_revealed(town, show):
    screen = show(fog="smooth", sight=60, look=Look(unexplored=(90, 0, 0, 255), unseen=(0, 0, 255, 128)))
    screen.sharp()
    screen.view.reveal((580, 180), 60)
    frame = screen.settled()
    assert frame[20, 200].tolist() == [90, 0, 0]
    assert frame[180, 580] == pytest.approx((120, 120, 248), abs=3)


@pytest.mark.parametrize("fog", ["smooth", "tiles"])
def test_lasting_fog_never_returns(town, show, fog):
    screen = show(fog=fog, sight=120, look=Look(lasting=True))
    screen.sharp()
    screen.view.focus, screen.actors = (300, 20), [actor(screen, 295, 200)]
    frame = screen.settled()
    assert frame[220, 300, 0] > 235
    assert frame[190, 300] == pytest.approx(HERO, abs=3)


def test_tile_fog_takes_a_users_sheet_at_any_tile_size(town, show):
    stripes = solid((255, 255, 255, 255), (64, 64))
    stripes[::16] = stripes[1::16] = (0, 0, 0, 255)
    screen = show(fog="tiles", sight=150, look=Look(fog_tile=48, fog_sheet=Sheet(stripes, MASK_SHEET)))
    column = screen.settled()[:, 300, 0]
    assert np.flatnonzero(column < 20).tolist() == [*range(48 + 5), *range(288, 288 + 5), *range(336, 360)]


def test_the_edge_is_soft_and_round(town, show):
    frame = show(fog="smooth", at=(1005, 455), sight=150).settled()[..., 0]
    rows, cols = np.indices(frame.shape)
    distance = np.hypot(rows - 179.5, cols - 319.5)
    half_lit = distance[(frame > 100) & (frame < 120)]
    assert half_lit.max() - half_lit.min() < 8  # Less than a cell.
    assert np.abs(np.diff(frame, axis=1)).max() < 25


def test_fog_does_not_depend_on_when_chunks_arrive(town, show, tile_server):
    def walk(screen):
        screen.until(lambda: screen.view.vision)
        for screen.view.focus in [(300, 180), (600, 300), (900, 300)]:
            screen.frame()

    with tile_server.holding("*.jpg"):
        walk(late := show(fog="smooth", streaming=Streaming(cache_dir=None)))
    (prompt := show(fog="smooth")).sharp()
    walk(prompt)
    assert np.array_equal(late.settled(), prompt.settled())


def test_only_the_view_is_worked_out_and_only_while_it_changes(town, show, monkeypatch):
    from fogwalk.drawing.gpu import Texture

    screen, texels = show(fog="smooth", sight=100, at=(1600, 160)), []
    screen.idle()
    screen.settled()
    monkeypatch.setattr(Texture, "write", lambda texture, x, y, pixels: texels.append(pixels.size // 4))
    screen.view.vision.place([0], [(80, 20)], 10)
    screen.frame()
    assert not texels
    screen.view.focus = (1610, 160)
    screen.frame()
    assert len(texels) == 1
    assert texels[0] < 640 * 360 / 10


@pytest.mark.parametrize("fog", ["smooth", "tiles"])
def test_a_closed_door_and_a_blocker_that_stands_free_are_seen(town, show, fog):
    frame = show(fog=fog, sight=400).settled()[..., 0]
    assert frame[180, 105] > 200
    assert frame[145:215, 415:485].min() > 200


@pytest.mark.parametrize("fog", ["smooth", "tiles"])
def test_a_room_stays_black_at_any_zoom_and_on_the_minimap(tile_server, show, fog):
    walls = [(1230, 830, 420, 10), (1230, 1170, 420, 10), (1230, 830, 10, 350), (1640, 830, 10, 350)]
    tile_server.add_map(painting=solid(WHITE, (6400, 3600)), walls=walls)
    screen = show(fog=fog, at=(1200, 1000))
    screen.sharp()
    screen.view.vision.place(range(4), [(60, 100), (60, 190), (140, 100), (140, 190)], 100)
    screen.view.zoom_by(0.01)
    for _ in range(30):
        frame, (x, y, *_), zoom = screen.frame(0.02), screen.view.camera.view, screen.view.zoom
        top, bottom, left, right = (round(each * zoom) for each in (840 - y, 1170 - y, 1240 - x, 1640 - x))
        assert frame[max(top, 0) : bottom, left:right].max() <= 1
        assert frame[(top + bottom) // 2, left - 12, 0] > 100
    minimap = screen.frame(60, lambda: screen.view.draw_minimap(0, 180, 320, 180))
    assert not minimap[42:58, 62:82].any()
    assert minimap[50, 55, 0] > 200


def test_nothing_pops_in_a_pan_or_a_zoom(town, show):
    screen = show(fog="smooth", sight=300, at=(1000, 450))
    before = screen.settled()
    for step in range(1, 12):
        screen.view.camera_at = (1000 + 20 * step, 450)
        assert np.abs(screen.frame(0)[:, : -20 * step] - before[:, 20 * step :]).max() <= 3
    screen.view.camera_at, screen.view.zoom = (1001, 451), 0.50001
    before = screen.settled()
    screen.view.zoom = 0.49999  # The picture is now half as fine.
    assert np.abs(screen.frame(0) - before).mean() < 0.5
    assert np.abs(screen.settled() - before).mean() < 0.5


@pytest.mark.parametrize("fog", ["smooth", "tiles"])
def test_a_change_after_update_shows_in_the_same_frame(town, show, fog):
    def draw_with(name, value):
        setattr(screen.view, name, value)
        screen.view.draw()
        screen.view.draw_minimap(0, 0, 200, 90)

    screen = show(fog="off", sight=150)
    screen.settled()
    frame = screen.frame(draw=lambda: draw_with("fog", fog))
    assert (frame[180, 300, 0] > 235, frame[20, 600, 0]) == (True, 0)
    assert not screen.frame(draw=lambda: draw_with("team", 5)).any()


@pytest.mark.parametrize("fog", ["smooth", "tiles"])
def test_an_arrival_inside_a_wall_sees_one_side(town, show, fog):
    def check(frame):
        assert not frame[:, :100].any()

    screen = show(fog=fog, at=(105, 60))
    screen.sharp(check)
    check(frame := screen.settled())
    assert frame[60, 200, 0] > 235


def test_the_minimap_is_black_while_loading(town, show, tile_server):
    with tile_server.holding("*"):
        screen = show(fog="smooth")
        frame = screen.frame(draw=lambda: screen.view.draw_minimap(40, 70, 200, 90))
    assert not frame[200:290, 40:240].any()
    assert (frame[199] == (255, 0, 255)).all()


@pytest.mark.parametrize("saved", [False, True])
def test_the_first_light_gives_way_without_a_flash(tile_server, show, tmp_path, saved):
    tile_server.add_map(painting=solid(WHITE, (4000, 2000)), walls=[(3080, 1450, 60, 60)], toml="spawn = [3000, 1500]")
    options = {"fog": "smooth", "sight": 150, "save_dir": tmp_path / "saves", "streaming": Streaming(cache_dir=None)}
    if saved:
        (earlier := show(**options)).sharp()
        earlier.view.reveal((2800, 1500), 200)
        earlier.view.close()
    frames = []
    with tile_server.holding("*/walk.png"):
        screen = show(**options)
        frames.append(screen.until(lambda: screen.last.max() > 235))
        assert screen.view.world is None
    screen.until(lambda: screen.view.is_sharp, frames.append, dt=0.01)
    assert np.abs(np.diff(frames, axis=0)).max() < 25
    assert (screen.settled()[180, 100, 0] > 80) == saved


@pytest.mark.parametrize(("zoom", "density"), [(1, 1), (0.37, 1), (2.3, 1.25)])
@pytest.mark.parametrize(
    "look", [Look(), Look(unexplored=(90, 0, 0, 255), fog_tile=50), Look(unexplored=(0, 0, 0, 200))]
)
@pytest.mark.parametrize("fog", ["smooth", "tiles"])
def test_skipping_clear_and_hidden_squares_changes_no_pixel(town, show, monkeypatch, fog, look, zoom, density):
    from fogwalk.drawing.screen_squares import ScreenSquares

    screen = show(fog=fog, look=look, zoom=zoom, density=density, sight=170, at=(350, 200))
    quick, cover = screen.settled(), screen.view._renderer._scene.fog.cover
    assert not cover.fogged.all() or zoom < 1
    assert cover.hidden.any() == (look.unexplored[3] == 255) or zoom > 1
    monkeypatch.setattr(ScreenSquares, "over", lambda squares, marked, first: np.ones(squares.shape, bool))
    assert np.abs(screen.frame() - quick).max() <= 3


def test_hidden_ground_is_left_out_only_while_fog_is_drawn_over_it(town, show):
    screen = show(fog="smooth", sight=100)
    screen.settled()
    assert screen.frame(draw=screen.view.draw_ground)[10, 600].tolist() == [255, 0, 255]
    assert screen.frame(draw=screen.view.draw_ground).min() > 230
