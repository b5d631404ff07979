"""How Tiled maps play: their walls, sight, occluders, spawns and portals."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fogwalk import BuildError, build
from fogwalk_server.sources import read_source
from tests.builder.test_build import grid
from tests.sources.tiled import by_tiled, drawn, layer, properties, share_unlike, thing, things
from tests.support import manifest_of, occluders_of, picture

COLUMN = {(row, 2): 1 for row in range(4)}
HIDDEN = 'visible="0"'


@pytest.fixture
def built(tmx, tmp_path):
    """With cells of 8 px: four to a tile."""

    def run(body, toml="", **layout):
        (tmp_path / "level.toml").write_text(f"cell = 8\n{toml}")
        return build(tmx(body, **layout), tmp_path / "res")

    return run


@pytest.mark.parametrize(
    ("body", "cells"),
    [
        (things(thing('gid="3" x="16" y="48" width="32" height="32"')), 8),
        (things(thing('gid="4" x="16" y="48"')), 4),
        (things(thing('gid="4" x="16" y="48"', collides="false")), 0),
        (things(thing('gid="1" x="16" y="48"', Collides="1")), 4),
        (things(thing('gid="1" x="16" y="48"', walkable="no")), 4),
        (things(thing(f'gid="4" x="16" y="48" {HIDDEN}')), 0),
        (things(thing('gid="3" x="16" y="48"'), more=HIDDEN), 0),
        (things(thing('class="Wall" width="16" height="8"'), more=HIDDEN), 2),
        (things(thing('x="20" y="20"', "<point/>"), name="Collision"), 0),
        (things(thing('width="96" height="32"', "<capsule/>"), name="Collision"), 44),
        (things(thing('width="16" height="16"'), name="Collision Rects"), 4),
        (things(thing('width="16" height="16"', dest_map="cave"), name="Collision"), 0),
        (things(thing('name="Player" width="16" height="16"'), name="Collision"), 0),
        (layer("Invisible Walls", COLUMN, HIDDEN), 16),
        (layer("Draft", {(0, 0): 3, (1, 1): 4}, HIDDEN), 0),
        (layer("Collision Layer", COLUMN, HIDDEN), 16),
        (layer("Walls", COLUMN), 16),
        (layer("Walls", COLUMN, collides="False"), 0),
        (layer("Walls", COLUMN | {(0, 2): 4}), 4),
        (layer("Walls", COLUMN) + layer("Collision", {(0, 2): 1}), 4),
        (layer("Walls", COLUMN) + things(thing('x="32" width="16" height="32"'), name="Collision"), 8),
        (layer("Walls", COLUMN) + things(thing('x="64" width="16" height="16"'), name="Collision"), 20),
        (layer("Rocks", COLUMN, collides="true"), 16),
        (layer("Rocks", COLUMN, isSolid="true"), 16),
        (layer("Rocks", COLUMN, is_walkable="0"), 16),
        (f"<group>{properties(solid=1)}{layer('Rocks', COLUMN)}</group>", 16),
    ],
)
def test_walls_are_what_their_author_meant(built, body, cells):
    assert grid(built(body).folder).sum() == cells


def test_a_collision_shape_of_a_tile_may_say_that_it_does_not_block(built):
    shapes = things(thing('width="8" height="8"'), thing('width="16" height="16"', collides="false"))
    tileset = '<tileset firstgid="20" tilewidth="16" tileheight="16"><image source="sheet.png"/>'
    body = f'{tileset}<tile id="0">{shapes}</tile></tileset>{layer("Signs", {(1, 1): 20})}'
    assert grid(built(body).folder).sum() == 1


@pytest.mark.parametrize(
    ("name", "is_art"), [("blockedLayer", True), ("Collidables", True), ("Collision Layer", False), ("Sight 2", False)]
)
def test_a_layer_that_blocks_is_drawn_unless_its_name_says_that_it_is_a_diagram(tmx, name, is_art):
    assert drawn(tmx(layer(name, COLUMN))).any() == is_art


WALLS, POOL = {(row, 0): 1 for row in range(4)}, {(row, col): 1 for row in range(4) for col in (1, 2)}
DESK = 'x="16" width="32" height="64"'
PAINTED = layer("Ground", WALLS | dict.fromkeys(POOL, 20)) + layer("Collision", WALLS | POOL)


def tileset(name, tile=""):
    head = f'firstgid="20" name="{name}" tilewidth="16" tileheight="16"'
    return f'<tileset {head}><image source="sheet.png"/>{tile}</tileset>'


@pytest.mark.parametrize(
    ("body", "toml"),
    [
        (layer("Walls", WALLS) + layer("Deep Water", POOL, collides="true"), ""),
        (layer("Walls", WALLS) + layer("Furniture", POOL | WALLS, collides="true"), ""),
        (layer("Walls", WALLS) + layer("Crops", POOL, collides="true"), 'tiled.low = ["Crops"]'),
        (layer("Walls", WALLS) + things(thing(f'class="Desk" {DESK}', solid="1")), ""),
        (things(thing('width="16" height="64"'), thing(f'name="table 2" {DESK}'), name="Collision"), ""),
        (layer("Water", {...: 1}) + layer("Cliffs", WALLS) + layer("Collision", WALLS | POOL), ""),
        (layer("Rooms", {...: 1}) + layer("Sea", POOL) + layer("Collision", WALLS | POOL), ""),
        (layer("Walls", WALLS) + layer("Desks", WALLS | POOL) + layer("Collision", WALLS | POOL), ""),
        (tileset("Water") + PAINTED, ""),
        (tileset("Outdoors", '<tile id="0" type="River"/>') + PAINTED, ""),
        (tileset("Outdoors", '<tile id="0" type="Hedge"/>') + PAINTED, 'tiled.low = ["Hedge"]'),
        (tileset("Lava") + layer("Walls", WALLS | dict.fromkeys(POOL, 20)), ""),
    ],
)
def test_one_sees_over_water_and_furniture_that_touch_a_wall(built, body, toml):
    result = built(body, toml)
    assert not result.warnings
    assert grid(result.folder)[:, :6].all()
    assert set(map(tuple, np.argwhere(grid(result.folder, "sight.png")[::2, ::2]).tolist())) == set(WALLS)


def test_hidden_art_makes_no_door_but_a_hidden_shape_does(built):
    body = things(thing('class="Door" gid="1" x="64" y="32"'), thing('class="Door" width="8" height="9"'), more=HIDDEN)
    assert [door.area for door in manifest_of(built(body).folder).doors] == [(0, 0, 8, 9)]


def test_a_portals_properties_may_be_spelled_in_any_way(built):
    result = built(things(thing('width="9" height="9"', destMap="cave", DestX=1, dest_y=0)))
    [portal] = manifest_of(result.folder).portals
    assert (portal.to, portal.arrive) == ("cave", (24, 8))


def test_advice_about_walls_is_about_layers(built):
    [warning] = built(layer("Grass", COLUMN) + layer("Stones", COLUMN)).warnings
    assert "no walls" in warning and "'Grass', 'Stones'" in warning and "[tiled] collision" in warning
    [warning] = built(layer("Collision", {...: 1, (1, 1): 0})).warnings
    assert "collision layer" in warning and "invert" not in warning
    with pytest.raises(BuildError, match="collision layer"):
        built(layer("Collision", {...: 1}))


def test_furniture_blocks_sight_only_if_a_sight_layer_says_so(built):
    shape, desks = (12, 16), {(row, col): 1 for row in (2, 3) for col in range(2, 6)}
    hut = {(row, col): 1 for row in range(6, 9) for col in range(2, 5)}
    walls = {(row, 10): 1 for row in range(1, 7)} | {(7, 11): 1, (0, 14): 1}
    body = layer("Collision", desks | hut | walls, shape=shape)
    sight = grid(built(body, shape=shape).folder, "sight.png")
    assert set(map(tuple, np.argwhere(sight[::2, ::2]).tolist())) == {*hut, *walls}
    assert grid(built(body + layer("Sight", desks, shape=shape), shape=shape).folder, "sight.png").sum() == 32


@pytest.mark.parametrize(
    ("body", "spawn"),
    [
        (things(thing('name="Rat" type="Spawn" x="8" y="8"')), None),
        (things(thing('type="Spawn" x="8" y="8"', type="Monster")), None),
        (things(thing('name="spawn" x="8" y="8"'), name="Enemies"), None),
        (things(thing('name="Player" x="-80" y="8"')), None),
        (things(thing('type="Spawn" x="8" y="8"')), (8, 8)),
        (things(thing('name="player_start_1" x="8" y="8"')), (8, 8)),
        (things(thing('type="Spawn" x="8" y="8"'), thing('name="Player" type="Spawn" x="70" y="9"')), (70, 9)),
        (things(thing('name="Player" x="-80" y="8"'), thing('name="Start" x="70" y="9"')), (70, 9)),
        (things(thing('type="Spawn" x="8" y="8"')) + layer("start", {(1, 1): 1}), (24, 24)),
        (things(thing('name="Player" x="2" y="12"')) + layer("Collision", {(0, 0): 1}), (4, 20)),
    ],
)
def test_the_best_guess_is_the_spawn_and_none_stops_a_build(built, body, spawn):
    usual = manifest_of(built("").folder).spawn
    assert manifest_of(built(body).folder).spawn == (spawn or usual)


def test_a_start_layer_is_not_drawn_and_the_spawn_is_not_where_nothing_is(tmx, built):
    assert not drawn(tmx(layer("start", {(1, 1): 1}))).any()
    x, y = manifest_of(built(layer("Floor", {(0, 0): 1, (1, 0): 1})).folder).spawn
    assert x < 16 and y < 32


@pytest.mark.parametrize("target", ["Old Cave", "old cave", "CAVE", "../maps/cave.tmx"])
def test_a_portal_finds_its_map_by_name_or_by_file(tmx, built, target):
    cave = tmx(properties(name="Old Cave"), name="cave", orientation="isometric", tile=(32, 16))
    result = built(things(thing('x="0" y="0" width="9" height="9"', dest_map=target, dest_x=1, dest_y=0)))
    [portal] = manifest_of(result.folder).portals
    assert (portal.to, portal.arrive, result.links) == ("cave", (80, 16), [cave])


def test_a_portal_has_the_true_spelling_of_its_map_where_files_have_no_case(tmx, built, monkeypatch):
    is_file = Path.is_file
    monkeypatch.setattr(Path, "is_file", lambda file: is_file(file) or is_file(file.with_name(file.name.lower())))
    tmx("", name="cave")
    result = built(things(thing('x="0" y="0" width="9" height="9"', dest_map="CAVE")))
    assert manifest_of(result.folder).portals[0].to == "cave"


def test_a_folders_portals_lead_to_the_folders_beside_it(tmp_path):
    portals = [f'[[portal]]\narea = [0, 0, 9, 9]\nto = "{to}"\n' for to in ("cellar", "The Inn", "moon")]
    for name, toml in [("town", "".join(portals)), ("cellar", ""), ("inn", 'name = "The Inn"')]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "map.toml").write_text(toml)
        Image.new("RGB", (99, 99)).save(tmp_path / name / "map.png")
    result = build(tmp_path / "town", tmp_path / "res")
    assert [portal.to for portal in manifest_of(result.folder).portals] == ["cellar", "inn", "moon"]
    assert result.links == [tmp_path / "cellar", tmp_path / "inn"]


def test_a_tree_of_many_tiles_stands_on_its_trunk_and_a_fence_on_each_of_its_sides(built):
    shape, tree = (12, 16), {(1, 1): 1, (1, 2): 1, (1, 3): 1, (2, 2): 1}
    yard = {(row, col): 1 for row in range(5, 10) for col in range(5, 10) if {row, col} & {5, 9}}
    found = occluders_of(built(layer("Fringe", tree | yard, shape=shape), shape=shape).folder)
    assert [(each.rect, each.foot) for each in found] == [
        ((16, 16, 48, 32), 48),
        ((96, 80, 48, 16), 96),
        ((80, 80, 80, 80), 160),
    ]


@pytest.mark.parametrize(
    ("body", "feet"),
    [
        (things(thing('gid="9" x="20" y="50"')), [53]),
        (things(thing('gid="3" x="20" y="50" width="32" height="32"')), [34]),
        (things(thing('gid="1" x="20" y="50"')), []),
        (things(thing('gid="9" x="20" y="50"'), name="Floor"), []),
        (things(thing('gid="9" x="20" y="50"', flat="true")), []),
        (layer("Walls", {(2, 2): 9}), [51]),
        (layer("Roof", {(0, 5): 1}) + things(thing('gid="9" x="20" y="50"')), [53, 16 + 256]),
    ],
)
def test_what_is_tall_stands(built, body, feet):
    assert [each.foot for each in occluders_of(built(body).folder)] == feet


def test_what_tiled_draws_over_a_standing_thing_stays_over_it(tmx, tmp_path):
    house, sign = thing('gid="1" x="8" y="60" width="16" height="16"'), thing('gid="2" x="12" y="50"')
    file = tmx(things(house, sign, name="Fringe", more='draworder="index"') + layer("Ivy", {(3, 1): 4}))
    assert len(read_source(file).cutouts()) == 2
    assert share_unlike(drawn(file), by_tiled(file, tmp_path)) == 0


def test_a_roof_is_whole_and_one_too_long_for_an_item_is_one_thing(built):
    shape = (4, 300)
    roofs = {(0, col): 1 for col in range(60, 70)} | {(3, col): 1 for col in range(290)}
    short, *long = occluders_of(built(layer("Roofs", roofs, shape=shape), shape=shape).folder)
    assert short.rect == (960, 0, 160, 16)
    assert sorted(each.rect for each in long) == [(0, 48, 4096, 16), (4096, 48, 544, 16)]
    assert long[0].depth == long[1].depth


def test_a_roof_that_goes_on_in_the_ground_is_whole_there_and_any_other_leaves_it_bare(built):
    ground = layer("Ground", {(0, 0): 1, (0, 3): 2})
    both = built(ground + layer("Roofs", {(0, 0): 1, (1, 0): 1, (0, 3): 1, (1, 3): 1}), "pixel_art = true")
    painting = picture(both.folder / "0/0.webp")
    assert painting[:16, :16].any()
    assert np.array_equal(painting[16:32, :16], painting[:16, :16])
    assert not painting[16:32, 48:64].any()
    assert len(occluders_of(both.folder)) == 2


def test_each_part_of_an_overhead_picture_is_a_roof(built, tmp_path):
    roofs = Image.new("RGBA", (800, 64))
    for box in [(10, 5, 60, 30), (600, 20, 700, 60)]:
        roofs.paste("red", box)
    roofs.save(tmp_path / "roofs.png")
    result = built('<imagelayer name="Roofs"><image source="roofs.png"/></imagelayer>', shape=(4, 50))
    assert [each.rect for each in occluders_of(result.folder)] == [(10, 5, 50, 25), (600, 20, 100, 40)]
