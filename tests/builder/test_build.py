import json
import shutil

import numpy as np
import pytest
from PIL import Image

from fogwalk import BuildError, InvalidValue, build
from fogwalk.testing import make_map
from fogwalk_format.pictures import decode_grid
from tests.support import JPEG_ERROR, difference, manifest_of, occluders_of, picture, snapshot, solid, stitched


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "glade"
    folder.mkdir()
    Image.fromarray(solid((40, 160, 80), (200, 100))).save(folder / "map.png")
    return folder


def grid(folder, name="walk.png"):
    return decode_grid((folder / name).read_bytes(), manifest_of(folder).cells.shape)


def test_the_usual_map_has_14_rows_of_11_and_a_short_last_chunk(tmp_path):
    painting = make_map(tmp_path, "usual", (5452, 4000))
    folder = tmp_path / "map/usual"
    assert picture(folder / "13/10.jpg").shape == (100, 452, 3)
    assert difference(picture(folder / "13/10.jpg"), painting[3900:, 5000:]) < JPEG_ERROR
    assert difference(stitched(folder), painting) < JPEG_ERROR
    assert picture(folder / "mini.jpg").shape == (188, 256, 3)
    assert (folder / "map.json").stat().st_size < 1500
    assert grid(folder).shape == (400, 546)


@pytest.mark.parametrize("size", [(1000, 600), (500, 300), (501, 301), (37, 21), (1, 1), (2601, 3), (3, 2601)])
def test_chunks_of_every_level_join_up_to_the_painting(tmp_path, size):
    ramp = np.linspace(0, 255, size[0])[None, :, None] * np.ones((size[1], 1, 3))
    painting = Image.fromarray(make_map(tmp_path, painting=ramp.astype(np.uint8)))
    folder = tmp_path / "map/test"
    levels = ["", *sorted(level.name for level in folder.glob("z*"))]
    for level in levels:
        assert difference(stitched(folder, level), np.asarray(painting)) < 2.5
        painting = painting.reduce(2)
    assert max(stitched(folder, levels[-1]).shape) <= 640


def test_a_folder_gives_its_settings_occluders_portals_and_doors(source, tmp_path):
    (source / "item").mkdir()
    Image.fromarray(solid((200, 0, 0, 128), (20, 30))).save(source / "item/Old oak.png")
    (source / "map.toml").write_text("""
        name = "The Glade"
        spawn = [15, 25]
        chunk = [64, 64]
        cell = 5
        occluder = [{ item = "Old oak", at = [50, 10], foot = 35 }]
        portal = [{ area = [0, 0, 10, 10], to = "cave", arrive = [3, 4] }]
        door = [{ area = [100, 0, 10, 40], open = true }]
    """)
    folder = build(source, tmp_path / "res").folder
    manifest = manifest_of(folder)
    assert (folder.name, manifest.name, manifest.spawn) == ("glade", "The Glade", (15, 25))
    assert (manifest.portals[0].to, manifest.doors[0].open, grid(folder).shape) == ("cave", True, (20, 40))
    assert picture(folder / "1/3.jpg").shape == (36, 8, 3)
    [oak] = occluders_of(folder)
    assert (oak.item.name, oak.rect, oak.foot) == ("Old oak", (50, 10, 20, 30), 35)
    with Image.open(folder / "item/Old oak.webp") as item:
        assert item.getpixel((0, 0)) == (200, 0, 0, 128)


def test_the_map_table_keeps_its_order(source, tmp_path):
    for map_id in ("b", "a", "b"):
        build(source, tmp_path, map_id)
    assert [each["id"] for each in json.loads((tmp_path / "map/index.json").read_text())["maps"]] == ["b", "a"]


@pytest.mark.parametrize(
    ("paper", "ink"),
    [
        ((255, 255, 255), (0, 0, 0)),
        ((250, 250, 245), (255, 0, 0)),
        ((0, 0, 0, 0), (255, 255, 255, 255)),
        ((255,) * 4, (0, 0, 0, 255)),
    ],
)
def test_one_marked_pixel_blocks_its_cell_for_walking_and_sight(source, tmp_path, paper, ink):
    mask = solid(paper, (200, 100))
    mask[39, 70] = ink
    Image.fromarray(mask).save(source / "wall.png")
    folder = build(source, tmp_path).folder
    assert np.argwhere(grid(folder)).tolist() == np.argwhere(grid(folder, "sight.png")).tolist() == [[3, 7]]


