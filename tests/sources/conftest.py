import numpy as np
import pytest
from PIL import Image

from tests.sources.tiled import HEAD, TILESETS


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

    def write(body, head="", name="level", orientation="orthogonal", shape=(4, 6), tile=(16, 16)):
        (tmp_path / f"{name}.tmx").write_text(
            "\ufeff" + HEAD.format(orientation, *shape[::-1], *tile, head) + TILESETS + body + "</map>",
            encoding="utf-8",
        )
        return tmp_path / f"{name}.tmx"

    return write
