import subprocess
import sys

import numpy as np
import pyglet
import pytest

from fogwalk import Actor, Door, InvalidValue, Look
from fogwalk.fog import Sheet
from tests.support import PATIENCE, solid, stitched

STATE = """ACTIVE_TEXTURE TEXTURE_BINDING_2D CURRENT_PROGRAM VERTEX_ARRAY_BINDING BLEND BLEND_SRC_RGB BLEND_DST_ALPHA
    DEPTH_TEST CULL_FACE SCISSOR_TEST SCISSOR_BOX VIEWPORT COLOR_CLEAR_VALUE UNPACK_ALIGNMENT ARRAY_BUFFER_BINDING
    DRAW_FRAMEBUFFER_BINDING READ_FRAMEBUFFER_BINDING"""


def gl_state():
    gl, state = pyglet.gl, {}
    for name in STATE.split():
        gl.glGetFloatv(getattr(gl, f"GL_{name}"), values := (gl.GLfloat * 4)())
        state[name] = list(values)
    return state


@pytest.mark.parametrize("fog", ["smooth", "tiles"])
def test_the_hosts_gl_state_and_options_are_left_alone(tile_server, show, fog):
    gl, options = pyglet.gl, dict(vars(pyglet.options))
    tile_server.add_map(items={"a": solid((9, 9, 9, 255), (9, 9))}, toml='occluder = [{ item = "a", at = [750, 450] }]')
    screen = show(fog=fog, viewport=(10, 10, 500, 300), look=Look(terrain={"sand": Sheet.blobs((9, 9, 9), 0.5, 0.6)}))
    screen.sharp()
    screen.view.terrain.paint("sand", (700, 400))
    expected = screen.settled()
    hosts_texture = pyglet.image.Texture.create(4, 4)
    try:
        for test in (gl.GL_DEPTH_TEST, gl.GL_CULL_FACE):
            gl.glEnable(test)
        gl.glBlendFunc(gl.GL_DST_COLOR, gl.GL_ZERO)
        gl.glActiveTexture(gl.GL_TEXTURE1)
        gl.glBindTexture(gl.GL_TEXTURE_2D, hosts_texture.id)
        before = gl_state()
        assert np.array_equal(screen.frame(), expected)
        for draw in (screen.view.draw_ground, screen.view.draw_actors, screen.view.draw_fog):
            draw()
            assert gl_state() == before
        screen.view.draw_minimap(0, 0, 50, 50)
        assert gl_state() == before
    finally:
        gl.glActiveTexture(gl.GL_TEXTURE0)
        for test in (gl.GL_DEPTH_TEST, gl.GL_CULL_FACE):
            gl.glDisable(test)
    assert vars(pyglet.options) == options


