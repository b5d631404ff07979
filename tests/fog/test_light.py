import numpy as np
import pytest

from fogwalk import InvalidValue, Look
from fogwalk.fog import Vision
from fogwalk.fog.known import Known
from fogwalk.fog.lattice import Lattice
from fogwalk.fog.light import Light
from fogwalk.fog.smooth import SmoothPicture
from fogwalk_format.geometry import Block, Rect


def known_of(vision, cell=8, **options):
    known = Known(vision.opaque.shape, cell, **options)
    known.follow(vision)
    return known


def lit(opaque, *viewers, **options):
    vision = Vision(opaque)
    vision.place(range(len(viewers)), viewers, 60)
    light = Light(known_of(vision, **options), 0, Block.whole(opaque.shape), 0).read()
    return light.visible > 0, vision.explored()


def test_a_doorway_is_lit_and_a_house_across_the_street_is_not():
    opaque = np.zeros((28, 40), bool)
    opaque[4:12, :24] = opaque[12:16, 6:8] = opaque[16:22] = True
    opaque[20:22, 28:30] = False
    light, seen = lit(opaque, (22, 2))
    assert not seen[20:22, 28:30].all()
    assert light[18:].all()
    assert not light[:15].any()


def test_a_blocker_that_stands_free_is_lit_whole_but_a_huts_room_is_not():
    opaque = np.zeros((60, 60), bool)
    opaque[5:21, 30:46] = opaque[35:51, 30:46] = True
    opaque[36:50, 31:45] = False
    light, seen = lit(opaque, (28, 5))
    assert light[5:21, 30:46].all()
    assert not light[36:50, 31:45].any()
    assert np.array_equal(light[:25] & ~opaque[:25], seen[:25] & ~opaque[:25])


def test_no_specks_stay_black_in_a_wood():
    dice = np.random.default_rng(1)
    opaque = (dice.random((30, 30)) < 0.2).repeat(2, 0).repeat(2, 1)
    light, seen = lit(opaque, *(cell for cell in np.argwhere(~opaque) if not (cell % 5).any()))
    assert not (seen | opaque)[6:-6, 6:-6].all()
    assert light[6:-6, 6:-6].all()


def test_an_upright_stone_is_lit_above_its_base_but_not_through_a_wall():
    opaque = np.zeros((60, 60), bool)
    opaque[30:34, 27:33] = True
    assert not lit(opaque, (50, 30))[0][20:30, 28:32].any()
    light, _ = lit(opaque, (50, 30), upright=True)
    assert light[18:30, 27:33].all()
    assert not light[:17, 28:32].any()
    opaque[24] = True
    assert not lit(opaque, (50, 30), upright=True)[0][:24].any()


@pytest.mark.parametrize("level", range(-1, 6))
def test_a_picture_depends_neither_on_the_view_nor_on_how_it_came_about(level):
    dice = np.random.default_rng(2)
    vision = Vision((dice.random((70, 111)) < 0.12).repeat(3, 0).repeat(3, 1)[:-1, :-2])
    known = known_of(vision, 10, upright=True)
    part = SmoothPicture(known, Lattice.over(Rect(1500, 900, 400, 300), known, level), Look())
    for _ in range(4):
        vision.place(range(40), dice.integers(200, size=(40, 2)), 25)
        vision.set_opaque(np.s_[95:105, 160:163], dice.random() < 0.5)
        known.follow(vision)
        part.update(0.1)
    part.update(60)
    fresh = known_of(vision, 10, upright=True)
    whole = SmoothPicture(fresh, Lattice.over(Rect(0, 0, 3310, 2090), fresh, level), Look())
    assert np.ptp(part.pixels()[..., 3]) > 50
    assert np.array_equal(part.pixels(), whole.pixels()[part.lattice.block])


def test_tiles_can_be_explored_one_by_one():
    vision, cells = Vision(np.zeros((70, 100))), np.random.default_rng(3).random((2, 32, 32)) < 0.5
    vision.explore_tiles([(1, 2), (0, 1)], cells, team=4)
    assert np.array_equal(vision.sees_tiles([(1, 2), (0, 1)], 4, ever=True), cells)
    assert vision.explored(4).sum() == cells.sum()
    with pytest.raises(InvalidValue, match="1 different tiles"):
        vision.explore_tiles([(1, 2), (1, 2)], cells)


def test_zoomed_out_a_room_stays_black_though_open_fog_shares_its_texel():
    opaque, explored = np.zeros((2, 64, 64), bool)
    opaque[:, 34] = True  # A texel spans columns 32 to 35: explored floor, fog, this wall, and the room.
    explored[:, :33] = True
    vision = Vision(opaque)
    vision.explore(explored)
    shares = Light(known_of(vision), 2, Block.whole((16, 16)), 0).read().explored
    assert shares[:, :8].all()
    assert not shares[:, 8:].any()


@pytest.mark.parametrize("cell", [8, 16])
def test_a_building_is_lit_whole_with_its_doorway_but_not_the_next_one_along_a_fence(cell):
    plan = np.zeros((40, 40), bool)  # In tiles of 32 px.
    plan[6:16, 4:17] = plan[10, 17:22] = plan[6:16, 22:30] = True
    plan[15, 10] = False
    fine = np.ones((32 // cell,) * 2, bool)
    vision = Vision(np.kron(plan, fine))
    vision.place([0], [(4 * 32 // cell, 5 * 32 // cell)], 100 / cell)
    light = Light(known_of(vision, cell), 0, Block.whole(vision.opaque.shape), 0).read().visible > 0
    assert light[np.kron(np.pad(np.ones((10, 13), bool), ((6, 24), (4, 23))), fine)].all()
    assert not light[16 * 32 // cell :].any()
    assert not light[:, 18 * 32 // cell :].any()


def test_nooks_are_explored_however_near_the_dark_but_rooms_and_passages_are_not():
    opaque, hidden = np.zeros((2, 60, 90), bool)
    opaque[30:], hidden[30:] = True, True
    opaque[32:, :40] = False  # A hall, behind a thin wall.
    opaque[30:45, 70:73] = False  # A passage.
    hidden[28:30, 5:30] = True  # A nook along the wall.
    hidden[10:14, 10:30] = hidden[15:19, 12:16] = hidden[15:19, 17:21] = True  # Shadows of trunks.
    vision = Vision(opaque)
    vision.explore(~hidden)
    light = Light(known_of(vision), 0, Block.whole(opaque.shape), 0).read()
    assert light.explored[:30].all()
    assert not light.explored[32:, :40].any()
    assert not light.explored[30:45, 70:73].any()
    assert not light.visible.any()


def test_a_room_of_small_tiles_is_no_speck():
    opaque = np.zeros((40, 40), bool)
    opaque[10:16, 10:16] = True
    opaque[11:15, 11:15] = False  # Four tiles of 16 px.
    assert not lit(opaque, (25, 12), scale=0.5)[0][11:15, 11:15].any()


def test_light_does_not_run_along_a_wall_between_dark_rooms():
    opaque = np.zeros((40, 40), bool)
    opaque[20] = opaque[:20, 15] = True
    light, _ = lit(opaque, (30, 20))
    assert light[20:].all()
    assert not light[:20].any()


def test_a_glimpse_of_a_cliffs_corner_lights_no_more_than_the_corner():
    opaque = np.zeros((160, 160), bool)
    opaque[:80, :80] = True
    light, seen = lit(opaque, (121, 121))
    assert seen[79, 79]
    assert light[opaque].sum() < 30
