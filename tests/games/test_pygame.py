"""pygame has the process's GL context, so it is tested in processes of its own, with no pyglet option set."""

import subprocess
import sys
import time
from functools import partial

from tests.games.desktop import GRASS, PAINTING, desktop, played
from tests.support import PATIENCE, ROOT, difference, solid, wait_until, xdotool, xvfb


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


def test_the_adventure_has_a_door_a_portal_and_a_save_slot(tile_server):
    door, portal = "door = [{ area = [780, 0, 20, 720] }]", 'portal = [{ area = [900, 0, 380, 720], to = "cave" }]'
    tile_server.add_map("test", painting=solid(GRASS, (1280, 720)), toml=f"spawn = [750, 360]\n{door}\n{portal}")
    tile_server.add_map("cave", painting=solid((0, 0, 200), (1280, 720)))
    with desktop(sys.executable, ROOT / "docs/examples/adventure.py", tile_server.url) as (_, look, env):
        do = partial(xdotool, env=env)

        def shows(colour, x, y):
            return difference(look()[y : y + 4, x : x + 4], solid(colour, (4, 4))) < 12

        def shows_the_start():
            return shows(GRASS, 700, 450) and shows((130, 80, 40), 783, 420)

        wait_until(shows_the_start)
        do("mousemove 1000 360 key F5 key e mousedown 1")
        wait_until(lambda: shows((0, 0, 200), 700, 450))
        do("mouseup 1")
        wait_until(lambda: do("key F9") or time.sleep(0.5) or shows_the_start())
