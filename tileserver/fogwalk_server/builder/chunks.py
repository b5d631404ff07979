"""Cut the painting into chunks and shrink it to the minimap, in one pass."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyvips
from PIL import Image

from ..format.geometry import Tiling
from ..format.layout import MINI, chunk_path
from ..format.pictures import Pixels
from ..format.records import ChunkStamps, Stamp
from .art import Art

# The minimap is the first picture on a slow link, so it costs about a third of one chunk.
MINI_SIDE = 320
MINI_QUALITY = 70
BACKGROUND = (0, 0, 0)

Write = Callable[[str, bytes], Stamp]
Progress = Callable[[int, int], None]
"""Is told how many chunks are done, and how many there are."""


def cut(
    painting: Art, chunks: Tiling, quality: int, write: Write, progress: Progress
) -> tuple[ChunkStamps, Stamp]:
    """Write the chunks and the minimap, and return their stamps."""
    rows, cols = chunks.shape
    width, height = chunks.tile
    scale = min(MINI_SIDE / max(chunks.size), 1)
    mini_width, mini_height = (max(round(side * scale), 1) for side in chunks.size)

    def write_chunk(row: int, col: int, strip: Pixels) -> Stamp:
        return write(chunk_path((row, col)), _jpeg(strip[:, col * width : (col + 1) * width], quality))

    stamps: ChunkStamps = []
    narrowed = []
    with ThreadPoolExecutor() as pool:
        strips = painting.strips(height, over=BACKGROUND)
        for row, strip in enumerate(_read_ahead(strips, pool)):
            narrowed.append(pool.submit(_shrunk, strip, mini_width, len(strip)))
            stamps.append(list(pool.map(write_chunk, [row] * cols, range(cols), [strip] * cols)))
            progress(len(stamps) * cols, rows * cols)
    mini = _shrunk(np.concatenate([strip.result() for strip in narrowed]), mini_width, mini_height)
    return stamps, write(MINI, _jpeg(mini, MINI_QUALITY))


def _read_ahead(strips: Iterator[Pixels], pool: ThreadPoolExecutor) -> Iterator[Pixels]:
    """Decode each strip while the one before it is being encoded."""
    coming = pool.submit(next, strips, None)
    while (strip := coming.result()) is not None:
        coming = pool.submit(next, strips, None)
        yield strip


def _shrunk(pixels: Pixels, width: int, height: int) -> Pixels:
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BOX))


def _jpeg(pixels: Pixels, quality: int) -> bytes:
    image = pyvips.Image.new_from_array(pixels, interpretation="srgb")
    return bytes(image.jpegsave_buffer(Q=quality, optimize_coding=True, keep="none"))