@pytest.mark.parametrize("density", [1, 2])
def test_two_views_of_one_map_share_a_window(tile_server, show, density):
    tile_server.add_map()
    truth, (width, height) = stitched(tile_server.res / "map/test"), (300 // density, 200 // density)
    left = show(at=(0, 0), viewport=(0, 160 // density, width, height), density=density)
    right = show(at=(1500, 900), viewport=(340 // density, 0, width, height), density=density)
    left.view.zoom = right.view.zoom = 1 / density
    left.sharp(), right.sharp()
    expected = solid((255, 0, 255), (640, 360))
    expected[:200, :300], expected[160:, 340:] = truth[:200, :300], truth[-200:, -300:]
    assert np.array_equal(left.frame(draw=lambda: (left.view.draw(), right.view.draw())), expected)
    assert right.view.camera.to_map((640 / density, 0)) == (1500, 900)
    left.view.close()
    assert np.array_equal(right.frame()[160:, 340:], truth[-200:, -300:])


def test_events_come_in_order(tile_server, show):
    tile_server.add_map()
    tile_server.add_map("next")
    with tile_server.holding("*/1/1.jpg"):
        with tile_server.holding("*.jpg"):
            screen, shares = show(None), []
            screen.view.push_handlers(on_map_change=screen.events.append, on_progress=shares.append)
            screen.until(lambda: screen.view.manifest)
        screen.until(lambda: shares)
    screen.sharp()
    assert shares == sorted(set(shares))
    assert 0 < shares[0] < shares[-1] == 1
    screen.view.open("next")
    screen.sharp()
    assert screen.events == ["test", "open", "ready", "next", "open", "ready"]


@pytest.mark.parametrize(
    ("options", "quoted"),
    [
        ({"fog": "thick"}, "'thick' is not one of: smooth"),
        ({"url": "localhost:8000"}, "localhost:8000"),
        ({"map_id": "../x"}, r"\.\./x"),
        ({"at": (float("nan"), 0)}, "nan"),
        ({"viewport": (0, 0, 0, 5)}, r"\(0, 0, 0, 5\)"),
        ({"sight": -3}, "-3"),
        ({"look": {"lasting": True}}, "must be a Look"),
    ],
)
def test_a_bad_option_is_quoted(show, options, quoted):
    with pytest.raises(InvalidValue, match=quoted):
        show(**options)


def test_points_may_be_arrays_and_mistakes_are_named_where_they_are_made(tile_server, show):
    tile_server.add_map()
    screen = show(at=np.array([400.0, 300.0]))
    screen.view.path = np.array([[900, 300], [900, 800]])
    screen.sharp()
    screen.view.path = (900, 300)
    with pytest.raises(InvalidValue, match="each of path must be two finite numbers, not 900"):
        screen.frame()
    with pytest.raises(InvalidValue, match=r"manifest\.doors.*'gate'"):
        screen.view.world.set_door("gate", closed=True)
    for call, words in [
        (lambda: screen.view.world.set_door(Door((5, 5, 60, 20)), closed=True), "not among the doors"),
        (lambda: screen.view.world.portal_entered(None, (5, 5)), "until its map opens"),
        (lambda: Actor.at(None, (9, 9), print), "feet must be.*until its map opens"),
        (lambda: Actor.at((5, 5), 20, print), "size must be two"),
        (lambda: screen.view.draw([((5, 5), print)]), "is no Actor"),
        (lambda: screen.view.update(None), "dt, in seconds"),
        (lambda: screen.view.vision.remove({1, 2}), r"a list of integers.*\{1, 2\}"),
        (lambda: screen.view.camera.to_window(np.zeros((3, 2))), r"points\.T"),
        (lambda: screen.view.minimap_in(0, 0, 99, 99).to_map([(1, 1)]), r"points\.T"),
    ]:
        with pytest.raises(InvalidValue, match=words):
            call()
    assert screen.view.vision.ids == [-1]
    screen.view.close()
    with pytest.raises(InvalidValue, match="closed"):
        screen.view.draw()


def test_a_game_that_never_closes_the_view_still_saves(tile_server, new_window, tmp_path):
    tile_server.add_map()
    code = f"""if True:
        import fogwalk.viewer.window
        window = fogwalk.viewer.window.open_window((99, 99), headless={pyglet.options.headless})
        view = fogwalk.MapView(window, {tile_server.url!r}, save_dir={str(tmp_path)!r})
        while not view.world:
            view.update(0)"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=PATIENCE)
    assert list(tmp_path.rglob("*.save"))


def test_every_draw_has_vertex_attribute_0(tile_server, show, monkeypatch):
    """On Windows, pyglet may make a legacy context, in which some drivers draw nothing without it."""
    gl, enabled, draw = pyglet.gl, [], pyglet.gl.glDrawArrays

    def checked(*arguments):
        gl.glGetVertexAttribiv(0, gl.GL_VERTEX_ATTRIB_ARRAY_ENABLED, is_enabled := gl.GLint())
        enabled.append(is_enabled.value)
        draw(*arguments)

    monkeypatch.setattr(gl, "glDrawArrays", checked)
    tile_server.add_map(items={"a": solid((9, 9, 9, 255), (9, 9))}, toml='occluder = [{ item = "a", at = [750, 450] }]')
    show(fog="smooth").settled()
    assert enabled and all(enabled)
