"""`fogwalk play`, without a window."""

import json
import os
import shutil
import subprocess
import sys
from itertools import groupby

import numpy as np
import pytest
from PIL import Image

from fogwalk.testing import make_map
from tests.support import (
    JPEG_ERROR,
    ROOT,
    assert_fails,
    dead_url,
    difference,
    fogwalk,
    picture,
    program,
    shut_down,
    solid,
)


@pytest.fixture(autouse=True)
def needs_gl(new_window, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "route.json").write_text('{"points": [[0, 400, 300], [1, 900, 500], [2, 900, 500]], "size": 0}')


def frames():
    with open("trace.jsonl") as trace:
        return list(map(json.loads, trace))


def test_a_lone_picture_is_walked_along_a_route():
    Image.new("RGB", (1500, 900)).save("my [first] painting.png")
    options = "--headless --size 640x360 --route route.json --trace trace.jsonl"
    result = fogwalk("play", "my [first] painting.png", *options.split())
    assert (result.returncode, result.stderr) == (0, "")
    starts, spans, lefts = np.array([(each["t"], each["ms"] / 1000, each["view"][0]) for each in frames()]).T
    earliest, latest = starts - starts[0] - spans[0], starts - starts[0] + spans  # When each frame read the clock.
    assert latest[-1] >= 1.99
    assert len(lefts) <= 60 * latest[-1] + 2
    least, most = np.interp([earliest, latest], [0, 1], [80, 580])
    assert np.median(np.abs(lefts - lefts.clip(least, most))[least < 580]) < 2
    assert lefts[-1] == 580


def test_the_screenshot_is_the_last_view_of_the_painting(tmp_path):
    Image.fromarray(painting := make_map("unused")).save("field.png")
    (tmp_path / "field.toml").write_text('spawn = [800, 500]\nmarker = [{ kind = "tour", at = [900, 500] }]')
    options = "--headless --size 640x360 --fog off --no-hud --screenshot last.png"
    assert fogwalk("play", "field.png", *options.split()).returncode == 0
    assert difference(picture("last.png"), painting[320:680, 580:1220]) < JPEG_ERROR


def test_a_window_is_drawn_while_it_is_closed(tmp_path):
    toml = """door = [
        { area = [60, 20, 20, 60], window = true },
        { area = [60, 120, 20, 60], window = true, open = true },
    ]
    marker = [{ kind = "tour", at = [170, 100] }]"""
    painting = make_map(tmp_path, size=(320, 200), toml=toml)
    options = "--headless --size 320x200 --fog off --no-hud --screenshot last.png"
    assert fogwalk("play", tmp_path, *options.split()).returncode == 0
    closed, opened = np.s_[20:80, 60:80], np.s_[120:180, 60:80]
    assert difference(picture("last.png")[opened], painting[opened]) < JPEG_ERROR
    assert difference(picture("last.png")[closed], painting[closed]) > 3 * JPEG_ERROR


def test_the_tour_opens_doors_and_goes_through_a_portal(tmp_path):
    toml = """
        spawn = [50, 50]
        door = [{ area = [100, 0, 20, 100] }]
        marker = [{ kind = "tour", at = [150, 150] }, { kind = "slime", at = [60, 80] }]
        portal = [{ area = [200, 100, 40, 40], to = "cave" }]"""
    make_map(tmp_path, size=(300, 200), walls=[(100, 100, 20, 100)], toml=toml)
    make_map(tmp_path, "cave", (300, 200), toml='marker = [{ kind = "tour", at = [20, 20] }]')
    assert fogwalk("play", tmp_path, "--headless", "--size", "320x200", "--trace", "trace.jsonl").returncode == 0
    assert [name for name, _ in groupby(frame["map"] for frame in frames())] == ["test", "cave"]
    assert (frames()[-1]["player"], frames()[-1]["sharp"]) == ([20, 20], True)


def test_net_slows_a_remote_server_too_and_the_cache_serves_the_next_run(tile_server):
    tile_server.add_map(size=(320, 200), toml='marker = [{ kind = "tour", at = [170, 100] }]')
    options = ["--headless", "--size", "320x200", "--trace", "trace.jsonl", "--cache-dir", "cache"]
    assert fogwalk("play", tile_server.url, "--net", "20mbit,250ms", *options).returncode == 0
    assert tile_server.requests("*/map.json")[0].start - tile_server.requests("*/index.json")[0].end >= 0.25
    assert (chunks := tile_server.requests("*/0/0.jpg"))
    assert fogwalk("play", tile_server.url, *options).returncode == 0
    assert tile_server.requests("*/0/0.jpg") == chunks
    with shut_down(tile_server):
        assert fogwalk("play", tile_server.url, *options).returncode == 0
    assert frames()[-1]["sharp"]


def test_bad_input_gets_a_short_message(tmp_path):
    make_map("res")
    make_map("res", "broken")
    (tmp_path / "res/map/broken/map.json").write_text('{"format": 1, "name": ')
    (tmp_path / "junk.png").write_text("junk")
    (tmp_path / "back.json").write_text('{"points": [[2, 0, 0], [1, 0, 0]]}')
    with dead_url() as url:
        for arguments, words in [
            ([url], ["cannot reach", url]),
            (["ftp://x"], ["not a server's URL"]),
            (["res", "--map", "tset"], ["no map 'tset'", "test, broken"]),
            (["res", "--map", "broken"], ["map/broken/map.json", "truncated"]),
            (["missing.png"], ["missing.png does not exist"]),
            (["junk.png"], ["junk.png is not a whole"]),
            (["res", "--route", "back.json"], ["back.json", "goes back"]),
            (["res", "--route", "none.json"], ["none.json"]),
        ]:
            result = fogwalk("play", "--headless", "--screenshot", "junk.png", "--trace", "junk.png", *arguments)
            assert_fails(result, *words)
            assert result.stderr.count("\n") == 1
    assert (tmp_path / "junk.png").read_text() == "junk"
    assert_fails(fogwalk("play", "--size", "huge"), "1280x720", status=2)
    assert_fails(fogwalk("play", "--net", "5g"), "1600kbit,150ms", status=2)


