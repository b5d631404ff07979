"""Rebuilds, crashes, rivals, and what a build says."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fogwalk import BuildError, build
from fogwalk.testing import make_map
from fogwalk_server.builder import chunks
from fogwalk_server.server import MapServer
from fogwalk_server.sources.art import Art
from tests.support import FOGWALK, assert_fails, dead_url, fogwalk, manifest_of, picture, snapshot


@pytest.fixture
def source(tmp_path):
    (tmp_path / "hill").mkdir()
    Image.fromarray(make_map(tmp_path / "unused", size=(1600, 1000))).save(tmp_path / "hill/map.png", compress_level=1)
    Image.new("L", (16, 10), 255).save(tmp_path / "hill/wall.png")
    return tmp_path / "hill"


def dab(source):
    painting = picture(source / "map.png").copy()
    painting[700:710, 1100:1110] = 255
    Image.fromarray(painting).save(source / "map.png", compress_level=1)


def published(res):
    return {path: content for path, content in snapshot(res / "map").items() if not path.parts[0].startswith(".")}


def test_a_rebuild_encodes_only_what_changed_and_gives_the_bytes_of_a_first_build(source, tmp_path, monkeypatch):
    folder = build(source, tmp_path / "a").folder
    times = {file: file.stat().st_mtime_ns for file in folder.rglob("*.jpg")}
    dab(source)
    encoded, encode = [], chunks.save
    monkeypatch.setattr(chunks, "save", lambda *arguments: encoded.append(1) or encode(*arguments))
    build(source, tmp_path / "a")
    touched = {file.relative_to(folder).as_posix() for file, time in times.items() if file.stat().st_mtime_ns != time}
    assert touched == {"2/2.jpg", "z1/1/1.jpg", "z2/0/0.jpg", "mini.jpg"}
    assert len(encoded) == 4
    build(shutil.copytree(source, tmp_path / "elsewhere/hill"), tmp_path / "b")
    assert published(tmp_path / "a") == published(tmp_path / "b")


def test_with_nothing_changed_nothing_is_decoded_and_damage_is_mended(source, tmp_path, monkeypatch):
    folder = build(source, tmp_path).folder
    before, decoded, strips = snapshot(folder), [], Art.strips
    monkeypatch.setattr(Art, "strips", lambda art, *a, **k: decoded.append(art.path.name) or strips(art, *a, **k))
    assert not build(source, tmp_path).changed
    assert not decoded
    (folder / "1/1.jpg").write_bytes(b"rot")
    build(source, tmp_path)
    assert snapshot(folder) == before
    decoded.clear()
    (source / "map.toml").write_text('name = "Hill"')
    assert manifest_of(build(source, tmp_path).folder).name == "Hill"
    assert decoded == ["wall.png"]


@pytest.mark.parametrize("finisher", ["build", "serve"])
@pytest.mark.parametrize("renames", [0, 1, 2])
def test_a_build_that_is_killed_leaves_a_whole_map(source, tmp_path, renames, finisher):
    res = tmp_path / "res"
    old = snapshot(build(source, res).folder)
    dab(source)
    code = f"""if True:
        import os, pathlib, fogwalk
        rename, done = pathlib.Path.rename, []
        def dying(path, target):
            if {renames} == 0: os._exit(9)
            done.append(rename(path, target))
            if len(done) == {renames}: os._exit(9)
        pathlib.Path.rename = dying
        fogwalk.build({str(source)!r}, {str(res)!r})"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    MapServer(res) if finisher == "serve" else make_map(res, "other", (9, 9))
    assert snapshot(res / "map/hill") == (snapshot(build(source, tmp_path / "new").folder) if renames == 2 else old)
    assert not [*res.glob("map/.fogwalk-old"), *res.glob("map/.fogwalk-new")]


