"""test_pygame.py runs these, on a display of their own."""

import os
import subprocess
import sys

import numpy as np
import pygame
import pytest

import fogwalk
from fogwalk.testing import make_map
from tests.support import difference, solid, wait_until

FLAGS = pygame.OPENGL | pygame.DOUBLEBUF
GROUND, PILLAR, HERO, LAKE = np.array([(0, 0, 200), (200, 0, 0), (0, 200, 0), (0, 200, 200)])


@pytest.fixture(scope="module")
def res(tmp_path_factory):
    """A pillar at (200, 100) with its foot at y = 180, and a lake in the top right quarter."""
    folder, painting = tmp_path_factory.mktemp("res"), solid(GROUND, (2000, 1000))
    painting[:500, 1000:] = LAKE
    toml = 'occluder = [{ item = "pillar", at = [200, 100], foot = 180 }]'
    make_map(folder, painting=painting, items={"pillar": solid((*PILLAR, 255), (50, 100))}, toml=toml)
    return folder


@pytest.fixture(autouse=True)
def display():
    pygame.display.init()
    yield
    pygame.quit()


@pytest.fixture
def view(res):
    with fogwalk.MapView(pygame.display.set_mode((640, 360), FLAGS), res, at=(0, 0), fog="off") as view:
        settled(view)
        yield view


def settled(view, actors=()):
    wait_until(lambda: view.update(0.05) or view.is_sharp)
    view.update(60)
    view.draw(actors)
    return view.screenshot().astype(int)


def block(colour, size=(10, 30)):
    surface = pygame.Surface(size)
    surface.fill(tuple(colour))
    return surface


def noise(size, seed=0):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 4), np.uint8)
    return pygame.image.frombytes(pixels.tobytes(), size, "RGBA")


def where(frame, colour):
    rows, cols = np.nonzero(np.abs(frame - colour).max(axis=2) < 30)
    return cols.min(), rows.min(), np.ptp(cols) + 1, np.ptp(rows) + 1


def keyed(depth):
    surface = pygame.Surface((37, 21), depth=depth)
    surface.fill("magenta")
    surface.fill("yellow", (3, 2, 9, 14))
    surface.set_colorkey("magenta")
    return surface


def translucent(surface):
    surface.set_alpha(100)
    return surface


def sparse(depth):
    """A dot in the first and last pixels, and on both sides of where four tiles meet."""
    surface = pygame.Surface((440, 330), pygame.SRCALPHA, depth)
    for dot in ((10, 0), (143, 143), (144, 144), (439, 329)):
        surface.set_at(dot, "white")
    return surface


