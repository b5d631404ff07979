"""Pixel art, and a map's scale."""

import base64
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

from fogwalk import build
from fogwalk.testing import make_map
from tests.support import fogwalk, manifest_of, picture, pixel_art, shared, stitched, write_tiled


def published(source, res):
    return manifest_of(build(source, res).folder)


def test_pixel_art_loses_nothing_at_any_level_and_nor_do_its_occluders(tmp_path):
    art, colourful = pixel_art((1100, 700)), np.random.default_rng(1).integers(0, 256, (40, 40, 3), np.uint8)
    make_map(tmp_path, painting=art, items={"a": colourful}, toml='occluder = [{ item = "a", at = [0, 0] }]')
    folder = tmp_path / "map/test"
    assert (manifest_of(folder).pixel_art, manifest_of(folder).needs) == (True, ("pixel_art",))
    assert [file.name for file in folder.rglob("*.jpg")] == ["mini.jpg"]
    assert (stitched(folder) == art).all()
    assert (stitched(folder, "z1")[20:] == np.asarray(Image.fromarray(art).reduce(2))[20:]).all()
    assert (picture(folder / "item/a.webp") == colourful).all()
    assert fogwalk("check", tmp_path).returncode == 0
    (folder / "1/2.webp").unlink()
    assert "1/2.webp: it is missing" in fogwalk("check", tmp_path).stderr


def test_the_art_decides_and_a_setting_overrules_it(tmp_path):
    art = Image.fromarray(pixel_art((200, 200)))
    diagram = Image.new("RGB", (600, 600), "white")
    ImageDraw.Draw(diagram).rectangle((50, 50, 400, 500), "red")
    late = Image.new("RGB", (200, 1200))
    late.paste(art, (0, 1000))
    pictures = {
        "art.png": (art, True),
        "enlarged.png": (art.resize((800, 800), Image.Resampling.NEAREST), True),
        "late.png": (late, True),
        "art.jpg": (art, False),
        "smooth.png": (art.resize((600, 600), Image.Resampling.BICUBIC), False),
        "grainy.png": (art.point(lambda level: 100 + level // 64), False),
        "diagram.png": (diagram, False),
    }
    for name, (image, expected) in pictures.items():
        image.save(file := tmp_path / name)
        assert published(file, tmp_path / "res").pixel_art is expected, name
        (sidecar := file.with_suffix(".toml")).write_text(f"pixel_art = {str(not expected).lower()}")
        folder = build(file, tmp_path / "res", preview=tmp_path / "preview.png").folder
        assert {each.suffix for each in folder.glob("0/*")} == {".jpg" if expected else ".webp"}
        sidecar.unlink()
    for sheet, expected in [("art.png", True), ("smooth.png", False)]:
        assert published(write_tiled(tmp_path / "town.tmx", sheet, 32), tmp_path / "res").pixel_art is expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("tiled/manaworld/maps/009-1.tmx", True),
        ("tiled/tiled-examples/desert.tmx", True),
        ("tiled/tiled-examples/sticker-knight/map/sandbox.tmx", False),
        ("uvtt/vtt-maps/Red Tower - Base.dd2vtt", False),
        ("painted/gemrb/ar0100.png", False),
    ],
)
def test_real_art_is_told_apart(tmp_path, path, expected):
    assert published(shared(f"data/{path}"), tmp_path).pixel_art is expected


@pytest.mark.parametrize("tile", [8, 16, 31, 32, 70, 128, 256])
def test_the_scale_comes_from_the_tiles_or_the_grid_and_the_cells_suit_it(tmp_path, tile):
    Image.new("RGB", (2 * tile, 2 * tile), "green").save(sheet := tmp_path / "sheet.png")
    inn = {"resolution": {"map_size": {"x": 2, "y": 2}}, "image": base64.b64encode(sheet.read_bytes()).decode()}
    (tmp_path / "inn.dd2vtt").write_text(json.dumps(inn))
    for source in (write_tiled(tmp_path / "town.tmx", "sheet.png", tile, (2, 2)), tmp_path / "inn.dd2vtt"):
        manifest = published(source, tmp_path / "res")
        assert manifest.scale == pytest.approx(tile / 32, abs=0.001)
        assert 30 <= 480 * manifest.scale / manifest.cell <= 128
        source.with_suffix(".toml").write_text("scale = 3")
        assert published(source, tmp_path / "res").scale == 3
    assert (published(sheet, tmp_path / "res").scale, published(sheet, tmp_path / "res").cell) == (1, 10)


@pytest.mark.parametrize(("source", "toml"), [("inn.png", "inn.toml"), (".", "map.toml")])
def test_the_report_says_how_to_set_a_scale_that_it_has_assumed(tmp_path, source, toml):
    for name in ("inn.png", "map.png"):
        Image.new("RGB", (99, 99)).save(tmp_path / name)
    assert f"put scale = 4 in {tmp_path / toml}" in build(tmp_path / source, tmp_path / "res", "inn").summary
    (tmp_path / toml).write_text("scale = 4")
    summary = build(tmp_path / source, tmp_path / "res", "inn").summary
    assert "192 px tall" in summary and "assumed" not in summary