@pytest.mark.parametrize(
    ("width", "pixel", "cells"), [(20, 7, [7]), (10, 3, [6, 7]), (30, 10, [6, 7]), (600, 239, [7])]
)
def test_a_mask_may_have_another_resolution(source, tmp_path, width, pixel, cells):
    mask = solid((255, 255, 255), (width, width // 2))
    mask[:, pixel] = 0
    Image.fromarray(mask).save(source / "sight.png")
    folder = build(source, tmp_path).folder
    assert np.flatnonzero(grid(folder, "sight.png").all(axis=0)).tolist() == cells
    assert not grid(folder).any()


def test_an_inverted_mask_marks_the_floor(source, tmp_path):
    mask = solid((255, 255, 255), (200, 100))
    mask[10:30, 10:25] = 0
    Image.fromarray(mask).save(source / "wall.png")
    (source / "map.toml").write_text('invert = ["wall"]')
    folder = build(source, tmp_path).folder
    assert np.argwhere(~grid(folder)).tolist() == [[1, 1], [2, 1]]
    assert manifest_of(folder).spawn == (15, 25)


def cut_short(source):
    (source / "map.png").unlink()
    Image.effect_noise((900, 900), 80).save(source / "map.jpg")
    (source / "map.jpg").write_bytes((source / "map.jpg").read_bytes()[:200_000])


def with_toml(text):
    return lambda source: (source / "map.toml").write_text(text)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "does not exist"),
        (lambda source: (source / "map.png").unlink(), "has no painting"),
        (lambda source: (source / "map.png").write_text("<html>"), "map.png is not a whole"),
        (cut_short, "map.jpg is not a whole"),
        (lambda source: Image.new("L", (50, 100)).save(source / "wall.png"), "wall.png is 50x100"),
        (lambda source: Image.new("L", (200, 100)).save(source / "wall.png"), "cover the whole map"),
        (lambda source: Image.new("L", (9, 9)).save(source / "map.jpg"), "has both"),
        (with_toml("name = Glade"), "not valid TOML.*line 1.*'name = Glade'"),
        (with_toml("spwan = [1, 2]"), "spwan"),
        (with_toml("chunk = [0, 300]"), r"chunk\[0\]"),
        (with_toml("spawn = [nan, 3]"), "spawn"),
        (with_toml("spawn = [900, 3]"), "off the 200x100 map"),
        (with_toml('occluder = [{ item = "elm", at = [0, 0] }]'), "elm.png does not exist"),
        (with_toml('occluder = [{ item = "../map", at = [0, 0] }]'), "a name that has 1 to 80"),
    ],
)
def test_a_bad_source_is_named_and_the_published_map_stays(source, tmp_path, spoil, message):
    res = tmp_path / "res"
    build(source, res)
    before = snapshot(res)
    spoil(source)
    with pytest.raises(BuildError, match=message):
        build(source, res)
    assert snapshot(res) == before


@pytest.mark.parametrize(
    ("names", "ending"),
    [
        (["LICENSE", "._outpost.webp", "front.png", "outpost.webp"], "outpost.webp"),
        (["grass.png", "town.tmx"], "town.tmx"),
        (["inn.dd2vtt"], "inn.dd2vtt"),
        (["wall.png"], "add one"),
    ],
)
def test_a_folder_with_no_painting_points_to_a_file_that_is_a_source(tmp_path, names, ending):
    for name in names:
        (tmp_path / name).touch()
    with pytest.raises(BuildError, match=rf"has no painting named map\.png.*\b{ending}$"):
        build(tmp_path, tmp_path / "res")


@pytest.mark.parametrize("map_id", ["..", "../up", "a/b", "a\\b", ".hidden", "", "index.json", "x" * 81, "a\n"])
def test_an_id_cannot_lead_elsewhere(source, tmp_path, map_id):
    with pytest.raises(InvalidValue, match="cannot be a map id"):
        build(source, tmp_path / "res", map_id)
    assert not (tmp_path / "res").exists()


def test_a_folder_that_no_build_made_is_never_replaced(source, tmp_path):
    inside = shutil.copytree(source, tmp_path / "res/map/glade")
    with pytest.raises(BuildError, match="in the way"):
        build(inside, tmp_path / "res")
    assert snapshot(inside) == snapshot(source)


@pytest.mark.parametrize(("toml", "levels"), [("", [0, 4, 8]), ('invert = ["height"]', [8, 4, 0])])
def test_darker_is_higher_and_brush_is_a_mask(source, tmp_path, toml, levels):
    greys = Image.fromarray(np.array([[255, 128, 0, 0]], np.uint8).repeat(2, axis=0))
    greys.save(source / "height.png")
    greys.save(source / "brush.png")
    (source / "map.toml").write_text(toml)
    folder = build(source, tmp_path).folder
    assert picture(folder / "height.png")[0, [4, 5, 10], 0].tolist() == levels
    assert grid(folder, "brush.png")[0].tolist() == [False] * 5 + [True] * 15
