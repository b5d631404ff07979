"""`fogwalk build` beside dzsave from the same libvips, with equal tile area, quality and levels, both progressive.

python -m tests.benchmarks.builder [usual | large] [jpg | png]
"""

import shutil
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pyvips

from fogwalk_server.sources.settings import Settings
from tests.benchmarks.report import heading, row
from tests.support import FOGWALK, ROOT, stitched

SIZES = {"usual": (5452, 4000), "large": (18432, 13824)}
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


LAUNCHER = """import os, resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""

DZSAVE = f"""import sys, pyvips
image = pyvips.Image.new_from_file(sys.argv[1], access="sequential")
suffix = ".jpg[Q={Settings().quality},interlace,keep=none]"
image.dzsave(sys.argv[2], tile_size=387, overlap=0, depth="onetile", suffix=suffix)"""


def compare(scratch, size, suffix):
    file, other, out = scratch / f"map.{suffix}", scratch / f"other.{suffix}", scratch / "out"

    def empty():
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()

    def exchange():
        spare = file.rename(scratch / "spare")
        other.rename(file)
        spare.rename(other)

    paint(file, size)
    theirs, their_peak = measured(sys.executable, "-c", DZSAVE, file, out / "tiles", before=empty)
    cases = {f"{size[0]}x{size[1]} {suffix}, first build": empty}
    if suffix == "png":
        paint(other, size, dabbed=True)
        cases |= {"  after a small edit": exchange, "  with nothing changed": lambda: None}
    for name, before in cases.items():
        ours, peak = measured(*FOGWALK, "build", file, "--out", out, before=before)
        row(name, ours, theirs, theirs / ours, f"{peak:.0f}", f"{their_peak:.0f}")


def main(words):
    heading("Build", "Fogwalk, s", "dzsave, s", "times faster", "Fogwalk, MB", "dzsave, MB")
    for name, suffix in product(SIZES, ("jpg", "png")):
        if {name, suffix}.issuperset(words):
            with tempfile.TemporaryDirectory() as scratch:
                compare(Path(scratch), SIZES[name], suffix)


if __name__ == "__main__":
    main(sys.argv[1:])
