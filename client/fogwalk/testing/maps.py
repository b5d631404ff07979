"""Small maps for tests."""

import zlib
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw

from fogwalk_format.geometry import Size
from fogwalk_format.pictures import Pixels
from fogwalk_server.builder import build

BLOTCH = 12  # px; it makes a chunk about as large as a real painting's


def make_map(
    res: str | PathLike[str],
    map_id: str = "test",
    size: Size = (1500, 900),
    *,
    painting: Pixels | None = None,
    walls: Iterable[tuple[int, int, int, int]] = (),
    items: Mapping[str, Pixels] | None = None,
    toml: str = "",
) -> Pixels:
    """Publish a map into a res folder, and return its uncut painting as an RGB array.

    Unless one is given, the painting is coloured blotches that depend on the id. `walls` are
    (x, y, width, height), `items` are RGBA arrays by name, and `toml` is the text of map.toml.
    """
    if painting is None:
        random = np.random.default_rng(zlib.crc32(map_id.encode()))
        blotches = random.integers(70, 200, (size[1] // BLOTCH + 1, size[0] // BLOTCH + 1, 3), np.uint8)
        painting = np.array(Image.fromarray(blotches).resize(size, Image.Resampling.BILINEAR))
    with TemporaryDirectory() as scratch:
        source = Path(scratch)
        Image.fromarray(painting).save(source / "map.tif")
        (source / "map.toml").write_text(toml, encoding="utf-8")
        if walls := list(walls):
            mask = Image.new("1", (painting.shape[1], painting.shape[0]), 1)
            for x, y, width, height in walls:
                ImageDraw.Draw(mask).rectangle((x, y, x + width - 1, y + height - 1), 0)
            mask.save(source / "wall.png")
        (source / "item").mkdir()
        for name, pixels in (items or {}).items():
            Image.fromarray(pixels).save(source / "item" / f"{name}.png")
        build(source, res, map_id)
    return painting
