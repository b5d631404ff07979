"""How chunks are encoded. docs/performance.md gives the measurements behind the choice."""

import errno
import os
from pathlib import Path

from PIL import Image

ENCODER = 1  # Raise it with any change here, so that rebuilds do not keep chunks made the old way.
END_OF_IMAGE = b"\xff\xd9"


def save(image: Image.Image, quality: int, file: Path) -> None:
    # To a real file, since only then does Pillow let other threads run while it encodes.
    with file.open("w+b") as stream:
        image.save(stream, "JPEG", quality=quality)
        stream.seek(max(os.fstat(stream.fileno()).st_size - 2, 0))
        if stream.read() != END_OF_IMAGE:  # Pillow does not notice when a disk takes only part of a write.
            raise OSError(errno.ENOSPC, "The disk is full, or the file too large", str(file))
