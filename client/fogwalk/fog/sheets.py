"""Sheets of 16 corner tiles."""

from dataclasses import dataclass
from os import PathLike
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fogwalk_format.errors import InvalidValue

from .corners import PLAIN, Convention

MAX_SIDE = 4096  # px
FRAME = 64  # px, in a generated sheet


@dataclass(frozen=True, eq=False)
class Sheet:
    """An RGBA picture of 4x4 frames, and the convention that says which is which."""

    pixels: NDArray[np.uint8]
    convention: Convention

    def __post_init__(self) -> None:
        shape = self.pixels.shape
        if (
            shape[2:] != (4,)
            or self.pixels.dtype != np.uint8
            or not all(0 < side <= MAX_SIDE and side % 4 == 0 for side in shape)
        ):
            raise InvalidValue(
                f"a sheet must be RGBA bytes of 4x4 equal frames, {MAX_SIDE} px a side at most, not of shape {shape}"
            )

    @classmethod
    def load(cls, file: str | PathLike[str], convention: Convention) -> Self:
        from PIL import Image  # Sight alone needs no Pillow.

        try:
            with Image.open(file) as image:
                return cls(np.asarray(image.convert("RGBA")), convention)
        except Exception as error:  # Pillow's errors have no narrower base.
            raise InvalidValue(f"cannot use {file} as a sheet: {error}") from None

    @classmethod
    def blobs(cls, colour: tuple[int, int, int], solid: float, gone: float) -> Self:
        """Each set corner is a round blob, which fades out between these distances, in tiles."""
        y, x = np.mgrid[:FRAME, :FRAME] / (FRAME - 1)
        distances = np.stack([np.hypot(x - corner % 2, y - corner // 2) for corner in range(4)])
        gaps = np.clip((distances - solid) / (gone - solid), 0, 1)
        frames = np.full((16, FRAME, FRAME, 4), (*colour, 0), np.uint8)
        for number in range(16):
            frames[number, ..., 3] = 255 * (1 - gaps[number >> np.arange(4) & 1 == 1].prod(axis=0))
        return cls(
            np.hstack(list(frames.reshape(4, 4, FRAME, FRAME, 4).swapaxes(0, 1).reshape(4, -1, FRAME, 4))), PLAIN
        )

    def frames(self) -> NDArray[np.uint8]:
        """The 16 frames, in the order of the PLAIN convention."""
        height, width = self.pixels.shape[0] // 4, self.pixels.shape[1] // 4
        frames = self.pixels.reshape(4, height, 4, width, 4).swapaxes(1, 2).reshape(16, height, width, 4)
        numbers = (np.arange(16)[:, None] >> np.arange(4) & 1) @ self.convention.weights
        return frames.take(np.take(self.convention.frames, numbers), axis=0)
