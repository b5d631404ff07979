"""Games frozen by PyInstaller, from an installed copy. That takes minutes, so it needs FOGWALK_FREEZE=1."""

import os
import runpy
import subprocess
import sys
import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path
from unittest.mock import Mock

import pytest

import fogwalk
from fogwalk.testing import make_map
from tests.games.desktop import PAINTING, played
from tests.support import ROOT

WALKS = """
import sys, fogwalk

def walk():
    world = fogwalk.load_world(sys.argv[1])
    walker = fogwalk.Walker(world.walls, (100, 100), 500)
    walker.walk_to((500, 100))
    crowd = fogwalk.Crowd(world.walls)
    crowd.place([0], [(100, 100)], speed=500)
    crowd.send([0], (500, 100))
    for _ in range(600):
        crowd.update(1 / 60)
        walker.update(1 / 60)
    print(*walker.position, *crowd.positions([0])[0])

walk()
"""


@pytest.mark.parametrize(
    ("game", "needs"),
    [
        ((ROOT / "docs/examples/in_pygame.py").read_text(encoding="utf-8"), []),
        (WALKS, ["tcod.path"]),
        ("from fogwalk import Crowd as Army, mount", ["tcod.path", "fogwalk_server.server"]),
    ],
    ids=["plain", "walks", "serves"],
)
def test_the_hook_takes_what_a_game_names(game, needs):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    [folder] = EntryPoint("", project["entry-points"]["pyinstaller40"]["hook-dirs"], "").load()()
    hook, api = runpy.run_path(str(Path(folder, "hook-fogwalk.py"))), Mock()
    api.module_graph.get_code_using.return_value = {"game": compile(game, "game.py", "exec")}
    hook["hook"](api)
    api.add_imports.assert_called_once_with(*needs)
    assert {name for name, home in fogwalk._HOMES.items() if "server" in home} <= set(hook["NEEDS"])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not os.environ.get("FOGWALK_FREEZE"):
        pytest.skip("set FOGWALK_FREEZE=1 to freeze games")
    folder = tmp_path_factory.mktemp("site")
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "-q", "install", *offline, "--target", folder, ROOT], check=True)
    return folder


def frozen(site, script, folder, *options):
    """The program, and the names of the packages in it."""
    from PyInstaller.archive.readers import CArchiveReader

    command = [sys.executable, "-m", "PyInstaller", "--log-level=WARN", "--name=game", *options, script]
    subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(site)}, check=True)
    [program] = (folder / "dist/game").glob("game*")
    modules = CArchiveReader(str(program)).open_embedded_archive("PYZ.pyz").toc
    return program, {name.partition(".")[0] for name in modules}


@pytest.mark.parametrize("library", ["pyglet", "pygame"])
def test_an_example_plays_from_its_own_folder_and_from_a_url(site, tmp_path, tile_server, library):
    make_map(tmp_path / "res", painting=PAINTING)
    tile_server.add_map(painting=PAINTING)
    program, packages = frozen(site, ROOT / f"docs/examples/in_{library}.py", tmp_path, "--add-data=res:res")
    assert not packages & {"fogwalk_server", "pyvips", "pytiled_parser", "uvloop", "tcod"}
    assert ("pygame" in packages) == (library == "pygame")
    for source in (program.parent / "_internal/res", tile_server.url):
        played(program, source, PYTHONPATH="")


def test_a_game_that_walks_finds_its_way(site, tmp_path, tile_server):
    tile_server.add_map(walls=[(280, 0, 40, 600)])
    (tmp_path / "walks.py").write_text(WALKS, encoding="utf-8")
    program, packages = frozen(site, "walks.py", tmp_path)
    assert "fogwalk_server" not in packages
    arrivals = map(float, subprocess.check_output([program, tile_server.url]).split())
    assert list(arrivals) == pytest.approx([500, 100] * 2, abs=10)
