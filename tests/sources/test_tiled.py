import json
import os
import subprocess
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

from fogwalk import BuildError, build
from fogwalk.world import Walls, find_path
from fogwalk_server.sources import read_source
from fogwalk_server.sources.tiled.drawing import Drawing, Sprite, cut_out
from tests.builder.test_build import grid
from tests.support import manifest_of, occluders_of, program, shared

H, V, D = 0x80000000, 0x40000000, 0x20000000
HEAD = '<map orientation="orthogonal" width="6" height="4" tilewidth="16" tileheight="16" {}>'
TILESETS = """
    <tileset firstgid="1" tilewidth="16" tileheight="16" margin="1" spacing="2">
        <image source="sheet.png" trans="ff00ff"/>
        <tile id="2"><objectgroup><object id="1" x="0" y="0" width="8" height="16"/></objectgroup></tile>
        <tile id="3"><properties><property name="collides" type="bool" value="true"/></properties></tile>
    </tileset>
    <tileset firstgid="9" source="tall.tsx"/>"""


def layer(name, gids, more=""):
    cells = np.zeros((4, 6), np.int64)
    for place, gid in gids.items():
        cells[place] = gid
    data = f'<data encoding="csv">{",".join(map(str, cells.flat))}</data>'
    return f'<layer name="{name}" width="6" height="4" {more}>{data}</layer>'


def endless(chunks):
    return f'<layer width="6" height="4"><data encoding="csv">{chunks}</data></layer>'


@pytest.fixture
def tmx(tmp_path):
    random = np.random.default_rng(0)
    sheet = random.integers(0, 256, (36, 36, 3), np.uint8)
    sheet[5:9] = (255, 0, 255)
    Image.fromarray(sheet).save(tmp_path / "sheet.png")
    Image.fromarray(random.integers(0, 256, (40, 24, 4), np.uint8)).save(tmp_path / "tall.png")
    tall = '<tileset tilewidth="24" tileheight="40"><tileoffset x="-2" y="3"/><image source="tall.png"/></tileset>'
    (tmp_path / "tall.tsx").write_text(tall)
    (tmp_path / "tree.tx").write_text(
        '<template><tileset firstgid="1" source="tall.tsx"/><object gid="1" width="24" height="40"/></template>'
    )

    def write(body, head="", name="level"):
        (tmp_path / f"{name}.tmx").write_text(
            "\ufeff" + HEAD.format(head) + TILESETS + body + "</map>", encoding="utf-8"
        )
        return tmp_path / f"{name}.tmx"

    return write


def drawn(file):
    """The ground, with the occluders laid back over it."""
    source = read_source(file)
    canvas = Image.fromarray(np.vstack(list(source.painting.strips(50, over=(0, 0, 0)))))
    for cutout in source.cutouts():
        item = cutout.picture()
        for placement in cutout.placements:
            canvas.paste(item, tuple(map(int, placement.at)), item)
    return np.asarray(canvas).astype(int)


def by_tiled(file, folder, *options):
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    subprocess.run(
        [program("tmxrasterizer"), *options, file, folder / "theirs.png"],
        env=environment,
        check=True,
        capture_output=True,
    )
    with Image.open(folder / "theirs.png") as image:
        return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA")))[..., :3]


def share_unlike(ours, theirs):
    height, width = np.minimum(ours.shape[:2], theirs.shape[:2])
    return (np.abs(ours[:height, :width] - theirs[:height, :width]).max(axis=2) > 8).mean()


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
        "........##..",
        "........###.",
        "##.......##.",
        "##..........",
    ]
    assert not drawn(file)[:16, :16].any()


def test_objects_give_the_spawn_portals_and_doors_and_other_names_can_be_given(tmx, tmp_path):
    def thing(attributes, **properties):
        listed = "".join(f'<property name="{name}" value="{value}"/>' for name, value in properties.items())
        return f"<object {attributes}><properties>{listed}</properties></object>"

    things = [
        thing('type="spawn" x="0" y="0" width="9" height="9"', monster_id=7),
        thing('name="Spawn Point" x="40" y="24"'),
        thing('type="warp" x="80" y="0" width="16" height="32"', dest_map="cave", dest_x=2, dest_y=1),
        thing('class="Gate" x="16" y="16" width="8" height="16"', open="true"),
    ]
    cave = tmx(endless(CHUNK.format(-16, 0)), 'infinite="1"', "cave")
    file = tmx(
        f"<objectgroup>{''.join(things)}</objectgroup>"
        + layer("Solid stuff", {(3, 5): 1})
        + layer("Canopy", {(0, 0): 2, (0, 3): 2})
    )
    file.with_suffix(".toml").write_text('[tiled]\ncollision = ["solid stuff"]\noverhead = ["canopy"]\ndoor = ["gate"]')
    built = build(file, tmp_path)
    manifest = manifest_of(built.folder)
    assert (manifest.spawn, manifest.doors[0].area, manifest.doors[0].open) == ((40, 24), (16, 16, 8, 16), True)
    assert (manifest.portals[0].to, manifest.portals[0].arrive, built.links) == ("cave", (40 + 256, 24), [cave])
    assert grid(built.folder).sum() == 4
    first, second = occluders_of(built.folder)
    assert first.item == second.item


def test_only_a_long_overhead_part_is_cut_into_pieces():
    roof, wall = Image.new("RGBA", (200, 96), "red"), Image.new("RGBA", (1504, 16), "blue")
    cutouts = cut_out(Drawing((2000, 1200), lambda: [Sprite(960, 1000, roof), Sprite(0, 0, wall)]))
    pieces = [(*each.placements[0].at, *each.picture().size) for each in cutouts]
    assert sorted(pieces) == [(0, 0, 1024, 16), (960, 1000, 200, 96), (1024, 0, 480, 16)]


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
        (("orthogonal", "isometric"), "is isometric"),
        (("orthogonal", "hexagonal"), "is hexagonal"),
        (('encoding="csv"', 'encoding="base64" compression="zstd"'), "zstd"),
        (('name="a"', 'name="a" mode="multiply"'), "blend mode multiply"),
        (("tall.tsx", "lost.tsx"), r"needs .*lost\.tsx"),
        (("sheet.png", "lost.png"), r"lost\.png"),
        ((">1,", ">7,"), "no such tile"),
        (('<map orientation="orthogonal" width="6"', '<map orientation="orthogonal" width="99999"'), "a side must be"),
        (("</map>", ""), "not a Tiled map"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(tmx, tmp_path, change, message):
    file = tmx(layer("a", {(0, 0): 1}))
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
