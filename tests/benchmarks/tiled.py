"""`fogwalk build` on Tiled maps, beside tmxrasterizer followed by dzsave to the same format.

python -m tests.benchmarks.tiled MAP.tmx ...
"""

import os
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from fogwalk_server.sources.settings import Settings
from tests.benchmarks.builder import measured
from tests.benchmarks.report import heading, row
from tests.support import FOGWALK, manifest_of

SUFFIXES = {
    ".jpg": f".jpg[Q={Settings().quality},interlace,keep=none]",
    ".webp": ".webp[lossless,effort=0,Q=75,keep=none]",
}
DZSAVE = """import sys, pyvips
image = pyvips.Image.new_from_file(sys.argv[1], access="sequential").flatten()
image.dzsave(sys.argv[2], tile_size=387, overlap=0, depth="onetile", suffix=sys.argv[3])"""


def compare(file, scratch):
    out, picture = scratch / "out", scratch / "map.png"
    empty = partial(shutil.rmtree, out, ignore_errors=True)
    ours, peak = measured(*FOGWALK, "build", file, "--out", out, "--id", "map", before=empty)
    [first_chunk] = out.glob("map/map/0/0.*")
    name = "{}, {}x{} {}".format(file.stem, *manifest_of(out / "map/map").size, first_chunk.suffix)
    drawing, drawing_peak = measured("tmxrasterizer", "--hide-layer", "Collision", file, picture)
    cutting, cutting_peak = measured(sys.executable, "-c", DZSAVE, picture, out, SUFFIXES[first_chunk.suffix])
    row(
        name,
        ours,
        drawing,
        cutting,
        (drawing + cutting) / ours,
        f"{peak:.0f}",
        f"{max(drawing_peak, cutting_peak):.0f}",
    )


def main(files):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    heading("Tiled map", "Fogwalk, s", "tmxrasterizer, s", "dzsave, s", "times faster", "Fogwalk, MB", "theirs, MB")
    for file in files:
        with tempfile.TemporaryDirectory() as scratch:
            compare(Path(file), Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
