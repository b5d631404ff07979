"""Cut the painting into chunks at every level, and shrink it to the minimap, in one pass.

The unit of work is a quad of two by two chunks, which halves into exactly one chunk of the next level.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import xxhash
from PIL import Image, ImageColor

from fogwalk_format.geometry import Cell
from fogwalk_format.layout import CHUNKS, MINI
from fogwalk_format.pictures import Pixels
from fogwalk_format.pyramid import Chunk, ChunkIndex, Pyramid

from ..sources import Source
from .jpeg import ENCODER, save
from .publish import Output

# The minimap is the first picture on a slow link, so it costs about a third of one chunk.
MINI_SIDE = 320
MINI_QUALITY = 70

Progress = Callable[[int, int], None]
"""Is told how many chunks are done, and how many there are."""


class _Piece(NamedTuple):
    """A chunk's picture, and a digest of the painting's pixels under it."""

    image: Image.Image
    digest: str


class _Quad(NamedTuple):
    image: Image.Image
    digests: dict[Cell, str]


def cut(source: Source, pyramid: Pyramid, output: Output, progress: Progress) -> None:
    """Write the chunks, their index and the minimap. Chunks whose pixels are as before are not encoded again."""
    (width, height), quality = pyramid.levels[0].tile, source.settings.quality
    done = 0

    def from_strip(strip: Pixels, col: int) -> _Quad:
        left, (rows, strip_width, _) = 2 * col * width, strip.shape
        parts = {(y, x): strip[y * height :, left + x * width :][:height, :width] for y, x in np.ndindex(2, 2)}
        size = min(2 * width, strip_width - left), rows
        image = Image.frombytes("RGB", size, strip.reshape(-1)[3 * left :], "raw", "RGB", 3 * strip_width)
        return _Quad(image, {place: _digest(part) for place, part in parts.items() if part.size})

    def from_rows(rows: list[list[_Piece]], col: int) -> _Quad:
        pieces = {(y, x): piece for y, row in enumerate(rows) for x, piece in enumerate(row[2 * col : 2 * col + 2])}
        return _Quad(_joined(pieces, width, height), {place: piece.digest for place, piece in pieces.items()})

    def write(quad_at: Callable[[int], _Quad], level: int, row: int, col: int) -> _Piece:
        image, digests = quad_at(col)
        for (y, x), digest in digests.items():
            path, made_from = Chunk(2 * row + y, 2 * col + x, level).path, f"{digest}-{quality}-{ENCODER}"
            if path in source.precut:
                output.write(path, source.precut[path].read_bytes())
            elif not output.keep(path, made_from):
                box = x * width, y * height, min((x + 1) * width, image.width), min((y + 1) * height, image.height)
                output.make(path, partial(save, image.crop(box), quality), made_from)
        digest = xxhash.xxh3_64_hexdigest("".join(digests.values()).encode())
        return _Piece(image.reduce(2) if level + 1 < len(pyramid.levels) else image, digest)

    def written(bands: Iterator[Callable[[int], _Quad]], level: int) -> Iterator[list[_Piece]]:
        """Write each band of quads, and yield the row of chunks that it makes on the next level."""
        nonlocal done
        rows, cols = pyramid.levels[level].shape
        for row in range((rows + 1) // 2):
            # No name holds on to a band, so that its strip is freed before the next but one is decoded.
            yield list(pool.map(partial(write, next(bands), level, row), range((cols + 1) // 2)))
            done += cols * min(2, rows - 2 * row)
            progress(done, len(pyramid))

    red, green, blue, *_ = ImageColor.getrgb(source.settings.background or "black")
    with ThreadPoolExecutor(os.cpu_count()) as pool, ThreadPoolExecutor(1) as reader:
        strips = _read_ahead(source.painting.strips(2 * height, over=(red, green, blue)), reader)
        rows = written(map(lambda strip: partial(from_strip, strip), strips), 0)
        for level in range(1, len(pyramid.levels)):
            rows = written(map(lambda pair: partial(from_rows, pair), _paired(rows)), level)
        coarsest = {(y, x): piece for y, row in enumerate(rows) for x, piece in enumerate(row)}
    output.write(CHUNKS, ChunkIndex.encode(output.files[chunk.path].stamp for chunk in pyramid))
    output.make(MINI, partial(save, _minimap(_joined(coarsest, 2 * width, 2 * height), pyramid), MINI_QUALITY))


def _digest(pixels: Pixels) -> str:
    return xxhash.xxh3_64_hexdigest(np.ascontiguousarray(pixels).data, seed=len(pixels))


def _joined(pieces: dict[Cell, _Piece], width: int, height: int) -> Image.Image:
    (y, x), last = max(pieces.items(), key=lambda item: item[0])
    whole = Image.new("RGB", (x * width + last.image.width, y * height + last.image.height), None)
    for (y, x), piece in pieces.items():
        whole.paste(piece.image, (x * width, y * height))
    return whole


def _read_ahead(strips: Iterator[Pixels], reader: ThreadPoolExecutor) -> Iterator[Pixels]:
    """Decode each strip while the one before it is being encoded."""
    coming = reader.submit(next, strips, None)
    while (strip := coming.result()) is not None:
        coming = reader.submit(next, strips, None)
        yield strip


def _paired(rows: Iterator[list[_Piece]]) -> Iterator[list[list[_Piece]]]:
    for first in rows:
        yield [first, next(rows, [])]


def _minimap(coarsest: Image.Image, pyramid: Pyramid) -> Image.Image:
    size, halvings = pyramid.levels[0].size, len(pyramid.levels) - 1
    width, height = (max(round(side * min(MINI_SIDE / max(size), 1)), 1) for side in size)
    box = 0, 0, size[0] / 2**halvings, size[1] / 2**halvings  # Halving rounds up; the minimap must not.
    return coarsest.resize((width, height), Image.Resampling.BILINEAR, box)