def test_a_full_disk_leaves_the_published_map_whole(source, tmp_path):
    resource = pytest.importorskip("resource")
    build(source, tmp_path)
    before = snapshot(tmp_path / "map")
    dab(source)
    result = fogwalk(
        "build", source, "--out", tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    assert_fails(result, "too large")
    assert snapshot(tmp_path / "map") == before


def test_builds_into_one_folder_at_once_lose_nothing(source, tmp_path):
    commands = [[*FOGWALK, "build", source, "--out", tmp_path, "--id", name] for name in "abca"]
    builds = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [each.wait() for each in builds] == [0] * 4
    assert (tmp_path / "map/index.json").read_text().count('"id"') == 3
    assert fogwalk("check", tmp_path).returncode == 0


def test_no_file_that_a_build_did_not_make_is_lost(source, tmp_path):
    folder = build(source, tmp_path).folder
    (folder / "0/Thumbs.db").write_text("litter")
    dab(source)
    build(source, tmp_path)
    assert (folder / "0/Thumbs.db").read_text() == "litter"
    (folder / "9").mkdir()
    (folder / "9/9.jpg").write_text("mine")
    (tmp_path / "mine.png").write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(BuildError, match=r"9\.jpg is in the way"):
        build(source, tmp_path, quality=50)
    with pytest.raises(BuildError, match="no earlier preview"):
        build(source, tmp_path, preview=tmp_path / "mine.png")
    assert snapshot(tmp_path) == before
    (tmp_path / "map/index.json").write_text('["mine"]')
    with pytest.raises(BuildError, match="no map table"):
        build(source, tmp_path, "other")


def test_the_build_says_what_it_understood_and_draws_a_preview(source, tmp_path):
    Image.fromarray(np.indices((10, 16))[1] != 4).save(source / "wall.png")
    (source / "map.toml").write_text(
        'portal = [{ area = [0, 0, 50, 50], to = "cave" }, { area = [410, 0, 9, 9], to = "hill", arrive = [450, 9] }]'
    )
    for _ in range(2):
        result = fogwalk("build", source, "--out", tmp_path, "--preview", tmp_path / "preview.png")
        for words in ("1600x1000 px", "4 rows of 4", "walkable  94%", "occluders  0", "portals  2"):
            assert words in result.stdout
        for words in ("until these maps are built: cave", "cannot be entered", "arrives in a wall"):
            assert words in result.stderr
    assert manifest_of(tmp_path / "map/hill").spawn[0] < 400  # In the part that has a portal.
    preview, painting = picture(tmp_path / "preview.png").astype(int), picture(source / "map.png")
    assert (preview - painting)[500:, 410:490, 1].mean() < -30
    assert preview[48, 25].tolist() == [0, 255, 255]

    (source / "map.toml").write_text("spawn = [450, 9]")
    assert_fails(fogwalk("build", source, "--out", tmp_path), "inside a wall")


@pytest.mark.parametrize("spoil", [Path.unlink, lambda file: file.write_bytes(b"rot")])
def test_damage_to_the_map_beyond_a_portal_does_not_fail_a_build(source, tmp_path, spoil):
    make_map(tmp_path, "cave", (99, 99))
    spoil(tmp_path / "map/cave/walk.png")
    (source / "map.toml").write_text('portal = [{ area = [0, 0, 50, 50], to = "cave", arrive = [9, 9] }]')
    assert build(source, tmp_path).warnings == []


@pytest.mark.parametrize("by", ["folder", "url"])
def test_check_finds_a_missing_or_damaged_file(tile_server, by):
    tile_server.add_map(items={"a": np.zeros((5, 5, 4), np.uint8)}, toml='occluder = [{ item = "a", at = [0, 0] }]')
    folder, place = tile_server.res / "map/test", tile_server.res if by == "folder" else tile_server.url
    count = len([file for file in tile_server.res.rglob("[!.]*.*")])
    assert fogwalk("check", tile_server.res).stdout == f"All {count} files are whole\n"
    (folder / "z1/0/1.jpg").unlink()
    for name in ("item/a.webp", "sight.png"):
        (folder / name).write_bytes((folder / name).read_bytes()[::-1])
    assert_fails(
        fogwalk("check", place),
        "z1/0/1.jpg: it is missing",
        "item/a.webp: it does not match",
        "sight.png",
        f"3 of {count}",
    )
    with dead_url() as url:
        assert_fails(
            fogwalk("check", url if by == "url" else folder), "cannot reach" if by == "url" else "no map folder"
        )


@pytest.mark.parametrize(
    ("files", "warning"),
    [
        ({"wall.png.png": ""}, "wall.png.png is ignored"),
        ({"map.toml.txt": ""}, "map.toml.txt is ignored"),
        ({"map.toml": 'invert = ["brush"]'}, "no such mask"),
        ({"map.toml": 'occluder = [{ item = "oak", at = [5000, 0] }]'}, "is off the map"),
        ({"map.toml": 'occluder = [{ item = "oak", at = [50, 200], foot = 9 }]'}, "foot counts from"),
        ({"map.toml": "door = [{ area = [1500, 900, 1520, 950] }]"}, "width, height"),
        ({"map.toml": 'marker = [{ kind = "bat", at = [9000, 10] }]'}, "the marker 'bat' at 9000, 10 is off the map"),
    ],
)
def test_likely_mistakes_are_warned_of(source, tmp_path, files, warning):
    (source / "item").mkdir()
    Image.new("RGBA", (9, 9)).save(source / "item/oak.png")
    for name, text in files.items():
        (source / name).write_text(text)
    assert warning in "".join(build(source, tmp_path).warnings)
    assert "name the folder" in "".join(build(source / "map.png", tmp_path).warnings)
