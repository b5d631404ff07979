"""`fogwalk build` beside `vips dzsave`, with equal tile area, quality and levels. It needs libvips's tools."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyvips

from fogwalk_server.sources.settings import Settings
from tests.benchmarks.report import heading, row
from tests.support import FOGWALK, ROOT, stitched

SIZES = [(5452, 4000), (18432, 13824)]
RUNS = 3


def paint(file, size, *, dabbed=False):
    """The demo's painting, repeated at a slant so that no two chunks are alike."""
    image = pyvips.Image.new_from_array(stitched(ROOT / "res/map/vale"), interpretation="srgb")
    image = image.replicate(4, 4).crop(3, 5, *size)
    if dabbed:
        image = image.insert(image.crop(0, 0, 60, 60).invert(), size[0] // 2, size[1] // 2)
    image.write_to_file(str(file), **({"Q": 92} if file.suffix == ".jpg" else {"compression": 3}))


def measured(*command, before=lambda: None):
    """The median seconds and the peak MB. A small process starts it, since a child inherits its parent's peak."""
    runs = []
    for _ in range(RUNS):
        before()
        started = time.perf_counter()
        peak = subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, *map(str, command)])
        runs.append((time.perf_counter() - started, int(peak) / 1000))
    return float(np.median([seconds for seconds, _ in runs])), max(peak for _, peak in runs)


LAUNCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def main():
    heading("Build", "Fogwalk, s", "dzsave, s", "times faster", "Fogwalk, MB", "dzsave, MB")
    for size in SIZES:
        for suffix in ("jpg", "png"):
            with tempfile.TemporaryDirectory() as scratch:
                file, out = Path(scratch, f"map.{suffix}"), Path(scratch, "out")
                paint(file, size)

                def empty(out=out):
                    shutil.rmtree(out, ignore_errors=True)
                    out.mkdir()

                tiles = f"--tile-size 387 --overlap 0 --depth onetile --suffix .jpg[Q={Settings().quality}]"
                theirs, their_peak = measured("vips", "dzsave", file, out / "tiles", *tiles.split(), before=empty)

                def compare(name, before, file=file, out=out, theirs=theirs, their_peak=their_peak):
                    ours, peak = measured(*FOGWALK, "build", file, "--out", out, before=before)
                    row(name, ours, theirs, theirs / ours, f"{peak:.0f}", f"{their_peak:.0f}")

                compare(f"{size[0]}x{size[1]} {suffix}, first build", empty)
                if suffix == "png":
                    paint(other := Path(scratch, "other.png"), size, dabbed=True)

                    def exchange(file=file, other=other):
                        os.replace(file, f"{file}.tmp"), os.replace(other, file), os.replace(f"{file}.tmp", other)

                    compare("  after a small edit", exchange)
                    compare("  with nothing changed", lambda: None)


if __name__ == "__main__":
    main()
