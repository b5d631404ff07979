"""The viewer in a real window under Xvfb, with real key and mouse events."""

import json
import math
import subprocess
from contextlib import ExitStack, closing

import numpy as np
import pytest
from PIL import Image, ImageGrab

from fogwalk import build, load_world
from fogwalk.testing import make_map
from tests.support import (
    FOGWALK,
    JPEG_ERROR,
    PATIENCE,
    assert_fails,
    difference,
    fogwalk,
    listening,
    picture,
    program,
    running,
    shared,
    solid,
    wait_until,
    xvfb,
)


class Player:
    """Sits at one X display."""

    def __init__(self, stack, folder):
        self.stack, self.trace, self.errors = stack, folder / "trace.jsonl", folder / "errors.log"
        self.env = stack.enter_context(xvfb())

    def start(self, *arguments, dpi=96):
        subprocess.run([program("xrdb"), "-nocpp"], input=f"Xft.dpi: {dpi}\n", text=True, env=self.env, check=True)
        self.trace.unlink(missing_ok=True)
        with self.errors.open("w") as errors:
            command = running(*FOGWALK, "play", *arguments, "--trace", self.trace, env=self.env, stderr=errors)
            self.process = self.stack.enter_context(command)
        self.until(lambda frame: frame["sharp"])
        self.window = self.do("search", "--name", "^Fogwalk$").strip()
        self.do("windowmove", self.window, 0, 0, "windowfocus", self.window, "mousemove", 5, 5)

    def do(self, *words):
        return subprocess.check_output([program("xdotool"), *map(str, words)], env=self.env, text=True)

    def frames(self):
        return self.trace.read_text().split("\n")[:-1] if self.trace.exists() else []

    def until(self, condition):
        """Wait for a frame, drawn from now on, that meets a condition."""
        seen = len(self.frames())

        def met():
            assert self.process.poll() is None, self.errors.read_text()
            frames = self.frames()
            self.frame = json.loads(frames[-1]) if len(frames) > seen + 2 else None
            return self.frame and condition(self.frame)

        wait_until(met)
        return self.frame

    def hold(self, key, condition):
        self.do("keydown", key)
        self.until(condition)
        self.do("keyup", key)
        return self.until(lambda frame: True)

    def at_rest(self):
        """Wait for a sharp frame in which nothing has moved since the one before."""

        def is_still(frame):
            before, last = map(json.loads, self.frames()[-2:])
            return frame["sharp"] and all(frame[key] == before[key] == last[key] for key in ("player", "view"))

        return self.until(is_still)

    def click(self, x, y, arrival):
        self.do("mousemove", x, y, "click", 1)
        self.until(lambda frame: math.dist(frame["player"], arrival) < 2)
        return self.at_rest()

    def wait(self, seconds):
        """Give the game time to do what it should not."""
        since = self.until(lambda frame: True)["t"]
        return self.until(lambda frame: frame["t"] > since + seconds)

    def look(self, width=1280, height=720):
        self.until(lambda frame: frame["sharp"])
        return np.asarray(ImageGrab.grab((0, 0, width, height), xdisplay=self.env["DISPLAY"]))

    def quit(self):
        self.do("key", "Escape")
        assert self.process.wait(PATIENCE) == 0
        return self.errors.read_text()


@pytest.fixture
def player(tmp_path):
    with ExitStack() as stack:
        yield Player(stack, tmp_path)


def assert_shows(painting, player, screen, tolerance=JPEG_ERROR):
    x, y, width, height = map(int, player.frame["view"])
    assert difference(screen, painting[y : y + height, x : x + width]) < tolerance
    assert difference(screen, painting[y : y + height, x + 2 : x + 2 + width]) > 1.2 * difference(
        screen, painting[y : y + height, x : x + width]
    )


def test_a_real_painting_is_built_served_and_walked(player, tmp_path):
    source = shared("data/painted/battlemaps/outpost-with-little-creek.webp")
    build(source, tmp_path, "outpost")
    with listening("serve", tmp_path) as url:
        player.start(url, "--fog", "off", "--no-hud", "--screenshot", tmp_path / "last.png")
        x, y = player.hold("Left", lambda frame: frame["player"][0] < 2800)["player"]
        player.click(940, 160, (x + 300, y - 200))
        assert_shows(picture(source), player, player.look())
        assert player.quit() == ""
    assert_shows(picture(source), player, picture(tmp_path / "last.png"))


