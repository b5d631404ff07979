"""Bytes against visible error, for ways of encoding chunks. It needs `pip install ssimulacra2`.

    python -m tests.benchmarks.jpeg PAINTING...

SSIMULACRA 2 rates a picture beside its original. The seam is how much larger the error's steps are across
chunk borders than across the borders of JPEG's own blocks: at 1, a chunk border is as hard to find as those.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from itertools import product

import numpy as np
from PIL import Image
from ssimulacra2 import compute_ssimulacra2

from tests.benchmarks.report import heading, row

WAYS = {f"quality {quality}": {"quality": quality} for quality in (70, 75, 80, 85, 90)} | {
    "quality 85, optimised": {"quality": 85, "optimize": True},
    "quality 85, progressive": {"quality": 85, "progressive": True},
    "quality 75, full chroma": {"quality": 75, "subsampling": 0},
    "quality 80, full chroma": {"quality": 80, "subsampling": 0},
}


def as_file(image, kind="BMP", **options):
    image.save(file := BytesIO(), kind, **options)
    return file


def measure(painting, options):
    with Image.open(painting) as whole:
        x, y = whole.width // 2 - 500, whole.height // 2 - 300
        original = whole.convert("RGB").crop((x, y, x + 1000, y + 600))
    result, size, seconds = original.copy(), 0, 0
    for x, y in product((0, 500), (0, 300)):
        started = time.perf_counter()
        file = as_file(original.crop((x, y, x + 500, y + 300)), "JPEG", **options)
        size, seconds = size + file.tell(), seconds + time.perf_counter() - started
        result.paste(Image.open(file), (x, y))
    steps = np.abs(np.diff(np.asarray(result, float) - np.asarray(original), axis=1)).mean(axis=(0, 2))
    seam = steps[499] / np.mean([*steps[463:499:16], *steps[515:560:16]])
    return size / 4000, compute_ssimulacra2(as_file(original), as_file(result)), seam, seconds * 250


def main(paintings):
    heading("Means over the middle four chunks of each", "kB a chunk", "SSIMULACRA 2", "seam", "ms a chunk")
    with ProcessPoolExecutor() as pool:
        for name, options in WAYS.items():
            row(name, *np.mean(list(pool.map(measure, paintings, [options] * len(paintings))), axis=0).tolist())


if __name__ == "__main__":
    main(sys.argv[1:])
