"""A painting that is already cut into <row>/<col>.jpg."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
from PIL import JpegImagePlugin

from fogwalk_format.errors import BuildError, Damaged
from fogwalk_format.geometry import Cell, Size, Tiling
from fogwalk_format.pictures import Pixels, load_picture
from fogwalk_format.pyramid import Chunk, Pyramid
from fogwalk_format.records import DEFAULT_CHUNK

from .source import Colour


class Precut:
    def __init__(self, folder: Path, files: dict[Cell, Path]) -> None:
        rows, cols = (max(axis) + 1 for axis in zip(*files, strict=True))
        if len(files) != rows * cols:
            row, col = next((row, col) for row in range(rows) for col in range(cols) if (row, col) not in files)
            raise BuildError(f"{folder} is cut into {rows} rows of {cols} chunks, but {row}/{col}.jpg is missing")
        (width, height), last = _size(files[0, 0]), _size(files[rows - 1, cols - 1])
        self.size: Size = (cols - 1) * width + min(last[0], width), (rows - 1) * height + min(last[1], height)
        # A lone row or column may be of short chunks, which do not tell how large a whole one is.
        self.chunk = (
            width if cols > 1 else max(width, DEFAULT_CHUNK[0]),
            height if rows > 1 else max(height, DEFAULT_CHUNK[1]),
        )
        self._pyramid = Pyramid(self.size, self.chunk)
        self.files = {self._pyramid.path(Chunk(*cell)): file for cell, file in sorted(files.items())}

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        jpegs = (file for file in folder.glob("[0-9]*/[0-9]*") if file.suffix.lower() in (".jpg", ".jpeg"))
        files = {
            (int(file.parent.name), int(file.stem)): file
            for file in jpegs
            if (file.parent.name + file.stem).isdecimal()
        }
        return cls(folder, files) if files else None

    def strips(self, height: int, *, over: Colour) -> Iterator[Pixels]:
        """The height must be a multiple of the chunks'."""
        tiling = Tiling(self.size, self.chunk)
        rows = (
            np.hstack([self._decode(tiling, row, col) for col in range(tiling.shape[1])])
            for row in range(tiling.shape[0])
        )
        while some := list(islice(rows, height // self.chunk[1])):
            yield np.ascontiguousarray(np.vstack(some))

    def _decode(self, tiling: Tiling, row: int, col: int) -> Pixels:
        file, rect = self.files[self._pyramid.path(Chunk(row, col))], tiling.rect((row, col))
        try:
            return np.asarray(
                load_picture(file.read_bytes(), (int(rect.width), int(rect.height)), exact=True).convert("RGB")
            )
        except Damaged as error:
            raise BuildError(f"{file} cannot be used: {error}") from None


def _size(file: Path) -> Size:
    try:
        with JpegImagePlugin.JpegImageFile(file) as image:
            return image.width, image.height
    except (SyntaxError, OSError):
        raise BuildError(f"{file} is not a whole JPEG picture") from None
