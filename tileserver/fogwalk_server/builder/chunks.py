"""Cut the painting into chunks at every level, and shrink it to the minimap, in one pass.

The unit of work is a quad of two by two chunks, which halves into exactly one chunk of the next level.
"""

import os
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import xxhash
from PIL import Image, ImageColor

from fogwalk_format.geometry import Cell, Rect, Size, Tiling
from fogwalk_format.layout import MINI
from fogwalk_format.pictures import Pixels
from fogwalk_format.pyramid import Chunk, Pyramid

from ..sources import Source
from .items import Scenery
from .jpeg import ENCODER, early_stages, save
from .publish import Output, Overview
from .webp import LOSSLESS, QUICKEST, encode_lossless, encode_webp

# Stretched over the screen, the minimap is hardly better than the thumbnail. So it is sized for a corner of a HUD.
MINI_SIDE, MINI_QUALITY = 256, 60
THUMBNAIL_SIDES, THUMBNAIL_QUALITY = (64, 48, 32), 65
THUMBNAIL_BYTES = 1100  # It is in the manifest, which everything waits for.

Progress = Callable[[int, int], None]
"""Is told how many chunks are done, and how many there are."""


class _Piece(NamedTuple):
    """A chunk's picture, and a digest of the pixels that it was made from."""

    image: Image.Image
    digest: str
    chunks: int
    """How many of the level before it is made of."""


class _Quad(NamedTuple):
    image: Image.Image
    digests: dict[Cell, str]
    """For each of its chunks, by row and column within the quad."""


class _Strip(NamedTuple):
    """Two rows of chunks of level 0, as they come from the painting."""

    pixels: Pixels

    def quad(self, col: int, chunk: Size) -> _Quad:
        width, height = chunk
        left = 2 * col * width
        pixels = self.pixels[:, left : left + 2 * width]
        parts = {(y, x): pixels[y * height :, x * width :][:height, :width] for y in (0, 1) for x in (0, 1)}
        digests = {place: _digest(part) for place, part in parts.items() if part.size}
        # Read in place, with the strip's stride, which spares a copy.
        size, stride = (pixels.shape[1], pixels.shape[0]), 3 * self.pixels.shape[1]
        return _Quad(Image.frombytes("RGB", size, self.pixels.reshape(-1)[3 * left :], "raw", "RGB", stride), digests)


class _Rows(NamedTuple):
    """Two rows of chunks of a later level, as they come from the level before."""

    rows: list[list[Future[_Piece]]]

    def quad(self, col: int, chunk: Size) -> _Quad:
        pieces = _by_cell([row[2 * col : 2 * col + 2] for row in self.rows])
        return _Quad(_joined(pieces, *chunk), {place: piece.digest for place, piece in pieces.items()})


def cut(source: Source, scenery: Scenery, pyramid: Pyramid, output: Output, progress: Progress) -> Overview:
    """Write the chunks and the minimap. Chunks whose pixels are as before are not encoded again."""
    red, green, blue, *_ = ImageColor.getrgb(source.settings.background or "black")
    painting = xxhash.xxh3_64(seed=source.painting.size[0])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        cutter = _Cutter(source, scenery, pyramid, output, pool)
        running: list[Future[_Piece]] = []
        done = 0
        for row, strip in enumerate(source.painting.strips(2 * source.settings.chunk[1], over=(red, green, blue))):
            # Each strip is decoded while the one before is being written, and no more than those two are in memory.
            earlier, running = running, cutter.start_band(_Strip(strip), 0, row)
            painting.update(strip.data)
            done += sum(quad.result().chunks for quad in earlier)
            progress(done, len(pyramid))
        progress(done + sum(quad.result().chunks for quad in running), len(pyramid))
    coarsest = cutter.coarsest()
    output.make(MINI, partial(save, _shrunk(coarsest, pyramid, MINI_SIDE), MINI_QUALITY))
    return Overview(painting.hexdigest(), _thumbnail(coarsest, pyramid), pyramid.pixel_art)


