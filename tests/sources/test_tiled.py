import base64
import json
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

from fogwalk import BuildError, build
from fogwalk.movement import find_path
from fogwalk.world import Walls
from fogwalk_server.sources import read_source
from fogwalk_server.sources.style import is_pixel_art
from tests.builder.test_build import grid
from tests.sources.tiled import D, H, V, by_tiled, drawn, endless, layer, share_unlike, thing, things
from tests.support import lacking, manifest_of, occluders_of, shared

SHIFT = 'offsetx="2"'
FLIPS = {
    (row, col): (1, 9)[row % 2] | H * (col & 1) | V * (col >> 1 & 1) | D * (row // 2)
    for row in range(4)
    for col in range(4)
}
CHUNK = '<chunk x="{}" y="{}" width="16" height="16">' + ",".join(["1", "2", "0", "4"] * 64) + "</chunk>"


@pytest.mark.parametrize(
    ("body", "head"),
    [
        (layer("flips", FLIPS), ""),
        (layer("order", {(2, 2): 9, (2, 3): 9, (3, 2): 9}), 'renderorder="left-up"'),
        (f'<group opacity="0.5" offsetx="3" offsety="5">{layer("a", {(0, 0): 1, (1, 1): 2}, SHIFT)}</group>', ""),
        (layer("a", {(0, 0): 1}, 'tintcolor="#80ff40"') + layer("hidden", {(1, 1): 1}, 'visible="0"'), ""),
        (layer("a", {(1, 1): 1}) + layer("Above Player", {(3, 1): 9, (3, 5): 9}) + layer("sky", {(2, 1): 2}), ""),
        (
            '<imagelayer name="i" offsetx="9" offsety="4" opacity="0.7">'
            '<image source="tall.png"/></imagelayer><imagelayer/>',
            "",
        ),
        (f'<objectgroup><object gid="{1 | H}" x="20" y="50"/><object gid="9" x="25" y="45"/></objectgroup>', ""),
        ('<objectgroup><object gid="9" x="20" y="10" width="24" height="40" rotation="90"/></objectgroup>', ""),
        (endless(CHUNK.format(-16, 0) + CHUNK.format(0, 16)), 'infinite="1"'),
    ],
    ids=["flips", "order", "group", "tint", "overhead", "image", "objects", "turned", "infinite"],
)
def test_the_picture_is_what_tiled_draws(tmx, tmp_path, body, head):
    file = tmx(body, head)
    ours = drawn(file)
    assert ours.any()
    assert share_unlike(ours, by_tiled(file, tmp_path)) < 0.003


@pytest.mark.parametrize(
    "name",
    [
        *(f"manaworld/maps/{number}-1.tmx" for number in ("008", "009", "011")),
        *(f"tiled-examples/{name}.tmx" for name in ("desert", "sewers", "perspective_walls", "orthogonal-outside")),
        *(f"tiled-examples/isometric_{kind}grass_and_water.tmx" for kind in ("", "staggered_")),
        "tiled-examples/hexagonal-mini.tmx",
        *(f"tiled-examples/sticker-knight/map/{name}.tmx" for name in ("sandbox", "sandbox2")),
        *(
            f"pytiled-parser/layer_tests/{name}/map.{kind}"
            for name in ("b64", "b64_gzip", "b64_zlib", "infinite_map", "infinite_map_b64")
            for kind in ("tmx", "json")
        ),
        *(
            f"pytiled-parser/map_tests/{name}/map.{kind}"
            for name in ("cross_format_tileset", "embedded_tileset")
            for kind in ("tmx", "json")
        ),
    ],
)
def test_other_peoples_maps_look_as_in_tiled(name, tmp_path):
    file = shared(f"data/tiled/{name}")
    diagrams = [word for name in ("Collision", "Objects", "Object Layer 1", "game") for word in ("--hide-layer", name)]
    tolerance = 0.03 if "sandbox" in name or "outside" in name else 0.0001  # Those layers also hold a few tiles.
    assert share_unlike(drawn(file), by_tiled(file, tmp_path, *diagrams)) < tolerance


def test_an_objects_opacity_multiplies_its_layers(tmx):
    faint = drawn(tmx(things(thing('gid="1" x="20" y="50" opacity="0.5"'), more='opacity="0.5"')))
    whole = drawn(tmx(things(thing('gid="1" x="20" y="50"'))))
    assert whole.any()
    assert np.abs(faint - whole / 4).max() <= 1


def test_a_template_draws_as_if_it_were_written_out(tmx, tmp_path):
    plain = drawn(tmx('<objectgroup><object gid="9" x="25" y="45"/></objectgroup>'))
    file = tmx('<group><objectgroup><object template="tree.tx" x="25" y="45"/></objectgroup></group>')
    assert np.array_equal(drawn(file), plain)
    file.write_bytes(file.read_bytes().replace(b'<tileset firstgid="9" source="tall.tsx"/>', b""))
    assert np.array_equal(drawn(file), plain)


def test_other_peoples_templates_are_read_in_both_formats():
    xml, json_ = (drawn(shared(f"data/tiled/pytiled-parser/map_tests/template/map.{kind}")) for kind in ("tmx", "json"))
    assert xml.any()
    assert json_.any()


def test_walls_come_from_layers_shapes_and_tiles(tmx, tmp_path):
    shapes = """<objectgroup name="COLLISIONS" visible="0">
        <object x="64" y="0" width="16" height="8"/>
        <object x="68" y="36"><polyline points="0,0 16,16"/></object></objectgroup>"""
    file = tmx(layer("ground", {(1, 0): 3 | H, (3, 0): 4}) + layer("Collision", {(0, 0): 2}) + shapes)
    walls = grid(build(file, tmp_path).folder)
    assert ["".join(".#"[int(cell)] for cell in row) for row in walls] == [
        "##......##..",
        "##..........",
        ".#..........",
        ".#..........",
        "........#...",
        "........##..",
        "##.......##.",
        "##..........",
    ]
    assert not drawn(file)[:16, :16].any()


def test_objects_give_the_spawn_portals_and_doors_and_other_names_can_be_given(tmx, tmp_path):
    objects = [
        thing('type="spawn" x="0" y="0" width="9" height="9"', monster_id=7),
        thing('name="Spawn Point" x="40" y="24"'),
        thing('type="warp" x="80" y="0" width="16" height="32"', dest_map="cave", dest_x=2, dest_y=1),
        thing('class="Gate" x="16" y="16" width="8" height="16"', open="true"),
    ]
    cave = tmx(endless(CHUNK.format(-16, 0)), 'infinite="1"', "cave")
    file = tmx(things(*objects) + layer("Solid stuff", {(3, 5): 1}) + layer("Canopy", {(0, 0): 2, (0, 3): 2}))
    file.with_suffix(".toml").write_text('[tiled]\ncollision = ["solid stuff"]\noverhead = ["canopy"]\ndoor = ["gate"]')
    built = build(file, tmp_path)
    manifest = manifest_of(built.folder)
    assert (manifest.spawn, manifest.doors[0].area, manifest.doors[0].open) == ((40, 24), (16, 16, 8, 16), True)
    assert (manifest.portals[0].to, manifest.portals[0].arrive, built.links) == ("cave", (40 + 256, 24), [cave])
    assert grid(built.folder).sum() == 4
    first, second = occluders_of(built.folder)
    assert first.item == second.item


def test_the_json_format_gives_the_same_map(tmx, tmp_path):
    data = [0] * 7 + [1 | V] + [0] * 16
    tileset = {
        "firstgid": 1,
        "tilewidth": 16,
        "tileheight": 16,
        "margin": 1,
        "spacing": 2,
        "image": "sheet.png",
        "transparentcolor": "#ff00ff",
    }
    layers = [{"type": "tilelayer", "name": "a", "width": 6, "height": 4, "data": data}]
    size = {"width": 6, "height": 4, "tilewidth": 16, "tileheight": 16}
    (tmp_path / "a.tmj").write_text(
        json.dumps({"orientation": "orthogonal", **size, "tilesets": [tileset], "layers": layers})
    )
    assert np.array_equal(drawn(tmp_path / "a.tmj"), drawn(tmx(layer("a", {(1, 1): 1 | V}))))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("orthogonal", "radial"), "orientation is radial"),
        (('encoding="csv"', 'encoding="base64" compression="zlib"'), "layer 'a' are damaged"),
        ((">1,", ">"), "layer 'a' are damaged"),
        (('tilewidth="16"', 'tilewidth="nan"'), "tilewidth"),
        (("tall.tsx", "lost.tsx"), r"lost\.tsx is missing"),
        (("sheet.png", "lost.png"), r"lost\.png is missing, and the tileset"),
        (("</map>", '<imagelayer name="sky"><image source="x.png"/></imagelayer></map>'), "missing.*layer 'sky'"),
        (("</map>", things(thing('template="lost.tx"')) + "</map>"), r"lost\.tx, which is missing"),
        (('<map orientation="orthogonal" width="6"', '<map orientation="orthogonal" width="99999"'), "a side must be"),
        (('"orthogonal" width="6"', '"isometric" width="0"'), "0x4 tiles"),
        (("</map>", ""), "not a Tiled map"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(tmx, tmp_path, change, message):
    file = tmx(layer("a", {(0, 0): 1, (3, 3): 9}))
    file.write_text(file.read_text(encoding="utf-8").replace(*change), encoding="utf-8")
    with pytest.raises(BuildError, match=message):
        build(file, tmp_path)


def test_the_three_mana_world_maps_are_walked_from_one_to_the_next(tmp_path):
    route = ["009-1", "008-1", "011-1", "008-1", "009-1"]
    folders = {name: build(shared(f"data/tiled/manaworld/maps/{name}.tmx"), tmp_path).folder for name in set(route)}
    at = manifest_of(folders["009-1"]).spawn
    for here, there in pairwise(route):
        manifest = manifest_of(folders[here])
        walls = Walls(grid(folders[here]), manifest.cells)
        assert walls.can_walk(at)
        assert 0.2 < walls.blocked.mean() < 0.9
        at = next(
            each.arrive
            for each in manifest.portals
            if each.to == there and each.rect.contains(find_path(walls, at, each.rect.centre)[-1])
        )


LAYOUTS = [
    ("isometric", ""),
    *(
        (kind, f'staggeraxis="{axis}" staggerindex="{index}" hexsidelength="6"')
        for kind in ("staggered", "hexagonal")
        for axis in "xy"
        for index in ("odd", "even")
    ),
]


@pytest.mark.parametrize(("orientation", "head"), LAYOUTS)
@pytest.mark.parametrize("is_infinite", [False, True])
def test_every_orientation_is_drawn_as_tiled_draws_it(tmx, tmp_path, orientation, head, is_infinite):
    full = {(row, col): (1, 2 | H, 9, 4 | V)[(row * 3 + col) % 4] for row in range(4) for col in range(6)}
    tiles = layer("a", full) + layer("Fringe", {(1, 2): 9, (2, 2): 9}, 'offsetx="3" offsety="-8"')
    if is_infinite:
        tiles, head = endless(CHUNK.format(-16, -16) + CHUNK.format(0, 16)), f'{head} infinite="1"'
    objects = things(thing('gid="9" x="30" y="40"'), thing('gid="9" x="36" y="30"'))
    picture = '<imagelayer offsetx="4" offsety="2"><image source="tall.png"/></imagelayer>'
    shape = (16, 6) if is_infinite else (4, 6)  # With any other height, Tiled 1.8 crops an infinite isometric map.
    file = tmx(tiles + objects + picture, head, orientation=orientation, shape=shape, tile=(24, 12))
    ours, theirs = drawn(file), by_tiled(file, tmp_path)
    assert ours.shape == theirs.shape
    assert (np.abs(ours - theirs).max(axis=2) > 40).sum() < 0.02 * theirs.any(axis=2).sum()


@pytest.mark.parametrize(("orientation", "head"), LAYOUTS)
def test_in_every_orientation_walls_lie_under_their_tiles_and_objects(tmx, tmp_path, orientation, head):
    shape = '<polygon points="0,0 40,0 40,24"/>'
    body = layer("Collision", {(1, 2): 1}) + things(thing('x="70" y="50" rotation="20"', shape), name="Walls")
    layout = {"orientation": orientation, "tile": (64, 32)}
    (tmp_path / "level.toml").write_text("cell = 1")
    walls = grid(build(tmx(body, head, **layout), tmp_path).folder)
    off_map = grid(build(tmx("", head, **layout), tmp_path).folder)
    assert off_map[0, 0] and 0.1 < off_map.mean() < 0.6

    Image.new("RGB", (64, 32), "white").save(tmp_path / "sheet.png")
    file = tmx(body, head, **layout)
    file.write_bytes(file.read_bytes().replace(b'"16" tileheight="16" margin="1"', b'"64" tileheight="32"'))
    shown = by_tiled(file, tmp_path).any(axis=2)
    assert (walls & ~off_map).sum() > 1050  # The tile alone covers 1024 px.
    assert (walls & ~off_map & ~shown).sum() < 20


@pytest.mark.parametrize(
    ("skew", "size", "tile", "point"),
    [
        ((0, 0), (96, 64), (32, 16), (40, 48)),
        ((8, 0), (128, 64), (48, 16), (64, 48)),
        ((-8, 0), (128, 64), (48, 16), (48, 48)),
        ((4, -2), (112, 76), (40, 24), (52, 55)),
    ],
)
def test_an_oblique_map_shears_its_grid_and_not_its_art(tmx, tmp_path, skew, size, tile, point):
    """Tiled stands a tile on the bottom left corner of its cell. The places were worked out from its source."""
    art = drawn(tmx(layer("a", {(0, 0): 1})))[:16, :16]
    layout = {"head": 'skewx="{}" skewy="{}"'.format(*skew), "orientation": "oblique"}
    for body, (x, y) in [
        (layer("a", {(1, 2): 1}), tile),
        (things(thing('gid="1" x="40" y="48"')), (point[0], point[1] - 16)),
    ]:
        expected = np.zeros((*size[::-1], 3))
        expected[y : y + 16, x : x + 16] = art
        assert np.array_equal(drawn(tmx(body, **layout)), expected)
    assert (
        manifest_of(build(tmx(things(thing('name="Player" x="40" y="48"')), **layout), tmp_path).folder).spawn == point
    )


@pytest.mark.parametrize(
    "body", [layer("Collision", {(1, 2): 1}), things(thing('x="32" y="16" width="16" height="16"'), name="Collision")]
)
def test_an_oblique_maps_walls_and_edges_are_sheared(tmx, tmp_path, body):
    (tmp_path / "level.toml").write_text("cell = 1")
    built = build(tmx(body + layer("start", {(3, 0): 1}), 'skewx="8"', orientation="oblique"), tmp_path)
    y, x = np.mgrid[:64, :128] + 0.5
    col, row = (x - y / 2) // 16, y // 16
    assert np.array_equal(grid(built.folder), (col < 0) | (col > 5) | ((col == 2) & (row == 1)))
    assert manifest_of(built.folder).spawn == (36, 56)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (layer("Bits", {(2, 3): 7, (3, 0): 900}), "in layer 'Bits', column 3, row 2 and 1 more"),
        (things(thing('id="5" gid="7" x="9" y="30"')), "in layer 'Things', object 5"),
        (things(thing('id="6" width="9" height="9"', "<text>Hi</text>")), "text is not drawn: in layer 'Things'"),
        (layer("Glow", {(0, 0): 1}, 'mode="add"'), "blend mode add of layer 'Glow'"),
        (things(thing('name="Up" x="9" y="9"', dest_map="a", dest_x="left", dest_y=1)), "which is no tile"),
    ],
)
def test_what_tiled_opens_is_built_with_a_warning_of_what_is_left_out(tmx, tmp_path, body, words):
    assert words in "\n".join(build(tmx(body), tmp_path).warnings)


