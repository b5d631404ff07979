"""Dense screens, missing drivers and quitting, as other systems have them. Their ways are imitated."""

import os
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pyglet
import pytest
from PIL import Image
from platformdirs import user_data_path

import fogwalk
from fogwalk.drawing import macos
from fogwalk.testing import make_map
from fogwalk.viewer import window as viewer_window
from tests.support import JPEG_ERROR, PATIENCE, ROOT, difference, picture, solid, wait_until, xvfb

GREEN = (0, 160, 0)
GAME = """
import sys, pyglet, fogwalk
window = pyglet.window.Window(200, 200)
fogwalk.MapView(window, sys.argv[1], save_dir=sys.argv[2] + "-closed").close()
view = fogwalk.MapView(window, sys.argv[1], save_dir=sys.argv[2])
window.push_handlers(on_refresh=view.update)
pyglet.app.run()
"""


def run(*arguments, **variables):
    with xvfb() as env:
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(
            command, env=env | variables, cwd=ROOT, capture_output=True, text=True, timeout=PATIENCE
        )
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("is_macos", "scaling", "units", "shown"),
    [
        (True, "platform", 640, 320),
        (True, "stretch", 320, 320),
        (False, "scaled", 640, 320),
        (False, "platform", 640, 640),  # The window is not enlarged.
    ],
)
def test_on_a_dense_screen_the_map_is_its_true_size(new_window, tmp_path, monkeypatch, is_macos, scaling, units, shown):
    painting = make_map(tmp_path)
    new_window((640, 360))
    size = units, units * 360 // 640
    window = SimpleNamespace(scale=2, get_size=lambda: size, get_framebuffer_size=lambda: (640, 360))
    with closing(fogwalk.MapView(window, tmp_path, at=(700, 400), fog="off")) as view:
        monkeypatch.setattr(macos, "IS_MACOS", is_macos)
        monkeypatch.setattr(pyglet.options, "dpi_scaling", scaling)
        wait_until(lambda: view.update(1) or view.is_sharp)
        view.update(60)
        view.draw()
        left, top, width, height = map(int, view.camera.view)
        assert (view.zoom, width, view.camera.view.centre) == (1, shown, (700, 400))
        expected = Image.fromarray(painting[top : top + height, left : left + width]).resize((640, 360))
        assert difference(view.screenshot(), np.asarray(expected)) < JPEG_ERROR
        assert view.camera.to_window((700, 400)) == (size[0] / 2, size[1] / 2)
        assert view.camera.to_map(size) == (left + width, top)

        pointer = size[0] * 0.9, size[1] * 0.2
        under = view.camera.to_map(pointer)
        view.zoom_by(3, pointer)
        view.update(60)
        assert view.camera.to_map(pointer) == pytest.approx(under, abs=0.5)
        view.zoom = 0.001
        view.update(60)
        assert view.camera.view.height == pytest.approx(900)


@pytest.mark.parametrize("ending", ["quit", "SIGTERM"])
def test_a_game_that_cocoa_ends_is_saved(tmp_path, ending):
    make_map(tmp_path, size=(200, 200))
    (tmp_path / "game.py").write_text(GAME)
    run("-m", "tests.platforms.cocoa", ending, tmp_path / "game.py", tmp_path, tmp_path / "saves")
    assert list(tmp_path.glob("saves/*/*.save"))


@pytest.mark.parametrize("ending", ["quit", "SIGINT", "SIGTERM"])
def test_a_viewer_that_cocoa_ends_saves_takes_its_screenshot_and_leaves_no_build(tmp_path, ending):
    Image.new("RGB", (200, 200), GREEN).save(tmp_path / "map.png")
    (tmp_path / "temporary").mkdir()
    play = "fogwalk", "play", tmp_path / "map.png", "--size", "200x200", "--no-hud", "--screenshot", tmp_path / "a.png"
    run("-m", "tests.platforms.cocoa", ending, *play, TMPDIR=str(tmp_path / "temporary"))
    assert difference(picture(tmp_path / "a.png")[20:40, 20:40], solid(GREEN, (20, 20))) < 8
    assert list(user_data_path("fogwalk").glob("saves/*/*.save"))
    wait_until(lambda: not os.listdir(tmp_path / "temporary"))


def test_with_no_egl_headless_draws_behind_a_hidden_window(tmp_path):
    make_map(tmp_path, painting=solid(GREEN, (300, 200)))
    (tmp_path / "route.json").write_text('{"points": [[0, 9, 9], [1, 9, 9]]}')
    code = "import fogwalk.cli, fogwalk.viewer.window as window; window.HAS_EGL = False; fogwalk.cli.main()"
    options = "--size", "300x200", "--no-hud", "--route", tmp_path / "route.json", "--screenshot", tmp_path / "a.png"
    run("-c", code, "play", tmp_path, "--headless", "--fog", "off", *options)
    assert difference(picture(tmp_path / "a.png")[50:], solid(GREEN, (300, 150))) < JPEG_ERROR


@pytest.mark.parametrize(
    ("platform", "words"), [("linux", "apt-get"), ("win32", "Intel, AMD or NVIDIA"), ("darwin", "logged in")]
)
def test_with_no_gl_the_advice_fits_the_system(new_window, monkeypatch, platform, words):
    screen = pyglet.display.get_display().get_default_screen()
    monkeypatch.setattr(type(screen), "get_matching_configs", lambda screen, wanted: [])
    with pytest.raises(fogwalk.FogwalkError) as caught:
        viewer_window.create_window((64, 64), visible=True)
    advice = viewer_window.advice(caught.value, platform)
    assert "the graphics driver offers no format" in advice and words in advice
    assert ("apt-get" in advice) == (platform == "linux")