class _Cutter:
    def __init__(self, source: Source, scenery: Scenery, pyramid: Pyramid, output: Output, pool: Executor) -> None:
        self._source, self._scenery, self._output, self._pool = source, scenery, output, pool
        self._pyramid, self._levels = pyramid, pyramid.levels
        self._chunk = source.settings.chunk
        self._made: list[list[list[Future[_Piece]]]] = [[] for _ in self._levels]
        """For each level, the rows that it is making for the next, and that the next has yet to take."""

    def start_band(self, band: _Strip | _Rows, level: int, row: int) -> list[Future[_Piece]]:
        """Start writing one row of quads, and any bands of later levels that it completes.

        The pool takes its work in order, so a quad only ever waits for others that are already running.
        """
        rows, cols = self._levels[level].shape
        quads = [self._pool.submit(self._write_quad, band, level, row, col) for col in range((cols + 1) // 2)]
        made = self._made[level]
        made.append(quads)
        is_last = 2 * row + 2 >= rows
        if level + 1 < len(self._levels) and (len(made) == 2 or is_last):
            self._made[level] = []
            return quads + self.start_band(_Rows(made), level + 1, row // 2)
        return quads

    def coarsest(self) -> Image.Image:
        """The whole of the last level."""
        return _joined(_by_cell(self._made[-1]), 2 * self._chunk[0], 2 * self._chunk[1])

    def _write_quad(self, band: _Strip | _Rows, level: int, row: int, col: int) -> _Piece:
        image, digests = band.quad(col, self._chunk)
        for (y, x), digest in digests.items():
            self._write_chunk(Chunk(2 * row + y, 2 * col + x, level), image, digest)
        made_from = "".join(digests.values())
        if level == 0:  # Its own chunks are bare, and all that is made from it has the occluders.
            area = Rect(2 * col * self._chunk[0], 2 * row * self._chunk[1], *image.size)
            self._scenery.draw(image, area)
            made_from += self._scenery.digest(area)
        digest = xxhash.xxh3_64_hexdigest(made_from.encode())
        return _Piece(image.reduce(2) if level + 1 < len(self._levels) else image, digest, len(digests))

    def _write_chunk(self, chunk: Chunk, quad: Image.Image, digest: str) -> None:
        path, lossless = self._pyramid.path(chunk), self._pyramid.pixel_art
        quality = LOSSLESS if lossless else self._source.settings.quality
        made_from = f"{digest}-{quality}-{ENCODER}"
        if precut := self._source.precut.get(path):
            self._output.write(path, precut.read_bytes())
        elif not self._output.keep(path, made_from):
            x, y, width, height = Tiling(quad.size, self._chunk).rect((chunk.row % 2, chunk.col % 2))
            image = quad.crop((x, y, x + width, y + height))
            if lossless:
                self._output.write(path, encode_lossless(image, QUICKEST), made_from)
            else:
                self._output.make(path, partial(save, image, quality), made_from, early_stages)


def _by_cell(rows: list[list[Future[_Piece]]]) -> dict[Cell, _Piece]:
    return {(y, x): piece.result() for y, row in enumerate(rows) for x, piece in enumerate(row)}


def _digest(pixels: Pixels) -> str:
    return xxhash.xxh3_64_hexdigest(np.ascontiguousarray(pixels).data, seed=len(pixels))


def _joined(pieces: dict[Cell, _Piece], width: int, height: int) -> Image.Image:
    (y, x), last = max(pieces.items(), key=lambda item: item[0])
    whole = Image.new("RGB", (x * width + last.image.width, y * height + last.image.height), None)
    for (y, x), piece in pieces.items():
        whole.paste(piece.image, (x * width, y * height))
    return whole


def _thumbnail(coarsest: Image.Image, pyramid: Pyramid) -> bytes:
    for side in THUMBNAIL_SIDES:
        pixels = np.asarray(_shrunk(coarsest, pyramid, side))
        content = encode_webp(pixels, Q=THUMBNAIL_QUALITY, effort=6, smart_subsample=True)
        if len(content) <= THUMBNAIL_BYTES:
            break
    return content


def _shrunk(coarsest: Image.Image, pyramid: Pyramid, longest: int) -> Image.Image:
    size, halvings = pyramid.levels[0].size, len(pyramid.levels) - 1
    width, height = (max(round(side * min(longest / max(size), 1)), 1) for side in size)
    box = 0, 0, size[0] / 2**halvings, size[1] / 2**halvings  # Halving rounds up; this must not.
    return coarsest.resize((width, height), Image.Resampling.BILINEAR, box)
