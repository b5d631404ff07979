import shutil

import numpy as np
import pytest
from PIL import Image

from fogwalk import BuildError, build, load_world
from tests.builder.test_build import grid
from tests.support import shared

SEARCH = "cell = 4\nmask_pixel = [16, 12]\n"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "area").mkdir()
    Image.new("RGB", (632, 472), "green").save(tmp_path / "area/map.png")
    return tmp_path / "area"


def search_map(file):
    """It overhangs the painting by 8 px each way, and all of its colours are black."""
    indices = np.ones((40, 40), np.uint8)
    indices[30, 35], indices[5, 6], indices[20, 2], indices[9, 9] = 13, 8, 15, 7
    image = Image.fromarray(indices)
    image.putpalette(bytes(48))
    image.save(file)
    return indices.repeat(3, axis=0).repeat(4, axis=1)[:118, :158]


@pytest.mark.parametrize("name", ["wall.bmp", "wall.png", "wall.tif"])
def test_one_search_map_gives_every_grid_by_palette_index(source, tmp_path, name):
    indices = search_map(source / name)
    palette = "[palette]\nwall = [8, 13]\nsight = [13]\nbrush = [15]\nheight = [[1], [], [7]]"
    (source / "map.toml").write_text(SEARCH + palette)
    folder = build(source, tmp_path).folder
    assert np.array_equal(grid(folder), np.isin(indices, [8, 13]))
    assert np.array_equal(grid(folder, "sight.png"), indices == 13)
    assert np.array_equal(grid(folder, "brush.png"), indices == 15)
    vision = load_world(tmp_path, "area").new_vision()
    vision.place([0], [(28, 30)], 10)
    assert vision.sees([(28, 35), (28, 36)]).tolist() == [True, False]


def test_a_mask_of_the_paintings_shape_may_stand_beside_a_search_map(source, tmp_path):
    search_map(source / "wall.bmp")
    sight = Image.new("1", (632, 472), 1)
    sight.putpixel((630, 470), 0)
    sight.save(source / "sight.png")
    (source / "map.toml").write_text(SEARCH + "palette.wall = [13]")
    assert np.argwhere(grid(build(source, tmp_path).folder, "sight.png")).tolist() == [[117, 157]]


@pytest.mark.parametrize(
    ("name", "toml", "advice"),
    [
        ("wall.bmp", "", r"mask_pixel = \[16, 12\]"),
        ("wall.bmp", "mask_pixel = [12, 16]", r"mask_pixel = \[16, 12\]"),
        ("wall.bmp", SEARCH, r"indices \[1, 7, 8, 13, 15\].* palette.wall = "),
        ("height.png", SEARCH, r"palette.height = \[\[1\], "),
        ("brush.png", SEARCH + "palette.sight = [1]", "no picture named sight or wall"),
        ("wall.bmp", SEARCH + "palette.walls = [1]", "did you mean `wall`"),
        ("wall.bmp", SEARCH + "palette.wall = [256]", "255"),
    ],
)
def test_the_message_names_the_key_to_set(source, tmp_path, name, toml, advice):
    search_map(source / name)
    (source / "map.toml").write_text(toml)
    with pytest.raises(BuildError, match=advice):
        build(source, tmp_path)


def test_indices_need_a_palette(source, tmp_path):
    shutil.copy(source / "map.png", source / "wall.png")
    (source / "map.toml").write_text("palette.wall = [1]")
    with pytest.raises(BuildError, match="not a picture with a palette"):
        build(source, tmp_path)


@pytest.mark.parametrize(("painting", "search"), [("ar0100.png", "AR0100SR.BMP"), ("ar0110.jpg", "ar0110sr.bmp")])
def test_gemrbs_areas(tmp_path, painting, search):
    (source := tmp_path / "area").mkdir()
    shutil.copy(file := shared(f"data/painted/gemrb/{painting}"), source / f"map{file.suffix}")
    shutil.copy(shared(f"data/painted/gemrb/{search}"), source / "wall.bmp")
    (source / "map.toml").write_text(SEARCH + "palette.wall = [0, 8, 10, 12, 13]")
    walls = grid(build(source, tmp_path).folder)
    with Image.open(source / "wall.bmp") as image:
        expected = np.isin(image, [0, 8, 10, 12, 13]).repeat(3, axis=0).repeat(4, axis=1)
    assert np.array_equal(walls, expected[: len(walls), : walls.shape[1]])


@pytest.mark.parametrize(
    ("toml", "front", "upright"), [("", False, True), ("", True, False), ("upright = false", False, False)]
)
def test_a_search_map_is_upright_unless_something_says_better(source, tmp_path, toml, front, upright):
    search_map(source / "wall.bmp")
    (source / "map.toml").write_text(f"{SEARCH}palette.wall = [13]\n{toml}")
    if front:
        mask = Image.new("L", (632, 472), 255)
        mask.paste(0, (100, 100, 150, 200))
        mask.save(source / "front.png")
    build(source, tmp_path)
    assert load_world(tmp_path, "area").manifest.upright is upright
