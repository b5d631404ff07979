"""Occluders and actors under fog."""

import numpy as np
import pyglet
import pytest

from fogwalk import Look
from tests.drawing.test_occluders import HERO, actor
from tests.support import solid

GROUND, RED = np.array([(200, 200, 200), (200, 0, 0)])
BLACK = pytest.approx((0, 0, 0), abs=0)
STYLES = ["smooth", "tiles"]


def near(colour):
    return pytest.approx(np.array(colour), abs=6)


def under(fog, colour):
    return np.array(colour) * (1 - fog[3] / 255) + np.array(fog[:3]) * fog[3] / 255


def at(screen, frame, x, y):
    across, up = screen.view.camera.to_window((x + 0.5, y + 0.5))
    return frame[int(len(frame) - up * screen.density), int(across * screen.density)]


@pytest.fixture
def publish(tile_server):
    def add(rect, foot=None, walls=(), size=(1600, 900)):
        """A plain red thing."""
        x, y, width, height = rect
        toml = f'occluder = [{{ item = "thing", at = [{x}, {y}], foot = {foot or y + height} }}]'
        items = {"thing": solid((*RED, 255), (width, height))}
        tile_server.add_map(painting=solid(GROUND, size), walls=walls, items=items, toml=toml)

    return add


@pytest.mark.parametrize(("zoom", "density"), [(1, 1), (0.5, 1), (0.8, 2)])
@pytest.mark.parametrize("fog", STYLES)
def test_a_stone_is_lit_whole_and_the_ground_beside_it_is_not(publish, show, fog, zoom, density):
    publish((280, 100, 40, 180), walls=[(280, 260, 40, 20)])
    screen = show(fog=fog, at=(300, 340), sight=130, size=(1280, 720), density=density)
    screen.view.zoom, screen.view.camera_at = zoom, (0, 0)
    frame = screen.settled()
    for point in [(284, 104), (315, 104), (300, 200), (300, 275)]:
        assert at(screen, frame, *point) == near(RED)
    for point in [(276, 110), (323, 110), (300, 96)]:
        assert at(screen, frame, *point) == BLACK


@pytest.mark.parametrize("viewer", [(400, 60), (190, 230), (610, 230), (400, 400)])
def test_a_house_is_lit_from_any_side(publish, show, viewer):
    publish((280, 100, 240, 220), walls=[(280, 160, 240, 160)])
    screen = show(fog="smooth", at=viewer, sight=120)
    screen.view.camera_at = (0, 0)
    frame = screen.settled()
    assert np.abs(frame[102:318, 282:518] - RED).max() < 8


@pytest.mark.parametrize(("wall", "colour"), [((260, 220, 80, 40), RED), ((0, 250, 1600, 10), GROUND)])
def test_a_blocker_above_the_foot_line_is_the_things_own_if_it_is_no_wider(publish, show, wall, colour):
    publish((250, 100, 100, 190), walls=[wall])
    assert show(fog="smooth", at=(300, 180), sight=100).settled()[170, 300] == near(colour)


@pytest.mark.parametrize("fog", STYLES)
def test_a_thing_whose_foot_is_unseen_shows_nothing(publish, show, fog):
    publish((280, 60, 40, 260), walls=[(0, 200, 1600, 10)])
    screen = show(fog=fog, at=(200, 100))
    frame = screen.settled()
    assert frame[100, 300] == near(GROUND)
    assert not frame[230:].any()
    screen.view.zoom = 0.5  # Here it is in the chunks, and has to be covered.
    assert at(screen, screen.settled(), 300, 100) == BLACK


@pytest.mark.parametrize(
    "look", [Look(), Look(unseen=(0, 90, 200, 128)), Look(lasting=True), Look(unexplored=(0, 200, 0, 200))]
)
def test_it_eases_between_the_looks_colours(publish, show, look):
    publish((480, 60, 40, 200))
    screen = show(fog="tiles", at=(100, 300), sight=100, look=look)
    screen.view.camera_at = (0, 0)
    assert screen.settled()[80, 500] == near(under(look.unexplored, RED))
    screen.view.focus = (500, 320)
    reds = [screen.frame(0.03)[80, 500, 0] for _ in range(8)]
    assert reds == sorted(set(reds)) and reds[0] < 120
    assert screen.settled()[80, 500] == near(RED)
    screen.view.focus = (100, 300)
    assert screen.settled()[80, 500] == near(RED if look.lasting else under(look.unseen, RED))


