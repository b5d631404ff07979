"""What a map should look like, and how near a picture comes to that."""

from io import BytesIO

import numpy as np
from PIL import Image

from tests.support import occluders_of


def as_file(image, kind="BMP", **options):
    image.save(file := BytesIO(), kind, **options)
    return file


def painting_of(source):
    return Image.fromarray(np.vstack(list(source.painting.strips(600, over=(0, 0, 0)))))


def with_occluders(ground, source, folder):
    """The ground with the source's own occluder pictures, which have lost nothing, where a build has put them."""
    finished, pictures = ground.copy(), {cutout.name: cutout.picture() for cutout in source.cutouts()}
    for item, rect, *_ in occluders_of(folder):
        finished.paste(pictures[item.name], (round(rect.x), round(rect.y)), pictures[item.name])
    return finished


def similarity(image, other):
    """The mean grey SSIM over whole blocks of 8x8, which are set off from JPEG's own."""
    cols, rows = ((side - 3) // 8 for side in image.size)
    greys = (np.asarray(each.convert("L"), np.float32)[3:, 3:][: 8 * rows, : 8 * cols] for each in (image, other))
    a, b = (grey.reshape(rows, 8, cols, 8).swapaxes(1, 2).reshape(-1, 64) for grey in greys)
    mean_a, mean_b = a.mean(1), b.mean(1)
    shared = (a * b).mean(1) - mean_a * mean_b
    brightness = (2 * mean_a * mean_b + 6.5) / (mean_a**2 + mean_b**2 + 6.5)
    return float(np.mean(brightness * (2 * shared + 58.5) / (a.var(1) + b.var(1) + 58.5)))