def test_an_unset_colour_and_a_lost_tileset_that_nothing_uses_do_no_harm(tmx, tmp_path):
    colour = '<properties><property name="tint" type="color" value=""/></properties>'
    file = tmx(colour + '<tileset firstgid="90" source=":/automap-tiles.tsx"/>' + layer("Collision", {(0, 0): 1}))
    assert build(file, tmp_path).warnings == []


def test_zstd_layers_are_read(tmx):
    try:
        import zstandard
    except ImportError:
        lacking("zstandard")
    packed = base64.b64encode(zstandard.compress(np.ones(24, "<u4").tobytes())).decode()
    data = f'<layer width="6" height="4"><data encoding="base64" compression="zstd">{packed}</data></layer>'
    assert np.array_equal(drawn(tmx(data)), drawn(tmx(layer("a", {...: 1}))))


def test_a_tileset_may_scale_its_tiles_to_the_grid(tmx, tmp_path):
    file, tall = tmx(layer("a", {(1, 1): 9})), tmp_path / "tall.tsx"
    Image.new("RGB", (24, 48), "white").save(tmp_path / "tall.png")
    for fill, columns in [("stretch", range(16, 32)), ("preserve-aspect-fit", range(20, 28))]:
        attributes = f'tilewidth="24" tileheight="48" tilerendersize="grid" fillmode="{fill}"'
        tall.write_text(f'<tileset {attributes}><image source="tall.png"/></tileset>')
        rows, cols = np.nonzero(drawn(file).any(axis=2))
        assert (set(rows), set(cols)) == (set(range(16, 32)), set(columns))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("all.world", '{"maps": []}', "is a Tiled world"),
        ("all.json", '{"maps": []}', "is a Tiled world"),
        ("set.tsx", "<tileset/>", "is a Tiled tileset"),
    ],
)
def test_tileds_other_files_are_named_for_what_they_are(tmp_path, name, content, words):
    (tmp_path / name).write_text(content)
    with pytest.raises(BuildError, match=words):
        build(tmp_path / name, tmp_path)


@pytest.mark.parametrize("number", ["008", "009", "011"])
def test_maps_of_one_games_tiles_are_all_pixel_art(number):
    assert is_pixel_art(read_source(shared(f"data/tiled/manaworld/maps/{number}-1.tmx")))