def test_keys_clicks_doors_and_portals(player, tmp_path):
    toml = """
        spawn = [1000, 600]
        door = [{ area = [1200, 560, 20, 80] }]
        portal = [
            { area = [1300, 560, 40, 80], to = "cave" },
            { area = [980, 400, 40, 20], to = "nowhere" },
        ]"""
    make_map(tmp_path, size=(2200, 1100), walls=[(1200, 0, 20, 560), (1200, 640, 20, 460)], toml=toml)
    make_map(tmp_path, "cave")
    player.start(tmp_path)
    player.click(1266 - 220 + 90, 14 + 70, (900, 710))  # On the minimap, which is a tenth of the size.
    player.click(640 + 100, 360 - 110, (1000, 601))
    player.do("keydown", "w")
    wait_until(lambda: "no map 'nowhere'" in player.errors.read_text())
    player.do("keyup", "w")
    player.until(lambda frame: frame["map"] == "test" and frame["sharp"])
    x, y, *_ = player.frame["view"]
    player.click(1290 - x, 605 - y, (1195, 605))  # Beyond the closed door.
    player.do("key", "e")
    player.hold("d", lambda frame: frame["map"] == "cave")
    player.quit()


def test_a_held_button_follows_the_pointer_round_walls(player, tmp_path):
    make_map(tmp_path, size=(4000, 2000), walls=[(1100, 900, 20, 200)], toml="spawn = [1000, 1000]")
    player.start(tmp_path)
    player.do("mousemove", 840, 360, "mousedown", 1)
    player.until(lambda frame: frame["player"][0] > 1500)
    player.do("mousemove", 640, 560)
    player.until(lambda frame: frame["player"][1] > 1400)
    player.do("mouseup", 1)
    _, released = player.until(lambda frame: True)["player"]
    assert player.at_rest()["player"][1] <= released + 201  # Where the pointer last was.


@pytest.mark.parametrize(("count", "actors"), [(12, 12), (40, 24)])
def test_the_nearest_creatures_of_any_kind_are_sorted_among_the_occluders(tmp_path, new_window, count, actors):
    from fogwalk import MapView
    from fogwalk.viewer.game import Game

    kinds = ["slime"] * (count - 1) + ["bat"]
    markers = ", ".join(f'{{ kind = "{kind}", at = [{400 + 5 * n}, 300] }}' for n, kind in enumerate(kinds))
    make_map(tmp_path, size=(800, 600), toml=f"spawn = [390, 300]\nmarker = [{markers}]")
    with closing(Game(MapView(new_window((640, 360)), tmp_path, fog="off"))) as game:
        wait_until(lambda: game.update(0) or game.walker)
        assert [actor.feet[0] for actor in game.actors()] == [390, *range(400, 400 + 5 * actors, 5)]
        game.draw()


def test_monsters_gather_round_a_player_who_comes_near_and_go_home_afterwards(tmp_path, new_window):
    from fogwalk.viewer.creatures import Creatures

    new_window((320, 200))
    markers = ", ".join(
        f'{{ kind = "{kind}", at = [{x}, 300] }}' for kind, x in [("slime", 200), ("bat", 240), ("ally", 280)]
    )
    make_map(tmp_path, size=(1500, 600), toml=f"marker = [{markers}]")
    creatures = Creatures(load_world(tmp_path))

    def distances(seconds, player):
        for _ in range(30 * seconds):
            creatures.update(1 / 30, player, lambda points: np.ones(len(points), bool))
        return [math.dist(figures.positions[0], player) for figures in creatures.figures.values()]

    distances(2, (350, 300))
    slime, bat, ally = distances(10, (700, 300))
    assert 15 < slime < 45
    assert 15 < bat < 45
    assert ally > 250
    assert min(distances(10, (1400, 300))) > 950


def test_keys_switch_the_fog_the_occluders_and_the_overlay(player, tmp_path):
    toml = 'spawn = [640, 360]\noccluder = [{ item = "roof", at = [540, 260] }]'
    make_map(
        tmp_path,
        painting=solid((0, 0, 200), (1280, 720)),
        items={"roof": solid((200, 0, 0, 255), (200, 200))},
        toml=toml,
    )
    player.start(tmp_path)
    smooth = player.look()
    player.do("key", "f")
    tiles = player.look()
    player.do("key", "f")
    off = player.look()
    assert smooth[360, 20, 2] == tiles[360, 20, 2] == 0 < off[360, 20, 2]
    assert difference(smooth[200:500, 100:300], tiles[200:500, 100:300]) > 2
    wait_until(lambda: player.look()[280, 560, 2] > 50)
    player.do("key", "o", "key", "o")
    wait_until(lambda: player.look()[280, 560, 2] < 3 and player.look()[340, 640, 1] < 3)
    player.do("key", "F3")
    assert (player.look()[:300, :100] == (80, 200, 110)).all(axis=2).sum() == 9 * 9 * 5  # Nine loaded chunks.