@pytest.mark.skipif(sys.platform != "linux", reason="it hides the libraries of Linux")
def test_with_no_display_or_no_gl_it_says_what_to_do():
    assert_fails(
        fogwalk("play", env={name: os.environ[name] for name in os.environ if name != "DISPLAY"}), "--headless"
    )
    assert_fails(fogwalk("play", "--headless", env=os.environ | {"MESA_GL_VERSION_OVERRIDE": "2.1"}), "OpenGL 3.3")
    for library in ("GL", "EGL", "fontconfig"):
        code = f"""if True:
            import ctypes
            load = ctypes.CDLL.__init__
            def hiding(self, name, *rest, **options):
                load(self, "/missing" if "lib{library}." in f"lib{{name}}." else name, *rest, **options)
            ctypes.CDLL.__init__ = hiding
            from fogwalk.cli import main
            main(["play", "--headless"])"""
        assert_fails(
            subprocess.run([sys.executable, "-c", code], capture_output=True, text=True), "apt-get install libgl1"
        )


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_plays_the_demo(tmp_path, way):
    copy, pip = tmp_path / "copy", [sys.executable, "-m", "pip", "-q"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    shutil.copytree(
        ROOT, copy, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "source", "tests", "docs", "__pycache__")
    )
    if way == "git":
        for words in ("init", "add .", "-c user.name=test -c user.email=test@test.invalid commit -m copy"):
            subprocess.run([program("git"), *words.split()], cwd=copy, check=True, capture_output=True)
        package = f"git+{copy.as_uri()}"
    else:
        subprocess.run([*pip, "wheel", *offline, copy], check=True)
        [package] = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", *offline, "--target", "site", package], check=True)
    shutil.rmtree(copy)

    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    where = "from fogwalk.cli.play import DEMO_HOMES; print(next(home for home in DEMO_HOMES if home.is_dir()))"
    assert str(tmp_path / "site") in subprocess.check_output([sys.executable, "-c", where], env=env, text=True)
    assert fogwalk("check", "site/fogwalk/demo", env=env).returncode == 0
    (tmp_path / "route.json").write_text('{"points": [[0, 2440, 2165], [1, 2440, 2165]]}')
    options = "--headless --fog off --route route.json --screenshot demo.png"  # With no fog, the first frame is lit.
    assert fogwalk("play", *options.split(), env=env).returncode == 0
    assert picture("demo.png")[200:500, 400:900].mean() > 60


def test_a_source_that_is_played_gets_its_warnings_too(tmp_path):
    (source := tmp_path / "source").mkdir()
    for name in ("map.png", "walls.png"):
        Image.new("RGB", (100, 100), "white").save(source / name)
    result = fogwalk("play", source, "--headless", "--size", "100x100", "--route", "route.json")
    assert (result.returncode, result.stderr.count("walls.png is ignored")) == (0, 1)


def test_a_route_or_a_tour_saves_nothing(tmp_path):
    make_map("res", size=(100, 100))
    for options in (["--route", "route.json"], ["--tour"]):
        assert fogwalk("play", "res", "--headless", "--size", "100x100", *options).returncode == 0
    assert not os.path.exists(os.environ["XDG_DATA_HOME"])


def test_a_tour_turns_back_at_a_portal_to_nowhere(tmp_path):
    make_map("res", size=(100, 100), toml='portal = [{ area = [0, 0, 20, 20], to = "nowhere" }]')
    result = fogwalk("play", "res", "--headless", "--size", "100x100", "--zoom", 2, "--trace", "trace.jsonl")
    assert (result.returncode, frames()[-1]["map"], frames()[-1]["view"][2]) == (0, "test", 50)
    assert "no map 'nowhere'" in result.stderr


@pytest.mark.parametrize(("scale", "zoom"), [(0.5, 2), (4, 0.5)])
def test_the_hero_the_pace_and_the_zoom_follow_the_scale(tmp_path, scale, zoom):
    toml = f'scale = {scale}\nspawn = [400, 400]\nmarker = [{{ kind = "tour", at = [{400 + 200 * scale}, 400] }}]'
    make_map("res", painting=solid((0, 255, 0), (2000, 1000)), toml=toml)
    options = ["--headless", "--size", "320x320", "--fog", "off", "--no-hud", "--trace", "trace.jsonl"]
    assert fogwalk("play", "res", *options, "--screenshot", "last.png").returncode == 0
    assert frames()[-1]["view"][2] == 320 / zoom
    hero = np.flatnonzero((picture("last.png")[..., 1] < 128).any(axis=1))
    assert 38 < len(hero) / zoom / scale < 56
    walking = [each for each in frames() if 400 < each["player"][0] < 400 + 200 * scale]
    steps, seconds = np.diff([(each["player"][0], each["t"]) for each in walking], axis=0).T
    assert np.median(steps / seconds.clip(max=0.1)) == pytest.approx(260 * scale, rel=0.4)  # A long frame is cut short.
    assert fogwalk("play", "res", *options, "--route", "route.json").returncode == 0
    assert frames()[-1]["view"][2] == 320
