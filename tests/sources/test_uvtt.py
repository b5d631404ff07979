import base64
import json
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from fogwalk import BuildError, build
from fogwalk.fog import field_of_view
from fogwalk.movement import find_path
from fogwalk.world import World
from fogwalk_format.grids import label
from tests.builder.test_build import grid
from tests.support import JPEG_ERROR, difference, manifest_of, picture, shared, stitched


def world_of(file, res):
    folder = build(file, res).folder
    return World(manifest_of(folder), grid(folder), grid(folder, "sight.png"))


@pytest.mark.parametrize("suffix", ["dd2vtt", "UVTT", "df2vtt"])
def test_a_slanted_wall_has_no_gap_but_its_door(tmp_path, suffix):
    def line(*points):
        return [{"x": x + 7, "y": y - 3} for x, y in points]

    Image.new("RGB", (400, 400)).save(png := BytesIO(), "PNG")
    content = {
        "resolution": {"map_origin": {"x": 7, "y": -3}, "map_size": {"x": 4, "y": 4}, "pixels_per_grid": 100},
        "line_of_sight": [line((-900, -900), (1.5, 1.5)), line((50, 0), (60, 9))],
        "objects_line_of_sight": [line((2.5, 2.5), (9, 9))],
        "portals": [{"bounds": line((1.5, 1.5), (2.5, 2.5)), "closed": True}, {"bounds": line((40, 1), (41, 1))}],
        "image": base64.b64encode(png.getvalue()).decode(),
    }
    (file := tmp_path / f"hall.{suffix}").write_text(json.dumps(content))
    (tmp_path / "hall.toml").write_text("cell = 10")
    world = world_of(file, tmp_path)
    [door] = world.manifest.doors
    assert world.walls.can_walk(world.manifest.spawn)
    assert world.walls.can_walk((240, 160))  # Within the door's bounds, and off its line.
    for is_closed in (True, False, True):
        world.set_door(door, closed=is_closed)
        assert (find_path(world.walls, (300, 100), (100, 300))[-1] != (100, 300)) == is_closed
        seen = field_of_view(world.opaque, (10, 30), 60, seal_corners=False)
        assert seen[np.tri(40, k=-2, dtype=bool)].any() != is_closed


@pytest.mark.parametrize(
    ("name", "doors"),
    [("uvtt2fgu/sampleMap", 2), ("vtt-maps/Red Tower - Base", 4), ("vtt-maps/headmasters-quarters", 6)],
)
def test_other_peoples_files(tmp_path, name, doors):
    file = shared(f"data/uvtt/{name}.dd2vtt")
    world = world_of(file, tmp_path)
    original = picture(BytesIO(base64.b64decode(json.loads(file.read_text())["image"])))
    assert difference(stitched(tmp_path / "map" / file.stem), original) < JPEG_ERROR
    assert len(world.manifest.doors) == doors

    def rooms(is_closed):
        for door in world.manifest.doors:
            world.set_door(door, closed=is_closed)
        return np.count_nonzero(np.bincount(label(~world.walls.blocked).ravel())[1:] > 20)

    assert rooms(True) > rooms(False)


def hall(folder, walls, portals):
    """12 by 8 squares of 50 px."""

    def line(points):
        return [{"x": x, "y": y} for x, y in points]

    Image.new("RGB", (600, 400)).save(png := BytesIO(), "PNG")
    content = {
        "resolution": {"map_size": {"x": 12, "y": 8}},
        "line_of_sight": list(map(line, walls)),
        "portals": [{"bounds": line(bounds), "closed": closed} for bounds, closed in portals],
        "image": base64.b64encode(png.getvalue()).decode(),
    }
    (folder / "hall.dd2vtt").write_text(json.dumps(content))
    return folder / "hall.dd2vtt"


@pytest.mark.parametrize("closed", [False, "false", 0])
def test_a_portal_that_is_not_closed_is_a_window_unless_a_setting_says_otherwise(tmp_path, closed):
    file = hall(tmp_path, [[(4, 0), (4, 3)], [(4, 4), (4, 8)]], [([(4, 3), (4, 4)], closed)])
    [warning] = build(file, tmp_path).warnings
    assert "(1 here)" in warning and "uvtt.windows = false in hall.toml" in warning
    world = world_of(file, tmp_path)
    [window], pane = world.manifest.doors, world.manifest.cells.at((200, 175))
    assert world.is_closed(window) and world.walls.blocked[pane] and not world.opaque[pane]
    world.set_door(window, closed=False)
    assert not world.walls.blocked[pane] and not world.opaque[pane]

    file.with_suffix(".toml").write_text("uvtt.windows = false")
    assert build(file, tmp_path).warnings == []
    [door] = world_of(file, tmp_path).manifest.doors
    assert door.open and not door.window


@pytest.mark.parametrize("portals", [[], [([(6, 3), (6, 4)], True)], [([(4, 3), (4, 4)], False)]])
def test_the_spawn_is_in_a_sealed_building_and_not_in_the_sea_round_it(tmp_path, portals):
    file = hall(tmp_path, [[(4, 2), (8, 2), (8, 6), (4, 6), (4, 2)]], portals)
    x, y = manifest_of(build(file, tmp_path).folder).spawn
    assert 200 < x < 400 and 100 < y < 300


def test_the_spawn_is_not_in_a_small_pen_in_a_field(tmp_path):
    file = hall(tmp_path, [[(5, 3), (7, 3), (7, 5), (5, 5), (5, 3)]], [])
    x, y = manifest_of(build(file, tmp_path).folder).spawn
    assert not (250 < x < 350 and 150 < y < 250)


def test_a_room_that_the_picture_cuts_off_is_no_sea(tmp_path):
    file = hall(tmp_path, [[(0, 2), (5, 2)], [(6, 2), (12, 2)]], [([(5, 2), (6, 2)], True)])
    assert manifest_of(build(file, tmp_path).folder).spawn[1] > 100


def test_a_broken_file_is_named(tmp_path):
    for text, message in [
        ("{}", "resolution"),
        ("<", "malformed"),
        ('{"resolution": {"map_size": {"x": 1, "y": 1}}, "image": "AAAA"}', "not a whole"),
    ]:
        (tmp_path / "bad.uvtt").write_text(text)
        with pytest.raises(BuildError, match=rf"bad\.uvtt.*{message}"):
            build(tmp_path / "bad.uvtt", tmp_path)


def test_objects_and_pillars_are_solid_and_rooms_are_not(tmp_path):
    def square(left, side):
        return [{"x": left + x * side, "y": 1 + y * side} for x, y in [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]]

    Image.new("RGB", (1000, 400)).save(png := BytesIO(), "PNG")
    content = {
        "resolution": {"map_size": {"x": 10, "y": 4}},
        "line_of_sight": [square(1, 1), square(3, 2)],
        "objects_line_of_sight": [square(6, 2)],
        "image": base64.b64encode(png.getvalue()).decode(),
    }
    (file := tmp_path / "hall.dd2vtt").write_text(json.dumps(content))
    world = world_of(file, tmp_path)
    assert [world.opaque[world.manifest.cells.at((x, 150))] for x in (150, 400, 700)] == [True, False, True]
