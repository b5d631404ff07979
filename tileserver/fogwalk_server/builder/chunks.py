"""Cut the painting into chunks at every level, and shrink it to the minimap, in one pass."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyvips
from PIL import Image

from ..format.layout import CHUNKS, MINI
from ..format.pictures import Pixels
from ..format.pyramid import Chunk, ChunkIndex, Pyramid
from ..format.records import Stamp
from .art import Art

# The minimap is the first picture on a slow link, so it costs about a third of one chunk.
MINI_SIDE = 320
MINI_QUALITY = 70
BACKGROUND = (0, 0, 0)

Write = Callable[[str, bytes], Stamp]
Progress = Callable[[int, int], None]
"""Is told how many chunks are done, and how many there are."""


def cut(painting: Art, pyramid: Pyramid, quality: int, write: Write, progress: Progress) -> tuple[Stamp, Stamp]:
    """Write the chunks, their index and the minimap, and return the stamps of the last two."""
    width, height = pyramid.levels[0].tile
    stamps: dict[Chunk, Stamp] = {}

    def write_chunk(strip: Pixels, chunk: Chunk) -> None:
        stamps[chunk] = write(chunk.path, _jpeg(strip[:, chunk.col * width : (chunk.col + 1) * width], quality))

    def written(strips: Iterator[Pixels], level: int) -> Iterator[Pixels]:
        for row, strip in enumerate(strips):
            chunks = [Chunk(row, col, level) for col in range(pyramid.levels[level].shape[1])]
            list(pool.map(partial(write_chunk, strip), chunks))
            progress(len(stamps), len(pyramid))
            yield strip

    with ThreadPoolExecutor() as pool:
        strips = written(_read_ahead(painting.strips(height, over=BACKGROUND), pool), 0)
        for level in range(1, len(pyramid.levels)):
            strips = written(_halved(strips), level)
        coarsest = np.concatenate(list(strips))
    index = ChunkIndex.encode(stamps[chunk] for chunk in pyramid)
    return write(CHUNKS, index), write(MINI, _jpeg(_minimap(coarsest, pyramid), MINI_QUALITY))


def _read_ahead(strips: Iterator[Pixels], pool: ThreadPoolExecutor) -> Iterator[Pixels]:
    """Decode each strip while the one before it is being encoded."""
    coming = pool.submit(next, strips, None)
    while (strip := coming.result()) is not None:
        coming = pool.submit(next, strips, None)
        yield strip


def _halved(strips: Iterator[Pixels]) -> Iterator[Pixels]:
    """Each two strips make one of the next level."""
    for first in strips:
        second = next(strips, first[:0])
        yield np.asarray(Image.fromarray(np.concatenate([first, second])).reduce(2))


def _minimap(coarsest: Pixels, pyramid: Pyramid) -> Pixels:
    size, halvings = pyramid.levels[0].size, len(pyramid.levels) - 1
    width, height = (max(round(side * min(MINI_SIDE / max(size), 1)), 1) for side in size)
    box = 0, 0, size[0] / 2**halvings, size[1] / 2**halvings  # Halving rounds up; the minimap must not.
    return np.asarray(Image.fromarray(coarsest).resize((width, height), Image.Resampling.BILINEAR, box))


def _jpeg(pixels: Pixels, quality: int) -> bytes:
    image = pyvips.Image.new_from_array(pixels, interpretation="srgb")
    return bytes(image.jpegsave_buffer(Q=quality, optimize_coding=True, keep="none"))
