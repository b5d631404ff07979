"""How chunks are encoded, and where their stages end. docs/performance.md gives the measurements behind both."""

import errno
import os
import re
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from fogwalk_format.pictures import END_OF_IMAGE
from fogwalk_format.records import Stages, Stamp

ENCODER = 2  # Raise it with any change here or in webp.py, so that rebuilds keep nothing made the old way.
MIN_STAGE_BYTES = 1400  # With fewer, a request and its response's head would weigh too much beside it.

# The quantisers at quality 80, by distance from the corner of a block. Beside JPEG's usual tables they spend more
# on fine detail in brightness, and less on colour.
_DISTANCES = (0, 1, 2.5, 4.5, 7, 10)
_BRIGHTNESS = (5, 5, 7, 10.5, 20, 32)
_COLOUR = (5, 8, 18, 40, 50, 60)

_SCAN = re.compile(rb"\xff\xda[^\xff]*+(?:\xff\x00[^\xff]*+)*+")


def save(image: Image.Image, quality: int, file: Path) -> None:
    # To a real file, since only then does Pillow let other threads run while it encodes.
    with file.open("w+b") as stream:
        image.save(stream, "JPEG", qtables=_tables(quality), progressive=True)
        stream.seek(max(os.fstat(stream.fileno()).st_size - 2, 0))
        if stream.read() != END_OF_IMAGE:  # Pillow does not notice when a disk takes only part of a write.
            raise OSError(errno.ENOSPC, "The disk is full, or the file too large", str(file))


def early_stages(content: bytes) -> Stages:
    """Of what `save` wrote. libjpeg makes ten scans, and each line here is a stage:

    1, 2      each block's mean colour, and the broadest shapes of its brightness
    3 to 5    every frequency, of colour too, but brightness without its last two bits
    6         the next bit of brightness
    7 to 10   the last bit of everything
    """
    ends = [scan.end() for scan in _SCAN.finditer(content)][-10:]  # A table in the header may look like a scan.
    stages, start = [], 0
    for end in (ends[1], ends[4], ends[5]):
        if min(end - start, len(content) - end) >= MIN_STAGE_BYTES:
            stages.append(Stamp.of(content[:end]))
            start = end
    return tuple(stages)


@cache
def _tables(quality: int) -> list[list[int]]:
    """Quality scales them as it does the usual ones."""
    percent = 5000 / quality if quality < 50 else 200 - 2 * quality
    distances = np.hypot(*np.mgrid[:8, :8]).ravel()
    steps = np.array([np.interp(distances, _DISTANCES, table) for table in (_BRIGHTNESS, _COLOUR)])
    tables: list[list[int]] = np.rint(steps * percent / 40).clip(1, 255).astype(int).tolist()
    return tables