def test_another_team_and_forgetting_take_effect_at_once(publish, show):
    publish((480, 60, 40, 200))
    screen = show(fog="smooth", at=(0, 0), sight=0)
    screen.sharp()
    screen.view.reveal((500, 260), 50)
    assert screen.settled()[80, 500].any()
    screen.view.team = 1
    assert not screen.frame(0).any()
    screen.view.team = 0
    assert screen.frame(0)[80, 500].any()
    screen.view.forget()
    assert not screen.frame(0).any()


@pytest.mark.parametrize("foot", [300, 300 + 256], ids=["standing", "overhead"])
def test_a_long_thing_is_lit_by_the_nearest_part_of_its_foot(publish, show, foot):
    publish((0, 200, 1600, 100), foot, walls=[(0, 270, 1600, 30)] if foot == 300 else [])
    screen = show(fog="smooth", at=(1000, 350), sight=130, size=(1280, 720))
    screen.view.camera_at = (0, 0)
    screen.settled()
    screen.view.focus = (200, 350)
    top = screen.settled()[204]
    assert top[200] == near(RED)
    assert top[600] == BLACK
    assert top[1000] == near(under(Look().unseen, RED))
    assert np.abs(np.diff(top, axis=0)).max() < 12


def test_a_roof_is_lit_with_its_house_and_not_by_the_road_that_it_overhangs(publish, show):
    publish((256, 96, 192, 160), 256 + 256, walls=[(0, 130, 600, 20), (256, 190, 192, 130)])
    screen = show(fog="smooth", at=(350, 60), sight=200)
    screen.view.camera_at = (0, 0)
    frame = screen.settled()
    assert (frame[100, 350], frame[230, 350], frame[290, 350]) == (near(GROUND), BLACK, BLACK)
    screen.view.focus = (350, 340)
    frame = screen.settled()
    assert (frame[100, 350], frame[230, 350], frame[290, 350]) == (near(RED), near(RED), near(GROUND))


@pytest.mark.parametrize("fog", STYLES)
def test_nothing_shows_beyond_the_maps_edge(publish, show, fog):
    publish((-80, 100, 160, 100), size=(400, 300))
    screen = show(fog=fog, at=(350, 250), sight=60)
    assert not screen.settled()[:, :250].any()
    screen.view.focus = (60, 220)  # Its foot is partly off the map.
    frame = screen.settled()
    assert at(screen, frame, 10, 110) == near(RED)


@pytest.mark.parametrize("fog", STYLES)
def test_a_visible_actor_is_drawn_whole(publish, show, fog):
    publish((1500, 800, 9, 9))
    screen = show(fog=fog, at=(300, 170), sight=100)
    screen.sharp()
    screen.actors = [actor(screen, 295, 85), actor(screen, 100, 85)]
    frame = screen.settled()
    assert np.abs(frame[55:85, 295:305] - HERO).max() < 3
    assert not frame[57, 291].any() and not frame[70, 105].any()


@pytest.mark.parametrize("viewport", [None, (20, 10, 600, 340)])
@pytest.mark.parametrize("fog", STYLES)
def test_fog_drawn_last_looks_the_same_and_covers_the_games_own_batches(publish, show, fog, viewport):
    def patch(x, y, colour):
        pyglet.shapes.Rectangle(*view.camera.to_window((x - 5, y + 5)), 10, 10, color=colour).draw()

    def layers(*, patches):
        view.draw_ground()
        for place in patches:
            patch(*place, (0, 0, 255))
        view.draw_actors(screen.actors)
        for x, y in patches:
            patch(x, y - 20, (255, 255, 0))
        view.draw_fog()

    publish((280, 20, 40, 200))
    screen = show(fog=fog, at=(250, 220), sight=110, viewport=viewport)
    view = screen.view
    view.camera_at = (0, 0)
    screen.sharp()
    screen.actors = [actor(screen, 300, 200), actor(screen, 245, 125)]  # The first fades it, over unexplored ground.
    expected = screen.settled()
    assert at(screen, expected, 300, 40) == near(0.45 * RED)
    assert np.abs(screen.frame(draw=lambda: layers(patches=[])) - expected).max() <= 4

    screen.actors = []
    screen.settled()
    frame = screen.frame(draw=lambda: layers(patches=[(300, 60), (230, 240), (500, 60)]))
    assert (at(screen, frame, 300, 60), at(screen, frame, 300, 40)) == (near(RED), near((255, 255, 0)))
    assert (at(screen, frame, 230, 240), at(screen, frame, 230, 220)) == (near((0, 0, 255)), near((255, 255, 0)))
    assert (at(screen, frame, 500, 60), at(screen, frame, 500, 40)) == (BLACK, BLACK)
