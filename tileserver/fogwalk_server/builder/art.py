"""Read artists' pictures with libvips, top to bottom, so that none is ever whole in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyvips

from ..errors import BuildError
from ..format.geometry import Size
from ..format.pictures import Pixels


class Art:
    """A picture as a viewer would show it: upright, in 8-bit sRGB. It can be read once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._reading():
            image = self._open("sequential")
            if image.get_typeof("orientation") and image.get("orientation") != 1:
                image = self._open("random").autorot()  # A turned picture cannot be read in order.
            if image.get_typeof("icc-profile-data"):
                image = image.icc_transform("srgb", depth=8)
            self._image = image.colourspace("srgb")
        self.size: Size = self._image.width, self._image.height

    def strips(self, height: int, *, over: tuple[int, int, int] | None = None) -> Iterator[Pixels]:
        """Full-width strips: RGB, then alpha if there is any, unless it is laid `over` a colour."""
        with self._reading():
            image = self._image.flatten(background=over) if over and self._image.hasalpha() else self._image
            region = pyvips.Region.new(image)
            for top in range(0, image.height, height):
                strip = region.fetch(0, top, image.width, min(height, image.height - top))
                yield np.frombuffer(strip, np.uint8).reshape(-1, image.width, image.bands)

    def as_png(self) -> bytes:
        with self._reading():
            return bytes(self._image.pngsave_buffer(compression=9, keep="none"))

    def _open(self, access: str) -> pyvips.Image:
        # Through a source, because libvips reads "[...]" in a file's name as options.
        source = pyvips.Source.new_from_file(str(self.path))
        return pyvips.Image.new_from_source(source, "", access=access, fail_on="error")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except pyvips.Error as error:
            cause = error.detail.strip().partition("\n")[0] or error.message
            raise BuildError(f"{self.path} is not a whole PNG, JPEG, WebP or TIFF picture ({cause})") from None
