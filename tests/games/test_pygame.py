"""pygame has the process's GL context, so it is tested in processes of its own, with no pyglet option set."""

import subprocess
import sys

from tests.games.desktop import PAINTING, played
from tests.support import PATIENCE, ROOT, xvfb


def test_the_example_shows_the_map_its_hero_the_fog_and_a_hud(tile_server):
    tile_server.add_map(painting=PAINTING)
    frame, status = played(sys.executable, ROOT / "docs/examples/in_pygame.py", tile_server.url)
    assert (frame[20:45, 120:300] == 255).all(axis=2).sum() > 200
    assert status == 0


def test_the_cases_pass_in_a_pygame_window():
    command = [sys.executable, "-m", "pytest", "-q", "--noconftest", "tests/games/pygame_cases.py"]
    with xvfb() as env:
        result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=5 * PATIENCE)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_pyglet_game_keeps_its_options_and_loads_no_pygame():
    code = """
import sys, pyglet
from fogwalk import Actor, MapView
assert "pyglet.window" not in sys.modules and "pygame" not in sys.modules
import pyglet.window
assert pyglet.options.shadow_window and pyglet.gl.current_context
"""
    with xvfb() as env:
        subprocess.run([sys.executable, "-c", code], env=env, check=True, timeout=PATIENCE)
