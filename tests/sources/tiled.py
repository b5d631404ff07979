"""Writing small Tiled maps, and comparing them with what Tiled draws."""

import os
import subprocess

import numpy as np
from PIL import Image

from fogwalk_server.sources import read_source
from tests.support import program

H, V, D = 0x80000000, 0x40000000, 0x20000000
HEAD = '<map orientation="{}" width="{}" height="{}" tilewidth="{}" tileheight="{}" {}>'
TILESETS = """
    <tileset firstgid="1" tilewidth="16" tileheight="16" margin="1" spacing="2">
        <image source="sheet.png" trans="ff00ff"/>
        <tile id="2"><objectgroup><object id="1" x="0" y="0" width="8" height="16"/></objectgroup></tile>
        <tile id="3"><properties><property name="collides" type="bool" value="true"/></properties></tile>
    </tileset>
    <tileset firstgid="9" source="tall.tsx"/>"""


def properties(**values):
    listed = "".join(f'<property name="{name}" value="{value}"/>' for name, value in values.items())
    return f"<properties>{listed}</properties>"


def thing(attributes, shape="", **values):
    return f"<object {attributes}>{properties(**values)}{shape}</object>"


def things(*objects, name="Things", more=""):
    return f'<objectgroup name="{name}" {more}>{"".join(objects)}</objectgroup>'


def layer(name, gids, more="", shape=(4, 6), **values):
    cells = np.zeros(shape, np.int64)
    for place, gid in gids.items():
        cells[place] = gid
    data = f'<data encoding="csv">{",".join(map(str, cells.flat))}</data>'
    return f'<layer name="{name}" width="{shape[1]}" height="{shape[0]}" {more}>{properties(**values)}{data}</layer>'


def endless(chunks):
    return f'<layer width="6" height="4"><data encoding="csv">{chunks}</data></layer>'


def drawn(file):
    """The ground, with the occluders laid back over it."""
    source = read_source(file)
    canvas = Image.fromarray(np.vstack(list(source.painting.strips(50, over=(0, 0, 0)))))
    placed = [(place, item) for each in source.cutouts() for item in [each.picture()] for place in each.placements]
    for placement, item in sorted(placed, key=lambda pair: pair[0].foot):
        canvas.paste(item, tuple(map(int, placement.at)), item)
    return np.asarray(canvas).astype(np.int16)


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
