"""Each example runs as it is. A windowed one is stopped once its maps are sharp, and its last frame is looked at."""

import math
import re
import shutil
import subprocess
import sys
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import ImageGrab

from tests.support import (
    ON_WINE,
    PATIENCE,
    ROOT,
    difference,
    lacking,
    picture,
    running,
    solid,
    wait_until,
    xdotool,
    xvfb,
)

EXAMPLES = ROOT / "docs/examples"
WATCHER = """
import runpy, sys, threading, pyglet
if "arcade" in sys.argv[1]:
    import arcade
from PIL import Image
from fogwalk import MapView

views, frames, draw_actors = {}, [], MapView.draw_actors
def watched(view, *actors):
    draw_actors(view, *actors)
    views[view] = None
    frames.append(view is list(views)[-1] and all(each.is_sharp for each in views))
    if frames[-1] and sum(frames) == 60:
        Image.fromarray(view.screenshot()).save(screenshot)
        pyglet.clock.schedule_once(lambda dt: view._window.dispatch_event("on_close"), 0)
MapView.draw_actors = watched
_, *sys.argv, screenshot = sys.argv
runpy.run_path(sys.argv[0])
assert not [thread for thread in threading.enumerate() if "fogwalk" in thread.name]
"""


def run(*arguments, env=None):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=PATIENCE, env=env)
    assert result.returncode == 0, result.stderr
    return result.stdout


def last_frame(name, url, folder):
    if ON_WINE and "arcade" in name:
        pytest.skip("Arcade needs a function of XInput that Wine lacks")
    with xvfb() as env:
        run("-c", WATCHER, EXAMPLES / name, url, folder / "frame.png", env=env)
    return picture(folder / "frame.png")


@pytest.fixture
def url(tile_server):
    tile_server.add_map(painting=solid((0, 160, 0), (3000, 2400)))
    return tile_server.url


@pytest.mark.parametrize("name", ["in_pyglet.py", "in_arcade.py"])
def test_a_game_shows_the_map_its_hero_and_the_fog(url, tmp_path, name):
    if "arcade" in name and not find_spec("arcade"):
        lacking("Arcade")
    frame = last_frame(name, url, tmp_path)
    assert difference(frame[347:353, 637:643], solid((255, 200, 60), (6, 6))) < 8
    assert difference(frame[100:300, 500:800], solid((0, 160, 0), (300, 200))) < 8
    assert not frame[:, :100].any()


def test_an_army_is_selected_and_sent_and_followed_on_the_minimap(url):
    with xvfb() as env, running(sys.executable, EXAMPLES / "strategy.py", url, env=env) as process:
        do = partial(xdotool, env=env)

        def middle_of(colour, area=np.s_[:500]):
            assert process.poll() is None
            marks = np.argwhere((np.asarray(ImageGrab.grab(xdisplay=env["DISPLAY"]))[area] == colour).all(axis=2))
            return marks.mean(axis=0)[::-1] if len(marks) > 100 else np.array([np.inf, np.inf])

        blue, white, minimap = (70, 150, 255), (225, 240, 255), np.s_[530:710, 1030:1270]
        do("search --sync --name ^Strategy$ windowmove 0 0")
        wait_until(lambda: math.dist(middle_of(blue), (640, 360)) < 40)
        do("mousemove 200 20 mousedown 1 mousemove 1000 710 mouseup 1 mousemove 300 200 click 3")
        wait_until(lambda: math.dist(middle_of(white), (300, 200)) < 50)
        wait_until(lambda: math.dist(middle_of(blue, minimap), (88, 75)) < 6)
        do("mousemove 1118 605 click 1")
        wait_until(lambda: math.dist(middle_of(white), (640, 360)) < 60)


def test_the_streamer_needs_no_gl(url):
    assert "(360, 640, 3) round the spawn" in run(EXAMPLES / "in_asyncio.py", url)


def test_a_server_tells_each_team_only_what_it_sees():
    assert run(EXAMPLES / "on_a_server.py", ROOT / "res").splitlines() == [
        "team 0 is told of: scout, archer, lookout",
        "team 1 is told of: archer, ambusher, lookout",
    ]


def test_the_readme_has_commands_for_powershell_5():
    [commands] = re.findall(r"```powershell\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    assert "fogwalk play" in commands and "tests/run.py" in commands
    assert not re.search(r"&&|\|\||python3|/bin/", commands)


def test_the_readme_shows_the_pyglet_example_as_it_is():
    [shown] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    assert (EXAMPLES / "in_pyglet.py").read_text("utf-8").endswith(shown)


@pytest.mark.parametrize(
    "page",
    ["embedding.md", "fog.md", "movement.md", "making-maps.md", "network-testing.md", "hosting.md", "streaming.md"],
)
def test_the_snippets_of_a_page_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "res/map", tmp_path / "res/map")
    code = "\n".join(re.findall(r"```python\n(.*?)```", text := (ROOT / "docs" / page).read_text("utf-8"), re.S))
    for toml in re.findall(r"```toml\n(.*?)```", text, re.S):
        code += (
            f"\nimport tomllib, fogwalk_server.sources.settings as s; s.checked(tomllib.loads({toml!r}), 'the page')"
        )
    assert code
    (tmp_path / "test_page.py").write_text(code + "\ndef test_it_ran(): pass", "utf-8")
    assert " passed" in run("-m", "pytest", "-q", "-p", "no:cacheprovider", "test_page.py")


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    links = [
        (page.parent / path if path else page, anchor)
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
        for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert not [
        (file, anchor) for file, anchor in links if not file.exists() or (anchor and anchor not in anchors(file))
    ]