KINDS = {
    **{f"sparse, {depth} bits": lambda depth=depth: sparse(depth) for depth in (16, 32)},
    "a large part of a sheet": lambda: noise((400, 400)).subsurface(50, 60, 300, 200),
    "alpha": lambda: noise((301, 170)),
    "converted": lambda: noise((37, 21)).convert_alpha(),
    "opaque": lambda: noise((37, 21)).convert(),
    "of a sheet": lambda: noise((90, 90)).subsurface(50, 60, 40, 30),
    "translucent": lambda: translucent(block(HERO)),
    "doubly translucent": lambda: translucent(noise((37, 21))),
    "keyed and translucent": lambda: translucent(keyed(32)),
    **{f"keyed, {depth} bits": lambda depth=depth: keyed(depth) for depth in (8, 16, 24, 32)},
    "empty": lambda: pygame.Surface((0, 5)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_any_surface_looks_as_pygame_would_blit_it(view, kind):
    surface = KINDS[kind]()
    expected = pygame.surfarray.make_surface(settled(view).swapaxes(0, 1))
    expected.blit(surface, surface.get_rect(midbottom=(450, 340)))
    expected.blit(surface, (-5, 7))
    settled(view, fogwalk.Actor.of(surface, (450, 340)))
    view.blit(surface, pygame.Rect(-5, 7, 1, 1))
    assert np.abs(view.screenshot() - pygame.surfarray.array3d(expected).swapaxes(0, 1).astype(int)).max() <= 4


def test_a_surface_that_changes_shows_its_change_even_within_a_frame(view):
    sheet = block(HERO, (40, 40))
    actor = fogwalk.Actor.of(sheet.subsurface(0, 0, 10, 30), (400, 200))
    assert where(settled(view, actor), HERO) == (395, 170, 10, 30)
    sheet.set_at((2, 3), "white")
    assert where(settled(view, actor), 255) == (397, 173, 1, 1)
    view.blit(sheet, (0, 0))
    sheet.fill("white")
    view.blit(sheet, (40, 0))
    assert view.screenshot()[20, [20, 60]].tolist() == [[*HERO], [255] * 3]


def test_a_surface_that_never_stops_changing_fills_no_more_than_a_fixed_room(view):
    sizes = []
    for seed in range(60):
        surface = noise((600, 600), seed).convert()
        frame = settled(view, fogwalk.Actor.of(surface, (300, 600)))
        assert tuple(frame[5, 7]) == surface.get_at((7, 5))[:3]
        sizes.append(view._renderer.surfaces.pictures._atlas.nbytes)
    assert max(sizes) < 50e6


@pytest.mark.parametrize(
    ("mode", "on_actor"),
    [("solid", PILLAR), ("fade", 0.45 * PILLAR + 0.55 * HERO), ("ghost", 0.55 * PILLAR + 0.45 * HERO)],
)
def test_surfaces_sort_among_occluders_and_other_actors(view, mode, on_actor):
    view.occluders = mode
    banner = fogwalk.Actor.at((235, 192), (10, 30), lambda opacity: view.blit(block((9, 9, 9), (10, 5)), (230, 180)))
    actors = [fogwalk.Actor.of(block(LAKE, (10, 12)), (235, 195)), banner]
    actors += [fogwalk.Actor.of(block(HERO), feet) for feet in [(215, 170), (235, 190)]]
    frame = settled(view, actors)
    assert frame[160, 215] == pytest.approx(on_actor, abs=4)
    assert frame[[175, 181, 184], 235].tolist() == [[*HERO], [9, 9, 9], [*LAKE]]


def test_the_fog_hides_a_surface_and_leaves_a_visible_one_whole(view):
    view.fog, view.sight, view.focus = "smooth", 100, pygame.Vector2(100, 170)
    frame = settled(view, [fogwalk.Actor.of(block(HERO, (10, 160)), (x, 170)) for x in (100, 600)])
    assert where(frame, HERO) == (95, 10, 10, 160)
    assert not frame[:, 550:].any()


@pytest.mark.parametrize(("zoom", "size"), [(2, (40, 80)), (0.5, (10, 20))])
def test_surfaces_scale_with_the_zoom(view, zoom, size):
    view.zoom, view.focus = zoom, (700, 600)
    frame = settled(view, fogwalk.Actor.of(block(HERO), view.focus, (20, 40)))
    assert where(frame, HERO) == (320 - size[0] / 2, 180 - size[1], *size)


def test_surfaces_have_square_pixels_on_a_map_of_pixel_art(tmp_path):
    make_map(tmp_path, painting=solid(GROUND, (400, 400)), toml="pixel_art = true")
    sprite = block(HERO, (4, 4))
    sprite.set_at((1, 1), "white")
    with fogwalk.MapView(pygame.display.set_mode((640, 360), FLAGS), tmp_path, at=(200, 200), zoom=4) as view:
        assert where(settled(view, fogwalk.Actor.of(sprite, (200, 200))), 255) == (316, 168, 4, 4)


def test_a_shrunken_surface_is_averaged_and_a_moving_player_is_steady(view):
    stripes = block((0, 0, 0), (256, 256))
    pygame.surfarray.pixels3d(stripes)[::4] = 255
    for x in np.arange(700, 701, 0.13):
        view.focus = x, x
        frame = settled(view, fogwalk.Actor.of(stripes, view.focus, (31, 31)))
        assert where(frame, 64) == (305, 149, 31, 31)


def test_window_points_count_from_the_top_left(view):
    view.viewport, view.focus = pygame.Rect(40, 20, 400, 200), (1000, 500)
    view.blit(block((9, 9, 9), (640, 360)))
    frame = settled(view, fogwalk.Actor.of(block(HERO), (900, 450)))
    assert where(frame, LAKE) == pytest.approx((240, 20, 200, 100), abs=2)
    assert (frame[220:] == 9).all() and (frame[:20] == 9).all()
    assert where(frame, HERO) == (135, 40, 10, 30)
    assert view.camera.to_window((900, 450)) == (140, 70)
    assert view.camera.to_map((140, 70)) == (900, 450)

    view.zoom_by(2, pygame.Vector2(140, 70))
    settled(view)
    assert view.camera.to_map((140, 70)) == pytest.approx((900, 450), abs=1)


def test_the_minimap_counts_from_the_top_left(view):
    minimap = view.minimap_in(420, 0, 200, 120)
    assert minimap.to_window((1000, 250)) == (520, 35)
    assert minimap.to_map((520, 35)) == (1000, 250)
    assert minimap.outline(view.camera.view) == pytest.approx((420, 10, 64, 36))
    wait_until(lambda: view.update(0) or view.map.files.has(view.map.files.minimap))
    settled(view)
    view.draw_minimap(*minimap.box)
    assert where(view.screenshot(), LAKE) == pytest.approx((520, 10, 100, 50), abs=2)


@pytest.mark.parametrize("size", [(900, 500), (301, 203)])
def test_the_map_fills_a_window_that_changes_size(view, size):
    view.focus = 1000, 500
    pygame.display.set_mode(size, FLAGS | pygame.RESIZABLE)
    for _ in range(2):  # The driver resizes its buffers as they are swapped.
        pygame.event.pump()
        pygame.display.flip()
    frame = settled(view)
    assert frame.shape[1::-1] == size
    assert where(frame, LAKE) == pytest.approx((size[0] / 2, 0, size[0] / 2, size[1] / 2), abs=3)


def test_on_a_hidpi_screen_points_are_still_the_mouses(res, monkeypatch):
    from fogwalk.drawing.pygame_host import sdl

    def in_points(_, width, height):
        width._obj.value, height._obj.value = 320, 180

    window = pygame.Window(size=(640, 360), opengl=True, allow_high_dpi=True)
    monkeypatch.setattr(sdl, "SDL_GetWindowSize", in_points)
    with fogwalk.MapView(window, res, at=(500, 700), fog="off") as view:
        frame = settled(view, fogwalk.Actor.of(block(HERO), (500, 700)))
        assert view.camera.to_window((500, 700)) == (160, 90)
        assert where(frame, HERO) == (310, 120, 20, 60)
        view.blit(block(PILLAR), (5, 6))
        assert where(view.screenshot(), PILLAR) == (10, 12, 20, 60)
    window.destroy()


def test_the_core_context_that_macos_needs_draws_the_same(view, res):
    from fogwalk.drawing.pygame_host import ASK_FOR_CORE

    actor = fogwalk.Actor.of(noise((30, 30)), (215, 190))
    usual = settled(view, actor)
    pygame.quit()
    with pytest.raises(fogwalk.InvalidValue, match="has been closed"):
        view.update(0)
    view.close()
    pygame.display.init()
    exec("if True:" + ASK_FOR_CORE)
    with fogwalk.MapView(pygame.display.set_mode((640, 360), FLAGS), res, at=(0, 0), fog="off") as core:
        assert difference(settled(core, actor), usual) == 0
    assert "pyglet.window" not in sys.modules


@pytest.mark.skipif(sys.platform != "linux", reason="only Mesa can be made to seem old")
def test_an_old_context_is_told_what_to_ask_for():
    code = (
        "import pygame, fogwalk; pygame.display.init();"
        f"fogwalk.MapView(pygame.display.set_mode((64, 64), {FLAGS}), 'res')"
    )
    env = os.environ | {"MESA_GL_VERSION_OVERRIDE": "2.1"}
    result = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert "window has 2.1" in result.stderr and "GL_CONTEXT_PROFILE_CORE" in result.stderr


@pytest.mark.filterwarnings("ignore:no fast renderer")
def test_mistakes_are_named(res, caplog):
    for flags in (0, pygame.SCALED):
        for wrong in (pygame.display.set_mode((64, 64), flags), block(HERO), None):
            with pytest.raises(fogwalk.InvalidValue, match=r"pygame\.OPENGL"):
                fogwalk.MapView(wrong, res)
        pygame.display.quit()
        pygame.display.init()
    with pytest.raises(fogwalk.InvalidValue, match=r"Actor\.of"):
        fogwalk.Actor.at((0, 0), (10, 30), block(HERO))
    with pytest.raises(fogwalk.InvalidValue, match="must be a Surface"):
        fogwalk.Actor.of((0, 0), block(HERO))
    fogwalk.MapView(pygame.display.set_mode((64, 64), pygame.OPENGL), res).close()
    assert "DOUBLEBUF" in caplog.text