@pytest.mark.parametrize("dpi", [96, 120, 192])
def test_the_view_and_picking_are_right_after_a_resize_and_on_hidpi(player, tmp_path, dpi):
    painting, density = make_map(tmp_path, size=(2200, 1400), toml="spawn = [1000, 700]"), dpi / 96
    player.start(tmp_path, "--size", "400x300", "--fog", "off", "--no-hud", dpi=dpi)
    assert player.frame["view"] == pytest.approx([800, 550, 400, 300], abs=0.5)
    player.do("windowsize", player.window, int(640 * density), int(400 * density))
    player.until(lambda frame: frame["view"] == [680, 500, 640, 400])
    player.click(int(400 * density), int(120 * density), (1080, 620.5))
    x, y, *_ = player.frame["view"]
    screen = player.look(int(640 * density), int(400 * density))
    rows, cols = (
        np.arange(count) / density + start + 0.5 / density for count, start in zip(screen.shape, (y, x), strict=False)
    )
    assert difference(screen, painting[rows.astype(int)][:, cols.astype(int)]) < JPEG_ERROR


def test_the_wheel_zooms_about_the_pointer(player, tmp_path):
    make_map(tmp_path, size=(3000, 2000), toml="spawn = [1500, 1000]")
    player.start(tmp_path)
    player.do("mousemove", 960, 180, "click", "--repeat", 4, "--delay", 20, 4)
    x, y, *_ = player.until(lambda frame: frame["view"][2] == pytest.approx(640))["view"]
    assert (x + 480, y + 90) == pytest.approx((1820, 820), abs=1.5)
    player.do("click", "--repeat", 20, "--delay", 20, 5)
    player.until(lambda frame: frame["view"][3] == pytest.approx(2000) and frame["sharp"])


def test_keys_pull_the_plug_and_cycle_the_presets(player, tmp_path):
    make_map(tmp_path, size=(6000, 900), toml="spawn = [100, 450]")
    player.start(tmp_path, "--size", "640x360", "--fog", "off", "--net", "cable")
    player.do("key", "p")
    player.hold("Right", lambda frame: not frame["sharp"])
    assert not player.wait(0.7)["sharp"]
    player.do("key", "n")
    assert player.until(lambda frame: frame["sharp"])["net"] == "dsl"


def test_painting_and_exploration_come_back_after_a_restart_unless_one_starts_fresh(player, tmp_path):
    make_map(tmp_path, painting=solid((0, 120, 0), (1280, 720)), toml="spawn = [400, 360]")

    def is_water(x, y):
        return player.look()[y, x, 2] > 150

    player.start(tmp_path)
    player.do("key", "t", "key", "2", "mousemove", 200, 250, "mousedown", 1, "mousemove", 600, 250, "mouseup", 1)
    player.do("mousemove", 400, 250, "click", 3, "key", "t")
    assert [is_water(x, 250) for x in (200, 300, 400, 600)] == [True, True, False, True]
    player.click(900, 360, (900, 361))
    player.quit()

    mistyped = fogwalk("play", tmp_path, "--fresh", "--map", "tset", env=player.env)
    assert_fails(mistyped, "tset")
    player.start(tmp_path)
    assert is_water(300, 250)
    wait_until(lambda: player.look()[360, 1100, 1] > 30)
    player.quit()
    player.start(tmp_path, "--fresh")
    assert is_water(300, 250)
    player.wait(0.5)
    assert player.look()[360, 1100, 1] == 0


def test_edits_show_while_the_player_stands_and_a_broken_file_leaves_the_map_playing(player, tmp_path):
    (source := tmp_path / "glade").mkdir()
    Image.new("RGB", (700, 400), "red").save(painting := source / "map.png")
    player.start(source, "--size", "640x360")
    left, top, *_ = player.frame["view"]
    x, y = place = player.click(400 - left, 240 - top, (400, 240))["player"]

    def until_shown(colour, *, alert):
        def is_shown():
            screen = player.look(640, 360).astype(int)
            return np.abs(screen[250, 200] - colour).max() < 30 and (screen[12:30, 20:200].min(2) > 150).any() == alert

        wait_until(is_shown)

    Image.new("RGB", (700, 400), "blue").save(painting)
    until_shown((0, 0, 255), alert=False)
    painting.write_bytes(painting.read_bytes()[:200])
    until_shown((0, 0, 255), alert=True)
    assert player.frame["player"] == place

    Image.new("RGB", (700, 400), "lime").save(painting)
    wall = Image.new("1", (700, 400), 1)
    wall.paste(0, (int(x) - 20, int(y) - 20, int(x) + 20, int(y) + 20))
    wall.save(source / "wall.png")
    assert 20 <= math.dist(player.until(lambda frame: frame["player"] != place)["player"], place) < 60
    player.do("key", "f", "key", "f")
    until_shown((0, 255, 0), alert=False)
    assert "map.png is not a whole" in player.quit()
