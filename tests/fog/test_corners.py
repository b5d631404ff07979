import json
from pathlib import Path

import numpy as np
import pytest

from fogwalk import InvalidValue
from fogwalk.fog import GIDS, MASK_SHEET, WARCRAFT, Convention, CornerGrid, Sheet

MASKS, BRUSH, OFFSETS = (
    json.loads((Path(__file__).parent / f"golden/{name}.json").read_text())
    for name in ("corner_masks", "brush_tiles", "gid_offsets")
)


@pytest.mark.parametrize("case", MASKS["cases"], ids=lambda case: case["name"])
def test_the_mask_sheet(case):
    grid = CornerGrid((MASKS["height"], MASKS["width"]), filled=True)
    for x, y, radius in case["stamps"] * 2:
        grid.stamp((y, x), radius, False)
    assert grid.numbers(MASK_SHEET).tolist() == case["masks"]
    frames = [{6: 9, 9: 6, 15: 15}.get(mask, frame) for mask, frame in enumerate(MASKS["frame_for_mask"])]
    assert np.array_equal(grid.frames(MASK_SHEET), np.take(frames, case["masks"]))


@pytest.mark.parametrize("case", BRUSH["cases"], ids=lambda case: case["name"])
def test_the_warcraft_sheet(case):
    grid = CornerGrid((BRUSH["height"], BRUSH["width"]))
    for x, y in case["clicks"]:
        grid.set((y + 1, x + 1))
    assert grid.numbers(WARCRAFT).tolist() == case["tiles"]
    assert np.take(BRUSH["sheet_numbers"], grid.frames(WARCRAFT)).tolist() == case["tiles"]


@pytest.mark.parametrize("case", OFFSETS["cases"], ids=lambda case: case["name"])
def test_gids_are_written_out_and_read_back_in(case):
    grid, first = CornerGrid((OFFSETS["height"], OFFSETS["width"])), OFFSETS["first_gid"]
    assert list(GIDS.frames) == OFFSETS["offset_for_mask"]
    for step in case["steps"]:
        grid.stamp(step["reveal"][::-1], 2)
        assert (grid.gids(first) - first).tolist() == step["offsets"]
        grid = CornerGrid.from_gids(grid.gids(first), first)


def test_circles_of_any_radius_paint_and_erase():
    grid = CornerGrid((30, 40))
    grid.stamp((-500, 7), 1e6)
    grid.stamp((2, 38), 11.3, False)
    rows, cols = np.indices((31, 41))
    assert np.array_equal(grid.vertices, np.hypot(rows - 2.5, cols - 38.5) > 11.3)


def test_a_users_own_sheet_and_table():
    convention = Convention((8, 4, 2, 1), tuple(range(16))[::-1])
    pixels = np.arange(16, dtype=np.uint8).reshape(4, 4, 1).repeat(3, 0).repeat(2, 1).repeat(4, 2)
    frames = Sheet(pixels, convention).frames()
    assert frames.shape == (16, 3, 2, 4)
    assert frames[[1, 8, 15], 0, 0, 0].tolist() == [7, 14, 0]


@pytest.mark.parametrize(
    ("call", "quoted"),
    [
        (lambda: CornerGrid.from_gids([[61, 99]], 61), r"99 at \(0, 1\)"),
        (lambda: CornerGrid.from_gids([[62, 61]], 61), r"61 at \(0, 1\)"),
        (lambda: CornerGrid((3, 3)).stamp((1, 1), -2), "-2"),
        (lambda: Convention((1, 2, 3, 4), tuple(range(16))), r"\(1, 2, 3, 4\)"),
        (lambda: Sheet(np.zeros((10, 10, 4), np.uint8), GIDS), r"\(10, 10, 4\)"),
        (lambda: Sheet.load("missing.png", GIDS), "missing.png"),
    ],
)
def test_bad_values_are_quoted(call, quoted):
    with pytest.raises(InvalidValue, match=quoted):
        call()
